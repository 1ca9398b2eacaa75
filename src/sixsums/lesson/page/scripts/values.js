// The values of the lesson's formulas, in exact fractions. The operations are those of lesson/template/values.py.

import { quantile, twoSidedP } from "./distributions.js";
import { Fraction, ONE, ZERO, bitLength, tenTo } from "./fraction.js";
import { magnitude, roundedAt, significant } from "./numerals.js";

const [ROOT_DIGITS, LARGEST_EXPONENT] = [60, 10_000];

function wholeRoot(whole) {
  if (!whole) return whole;
  let root = 1n << BigInt(Math.ceil(bitLength(whole) / 2));
  for (let next; (next = (root + whole / root) / 2n) < root; ) root = next;
  return root;
}

function root(value) {
  if (value.top < 0n) return null;
  const exact = new Fraction(wholeRoot(value.top), wholeRoot(value.bottom));
  if (exact.times(exact).equals(value)) return exact;
  const scale = tenTo(ROOT_DIGITS - Math.floor(magnitude(value) / 2));
  const { top, bottom } = value.times(scale).times(scale);
  return new Fraction(2n * wholeRoot(top / bottom) + 1n, 2n).over(scale);
}

function exp({ float }) {
  if (Math.abs(float) > LARGEST_EXPONENT) return null;
  const decades = Math.round(float / Math.LN10);
  return Fraction.of(Math.exp(float - decades * Math.LN10)).times(tenTo(decades));
}

function log(value) {
  const decades = magnitude(value);
  return value.top > 0n ? Fraction.of(Math.log(value.over(tenTo(decades)).float) + decades * Math.LN10) : null;
}

// Negative degrees of freedom stand for infinitely many.
const withDegrees = (df, work) => (df.top ? Fraction.of(work(df.top < 0n ? Infinity : df.float)) : null);

let lastQuantile = {};

// A band asks for the same quantile at each of its points.
function rememberedQuantile(level, df) {
  if (lastQuantile.level !== level || lastQuantile.df !== df) lastQuantile = { level, df, value: quantile(level, df) };
  return lastQuantile.value;
}

const OPERATIONS = {
  "+": (a, b) => a.plus(b),
  "−": (a, b) => a.minus(b),
  product: (a, b) => a.times(b),
  "×": (a, b) => a.times(b),
  "/": (a, b) => (b.top ? a.over(b) : null),
  negative: (a) => a.negative,
  square: (a) => a.times(a),
  root,
  "<": (a, b) => (a.isBelow(b) ? ONE : ZERO),
  "=": (a, b) => (a.equals(b) ? ONE : ZERO),
  numerator: (a) => new Fraction(a.top),
  denominator: (a) => new Fraction(a.bottom),
  magnitude: (a) => Fraction.of(magnitude(a)),
  rounded_at: (a, places) => roundedAt(a, places.float),
  significant: (a, digits) => significant(a, digits.float),
  exp,
  log,
  t_tail: (t, df) => withDegrees(df, (degrees) => twoSidedP(t.float, degrees)),
  t_quantile: (level, df) => withDegrees(df, (degrees) => rememberedQuantile(level.float, degrees)),
  // A line has one degree of freedom above, so its F is the square of a t.
  f_tail: (f, _, df) => withDegrees(df, (degrees) => twoSidedP(Math.sqrt(f.float), degrees)),
};

// Works out formulas for some inputs. A formula with an undefined part is undefined, which is null.
export class Values {
  #known = new Map();

  constructor(formulas, inputs) {
    Object.assign(this, { formulas, inputs });
  }

  with(inputs) {
    return new Values(this.formulas, { ...this.inputs, ...inputs });
  }

  at = (position) => {
    if (!this.#known.has(position)) this.#known.set(position, this.#workedOut(...this.formulas[position]));
    return this.#known.get(position);
  };

  holds = (position) => Boolean(this.at(position)?.top);

  // Nested lists and objects, with the nearest float in place of each formula.
  floats = (value) => {
    if (value?.formula !== undefined) return this.at(value.formula)?.float ?? null;
    if (Array.isArray(value)) return value.map(this.floats);
    return value instanceof Object ? Object.fromEntries(Object.entries(value).map(([key, part]) => [key, this.floats(part)])) : value;
  };

  #workedOut(operation, ...parts) {
    if (operation === "constant") return parts[0] && Fraction.sent(parts[0]);
    if (operation === "input") return this.inputs[parts[0]] ?? null;
    if (operation === "if") return this.at(this.holds(parts[0]) ? parts[1] : parts[2]);
    if (operation === "is_defined") return this.at(parts[0]) ? ONE : ZERO;
    const values = parts.map(this.at);
    return values.includes(null) ? null : OPERATIONS[operation](...values);
  }
}
