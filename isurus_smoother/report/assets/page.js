// Draws the charts, and wires up the page.

function axis(own, isMap) {
  return {
    gridcolor: "#e6ebf0",
    linecolor: "#b7c2cd",
    zerolinecolor: "#b7c2cd",
    zeroline: !isMap,
    automargin: !isMap, // or a map would shift under the fingers as its labels change
    exponentformat: "none",
    ...own,
    title: { standoff: 6, ...own.title },
  };
}

function wireButtons(chart) {
  chart.card.querySelectorAll(".keys button").forEach((button, key) => {
    const traces = chart.keys.flatMap((own, index) => (own === key ? [index] : []));
    button.onclick = () => {
      const visible = button.getAttribute("aria-pressed") !== "true";
      button.setAttribute("aria-pressed", visible);
      Plotly.restyle(chart.plot, { visible }, traces);
      Plotly.relayout(chart.plot, { shapes: marksOn(chart) });
      drawEllipses(chart);
    };
  });
  const actions = {
    zoom: (factor) => zoomAtCentre(chart, Number(factor)),
    view: (index) => showBox(chart, chart.views[index]),
    whole: () => showWhole(chart),
    size: (_, button) => {
      chart.trueSize = !chart.trueSize;
      button.setAttribute("aria-pressed", chart.trueSize);
      drawEllipses(chart);
    },
  };
  for (const button of chart.card.querySelectorAll("[data-action]")) {
    button.onclick = () => actions[button.dataset.action](button.value, button);
  }
}

function wirePointer(chart) {
  const { plot } = chart;
  plot.onpointermove = (event) => event.pointerType === "touch" || showTip(!event.buttons && probed(chart, event), event);
  plot.onpointerleave = () => (tip.hidden = true);
  plot.onclick = (event) => {
    const found = probed(chart, event);
    if (found && "minutes" in found) pickOrExtend({ ...found, chart }, event.shiftKey);
    else showTip(found, event);
  };
}

async function draw(card) {
  const { data, xaxis, yaxis, ...rest } = dataOf(card.querySelector("script"));
  const chart = { card, plot: card.querySelector(".plot"), box: rest.views[0], times: 1, ...rest };
  const isMap = chart.views.length > 0;
  const layout = {
    width: chart.plot.clientWidth,
    height: chart.plot.clientHeight,
    font: { family: getComputedStyle(card).fontFamily, size: 12, color: "#33414f" },
    margin: { l: isMap ? 58 : 44, r: 6, t: 8, b: 40 },
    showlegend: false,
    hovermode: false,
    dragmode: isMap ? "pan" : "zoom",
    xaxis: axis(xaxis, isMap),
    yaxis: axis(yaxis, isMap),
    shapes: chart.along ? marksAlong(chart) : [],
  };
  if (chart.along) layout.xaxis.range = [track[chart.along][0], track[chart.along].at(-1)];
  if (isMap) {
    Object.assign(layout.xaxis, { range: chart.box.slice(0, 2) });
    Object.assign(layout.yaxis, { range: chart.box.slice(2), scaleanchor: "x" });
  }
  for (const [name, ticks] of Object.entries(ownTicks(chart, layout))) Object.assign(layout[name], ticks);
  await Plotly.newPlot(chart.plot, data, layout, { displayModeBar: false, doubleClick: false, showTips: false });
  chart.whole = { "xaxis.range": [...chart.plot.layout.xaxis.range], "yaxis.range": [...chart.plot.layout.yaxis.range] };
  charts.push(chart);
  if (isMap) showBox(chart, chart.box);
  drawEllipses(chart);
  for (const wire of [wireButtons, wirePointer, followMouse, followFingers, followTicks, followArrows]) wire(chart);
  if (isMap) followWheel(chart);
  new ResizeObserver(() => fitToCard(chart)).observe(chart.plot);
}

for (const link of document.querySelectorAll("[data-span], [data-place]")) {
  link.onclick = (event) => {
    event.preventDefault();
    if (link.dataset.place) return showPlace(JSON.parse(link.dataset.place));
    const span = JSON.parse(link.dataset.span);
    reveal(span);
    pickSpan(span);
    showPicked();
  };
}
bar.querySelector(".to-map").onclick = showPicked;
bar.querySelector(".clear").onclick = () => pick(null);
addEventListener("keydown", (event) => event.key === "Escape" && pick(null));

// A browser lays a page out for paper without letting scripts see it. So the page takes the paper's width beforehand.
let folded = [];
function setPrinting(printing) {
  if (printing) folded = [...document.querySelectorAll("details:not([open])")];
  for (const fold of folded) fold.open = printing;
  document.documentElement.classList.toggle("printing", printing);
  charts.forEach(fitToCard);
}
addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));

(async () => {
  for (const card of document.querySelectorAll("figure")) {
    await new Promise((resume) => setTimeout(resume)); // the verdict can be read meanwhile
    await draw(card);
  }
  document.body.dataset.drawn = "all";
})();
