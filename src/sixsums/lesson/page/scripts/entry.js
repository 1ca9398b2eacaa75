// The box that takes the reader's own data, as they are typed, pasted or dropped.

import { Dataset } from "./dataset.js";
import { MOST_LINES, Unreadable, readColumns, readPoints } from "./pasting.js";
import { element, tell } from "./text.js";

const TYPING_PAUSE = 300;
const LARGEST_FILE = 200 * MOST_LINES;

export function showEntry(lesson) {
  const [box, note, file] = ["paste", "paste-note", "paste-file"].map(element);
  const choices = [element("column-x"), element("column-y")];
  // The text and the notes behind each data set, so that Undo brings them back with it.
  const typed = new WeakMap([[lesson.original, { text: "", notes: [] }]]);
  let [lastRead, shown, pending] = ["", lesson.original, null];

  function chosenAmong(columns) {
    const names = columns.map(({ name, position }) => name || `column ${position}`);
    element("columns").hidden = columns.length === 2;
    return choices.map((choice, k) => {
      if (choice.textContent !== names.join("")) choice.replaceChildren(...names.map((name, j) => new Option(name, j, false, j === k)));
      return columns[choice.value];
    });
  }

  function datasetOf(text) {
    const points = readPoints(...chosenAmong(readColumns(text)));
    const data = Dataset.pasted(lesson.given, points);
    if (data.fault) throw new Unreadable(data.fault);
    typed.set(data, { text, notes: [`${data.rows.toLocaleString("en")} points.`, ...points.notes] });
    return data;
  }

  // The figure follows every key, and the long derivation waits for a pause.
  function read({ data: key, inputType } = {}) {
    const ongoing = key?.length === 1 || inputType === "deleteContentBackward";
    lastRead = box.value;
    try {
      if (!box.value.trim()) element("columns").hidden = true;
      const data = box.value.trim() ? datasetOf(box.value) : lesson.original;
      // Each key would otherwise be a step to undo. Edits by hand are kept as one.
      lesson.change(data, { ongoing, remember: lesson.data !== lesson.data.start });
      clearTimeout(pending);
      if (ongoing) pending = setTimeout(() => lesson.announce("settled", "typing"), TYPING_PAUSE);
      showNote();
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      tell(note, `${error.message} The page still shows the data from before.`, true);
    }
  }

  async function open(chosen) {
    if (!chosen) return;
    if (chosen.size > LARGEST_FILE) return tell(note, "This file is too large for the page. The command sixsums explain takes any size.", true);
    const text = await chosen.text();
    if (text.includes("\0")) return tell(note, "This file is not plain text. Save it as CSV, or copy its columns and paste them.", true);
    box.value = text;
    read();
  }

  function showNote() {
    const { data } = lesson;
    const { text, notes } = typed.get(data.start);
    if (text.trim() !== box.value.trim() && data.start !== shown) box.value = lastRead = text;
    shown = data.start;
    const drawn = data.points.length && data.points.length < data.rows;
    const sampled = `The figures show ${data.points.length.toLocaleString("en")} of the ${data.rows.toLocaleString("en")} rows; the fit uses all of them.`;
    tell(note, [...notes, data === data.start ? "" : "The points have been edited.", drawn ? sampled : ""].join(" ").trim());
  }

  box.addEventListener("input", read);
  choices.forEach((choice) => choice.addEventListener("change", read));
  file.addEventListener("change", () => open(file.files[0]).then(() => (file.value = "")));
  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("dropping", kind === "dragover");
      if (kind === "drop") open(event.dataTransfer.files[0]).then(() => box.scrollIntoView({ block: "nearest" }));
    });
  }
  // After Back, the browser puts the text into the box again.
  addEventListener("pageshow", () => setTimeout(() => box.value !== lastRead && read()));
  // After a pause in typing, the note may already be about a later key.
  lesson.on("settled", (cause) => cause === "typing" || showNote());
  showNote();
}
