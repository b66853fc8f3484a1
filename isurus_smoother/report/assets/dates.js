// The time axes of a long log. Their values stay minutes, and their ticks read as dates, or as days and hours.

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

const isDated = ({ along }) => along === "minutes" && timeline.long;

function followDates(chart) {
  if (!isDated(chart)) return;
  const { plot } = chart;
  const view = () => `${plot.layout.xaxis.range} ${plot.layout.width}`;
  let drawn = view();
  plot.on("plotly_relayout", () => {
    if (view() === drawn) return;
    drawn = view();
    const { tickvals, ticktext } = dateTicks(plot.layout.xaxis.range, plot.layout.width);
    Plotly.relayout(plot, { "xaxis.tickvals": tickvals, "xaxis.ticktext": ticktext });
  });
}
