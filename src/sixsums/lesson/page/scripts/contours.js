// The map of the loss, and the two parabolas that cut through it at the guess.

import { drag } from "../vendor/d3.js";
import { heightColour } from "./bowl.js";
import { Chart, STAR, moveTo, responsive } from "./chart.js";

const RINGS = 10;

// `state` has a bowl, and if it is a lesson, a guess that can be moved.
export function showContours(state) {
  let redraw;
  const rebuild = responsive("contours", (svg, size) => {
    const chart = new Chart(svg, size, state.bowl.labels);
    const rings = Array.from({ length: RINGS }, (_, k) => [1 - k / RINGS, chart.add("path", "ring")]);
    const [cuts, trail] = [chart.add("path", "reference"), chart.add("path", "trail")];
    const star = chart.add("path", "star after-reveal").attr("d", STAR);
    const dot = state.guess && chart.add("circle", "dot").attr("r", 7.5);

    function data() {
      chart.scale(...state.bowl.ranges);
      for (const [radius, ring] of rings) {
        ring.attr("d", chart.path(state.bowl.ring(radius))).style("fill", heightColour(radius - 1 / RINGS));
      }
      moveTo(star, chart.place(state.bowl.best));
    }

    function guess() {
      const through = (axis) => chart.path(state.bowl.ranges[axis].map((end) => state.guess.with(axis, end)));
      cuts.attr("d", through(0) + through(1));
      trail.attr("d", chart.path(state.trail));
      moveTo(dot, chart.place(state.guess));
    }

    redraw = { data, guess };
    data();
    if (!dot) return;
    guess();
    chart.sheet().call(drag().on("start drag", (event) => state.setGuess(chart.under(event))));
  });
  state.on?.("data", () => redraw.data());
  state.on?.("guess", () => redraw.guess());
  return rebuild;
}

export function showParabola(lesson, axis) {
  let redraw;
  responsive(`parabola-${axis}`, (svg, size) => {
    const chart = new Chart(svg, size, [lesson.labels[axis], lesson.labels[2]]);
    const curve = chart.add("path", "parabola");
    const lowest = chart.add("circle", "lowest").attr("r", 4);
    const dot = chart.add("circle", "dot").attr("r", 7.5);
    const data = () => chart.scale(lesson.bowl.ranges[axis], [0, lesson.bowl.floor + 2.5 * lesson.bowl.rise]);

    function guess() {
      const { bowl } = lesson;
      const onCurve = (value) => [value, bowl.loss(lesson.guess.with(axis, value))];
      const middle = bowl.lowestAlong(axis, lesson.guess)[axis];
      const half = Math.sqrt(chart.y.domain()[1] / bowl.curvature[2 * axis]);
      curve.attr("d", chart.path(Array.from({ length: 61 }, (_, k) => onCurve(middle + half * (k / 30 - 1)))));
      moveTo(lowest, chart.place(onCurve(middle)));
      const [x, y] = chart.place(onCurve(lesson.guess[axis]));
      moveTo(dot, [x, Math.max(y, chart.y.range()[1])]);
    }

    const slide = (event) => lesson.setGuess(lesson.guess.with(axis, chart.under(event)[0]));
    chart.sheet().call(drag().on("start drag", slide)).style("touch-action", "pan-y");
    redraw = { data, guess };
    data();
    guess();
  });
  lesson.on("data", () => redraw.data());
  lesson.on("guess", () => redraw.guess());
}
