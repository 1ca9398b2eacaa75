// Reads what is pasted or typed: the columns of a table, or points such as 1,2 2,4.5 3,6.

import { typedDate } from "./dates.js";
import { Fraction } from "./fraction.js";

export const MOST_LINES = 100_000;
const MISSING = /^(|na|n\/a|#n\/a|nan|null)$/i;
const PAIR = /[([]\s*([^\s,;()[\]]+)\s*[,;]\s*([^\s,;()[\]]+)\s*[)\]],?|(?<![^\s;])([^\s,;()[\]]+) ?, ?([^\s,;()[\]]+)(?![^\s;])/g;
const GROUPED = /^[-+−]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/;
const UNIT = /^[$€£]|\s*[%$€£]$/;

// What the reader can mend, said with its line.
export class Unreadable extends Error {}

const quoted = (text) => `“${text.length > 30 ? `${text.slice(0, 27)}…` : text}”`;
const looksNumeric = (cell) => /^[$€£]?[-+−]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*[%$€£]?$/i.test(cell) || Boolean(typedDate(cell));

function cellsOf(text, separator) {
  if (separator === " ") return text.trim().split(/ (?!\d\d:\d\d)\s*/);
  const cell = new RegExp(`${separator} *(?:"((?:[^"]|"")*)" *(?=${separator}|$)|([^${separator}]*))`, "g");
  // With a separator in front, an empty first cell is found like any other.
  return [...(separator + text).matchAll(cell)].map(([, inside, bare]) => (inside?.replaceAll('""', '"') ?? bare).trim());
}

function areTypedPairs(lines) {
  if (lines.some(({ text }) => text.includes("\t"))) return false;
  const pairs = lines.map(({ text }) => [...text.matchAll(PAIR)].filter((pair) => looksNumeric(pair[1] ?? pair[3])));
  if (pairs.flat().some((pair) => pair[1])) return true;
  if (lines.length > 1 && lines.every(({ text }) => text.includes(";"))) return false;
  const couldBeDecimals = lines.length > 1 && lines.every(({ text }) => /^\s*-?\d+,\d+ +-?\d+,\d+\s*$/.test(text));
  if (couldBeDecimals) {
    throw new Unreadable(`Line ${lines[0].number} could be two points, or one with decimal commas. Put each point on its own line, with a semicolon between x and y.`);
  }
  return pairs.some((found) => found.length > 1) || (lines.length === 1 && pairs[0].length === 1);
}

function typedPairs(lines) {
  return lines.flatMap(({ number, text }) => {
    const [rest] = text.replace(PAIR, " ").match(/[^\s;]+/) ?? [];
    if (rest) throw new Unreadable(`Line ${number}: ${quoted(rest)} is not a point such as 3,4.5.`);
    return [...text.matchAll(PAIR)].map((pair) => ({ number, cells: [pair[1] ?? pair[3], pair[2] ?? pair[4]] }));
  });
}

function tableRows(lines) {
  const separator = ["\t", ";", ","].find((sign) => lines.some(({ text }) => text.replace(/"[^"]*"/g, "").includes(sign))) ?? " ";
  const rows = lines.map(({ number, text }) => ({ number, cells: cellsOf(text, separator) })).filter(({ cells }) => cells.some(Boolean));
  const width = rows[0]?.cells.length;
  const odd = rows.find(({ cells }) => cells.length !== width);
  if (odd) throw new Unreadable(`Line ${odd.number} has ${odd.cells.length === 1 ? "1 value" : `${odd.cells.length} values`}, but line ${rows[0].number} has ${width}.`);
  // A textbook prints x and y as two rows, each after its name.
  const isSideways = rows.length === 2 && width > 2 && rows.every(({ cells }) => !looksNumeric(cells[0]) && looksNumeric(cells[1]));
  return isSideways ? rows[0].cells.map((_, k) => ({ number: `${rows[0].number} or ${rows[1].number}`, cells: rows.map(({ cells }) => cells[k]) })) : rows;
}

// The columns that could be x or y, each with its name and its cells.
export function readColumns(pasted) {
  if (pasted.includes("\0")) throw new Unreadable("This is not plain text. Save it as CSV, or copy the two columns and paste them.");
  const all = pasted.split(/\r\n|\r|\n/).map((text, k) => ({ number: k + 1, text: text.replace(/^\uFEFF/, "") }));
  const lines = all.filter(({ text }) => text.trim() && !/^#(?!N\/A)/.test(text));
  if (lines.length > MOST_LINES + 1) throw new Unreadable(`This page takes up to ${MOST_LINES.toLocaleString("en")} lines. The command sixsums explain takes any number.`);
  const rows = areTypedPairs(lines) ? typedPairs(lines) : tableRows(lines);
  if (!rows.length) throw new Unreadable("There are no points here.");
  const hasHeader = rows[0].cells.every((cell) => !looksNumeric(cell)) && !rows[0].cells.every((cell) => MISSING.test(cell));
  const columns = rows[0].cells.map((first, k) => ({
    name: hasHeader ? first.replace(/\p{C}/gu, " ") : "",
    cells: rows.slice(Number(hasHeader)).map(({ number, cells }) => ({ number, text: cells[k] })),
    position: k + 1,
  }));
  if (columns.length < 2) throw new Unreadable(`Line ${rows[0].number} has one value, but a point needs an x and a y.`);
  // R and pandas write the numbers of the rows as a first column without a name.
  const usable = columns.filter(({ name, cells }) => (name || !hasHeader) && cells.some(({ text }) => looksNumeric(text)));
  if (String(usable.map(({ name }) => name)) === "y,x") return usable.reverse();
  return usable.length < 2 ? columns.slice(-2) : usable;
}

// Whether the commas in some cells are decimal marks. If not, they group thousands.
function hasDecimalCommas(cells) {
  const marked = cells.map(({ number, text }) => ({ number, text: text.replace(UNIT, "") })).filter(({ text }) => text.includes(","));
  if (marked.some(({ text }) => !GROUPED.test(text))) return true;
  if (!marked.length || cells.some(({ text }) => /\.|,.*,/.test(text))) return false;
  const [{ number, text }] = marked;
  throw new Unreadable(`Line ${number}: ${quoted(text)} could be ${text.replace(",", "")} or ${text.replace(",", ".")}. Write it as one of those.`);
}

function adviceOn(text, isDate, decimalCommas, isNearTheTop) {
  if (isDate || /^\d+[-/.]\d+[-/.]\d/.test(text)) return " Only x can be a date, written like 2025-03-01.";
  if (decimalCommas && text.includes(".")) return " Other numbers have a decimal comma, so none may have a point.";
  return isNearTheTop && !/\d/.test(text) ? " Keep just one line of names above the numbers." : "";
}

function numbersOf(cells, isDate, decimalCommas) {
  const unitOf = (text) => UNIT.exec(text)?.[0].trim();
  const unit = unitOf(cells.find(({ text }) => !MISSING.test(text))?.text ?? "");
  return cells.map(({ number, text }) => {
    if (MISSING.test(text)) return null;
    const bare = unitOf(text) === unit ? text.replace(UNIT, "") : "";
    const plain = decimalCommas ? bare.replace(".", "?").replace(",", ".") : bare.replaceAll(",", "");
    const value = isDate ? typedDate(text) : Fraction.typed(plain);
    if (value) return value;
    const advice = adviceOn(text, isDate, decimalCommas, number === cells[0].number || number === cells[1]?.number);
    throw new Unreadable(`Line ${number}: ${quoted(text)} is not a ${isDate ? "date" : "number"}${unit ? ` in ${unit}` : ""}.${advice}`);
  });
}

// The points in two of the columns, with notes on what was assumed.
export function readPoints(x, y) {
  const isDate = x.cells.some(({ text }) => typedDate(text));
  const decimalCommas = hasDecimalCommas([...x.cells, ...y.cells]);
  const [xs, ys] = [numbersOf(x.cells, isDate, decimalCommas), numbersOf(y.cells, false, decimalCommas)];
  const pairs = xs.map((value, k) => [value, ys[k]]).filter((pair) => pair.every(Boolean));
  const incomplete = x.cells.filter((_, k) => !xs[k] || !ys[k]).map(({ number }) => number);
  const notes = decimalCommas ? ["Commas were read as decimal marks."] : [];
  if (incomplete.length) notes.push(`Left out for a missing value: line ${incomplete.slice(0, 5).join(", ")}${incomplete.length > 5 ? ` and ${incomplete.length - 5} more` : ""}.`);
  return { pairs, isDate, names: [x.name || "x", y.name || "y"], notes };
}
