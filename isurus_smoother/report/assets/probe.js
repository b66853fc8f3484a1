// What lies under a pointer or a finger.

const REACH_PX = 18;
const DEGREE_M = 111_200;

// Between a chart's values and the pixels of the window.
function scalesOf({ plot }) {
  const box = plot.querySelector(".nsewdrag").getBoundingClientRect();
  const scale = ({ range: [first, last], type }, begin, length) => ({
    perPixel: (last - first) / length,
    pixel: (value) => begin + (length * ((type === "log" ? Math.log10(value) : value) - first)) / (last - first),
    value: (pixel) => first + ((last - first) * (pixel - begin)) / length,
  });
  return { box, x: scale(plot.layout.xaxis, box.left, box.width), y: scale(plot.layout.yaxis, box.bottom, -box.height) };
}

function nearestPoint(chart, { x, y }, { clientX, clientY }) {
  let best = null;
  chart.plot.data.forEach((trace, index) => {
    const probe = chart.probes[index];
    if (!probe || !trace.visible || trace.z) return;
    for (let row = 0; row < trace.x.length; row++) {
      const away = Math.hypot(x.pixel(trace.x[row]) - clientX, y.pixel(trace.y[row]) - clientY);
      // Of the passes over one place, the least certain is the one to know of.
      const cost = away - (probe.pull ?? 0) - (probe.columns?.pull?.[row] ?? 0);
      if (away < REACH_PX && !(best?.cost < cost)) best = { cost, probe, row, x: trace.x[row], y: trace.y[row] };
    }
  });
  return best;
}

function cellAt(chart, x, y) {
  const index = chart.plot.data.findIndex((trace, index) => trace.z && chart.probes[index]);
  if (index < 0) return null;
  const trace = chart.plot.data[index];
  const cell = (centres, value) => Math.round((value - centres[0]) / (centres[1] - centres[0])) || 0;
  const value = trace.z[cell(trace.y, y)]?.[cell(trace.x, x)];
  return Number.isFinite(value) ? { probe: chart.probes[index], value, x, y } : null;
}

// A sample or a boat lies near the vehicle, so its latitude and longitude follow from the vehicle's.
function ofSample(vehicle, sample) {
  const latitude = vehicle.latitude + (sample.north - vehicle.north) / DEGREE_M;
  const parallel = DEGREE_M * Math.cos(((timeline.origin?.[0] + latitude) * Math.PI) / 180);
  return { ...sample, latitude, longitude: vehicle.longitude + (sample.east - vehicle.east) / parallel };
}

// The lines that describe it, and the moment that it belongs to, if any.
function probed(chart, pointer) {
  const scales = scalesOf(chart);
  const { left, right, top, bottom } = scales.box;
  if (pointer.clientX < left || pointer.clientX > right || pointer.clientY < top || pointer.clientY > bottom) return null;
  const [x, y] = [scales.x.value(pointer.clientX), scales.y.value(pointer.clientY)];
  const hit = nearestPoint(chart, scales, pointer) ?? cellAt(chart, x, y) ?? { x, y };
  const { probe } = hit;
  const own = Object.fromEntries(Object.entries(probe?.columns ?? {}).map(([name, column]) => [name, column[hit.row]]));
  const state = "minutes" in own ? stateAt(own.minutes) : chart.along ? stateAt(hit.x, chart.along) : null;
  if (!probe) return state && { lines: stateWords(state), minutes: state.minutes };

  const isCell = "value" in hit;
  const value = hit.value ?? own.value ?? (chart.along ? hit.y : null);
  const unit = probe.unit ?? chart.unit;
  let head = probe.names?.[hit.row] ?? probe.label;
  if (value !== null) head += `${head && ": "}${figure(value, probe.digits)}${unit === "°" ? "" : " "}${unit}`;
  if (isCell && chart.along) head += `, ${fixed(hit.y, 1)} m deep`;
  const lines = head ? [head] : [];
  if (state && probe.apart && chart.views.length) {
    const place = ofSample(state, { north: hit.y, east: hit.x });
    const off = Math.hypot(place.north - state.north, place.east - state.east);
    const apart = Number.isFinite(off) ? [`${metres(off)} from the vehicle's track`] : [];
    return { lines: [...lines, timeWords(state.minutes), ...placeWords(place), ...apart], minutes: state.minutes, place };
  }
  if (state) {
    if (isCell || probe.apart) lines.push("The vehicle then:");
    return { lines: [...lines, ...stateWords("north" in own ? ofSample(state, own) : { ...state, ...own })], minutes: state.minutes };
  }
  const digits = chart.views.length ? 1 : null;
  return { lines: [...lines, `${chart.titles[0]}: ${figure(hit.x, digits)}`, `${chart.titles[1]}: ${figure(hit.y, digits)}`] };
}

const tip = document.getElementById("tip");

function showTip(found, { clientX, clientY }) {
  tip.hidden = !found;
  if (!found) return;
  writeLines(tip, found.lines);
  const beside = (at, size, room) => Math.max(at + 16 + size < room ? at + 16 : at - 16 - size, 0);
  tip.style.left = `${beside(clientX, tip.offsetWidth, document.documentElement.clientWidth)}px`;
  tip.style.top = `${beside(clientY, tip.offsetHeight, innerHeight)}px`;
}

addEventListener("scroll", () => (tip.hidden = true), { passive: true });
