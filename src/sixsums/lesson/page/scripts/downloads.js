// Files made in the browser, from what the page already holds.

import { element } from "./text.js";

const PAINT = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray", "stroke-linecap", "visibility"];
const LETTERING = ["font-family", "font-size"];

function offer(name, type, content) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([content], { type })), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// Drawing programs know neither the page's style sheet nor its colour spaces.
function standalone(svg) {
  const pixel = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const plain = (value) => {
    if (!value.startsWith("oklab")) return value;
    pixel.fillStyle = value;
    pixel.fillRect(0, 0, 1, 1);
    return `rgb(${pixel.getImageData(0, 0, 1, 1).data.slice(0, 3).join(",")})`;
  };
  const copy = svg.cloneNode(true);
  const originals = svg.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((node, k) => {
    const style = getComputedStyle(originals[k]);
    node.removeAttribute("style");
    for (const name of node.matches("text") ? [...PAINT, ...LETTERING] : PAINT) node.setAttribute(name, plain(style.getPropertyValue(name)));
  });
  copy.querySelectorAll(".grip").forEach((node) => node.remove());
  copy.style.background = getComputedStyle(svg.parentElement).backgroundColor;
  return new XMLSerializer().serializeToString(copy);
}

export function offerDownloads({ latex, result }) {
  const choice = element("figure-choice");
  for (const svg of document.querySelectorAll("figure svg")) choice.add(new Option(svg.getAttribute("aria-label"), svg.id));
  choice.hidden = element("download-svg").hidden = !choice.length;
  element("download-svg").addEventListener("click", () => offer(`${choice.value}.svg`, "image/svg+xml", standalone(element(choice.value))));
  element("download-latex").addEventListener("click", () => offer("derivation.tex", "application/x-tex", latex));
  element("download-json")?.addEventListener("click", () => offer("fit.json", "application/json", JSON.stringify(result, null, 2)));
}
