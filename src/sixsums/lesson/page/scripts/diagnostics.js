// The fit with its bands, and what the residuals show, for the data at hand.

import { scaleLinear, select } from "../vendor/d3.js";
import { twoSidedP } from "./distributions.js";
import { Fraction, ONE } from "./fraction.js";
import { showChart } from "./meaning.js";
import { element, shown } from "./text.js";
import { fitToWidth } from "./width.js";

const [BAND_POINTS, MOST_INFLUENTIAL] = [33, 5];
const SCALED = "standardized residual";

const DEVIATES = Array.from({ length: 161 }, (_, k) => (k - 80) / 20);
const normalQuantile = scaleLinear(DEVIATES.map((z) => (z < 0 ? twoSidedP(z, Infinity) / 2 : 1 - twoSidedP(z, Infinity) / 2)), DEVIATES);

// Where each value would lie among as many normal ones. The plotting positions are R's.
function normalPlaces(values) {
  const order = [...values.keys()].filter((k) => Number.isFinite(values[k])).sort((a, b) => values[a] - values[b]);
  const [shift, places] = [order.length <= 10 ? 3 / 8 : 1 / 2, values.map(() => null)];
  order.forEach((k, rank) => (places[k] = normalQuantile((rank + 1 - shift) / (order.length + 1 - 2 * shift))));
  return places;
}

function influenceOf(lesson) {
  const { data, bowl } = lesson;
  const { meanX, sxx, n, s } = data.values.floats(data.lesson.formulas.scatter);
  const { pivot } = data;
  return data.points.map((point) => {
    const [x, y] = point.place;
    // A counted row stands for several of weight 1.
    const weight = data.weighting === "counts" ? 1 : point.weight.float;
    const fitted = lesson.at(bowl.best, x, pivot);
    const [residual, leverage] = [bowl.floor && y - fitted, weight * (1 / n + (x - meanX) ** 2 / sxx)];
    const standardized = leverage < 1 - 1e-12 ? (Math.sqrt(weight) * residual) / (s * Math.sqrt(1 - leverage)) : NaN;
    return { point, fitted, residual, leverage, standardized, cook: (standardized ** 2 * leverage) / (2 * (1 - leverage)) };
  });
}

function fitChart({ data }) {
  const [low, high] = data.xRange;
  const x = Array.from({ length: BAND_POINTS }, (_, k) => low + ((high - low) * k) / (BAND_POINTS - 1));
  const weight = data.weighting === "counts" ? ONE : null;
  const rows = x.map((value) => data.values.with({ at_0: Fraction.of(value), at_weight_0: weight }).floats(data.lesson.formulas.band));
  const curve = { x, ...Object.fromEntries(Object.keys(rows[0]).map((key) => [key, rows.map((row) => row[key])])) };
  const [across, up] = [0, 1].map((axis) => data.points.map(({ place }) => place[axis]));
  return { labels: [data.texts.x, data.texts.y], x: across, y: up, curves: [curve], daysPerX: data.daysPerX?.float };
}

function showInfluential(data, rows) {
  const number = (value) => (Number.isFinite(value) ? shown(value, 3) : "undefined");
  const pull = ({ cook }) => (Number.isFinite(cook) ? cook : Number.MAX_VALUE);
  const strongest = rows.toSorted((a, b) => pull(b) - pull(a)).slice(0, MOST_INFLUENTIAL);
  const box = select("#influence").html("");
  box.append("p").text("Of the points drawn, these move the fit most:");
  const table = box.append("div").attr("class", "numbers").attr("data-together", 1).append("table").style("text-align", "right");
  const addRow = (part, tag, cells) => part.append("tr").selectAll(tag).data(cells).join(tag).text(String);
  addRow(table.append("thead"), "th", ["row", "x", "y", "residual", "leverage", "Cook's distance"]);
  const body = table.append("tbody");
  for (const { point, residual, leverage, cook } of strongest) {
    const x = data.daysPerX ? data.xText(point.x) : shown(point.place[0], 10);
    addRow(body, "td", [point.number.toLocaleString("en"), x, shown(point.place[1], 10), ...[residual, leverage, cook].map(number)]);
  }
  fitToWidth(element("influence"));
}

export function showDiagnostics(lesson) {
  let charts;

  function work() {
    const rows = influenceOf(lesson);
    const [fitted, residual, leverage, standardized] = ["fitted", "residual", "leverage", "standardized"].map((key) => rows.map((row) => row[key]));
    charts = {
      fit: fitChart(lesson),
      residuals: { labels: ["fitted value", "residual"], x: fitted, y: residual, reference: 0 },
      normal: { labels: ["normal quantile", SCALED], x: normalPlaces(standardized), y: standardized, reference: 1 },
      spread: { labels: ["fitted value", `√|${SCALED}|`], x: fitted, y: standardized.map((value) => Math.sqrt(Math.abs(value))) },
      leverage: { labels: ["leverage", SCALED], x: leverage, y: standardized, reference: 0 },
    };
    [element("findings").hidden, element("no-findings").hidden] = [lesson.data.isChanged, !lesson.data.isChanged];
    showInfluential(lesson.data, rows);
  }

  work();
  const redraws = Object.keys(charts).map((name) => showChart(name, () => charts[name]));
  lesson.on("settled", () => {
    work();
    redraws.forEach((redraw) => redraw());
  });
}
