// The data that the page is about: exact sums over all the rows, and the points that are drawn. It never changes.

import { Bowl } from "./bowl.js";
import { dateText, typedDate } from "./dates.js";
import { Fraction, ONE, ZERO, gcd } from "./fraction.js";
import { typedText } from "./numerals.js";
import { Values } from "./values.js";

export const SUMS = ["n", "x", "y", "xx", "xy", "yy"];
// These inputs hold for the original rows only.
const OF_THE_ORIGINAL = ["error_df", "looks_typed"];
// These are choices of the page's author that hold for any points.
const OF_THE_AUTHOR = ["is_rescaled"];

export const pointOf = (number, weight, x, y) => ({ number, weight, x, y, place: [x.float, y.float] });

// Summed as whole numbers over one denominator, which is far quicker than adding fractions.
function sumsOf(pairs) {
  const unit = pairs.flat().reduce((common, { bottom }) => (common % bottom ? (common * bottom) / gcd(common, bottom) : common), 1n);
  const totals = [0n, 0n, 0n, 0n, 0n, 0n];
  for (const pair of pairs) {
    const [x, y] = pair.map(({ top, bottom }) => top * (unit / bottom));
    [unit * unit, x * unit, y * unit, x * x, x * y, y * y].forEach((product, k) => (totals[k] += product));
  }
  return Object.fromEntries(SUMS.map((key, k) => [key, new Fraction(totals[k], unit * unit)]));
}

export class Dataset {
  // `start` is the data set that edits were made to.
  constructor({ given, lesson, inputs, texts, points, rows, daysPerX, weighting, lossName, start, pairs }) {
    Object.assign(this, { given, lesson, inputs, texts, points, rows, daysPerX, weighting, lossName, pairs, start: start ?? this });
    this.values = new Values(given.formulas, inputs);
    const xs = points.map(({ place }) => place[0]);
    this.xRange = xs.length ? [Math.min(...xs), Math.max(...xs)] : given.xRange;
  }

  static original(given) {
    const inputs = Object.fromEntries(Object.entries(given.inputs).map(([key, text]) => [key, Fraction.sent(text)]));
    const points = given.points.map(([number, ...exact]) => pointOf(number, ...exact.map(Fraction.sent)));
    const daysPerX = given.daysPerX && Fraction.sent(given.daysPerX);
    return new Dataset({ ...given, given, lesson: given.lessons[0], inputs: { ...inputs, places: null }, points, daysPerX });
  }

  static pasted(given, { pairs, isDate, names: [x, y] }) {
    const { mostPoints, listedRows } = given.constants;
    const stride = Math.ceil(pairs.length / mostPoints);
    const isDrawn = (_, k) => k % stride === 0 || k < listedRows.first || k >= pairs.length - listedRows.last;
    const points = [...pairs.keys()].filter(isDrawn).map((k) => pointOf(k + 1, ONE, ...pairs[k]));
    const flags = { is_changed: true, is_pasted: true, is_date: isDate, has_x_unit: isDate, has_names: x !== "x" || y !== "y" };
    const inputs = {
      ...sumsOf(pairs),
      ...Object.fromEntries(OF_THE_AUTHOR.map((key) => [key, Fraction.sent(given.inputs[key])])),
      ...Object.fromEntries(Object.entries({ ...flags, count: pairs.length }).map(([key, value]) => [key, Fraction.of(value)])),
    };
    const texts = { x, y, x_name: x, y_name: y, x_unit: isDate ? "day" : "", y_unit: "" };
    const daysPerX = isDate ? ONE : null;
    return new Dataset({ given, lesson: given.lessons.at(-1), inputs, texts, points, rows: pairs.length, daysPerX, lossName: "S", pairs });
  }

  // The drawn points may be a sample, so an edit changes the sums by its difference.
  #edited(points, rows, ...changes) {
    const inputs = { ...this.inputs, is_changed: ONE, was_robust: this.start.inputs.error_df && ONE };
    for (const key of OF_THE_ORIGINAL) inputs[key] = null;
    for (const [{ weight, x, y }, sign] of changes) {
      const products = [ONE, x, y, x.times(x), x.times(y), y.times(y)];
      SUMS.forEach((key, k) => (inputs[key] = inputs[key].plus(sign.times(weight).times(products[k]))));
      inputs.count = inputs.count.plus(this.weighting === "counts" ? sign.times(weight) : sign);
    }
    return new Dataset({ ...this, inputs, points, rows });
  }

  moving(index, x, y) {
    const old = this.points[index];
    const point = { ...pointOf(old.number, old.weight, x, y), isNew: true };
    return this.#edited(this.points.with(index, point), this.rows, [old, ONE.negative], [point, ONE]);
  }

  adding(x, y) {
    const point = { ...pointOf(this.rows + 1, ONE, x, y), isNew: true };
    return this.#edited([...this.points, point], this.rows + 1, [point, ONE]);
  }

  removing(index) {
    const renumbered = this.points.map((point, k) => (k > index ? { ...point, number: point.number - 1 } : point));
    return this.#edited(renumbered.toSpliced(index, 1), this.rows - 1, [this.points[index], ONE.negative]);
  }

  get isChanged() {
    return Boolean(this.inputs.is_changed);
  }

  // Why no line can be shown for these points, or nothing.
  get fault() {
    const { n, x, xx, yy } = this.inputs;
    const determinant = n.times(xx).minus(x.times(x));
    if (!ZERO.isBelow(determinant)) return "A line needs points at two different x.";
    const limit = this.given.constants.largestDrawn;
    const isDrawable = [xx, yy, determinant].every((sum) => !sum.top || (sum.float < limit && sum.float > 1 / limit));
    return isDrawable ? "" : "These numbers are too large or too small to draw. Give them in other units.";
  }

  #bowl;

  // The loss over the slope and the height at the pivot.
  get bowl() {
    if (this.#bowl) return this.#bowl;
    const { bowl, pivot } = this.lesson.formulas;
    const [slope, intercept] = this.given.symbols;
    const second = this.pivot ? `height at ${this.daysPerX ? "" : "x = "}${this.xText(this.values.at(pivot.formula))}` : `intercept ${intercept}`;
    const ranges = this.isChanged ? [] : this.given.ranges;
    this.#bowl = new Bowl({ ...this.values.floats(bowl), ranges, labels: [`slope ${slope}${this.#slopeUnit}`, second, this.lossName] });
    return this.#bowl;
  }

  get #slopeUnit() {
    const { x_unit: x, y_unit: y } = this.texts;
    return x || y ? ` (${y ? `${y} ` : ""}per ${x || "unit"})` : "";
  }

  get pivot() {
    return this.values.floats(this.lesson.formulas.pivot);
  }

  // A line is [slope, height at the pivot], in which no large numbers cancel.
  lineOf([slope, intercept]) {
    return [slope.float, intercept.plus(slope.times(this.values.at(this.lesson.formulas.pivot.formula))).float];
  }

  // A line's slope and intercept, as the decimals that the reader sees.
  coefficientsOf(line) {
    const [slope, height] = line.map((value) => Fraction.typed(String(value)));
    return [slope, height.minus(slope.times(this.values.at(this.lesson.formulas.pivot.formula)))];
  }

  get firstGuess() {
    return this.lineOf(this.lesson.formulas.guess.map(({ formula }) => this.values.at(formula)));
  }

  xText(x) {
    return this.daysPerX ? dateText(x.times(this.daysPerX).float) : typedText(x);
  }

  // The x that some text stands for, or null.
  typedX(text) {
    return this.daysPerX ? typedDate(text.trim())?.over(this.daysPerX) ?? null : Fraction.typed(text.trim());
  }

  // The rows of the hand table, with null for those that are left out.
  get listedPoints() {
    const { whole, first, last } = this.given.constants.listedRows;
    const listed = this.points.filter(({ number }) => this.rows <= whole || number <= first || number > this.rows - last);
    return listed.flatMap(({ number, weight, x, y }, k) => {
      const row = { labels: [number.toLocaleString("en"), this.xText(x)], inputs: { row_w: weight, row_x: x, row_y: y } };
      return number > (listed[k - 1]?.number ?? 0) + 1 ? [null, row] : [row];
    });
  }
}
