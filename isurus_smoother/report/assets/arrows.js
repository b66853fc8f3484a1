// The currents on a map. Each view gets as many arrows as it has room for, at one scale, with a key in its corner.

const ARROW_PX = 70; // the length of one of the faster currents
const ARROWS_APART_PX = 22;
const HEAD_PX = 8;
const KEY_SPEEDS = [2, 1, 0.5, 0.2, 0.1, 0.05, 0.02, 0.01];
const BREAK = [null, null];

function arrowFrom([x, y], [east, north], head) {
  const end = [x + east, y + north];
  const [angle, size] = [Math.atan2(north, east), Math.min(head, 0.6 * Math.hypot(east, north))];
  const barb = (turn) => [end[0] - size * Math.cos(angle + turn), end[1] - size * Math.sin(angle + turn)];
  return [[x, y], end, BREAK, barb(0.4), end, barb(-0.4), BREAK];
}

function circleAt([x, y], radius) {
  const turns = Array.from({ length: 25 }, (_, step) => (step * Math.PI) / 12);
  return [...turns.map((turn) => [x + radius * Math.cos(turn), y + radius * Math.sin(turn)]), BREAK];
}

function drawArrows(chart) {
  const { data, layout } = chart.plot;
  const layers = data.flatMap((trace, index) => (trace.arrows ? [{ index, ...trace.arrows }] : []));
  const { east, north, fast } = layers[0];
  const { perPixel } = scalesOf(chart).x;
  const inside = (value, [low, high]) => low <= value && value <= high;
  const rows = [];
  for (let row = east.length - 1; row >= 0; row--) {
    const clear = (other) => Math.hypot(east[row] - east[other], north[row] - north[other]) > ARROWS_APART_PX * perPixel;
    if (inside(east[row], layout.xaxis.range) && inside(north[row], layout.yaxis.range) && rows.every(clear)) rows.push(row);
  }
  const seconds = (ARROW_PX * perPixel) / fast;
  const outlines = layers.map((layer) =>
    rows.filter((row) => Number.isFinite(layer.eastward[row])).flatMap((row) => {
      const drift = [layer.eastward[row] * seconds, layer.northward[row] * seconds];
      if (layer.radius) return circleAt([east[row] + drift[0], north[row] + drift[1]], layer.radius[row] * seconds);
      return arrowFrom([east[row], north[row]], drift, HEAD_PX * perPixel);
    }),
  );
  const [x, y] = [0, 1].map((axis) => outlines.map((points) => points.map((point) => point[axis])));
  const { line, visible } = data[layers[0].index];
  const speed = KEY_SPEEDS.find((each) => each <= fast) ?? KEY_SPEEDS.at(-1);
  const corner = { xref: "paper", yref: "paper", x: 1, y: 0, xshift: -12, yshift: 16, xanchor: "right" };
  const arrow = { ax: (-ARROW_PX * speed) / fast, ay: 0, arrowcolor: line.color, arrowwidth: line.width, arrowhead: 2 };
  const key = { ...corner, ...arrow, text: `${speed} m/s`, font: { color: line.color }, bgcolor: "#fffc" };
  Plotly.update(chart.plot, { x, y }, { annotations: visible ? [key] : [] }, layers.map(({ index }) => index));
}

function followArrows(chart) {
  if (!chart.plot.data.some((trace) => trace.arrows)) return;
  let timer;
  chart.plot.on("plotly_relayout", () => {
    clearTimeout(timer);
    timer = setTimeout(() => drawArrows(chart), 120);
  });
  drawArrows(chart);
}
