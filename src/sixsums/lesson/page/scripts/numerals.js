// Exact numbers as a derivation prints them. This follows report/numerals.py, and a test holds them equal.

import { Fraction, ZERO, bitLength, tenTo } from "./fraction.js";

const RAISED = { "-": "⁻", ...[..."⁰¹²³⁴⁵⁶⁷⁸⁹"] };

export function magnitude(value) {
  if (!value.top) return 0;
  let power = Math.floor((bitLength(value.top) - bitLength(value.bottom) - 1) * 0.30103) - 1;
  while (!value.size.isBelow(tenTo(power + 1))) power += 1;
  return power;
}

export function roundedAt(value, places) {
  const unit = tenTo(-places);
  const [top, bottom] = [value.size.top * unit.bottom, value.bottom * unit.top];
  const size = new Fraction((2n * top + bottom) / (2n * bottom)).times(unit);
  return value.top < 0n ? size.negative : size;
}

export const significant = (value, digits) => roundedAt(value, digits - 1 - magnitude(value));

const powerShown = (first, full) => (first > -5 && first < Math.max(full, 10) ? 0 : first);

function written(value, places, power) {
  const decimals = Math.max(places + power, 0);
  const digits = String(value.size.times(tenTo(decimals - power)).top).padStart(decimals + 1, "0");
  const text = decimals ? `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}` : digits;
  return (value.top < 0n ? "−" : "") + text + (power ? `×10${String(power).replace(/./g, (sign) => RAISED[sign])}` : "");
}

function fewestPlaces(values, least, most) {
  for (let places = least; places <= most; places += 1) {
    if (values.every((value) => roundedAt(value, places).equals(value))) return places;
  }
  return null;
}

export function numberText(value, digits, full) {
  if (!value.top) return "0";
  const isWhole = significant(value, full).equals(value);
  const shown = isWhole ? value : significant(value, digits);
  const first = magnitude(shown);
  return written(shown, isWhole ? fewestPlaces([value], -first, full - 1 - first) : digits - 1 - first, powerShown(first, full));
}

export function columnTexts(values, digits, full) {
  const present = values.filter(Boolean);
  const first = magnitude(present.reduce((largest, { size }) => (largest.isBelow(size) ? size : largest), ZERO));
  const whole = fewestPlaces(present, -first, full - 1 - first);
  const [mark, places] = whole === null ? ["≈", digits - 1 - first] : ["", whole];
  return values.map((value) => (value ? mark + written(roundedAt(value, places), places, powerShown(first, full)) : ""));
}

// A number as one would type it: whole, unless that takes more than 17 digits.
export function typedText(value) {
  const levelled = (_, power) => `e${[...power].map((sign) => Object.keys(RAISED).find((key) => RAISED[key] === sign)).join("")}`;
  return numberText(value, 17, 17).replace("−", "-").replace(/×10(.+)/, levelled);
}
