// The vehicle at any moment, and the words for it. Times are minutes into the log.

function unpacked(key, value) {
  if (!value?.bdata && value?.bdata !== "") return value;
  const bytes = Uint8Array.from(atob(value.bdata), (letter) => letter.charCodeAt(0));
  const array = new (value.dtype === "f8" ? Float64Array : Float32Array)(bytes.buffer);
  if (!value.shape) return array;
  const [rows, columns] = value.shape.split(",").map(Number);
  return Array.from({ length: rows }, (_, row) => array.subarray(row * columns, (row + 1) * columns));
}

const dataOf = (script) => JSON.parse(script.textContent, unpacked);
const timeline = dataOf(document.getElementById("timeline")); // null on a page that is about no one track
const track = timeline?.columns;

// The last row that is not above the value, in a column that rises.
function rowBefore(column, value) {
  let [low, high] = [0, column.length - 1];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (column[middle] <= value) low = middle;
    else high = middle;
  }
  return low;
}

// Every column, where the column `by` has that value. Outside the track and in its gaps there is only the time.
function stateAt(value, by = "minutes", columns = track) {
  const row = rowBefore(columns[by], value);
  const next = Math.min(row + 1, columns[by].length - 1);
  const share = (value - columns[by][row]) / (columns[by][next] - columns[by][row]) || 0;
  const between = (column) => column[row] + share * (column[next] - column[row]);
  const bridged = columns.gaps && columns.gaps[row] !== columns.gaps[next] && share > 1e-3 && share < 0.999;
  if (bridged || !(Math.abs(share - 0.5) < 0.501)) return { minutes: by === "minutes" ? value : between(columns.minutes) };
  return Object.fromEntries(Object.entries(columns).map(([name, column]) => [name, between(column)]));
}

function rowsBetween([from, to]) {
  const rows = [];
  for (let row = rowBefore(track.minutes, from); track.minutes[row] <= to; row++) {
    if (track.minutes[row] >= from && Number.isFinite(track.north[row])) rows.push(row);
  }
  return rows;
}

const fixed = (value, digits) => (Number(value.toFixed(digits)) || 0).toFixed(digits).replace("-", "−");
const metres = (value) => (value < 1e4 ? `${fixed(value, value < 10 ? 2 : value < 100 ? 1 : 0)} m` : `${fixed(value / 1000, 1)} km`);
const figure = (value, digits) =>
  digits == null ? String(Number(value.toPrecision(4))).replace("-", "−") : fixed(value, digits);

function timeWords(...minutes) {
  const iso = (each) => new Date(Math.round(timeline.start + 60 * each) * 1000).toISOString();
  const clock = (each) => iso(each).slice(11, 19);
  if (timeline.long && timeline.start === null) return minutes.map((each) => `${Math.floor(each / 1440)} d ${clock(each)}`).join(" to ");
  if (timeline.long) return `${minutes.map((each) => `${iso(each).slice(0, 10)} ${clock(each)}`).join(" to ")} UTC`;
  const elapsed = `${minutes.map((each) => fixed(each, 1)).join(" to ")} min`;
  return timeline.start === null ? elapsed : `${elapsed} · ${minutes.map(clock).join(" to ")} UTC`;
}

function placeWords(state) {
  const known = Number.isFinite;
  const sided = (value, digits, unit, [plus, minus]) => `${Math.abs(value).toFixed(digits)}${unit} ${value < 0 ? minus : plus}`;
  const far = Math.hypot(state.north, state.east) > 1e4;
  const length = (value, sides) => (far ? sided(value / 1000, 3, " km", sides) : sided(value, 1, " m", sides));
  const place = [length(state.north, "NS"), length(state.east, "EW")];
  if (known(state.depth)) place.push(`${fixed(state.depth, 1)} m deep`);
  const lines = [place.join(", ")];
  if (known(state.latitude)) {
    const longitude = ((timeline.origin[1] + state.longitude + 540) % 360) - 180;
    lines.push(`${sided(timeline.origin[0] + state.latitude, 6, "°", "NS")}, ${sided(longitude, 6, "°", "EW")}`);
  }
  return lines;
}

function stateWords(state) {
  if (!Number.isFinite(state.north)) return [timeWords(state.minutes), "There is no track at this time"];
  const live = Number.isFinite(state.live_radius) ? `; in real time ${metres(state.live_radius)}` : "";
  return [timeWords(state.minutes), ...placeWords(state), `95 % radius ${metres(state.radius)}${live}`];
}

function writeLines(box, lines) {
  box.replaceChildren(...lines.map((line) => Object.assign(document.createElement("div"), { textContent: line })));
}
