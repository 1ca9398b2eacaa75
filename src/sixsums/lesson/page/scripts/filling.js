// Fills the lesson's markup with numbers and names, as lesson/template/slots.py fills its template.

import { columnTexts, numberText, significant } from "./numerals.js";

const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#x27;" };
const COMMANDS = { "−": "-", "×": "\\times ", "≈": "\\approx ", "⋮": "\\vdots" };
const LEVELLED = (raised) => raised.normalize("NFKC").replace("−", "-");

export const HTML = { number: (text) => text, text: (text) => text.replace(/[&<>"']/g, (sign) => ENTITIES[sign]) };

// pdfLaTeX would stop at a letter that is not in the alphabet, so that is given by its number.
export const latex = (alphabet) => ({
  number: (text) => text.replace(/[⁰¹²³⁴-⁹⁻]+/g, (power) => `^{${LEVELLED(power)}}`).replace(/[−×≈⋮]/g, (sign) => COMMANDS[sign]),
  text: (text) =>
    [...text]
      .map((sign) => alphabet[sign] ?? `{[U+${sign.codePointAt(0).toString(16).toUpperCase()}]}`)
      .join("")
      .replace(/--+/g, (dashes) => "{-}".repeat(dashes.length)),
});

function placed(value, digits, full, place) {
  if (!value) return "";
  const text = numberText(value, digits.float, full);
  if (place === "cell") return significant(value, full).equals(value) ? text : `≈${text}`;
  const needsBrackets = (value.top < 0n && place !== "first") || (place === "base" && text.includes("×"));
  return needsBrackets ? `(${text})` : text;
}

// The texts of each listed row's numbers, followed by those of the totals.
function cellsOf(rows, values, columns, totals, digits, full) {
  const scopes = rows.filter(Boolean).map((row) => values.with(row.inputs));
  const texts = columns.map(({ formula }, k) => {
    const numbers = scopes.map((scope) => scope.at(formula));
    if (!totals.length) return numbers.map((value) => numberText(significant(value, digits), digits, digits));
    return columnTexts([...numbers, totals[k] && values.at(totals[k].formula)], digits, full);
  });
  return texts[0].map((_, row) => texts.map((column) => column[row]));
}

// One of the texts of a data set's lesson.
export function filled({ given, lesson }, name, { values, texts, sources }, dialect = HTML) {
  let row;
  const textOf = (piece) => (typeof piece === "string" ? piece : INSTRUCTIONS[piece[0]](...piece.slice(1)));
  const fill = (positions) => positions.map((position) => textOf(given.pieces[position])).join("");
  const INSTRUCTIONS = {
    if: (condition, then, otherwise) => fill(values.holds(condition) ? then : otherwise),
    number: (value, digits, full, place) => dialect.number(placed(values.at(value), values.at(digits), full, place)),
    text: (key) => dialect.text(texts[key]),
    label: (k) => dialect.text(row.labels?.[k] ?? "⋮"),
    cell: (k) => dialect.number(row.cells?.[k] ?? "⋮"),
    rows(source, columns, totals, digits, full, inside) {
      const cells = cellsOf(sources[source], values, columns, totals, digits, full);
      const lines = sources[source].map((listed) => {
        row = listed ? { labels: listed.labels, cells: cells.shift() } : {};
        return fill(inside);
      });
      row = { cells: cells.shift() };
      return lines.join("");
    },
  };
  return fill(lesson.texts[name]);
}
