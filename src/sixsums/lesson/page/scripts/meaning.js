// The fit with its bands, the residual plots, and the prediction box.

import { select } from "../vendor/d3.js";
import { Chart, DAY, drawPoints, extent, responsive } from "./chart.js";
import { digitsFor, element, shown } from "./text.js";

const pairs = (xs, ys) => xs.map((x, k) => [x, ys[k]]).filter((pair) => pair.every(Number.isFinite));
const colourOf = (index) => (index === null ? "var(--rule)" : `var(--c${index})`);

export function showChart({ name, labels, x, y, curves = [], colours, reference, daysPerX }) {
  const bands = curves.length === 1 ? ["pi", "ci"] : ["ci"];
  responsive(name, (svg, size) => {
    const heights = curves.flatMap((curve) => [curve.fit, ...bands.flatMap((band) => [curve[`${band}_low`], curve[`${band}_high`]])]);
    const chart = new Chart(svg, size, labels, daysPerX);
    chart.scale(extent([x, ...curves.map((curve) => curve.x)].flat()), extent([y, ...heights].flat(), 0.07));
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
  const entries = curves.map((curve, k) => [curve.name || "least squares", k, 1]);
  if (curves[0]?.ci_low.some(Number.isFinite)) entries.push(["confidence band, for the mean", 0, 0.3]);
  if (curves.length === 1 && curves[0].pi_low.some(Number.isFinite)) entries.push(["prediction band, for a new row", 0, 0.12]);
  for (const [text, colour, strength] of entries) {
    select(`#${name}-key`).append("span").style("--colour", colourOf(colour)).style("--strength", strength).text(text);
    element(`${name}-key`).append(" ");
  }
}

export function showPrediction(lesson) {
  const { band, best, daysPerX, level, names, xRange } = lesson.given;
  const input = element("predict-at");
  const middle = (xRange[0] + xRange[1]) / 2;
  if (daysPerX) input.valueAsNumber = Math.round((middle * daysPerX * DAY) / 60_000) * 60_000;
  else input.value = Number(middle.toPrecision(digitsFor(middle, xRange[1] - xRange[0], 2)));

  function update() {
    const x = input.valueAsNumber / (daysPerX ? daysPerX * DAY : 1);
    const fit = lesson.at(best, x);
    const sentences = [];
    if (Number.isFinite(fit)) {
      const ofMean = band ? Math.hypot(band.narrowest, band.growth * (x - band.waist)) : 0;
      const digits = ofMean ? digitsFor(fit, ofMean, 3) : 7;
      const span = (half) => `${shown(fit - half, digits)} to ${shown(fit + half, digits)}`;
      sentences.push(`The line gives ${shown(fit, digits)}.`);
      if (band) sentences.push(`With ${shown(100 * level)}% confidence, the mean of ${names.y} there lies in ${span(ofMean)}.`);
      if (band?.scatter) sentences.push(`A single new value lies in ${span(Math.hypot(ofMean, band.scatter))}.`);
      if (x < xRange[0] || x > xRange[1]) sentences.push("This is beyond the range shown, where the line may not hold.");
    }
    element("prediction").textContent = sentences.join(" ");
  }

  input.addEventListener("input", update);
  update();
}
