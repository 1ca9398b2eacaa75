// A chart of points, with any curves and their bands.

import { Chart, drawPoints, extent, responsive } from "./chart.js";

const pairs = (xs, ys) => xs.map((x, k) => [x, ys[k]]).filter((pair) => pair.every(Number.isFinite));
const colourOf = (index) => (index === null ? "var(--rule)" : `var(--c${index})`);

function keyOf(curves) {
  const key = curves.map((curve, k) => ["best", curve.name || "least squares", colourOf(k)]);
  if (curves[0]?.ci_low.some(Number.isFinite)) key.push(["band", "band for the mean"]);
  if (curves.length === 1 && curves[0].pi_low.some(Number.isFinite)) key.push(["band wide", "band for a new row"]);
  return key;
}

// `current` gives the chart's numbers. Returns what draws it again.
export function showChart(name, current) {
  return responsive(name, (svg, size) => {
    const { labels, x, y, curves = [], colours, reference, daysPerX } = current();
    const bands = curves.length === 1 ? ["pi", "ci"] : ["ci"];
    const heights = curves.flatMap((curve) => [curve.fit, ...bands.flatMap((band) => [curve[`${band}_low`], curve[`${band}_high`]])]);
    const chart = new Chart(svg, size, keyOf(curves));
    chart.scale(extent([x, ...curves.map((curve) => curve.x)].flat()), extent([y, ...heights].flat(), 0.07), labels, daysPerX);
    if (reference !== undefined) chart.add("path", "reference").attr("d", chart.path(chart.x.domain().map((end) => [end, reference * end])));
    curves.forEach((curve, k) => {
      const add = (kind, points) => chart.add("path", kind).style("--colour", colourOf(k)).attr("d", chart.path(points));
      for (const band of bands) {
        const outline = [...pairs(curve.x, curve[`${band}_low`]), ...pairs(curve.x, curve[`${band}_high`]).reverse()];
        add(band === "pi" ? "band wide" : "band", outline);
      }
      add("best", pairs(curve.x, curve.fit));
    });
    for (const colour of new Set(colours ?? [undefined])) {
      const own = pairs(x.map((value, k) => (colours?.[k] === colour ? value : null)), y);
      drawPoints(chart.add("path", "points"), own.map(chart.place), x.length).style("--colour", colours && colourOf(colour));
    }
  });
}
