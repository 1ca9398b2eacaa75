// Files made in the browser, from what the page already holds.

import { select } from "../vendor/d3.js";
import { typedText } from "./numerals.js";
import { element, onClick } from "./text.js";

const PAINT = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray", "stroke-linecap", "visibility"];
const TITLE_HEIGHT = 26;
const LETTERING = ["font-family", "font-size"];

function offer(name, type, content) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([content], { type })), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// Drawing programs know neither the page's style sheet nor its colour spaces. The colours are those for paper.
function standalone(svg) {
  const pixel = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const plain = (value) => {
    if (!value.startsWith("oklab")) return value;
    pixel.fillStyle = value;
    pixel.fillRect(0, 0, 1, 1);
    return `rgb(${pixel.getImageData(0, 0, 1, 1).data.slice(0, 3).join(",")})`;
  };
  document.documentElement.classList.add("on-paper");
  const copy = svg.cloneNode(true);
  const originals = svg.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((node, k) => {
    const style = getComputedStyle(originals[k]);
    node.removeAttribute("style");
    for (const name of node.matches("text") ? [...PAINT, ...LETTERING] : PAINT) node.setAttribute(name, plain(style.getPropertyValue(name)));
  });
  document.documentElement.classList.remove("on-paper");
  copy.querySelectorAll(".grip, [visibility=hidden]").forEach((node) => node.remove());
  const [{ width, height }, title] = [svg.viewBox.baseVal, svg.getAttribute("aria-label")];
  const sheet = select(copy).attr("viewBox", `0 ${-TITLE_HEIGHT} ${width} ${height + TITLE_HEIGHT}`);
  sheet.attr("width", width).attr("height", height + TITLE_HEIGHT);
  sheet.insert("rect", ":first-child").attr("y", -TITLE_HEIGHT).attr("width", "100%").attr("height", "100%").attr("fill", "white");
  sheet.insert("title", ":first-child").text(title);
  sheet.append("text").attr("x", 4).attr("y", -8).attr("font-family", "sans-serif").attr("font-size", 14).attr("font-weight", "bold").text(title);
  return new XMLSerializer().serializeToString(copy);
}

// `latex` and `result` give what is current.
export function offerDownloads({ latex, result }) {
  const choice = element("figure-choice");
  for (const svg of document.querySelectorAll("figure svg:not(#small-scatter)")) choice.add(new Option(svg.getAttribute("aria-label"), svg.id));
  choice.hidden = element("download-svg").hidden = !choice.length;
  onClick("download-svg", () => offer(`${choice.value}.svg`, "image/svg+xml", standalone(element(choice.value))));
  onClick("download-latex", () => offer("derivation.tex", "application/x-tex", latex()));
  if (element("download-json")) onClick("download-json", () => offer("fit.json", "application/json", JSON.stringify(result(), null, 2)));
}

export function resultOf({ values, lesson, texts }) {
  const { terms, ...statistics } = values.floats(lesson.formulas.result);
  const named = terms.map((row, k) => ({ term: k ? texts.x_name : "Intercept", ...row }));
  return { formula: `${texts.y_name} ~ ${texts.x_name}`, ...statistics, terms: named };
}

// A spreadsheet would run a name that starts like a formula.
const csvName = (name) => `"${name.replace(/^(?=\s*[-=+@])/, "'").replaceAll('"', '""')}"`;

export function offerPoints(lesson) {
  const show = ({ isChanged, points, rows } = lesson.data) => (element("download-csv").hidden = !isChanged || points.length < rows);
  lesson.on("settled", show);
  onClick("download-csv", () => {
    const { data } = lesson;
    const header = [data.texts.x_name, data.texts.y_name, ...(data.weighting ? ["weight"] : [])].map(csvName);
    const rows = data.points.map(({ x, y, weight }) => [data.xText(x), typedText(y), typedText(weight)].slice(0, header.length));
    offer("points.csv", "text/csv", [header, ...rows].map((cells) => `${cells.join(",")}\n`).join(""));
  });
}
