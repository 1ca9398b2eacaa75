import { Bowl } from "./bowl.js";
import { showContours, showParabola } from "./contours.js";
import { showControls } from "./controls.js";
import { offerDownloads } from "./downloads.js";
import { showEditor } from "./editor.js";
import { Lesson } from "./lesson.js";
import { showChart, showPrediction } from "./meaning.js";
import { showScatter } from "./scatter.js";
import { showSearch } from "./search.js";
import { showSurface } from "./surface.js";
import { element } from "./text.js";

function showWorkbench(given) {
  const lesson = new Lesson(given);
  const parabolas = [0, 1].map((axis) => () => showParabola(lesson, axis));
  for (const show of [showControls, showScatter, showContours, showSurface, ...parabolas, showSearch, showPrediction]) show(lesson);
  if (lesson.points.length) showEditor(lesson);
}

function showPairs(bowls) {
  const state = { bowl: new Bowl(bowls[0]) };
  const views = [showContours(state), showSurface(state)];
  element("pair").addEventListener("change", ({ target }) => {
    state.bowl = new Bowl(bowls[target.selectedIndex]);
    views.forEach((rebuild) => rebuild());
  });
}

function showRounding(slider) {
  const [costs, steps] = [".cost", ".steps"].map((kind) => [...document.querySelectorAll(kind)]);
  const update = () => {
    for (const variants of [costs, steps]) variants.forEach((variant, k) => (variant.hidden = k !== slider.valueAsNumber));
    element("rounding-label").textContent = costs[slider.valueAsNumber].dataset.label;
    slider.setAttribute("aria-valuetext", element("rounding-label").textContent);
  };
  slider.addEventListener("input", update);
  update();
}

const numbers = JSON.parse(element("numbers").textContent);
if (numbers.workbench) showWorkbench(numbers.workbench);
if (numbers.bowls.length) showPairs(numbers.bowls);
if (element("rounding")) showRounding(element("rounding"));
numbers.charts.forEach(showChart);
offerDownloads(numbers);
