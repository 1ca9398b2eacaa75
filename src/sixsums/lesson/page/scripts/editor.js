// Editing the points by keyboard, undoing edits, and the sums as they change.

import { select } from "../vendor/d3.js";
import { SUMS } from "./dataset.js";
import { Fraction } from "./fraction.js";
import { numberText, typedText } from "./numerals.js";
import { element, onClick, tell } from "./text.js";

const HINT = "Drag a point, click to add one, or double-click to remove one.";

export function showEditor(lesson) {
  const [number, x, y, note] = ["point-number", "point-x", "point-y", "edit-note"].map(element);
  const refuse = (reason) => reason && tell(note, `${reason} Nothing was changed.`, true);
  const typedIndex = () => lesson.data.points.findIndex((point) => point.number === number.valueAsNumber);

  function withRow(action) {
    const { rows, points } = lesson.data;
    if (typedIndex() >= 0) return action(typedIndex());
    const drawn = points.length < rows ? " that is drawn" : "";
    refuse(number.value ? `There is no row ${number.value}${drawn}.` : "Type the number of a row.");
  }

  function withPoint(action) {
    const point = [lesson.data.typedX(x.value), Fraction.typed(y.value.trim())];
    if (point.every(Boolean)) return action(...point);
    refuse(lesson.data.daysPerX ? "Type a date like 2025-03-01 for x, and a number for y." : "Type a number for both x and y.");
  }

  function add(...point) {
    const fault = lesson.change(lesson.data.adding(...point));
    return fault ? refuse(fault) : lesson.choose(lesson.data.points.length - 1);
  }

  function showChosen() {
    const point = lesson.data.points[lesson.chosen];
    if (point) [number.value, x.value, y.value] = [point.number, lesson.data.xText(point.x), typedText(point.y)];
  }

  function showData() {
    const { inputs, start, lesson: { sumNames } } = lesson.data;
    const cells = sumNames.flatMap((name, k) => {
      const sum = inputs[SUMS[k]];
      return [{ tag: "dt", text: name }, { tag: "dd", text: numberText(sum, 10, 10), isChanged: !sum.equals(start.inputs[SUMS[k]]) }];
    });
    select("#sums")
      .selectChildren()
      .data(cells)
      .join((entering) => entering.append(({ tag }) => document.createElement(tag)))
      .classed("changed", ({ isChanged }) => isChanged)
      .text(({ text }) => text);
    [element("undo").disabled, element("reset").disabled] = [!lesson.canUndo, lesson.data === start];
    tell(note, HINT);
    showChosen();
    if (!lesson.data.points.length) element("editing").checked = false;
    showMode();
  }

  function showMode() {
    const isEditing = element("editing").checked;
    [element("editor").hidden, element("line-controls").hidden] = [!isEditing, isEditing];
  }

  onClick("move", () => withRow((index) => withPoint((...point) => refuse(lesson.change(lesson.data.moving(index, ...point))))));
  onClick("add", () => withPoint(add));
  onClick("remove", () => withRow((index) => refuse(lesson.change(lesson.data.removing(index)))));
  onClick("undo", () => lesson.undo());
  onClick("reset", () => lesson.change(lesson.data.start));
  element("editing").addEventListener("change", () => {
    showMode();
    lesson.announce("guess", "choice");
  });
  number.addEventListener("input", () => typedIndex() >= 0 && lesson.choose(typedIndex()));
  lesson.on("data", showData);
  lesson.on("guess", (cause) => cause === "choice" && showChosen());
  showData();
}
