"use strict";

const TOUCH = matchMedia("(pointer: coarse)").matches;

function axis(own, isMap) {
  return {
    gridcolor: "#e6ebf0",
    linecolor: "#b7c2cd",
    zerolinecolor: "#b7c2cd",
    zeroline: !isMap,
    automargin: true,
    hoverformat: ".5~g",
    // A finger on a chart scrolls the page; only a map takes the gesture.
    fixedrange: TOUCH && !isMap,
    ...own,
    title: { standoff: 6, ...own.title },
  };
}

function show(plot, [west, east, south, north]) {
  return Plotly.relayout(plot, { "xaxis.range": [west, east], "yaxis.range": [south, north] });
}

function zoom(plot, factor) {
  const scaled = ([low, high]) => [-1, 1].map((side) => (low + high + side * factor * (high - low)) / 2);
  return show(plot, [...scaled(plot.layout.xaxis.range), ...scaled(plot.layout.yaxis.range)]);
}

// plotly's flat charts know no pinch.
function zoomOnPinch(plot) {
  let before = 0;
  const pinch = (event) => {
    if (event.touches.length !== 2) return;
    event.preventDefault();
    event.stopPropagation();
    const [one, other] = event.touches;
    const spread = Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
    if (event.type === "touchmove" && before && spread) zoom(plot, before / spread);
    before = spread;
  };
  for (const type of ["touchstart", "touchmove"]) plot.addEventListener(type, pinch, { capture: true, passive: false });
}

async function draw(card) {
  const figure = JSON.parse(card.querySelector("script").textContent);
  const plot = card.querySelector(".plot");
  const isMap = figure.views.length > 0;
  const layout = {
    font: { family: getComputedStyle(card).fontFamily, size: 12, color: "#33414f" },
    margin: { l: 44, r: 6, t: 8, b: 38 },
    showlegend: false,
    hovermode: "closest",
    dragmode: isMap ? "pan" : TOUCH ? false : "zoom",
    xaxis: axis(figure.xaxis, isMap),
    yaxis: axis(figure.yaxis, isMap),
  };
  if (isMap) {
    Object.assign(layout.xaxis, { range: figure.views[0].slice(0, 2) });
    Object.assign(layout.yaxis, { range: figure.views[0].slice(2), scaleanchor: "x" });
  }
  const config = { responsive: true, displayModeBar: false, doubleClick: "reset", showTips: false };
  await Plotly.newPlot(plot, figure.data, layout, config);

  card.querySelectorAll(".keys button").forEach((button, key) => {
    const traces = figure.keys.flatMap((own, index) => (own === key ? [index] : []));
    button.onclick = () => {
      const visible = button.getAttribute("aria-pressed") !== "true";
      button.setAttribute("aria-pressed", visible);
      Plotly.restyle(plot, { visible }, traces);
    };
  });
  for (const button of card.querySelectorAll(".tools button")) {
    const { view, zoom: factor } = button.dataset;
    if (factor) button.onclick = () => zoom(plot, Number(factor));
    else if (view) button.onclick = () => show(plot, figure.views[view]);
    else button.onclick = () => Plotly.relayout(plot, { "xaxis.autorange": true, "yaxis.autorange": true });
  }
  if (isMap) zoomOnPinch(plot);
}

(async () => {
  for (const card of document.querySelectorAll("figure")) {
    await new Promise((resume) => setTimeout(resume)); // the verdict can be read meanwhile
    await draw(card);
  }
  document.body.dataset.drawn = "all";
})();
