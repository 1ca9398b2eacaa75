import { Bowl } from "./bowl.js";
import { showContours, showParabola } from "./contours.js";
import { showControls } from "./controls.js";
import { showDiagnostics } from "./diagnostics.js";
import { offerDownloads, offerPoints, resultOf } from "./downloads.js";
import { showEditor } from "./editor.js";
import { showEntry } from "./entry.js";
import { Lesson } from "./lesson.js";
import { showChart } from "./meaning.js";
import { showPlayer } from "./player.js";
import { showScatter } from "./scatter.js";
import { showSurface } from "./surface.js";
import { element } from "./text.js";
import { keepFitted } from "./width.js";
import { showWriting } from "./writing.js";

function showWorkbench({ workbench, result }) {
  const lesson = new Lesson(workbench);
  for (const show of [showControls, showEntry, showEditor, showContours, showSurface, showPlayer, showDiagnostics, offerPoints]) show(lesson);
  showScatter(lesson, "scatter");
  showScatter(lesson, "small-scatter", true);
  [0, 1].forEach((axis) => showParabola(lesson, axis));
  const { latex } = showWriting(lesson);
  offerDownloads({ latex, result: () => (result && !lesson.data.isChanged ? result : resultOf(lesson.data)) });
}

function showPairs(bowls) {
  const state = { bowl: new Bowl(bowls[0]) };
  const views = [showContours(state), showSurface(state)];
  element("pair").addEventListener("change", ({ target }) => {
    state.bowl = new Bowl(bowls[target.selectedIndex]);
    views.forEach((rebuild) => rebuild());
  });
}

function showFixedFit({ bowls, charts, latex, result }) {
  if (bowls.length) showPairs(bowls);
  for (const chart of charts) showChart(chart.name, () => chart);
  offerDownloads({ latex: () => latex, result: () => result });
}

const numbers = JSON.parse(element("numbers").textContent);
document.querySelector("form").addEventListener("submit", (event) => event.preventDefault());
(numbers.workbench ? showWorkbench : showFixedFit)(numbers);
keepFitted();
