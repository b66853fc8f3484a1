// The moment or the stretch that was picked, marked on every chart and map.

const MARK = "#c2007b";
const charts = [];
const bar = document.getElementById("picked");
let picked = null; // minutes; and perhaps a span, the chart that was clicked, and a place off the track

const pathThrough = (points) => points.map(([x, y], index) => `${index ? "L" : "M"}${x},${y}`).join("");
const placesOf = (rows) => rows.map((row) => [track.east[row], track.north[row]]);

function ring(x, y, radius) {
  const pixels = { xsizemode: "pixel", ysizemode: "pixel", x0: -radius, x1: radius, y0: -radius, y1: radius };
  return { name: "moment", type: "circle", xanchor: x, yanchor: y, ...pixels, fillcolor: MARK, line: { color: "#fff", width: 1.5 } };
}

function marksAlong({ along }) {
  const at = (minutes) => (along === "minutes" ? minutes : track[along][rowBefore(track.minutes, minutes)]);
  const upright = (span, style) => ({ yref: "paper", y0: 0, y1: 1, x0: at(span[0]), x1: at(span[1]), ...style });
  const band = (name, span, colour) => upright(span, { name, type: "rect", fillcolor: colour, line: { width: 0 } });
  const marks = timeline.warned.map((span) => band("warning", span, "rgba(255,190,60,0.22)"));
  if (picked?.span) marks.push(band("stretch", picked.span, "rgba(194,0,123,0.12)"));
  if (picked) marks.push(upright([picked.minutes, picked.minutes], { name: "moment", type: "line", line: { color: MARK, width: 1.5 } }));
  return marks;
}

function marksOnMap(chart) {
  const marks = [];
  const line = (name, points, color, width, dash) =>
    points.length > 1 && marks.push({ name, type: "path", path: pathThrough(points), line: { color, width, dash } });
  if (picked.span) line("stretch", placesOf(rowsBetween(picked.span)), "rgba(194,0,123,0.35)", 8);
  const state = stateAt(picked.minutes);
  if (picked.place && Number.isFinite(state.north)) {
    line("sight", [[picked.place.east, picked.place.north], [state.east, state.north]], MARK, 1, "dot");
  }
  if (picked.place) marks.push({ ...ring(picked.place.east, picked.place.north, 3), name: "place" });
  for (const [index, prefix] of chart.ellipses) {
    if (chart.plot.data[index].visible) line("ellipse", rim(state, prefix, chart.times), MARK, 2, prefix ? "dot" : "solid");
  }
  chart.probes.forEach((probe, index) => {
    if (!probe?.follows || !chart.plot.data[index].visible) return;
    const { x, y } = chart.plot.data[index];
    const craft = stateAt(picked.minutes, "minutes", { minutes: probe.columns.minutes, x, y });
    if (!Number.isFinite(craft.x + state.north)) return;
    line("sight", [[craft.x, craft.y], [state.east, state.north]], MARK, 1, "dash");
    marks.push({ ...ring(craft.x, craft.y, 4), name: "craft" });
  });
  return Number.isFinite(state.north) ? [...marks, ring(state.east, state.north, 5)] : marks;
}

// On a profile, it is the sample that was taken nearest to the moment.
function marksOnSamples(chart) {
  const index = chart.probes.findLastIndex((probe) => probe?.columns?.minutes?.length);
  if (index < 0) return [];
  const { minutes } = chart.probes[index].columns;
  const before = rowBefore(minutes, picked.minutes);
  const row = minutes[before + 1] - picked.minutes < picked.minutes - minutes[before] ? before + 1 : before;
  const { x, y } = chart.plot.data[index];
  return Math.abs(minutes[row] - picked.minutes) < 1 ? [ring(x[row], y[row], 5)] : [];
}

function marksOn(chart) {
  if (chart.along) return marksAlong(chart);
  const pointed = chart.pointed ? [{ ...ring(...chart.pointed, 14), name: "pointed", fillcolor: null, line: { color: MARK, width: 2 } }] : [];
  if (!picked) return pointed;
  return [...pointed, ...(chart.views.length ? marksOnMap(chart) : marksOnSamples(chart))];
}

// The map may be far up the page, so the bar has a small one.
function drawInset(state) {
  const all = placesOf(rowsBetween([-Infinity, Infinity]));
  const [west, east, south, north] = boxAround(all, 0.08);
  const inset = bar.querySelector("svg");
  const [whole, stretch, dot] = inset.querySelectorAll("path");
  inset.setAttribute("viewBox", `${west} ${-north} ${east - west} ${north - south}`);
  whole.setAttribute("d", pathThrough(all));
  stretch.setAttribute("d", picked.span ? pathThrough(placesOf(rowsBetween(picked.span))) : "");
  dot.setAttribute("d", Number.isFinite(state.north) ? `M${state.east},${state.north}h0` : "");
}

function pick(choice) {
  picked = choice;
  for (const chart of charts) chart.pointed = null;
  bar.hidden = !picked;
  if (picked) {
    const state = stateAt(picked.minutes);
    const [when, ...rest] = stateWords(state);
    const lines = picked.span ? [timeWords(...picked.span), `Least certain at ${when}`] : [when];
    writeLines(bar.querySelector("output"), picked.lines ?? [...lines, ...rest]);
    drawInset(state);
  }
  showEdit();
  for (const chart of charts) Plotly.relayout(chart.plot, { shapes: marksOn(chart) });
}

function pickSpan(span) {
  if (span[0] === span[1]) return pick({ minutes: span[0] });
  const rows = rowsBetween(span);
  const worst = rows.reduce((one, other) => (track.radius[other] > track.radius[one] ? other : one), rows[0]);
  pick({ span, minutes: track.minutes[worst] ?? (span[0] + span[1]) / 2 });
}
