// Fits tables and equations to the width at hand, so that none is cut off.

import { element } from "./text.js";

const wholeTables = new WeakMap();

function withColumns(table, columns) {
  const copy = table.cloneNode(true);
  for (const row of copy.rows) [...row.cells].forEach((cell, k) => columns.includes(k) || cell.remove());
  for (const row of [...copy.rows]) if ([...row.cells].slice(1).every((cell) => !cell.textContent)) row.remove();
  return copy;
}

// A table that is too wide goes on in further tables, each with the first column again.
function breakTable(box) {
  if (!wholeTables.has(box)) wholeTables.set(box, box.firstElementChild);
  const table = wholeTables.get(box);
  box.replaceChildren(table);
  if (table.offsetWidth <= box.clientWidth) return;
  const widths = [...table.rows[0].cells].map((cell) => cell.offsetWidth);
  const joined = Math.max(widths.length - box.dataset.together, 1);
  const groups = [...widths.keys()].slice(1, joined + 1).map((k) => (k < joined ? [k] : [...widths.keys()].slice(joined)));
  const panels = [[0]];
  for (const group of groups) {
    const needed = [...panels.at(-1), ...group].reduce((sum, k) => sum + widths[k], 0);
    if (panels.at(-1).length > 1 && needed > box.clientWidth) panels.push([0]);
    panels.at(-1).push(...group);
  }
  box.replaceChildren(...panels.map((columns) => withColumns(table, columns)));
}

// What cannot break, such as a long fraction, is set smaller. All are measured first, so that the page is laid out once.
function shrink(boxes) {
  boxes.forEach((box) => (box.style.fontSize = ""));
  for (let round = 0; round < 3; round += 1) {
    const sizes = boxes.map((box) => [box, box.clientWidth / box.scrollWidth, parseFloat(getComputedStyle(box).fontSize)]);
    for (const [box, share, size] of sizes) if (share < 1) box.style.fontSize = `${0.97 * share * size}px`;
  }
}

export function fitToWidth(root = document) {
  root.querySelectorAll(".numbers").forEach((box) => {
    box.style.fontSize = "";
    breakTable(box);
  });
  shrink([...root.querySelectorAll(".equations > div, .matrices, .numbers")]);
}

// The markup is the lesson's own, in which every name has been escaped.
export function write(id, markup) {
  element(id).innerHTML = markup;
  if (markup) fitToWidth(element(id));
}

export function keepFitted() {
  let width;
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width !== width) requestAnimationFrame(() => fitToWidth());
    width = contentRect.width;
  }).observe(element("derivation"));
  document.fonts.addEventListener("loadingdone", () => fitToWidth());
  matchMedia("print").addEventListener("change", () => fitToWidth());
}
