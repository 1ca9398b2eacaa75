// Editing the points by keyboard, undoing edits, and the sums as they change.

import { select } from "../vendor/d3.js";
import { element, shown } from "./text.js";

export function showEditor(lesson) {
  const [number, x, y] = ["point-number", "point-x", "point-y"].map(element);
  const w = lesson.given.weighted ? "w" : "";
  const names = [w ? "Σw" : "n", ...["x", "y", "x²", "xy", "y²"].map((name) => `Σ${w}${name}`)];
  const onClick = (id, action) => element(id).addEventListener("click", action);

  function attempt(points) {
    const isTyped = points.every((point) => Number.isFinite(point.x) && Number.isFinite(point.y));
    const refusal = isTyped ? "A line needs points at two different x, so nothing was changed." : "Type a number for both x and y.";
    if (!isTyped || !lesson.edit(points)) element("edit-note").textContent = refusal;
  }

  const typed = (weight) => ({ x: x.valueAsNumber, y: y.valueAsNumber, weight, isNew: true });
  onClick("move", () => attempt(lesson.points.with(lesson.chosen, typed(lesson.points[lesson.chosen].weight))));
  onClick("add", () => attempt([...lesson.points, typed(1)]));
  onClick("remove", () => attempt(lesson.points.toSpliced(lesson.chosen, 1)));
  onClick("undo", () => lesson.undo());
  onClick("reset", () => lesson.edit(lesson.original));
  element("editing").addEventListener("change", (event) => {
    element("editor").hidden = !event.target.checked;
    lesson.announce("guess", "choice");
  });
  number.addEventListener("input", () => {
    if (!lesson.points[number.valueAsNumber - 1]) return;
    lesson.chosen = number.valueAsNumber - 1;
    lesson.announce("guess", "choice");
  });

  function showChosen() {
    lesson.chosen = Math.min(lesson.chosen, lesson.points.length - 1);
    const point = lesson.points[lesson.chosen];
    [number.max, number.value] = [lesson.points.length, lesson.chosen + 1];
    [x.value, y.value] = [point.x, point.y].map((value) => Number(value.toPrecision(15)));
  }

  function showData() {
    const cells = names.flatMap((name, k) => [
      { tag: "dt", text: name },
      { tag: "dd", text: shown(lesson.sums[k], 10), isChanged: lesson.sums[k] !== lesson.given.sums[k] },
    ]);
    select("#sums")
      .selectChildren()
      .data(cells)
      .join((entering) => entering.append(({ tag }) => document.createElement(tag)))
      .classed("changed", ({ isChanged }) => isChanged)
      .text(({ text }) => text);
    document.querySelectorAll("#edited, .original").forEach((mark) => (mark.hidden = !lesson.isEdited));
    [element("undo").disabled, element("reset").disabled] = [!lesson.canUndo, !lesson.isEdited];
    element("edit-note").textContent = lesson.isEdited ? "The views now show edited data." : "";
    showChosen();
  }

  lesson.on("data", showData);
  lesson.on("guess", (cause) => cause === "choice" && showChosen());
  showData();
}
