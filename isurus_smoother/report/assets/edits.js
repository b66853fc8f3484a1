// Selecting a stretch, and the line of the mission file that edits it.

const editable = dataOf(document.getElementById("editable")); // null unless the page is about a recorded dive
const editor = bar.querySelector(".edit");
const extender = bar.querySelector(".extend");
const isExtending = () => extender.getAttribute("aria-pressed") === "true";

// A date holds for this dive alone. A log without one is edited by its own clock.
function instant(minutes) {
  const seconds = Math.round(10 * (editable.start + 60 * minutes)) / 10;
  return timeline.start === null ? seconds : new Date(Math.round(1000 * seconds)).toISOString().replace(/(\.0)?00Z$/, "Z");
}

function editsOnOffer({ streams, beacons }) {
  const ends = (from, to) => `start: ${from}, end: ${to}`;
  const leftOut = (name) => [`Leave out the ${name}`, (...span) => `left_out: [{stream: ${name}, ${ends(...span)}}]`];
  const dropped = (id) => [`Leave out beacon ${id}`, (from, to) => `dropped_beacons: [{id: ${JSON.stringify(id)}, after: ${from}, until: ${to}}]`];
  return [
    ...[...streams].reverse().map(leftOut),
    ...beacons.map(dropped),
    ["It was on deck", (...span) => `on_deck: [{${ends(...span)}}]`],
    ["It was at the same spot at both ends", (from, to) => `same_spots: [{times: [${from}, ${to}], sigma: 1}]`],
    ["Use only this stretch", (...span) => `window: {${ends(...span)}}`],
  ];
}

const offered = editable ? editsOnOffer(editable) : [];

function showEdit() {
  extender.hidden = !editable || Boolean(picked?.span);
  extender.setAttribute("aria-pressed", false);
  extender.textContent = "Select from here";
  editor.hidden = !editable || !picked?.span;
  if (editor.hidden) return;
  const [, line] = offered[editor.querySelector("select").selectedIndex];
  editor.querySelector("code").textContent = `edits.${line(...picked.span.map(instant))}`;
  editor.querySelector("button").textContent = "Copy";
}

// With Shift, or after the button, a click ends the stretch that the picked moment begins.
function pickOrExtend(choice, withShift) {
  if (picked?.span?.includes(choice.minutes)) return; // on a touch screen, plotly tells of each click once more
  if (!picked || !(withShift || isExtending())) return pick(choice);
  const from = picked.anchor ?? picked.span?.[0] ?? picked.minutes;
  pickSpan([Math.min(from, choice.minutes), Math.max(from, choice.minutes)]);
  picked.anchor = from;
}

extender.onclick = () => {
  if (isExtending()) return showEdit();
  extender.setAttribute("aria-pressed", true);
  extender.textContent = "Now pick its other end";
};
editor.querySelector("select").append(...offered.map(([label]) => new Option(label)));
editor.querySelector("select").onchange = showEdit;
editor.querySelector("button").onclick = async ({ target }) => {
  const code = editor.querySelector("code");
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(`${code.textContent}\n`);
    target.textContent = "Copied";
  } catch {
    target.textContent = "Selected"; // a browser may keep a page from the clipboard
  }
};
