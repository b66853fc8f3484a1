// Zooming and panning. A map keeps the box that was asked of it, whatever its size; the time charts share one span.

function boxAround(points, margin, least = 10) {
  const ends = (axis) => [Math.min, Math.max].map((end) => points.reduce((kept, point) => end(kept, point[axis]), points[0][axis]));
  const [[west, east], [south, north]] = [ends(0), ends(1)];
  const room = Math.max(margin * (east - west), margin * (north - south), least / 2);
  return [west - room, east + room, south - room, north + room];
}

function showBox(chart, box) {
  chart.box = box;
  Plotly.relayout(chart.plot, { "xaxis.range": box.slice(0, 2), "yaxis.range": box.slice(2) });
  redrawSoon(chart);
}

function redrawSoon(chart) {
  clearTimeout(chart.timer);
  chart.timer = setTimeout(() => drawEllipses(chart), 120);
}

// `span` is in the terms of the chart `source`; without it the whole dive is shown.
function showSpan(source, span) {
  const convert = (value, to) => {
    const [from, last] = [track[source.along], track.minutes.length - 1];
    return to === source.along ? value : track[to][value >= from[last] ? last : rowBefore(from, value)];
  };
  for (const chart of charts.filter((each) => each.along)) {
    const range = span?.map((value) => convert(value, chart.along));
    if (!span) Plotly.relayout(chart.plot, structuredClone(chart.whole));
    else if (range[0] < range[1]) Plotly.relayout(chart.plot, { "xaxis.range": range });
    chart.card.querySelector(".whole").hidden = !span;
  }
}

// What lay under the pointer `from` comes to lie under `to`, and the view grows `factor` times.
function zoom(chart, factor, from, to = from) {
  const { box, x, y } = scalesOf(chart);
  const moved = (scale, before, after, edges) => edges.map((edge) => scale.value(before) + (edge - after) * scale.perPixel * factor);
  const across = moved(x, from.clientX, to.clientX, [box.left, box.right]);
  if (!chart.along) return showBox(chart, [...across, ...moved(y, from.clientY, to.clientY, [box.bottom, box.top])]);
  const [first, last] = chart.whole["xaxis.range"];
  const span = [Math.max(across[0], first), Math.min(across[1], last)];
  if (span[0] < span[1]) Plotly.relayout(chart.plot, { "xaxis.range": span });
}

// Redrawing them all would be too slow to follow a pinch, so the other charts follow when it ends.
function shareSpan(chart) {
  const [span, [first, last]] = [chart.plot.layout.xaxis.range, chart.whole["xaxis.range"]];
  showSpan(chart, span[0] > first || span[1] < last ? [...span] : null);
}

// Zooming in goes towards the picked moment.
function zoomAtCentre(chart, factor) {
  const { box, x, y } = scalesOf(chart);
  const centre = { clientX: box.left + box.width / 2, clientY: box.top + box.height / 2 };
  const { north, east } = picked && factor < 1 ? (picked.place ?? stateAt(picked.minutes)) : {};
  zoom(chart, factor, Number.isFinite(north) ? { clientX: x.pixel(east), clientY: y.pixel(north) } : centre, centre);
}

function showWhole(chart) {
  if (chart.along) return showSpan(chart, null);
  if (chart.views.length) return showBox(chart, chart.views[0]);
  Plotly.relayout(chart.plot, structuredClone(chart.whole));
  chart.card.querySelector(".whole").hidden = true;
}

// Charts that are zoomed to another time go back to the whole dive.
function reveal([from, to]) {
  const chart = charts.find((each) => each.along === "minutes");
  const [first, last] = chart?.plot.layout.xaxis.range ?? [from, to];
  if (from < first || to > last) showSpan(chart, null);
}

// One finger is the page's, to scroll by. Two move and zoom the chart. plotly sees neither.
function followFingers(chart) {
  let before = null;
  const touched = (event) => {
    event.stopPropagation();
    if (before && chart.along && event.touches.length !== 2) shareSpan(chart);
    if (event.touches.length !== 2 || !(chart.along || chart.views.length)) return void (before = null);
    if (event.cancelable) event.preventDefault();
    const [one, other] = event.touches;
    const spread = Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
    const now = { clientX: (one.clientX + other.clientX) / 2, clientY: (one.clientY + other.clientY) / 2, spread };
    if (event.type === "touchmove" && before?.spread && spread) zoom(chart, before.spread / spread, before, now);
    before = now;
  };
  for (const type of ["touchstart", "touchmove", "touchend", "touchcancel"]) {
    chart.plot.addEventListener(type, touched, { capture: true, passive: false });
  }
}

// The wheel alone is the page's, to scroll by. A pinch on a touchpad comes as the wheel with Ctrl.
function followWheel(chart) {
  const wheeled = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    zoom(chart, Math.exp(0.01 * Math.max(-30, Math.min(pixels, 30))), event);
  };
  chart.plot.addEventListener("wheel", wheeled, { passive: false });
}

function followMouse(chart) {
  chart.plot.on("plotly_relayout", (change) => {
    if (!("xaxis.range[0]" in change || "yaxis.range[0]" in change)) return; // only a drag is told in this form
    const { xaxis, yaxis } = chart.plot.layout;
    if (chart.along) showSpan(chart, [...xaxis.range]);
    if (!chart.views.length) return void (chart.card.querySelector(".whole").hidden = false);
    chart.box = [...xaxis.range, ...yaxis.range];
    redrawSoon(chart);
  });
  chart.plot.on("plotly_doubleclick", () => showWhole(chart));
}

function fitToCard(chart) {
  const { clientWidth: width, clientHeight: height, layout } = chart.plot;
  if (!width || (width === layout.width && height === layout.height)) return;
  Plotly.relayout(chart.plot, { width, height });
  if (!chart.views.length) return;
  showBox(chart, chart.box);
  drawEllipses(chart);
}

const maps = () => charts.filter((chart) => chart.views.length);

// A jump to the map is a step in the browser's history, so that Back returns to where the reader was.
function remember() {
  const boxes = maps().map((map) => map.box);
  history.replaceState({ boxes }, "");
  history.pushState({}, "");
}

addEventListener("popstate", ({ state }) => state?.boxes?.forEach((box, index) => showBox(maps()[index], box)));

function showOnMap(points, map = maps()[0]) {
  if (!map) return;
  remember();
  const [west, east, south, north] = map.views[0];
  if (points.length) showBox(map, boxAround(points, 0.25, 0.25 * Math.max(east - west, north - south)));
  map.plot.scrollIntoView({ block: "start" });
}

// A place is shown together with the survey, which alone tells where it lies.
function showPlace(place) {
  const [map] = maps();
  if (!map) return;
  const [west, east, south, north] = map.views[0];
  showOnMap([], map);
  showBox(map, boxAround([place, [west, south], [east, north]], 0.08));
  map.pointed = place;
  Plotly.relayout(map.plot, { shapes: marksOn(map) });
}

// A page may have several maps, each of another case. What was picked on one is shown on that one.
function showPicked() {
  const places = [stateAt(picked.minutes), picked.place ?? {}].filter(({ north }) => Number.isFinite(north));
  const stretch = placesOf(picked.span ? rowsBetween(picked.span) : []);
  showOnMap([...stretch, ...places.map(({ north, east }) => [east, north])], picked.chart?.views.length ? picked.chart : undefined);
}
