// The axes of a long log. Their values stay minutes and metres, and their ticks read as dates and km.

const DAY_MIN = 1440;
const TICK_STEPS_MIN = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, ...[1, 2, 4, 7, 14, 28, 56, 112].map((days) => days * DAY_MIN)];
const TICK_PX = 70;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

// `minutes` count from 1970 if the log has dates, else from its start.
function tickWords(minutes, step, first) {
  const date = new Date(minutes * 60_000);
  const day = timeline.start === null ? `${Math.floor(minutes / DAY_MIN)} d` : `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}`;
  if (step >= DAY_MIN) return day;
  const clock = date.toISOString().slice(11, 16);
  return first || minutes % DAY_MIN === 0 ? `${clock}<br>${day}` : clock;
}

function dateTicks([from, to], widthPx) {
  const zero = (timeline.start ?? 0) / 60;
  const step = TICK_STEPS_MIN.find((each) => (to - from) / each < widthPx / TICK_PX) ?? TICK_STEPS_MIN.at(-1);
  const ticks = [];
  for (let tick = Math.ceil((zero + from) / step) * step; tick <= zero + to; tick += step) ticks.push(tick);
  return { tickvals: ticks.map((tick) => tick - zero), ticktext: ticks.map((tick, index) => tickWords(tick, step, index === 0)) };
}

// They reach beyond the view, which may be dragged.
function kmTicks([from, to], lengthPx) {
  const [span, least] = [to - from, ((to - from) * TICK_PX) / lengthPx];
  const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
  const first = Math.ceil((from - span) / step);
  const tickvals = Array.from({ length: Math.ceil((3 * span) / step) || 0 }, (_, index) => (first + index) * step);
  return { tickvals, ticktext: tickvals.map((tick) => fixed(tick / 1000, Math.max(0, 3 - Math.floor(Math.log10(step))))) };
}

// The ticks that are not left to plotly, by axis.
function ownTicks({ along }, { xaxis, yaxis, width, height }) {
  return {
    ...(along === "minutes" && timeline.long && { xaxis: dateTicks(xaxis.range, width) }),
    ...(xaxis.km && { xaxis: kmTicks(xaxis.range, width) }),
    ...(yaxis.km && { yaxis: kmTicks(yaxis.range, height) }),
  };
}

function followTicks(chart) {
  const { plot } = chart;
  const label = () => {
    const stale = Object.entries(ownTicks(chart, plot.layout)).filter(([name, own]) => `${own.tickvals}` !== `${plot.layout[name].tickvals}`);
    const changes = stale.flatMap(([name, own]) => Object.entries(own).map(([key, values]) => [`${name}.${key}`, values]));
    if (changes.length) Plotly.relayout(plot, Object.fromEntries(changes));
  };
  plot.on("plotly_relayout", label);
  label();
}
