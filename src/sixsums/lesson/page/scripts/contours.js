// The map of the loss, and the two parabolas that cut through it at the guess.

import { drag } from "../vendor/d3.js";
import { heightColour, keyOf } from "./bowl.js";
import { Chart, STAR, addMarker, mouseDrag, moveTo, placeMarker, responsive } from "./chart.js";

const RINGS = 10;

// The mouse moves the marker from anywhere, and a finger only from the marker itself.
function addDraggable(chart, move, onEnd = () => {}) {
  chart.sheet().call(mouseDrag().on("start drag", move).on("end", onEnd));
  return addMarker(chart.area).call(drag().container(chart.svg.node()).on("drag", move).on("end", onEnd));
}

// `state` has a bowl, and if it is a lesson, a guess that can be moved.
export function showContours(state) {
  let redraw;
  const rebuild = responsive("contours", (svg, size) => {
    const chart = new Chart(svg, size, keyOf(state));
    const rings = Array.from({ length: RINGS }, (_, k) => [1 - k / RINGS, chart.add("path", "ring")]);
    const [cuts, trail] = [chart.add("path", "reference"), chart.add("path", "trail")];
    const star = chart.add("path", "star after-reveal").attr("d", STAR);
    const marker = state.guess && addDraggable(chart, (event) => state.setGuess(chart.under(event)));

    function data() {
      chart.scale(...state.bowl.ranges, state.bowl.labels);
      for (const [radius, ring] of rings) {
        ring.attr("d", chart.path(state.bowl.ring(radius))).style("fill", heightColour(radius - 1 / RINGS));
      }
      moveTo(star, chart.place(state.bowl.best));
    }

    function guess() {
      const through = (axis) => chart.path(state.bowl.ranges[axis].map((end) => state.guess.with(axis, end)));
      cuts.attr("d", through(0) + through(1));
      trail.attr("d", chart.path(state.trail));
      placeMarker(marker, chart.place(state.guess), chart.box);
    }

    redraw = { data, guess };
    data();
    if (marker) guess();
  });
  state.on?.("data", () => redraw.data());
  state.on?.("guess", () => redraw.guess());
  return rebuild;
}

export function showParabola(lesson, axis) {
  let redraw;
  responsive(`parabola-${axis}`, (svg, size) => {
    const chart = new Chart(svg, size, size[0] > 200 ? [["dot", "your line"], ["lowest", "lowest"]] : []);
    const [curve, trace] = [chart.add("path", "parabola"), chart.add("path", "trace")];
    const lowest = chart.add("circle", "lowest").attr("r", 4);
    let [isDragging, framed] = [false, ""];
    const marker = addDraggable(
      chart,
      (event) => {
        isDragging = true;
        lesson.setGuess(lesson.guess.with(axis, chart.under(event)[0]));
      },
      () => {
        isDragging = false;
        redraw();
      },
    );

    // The axes grow by doubling until they hold the guess and the lowest point, but never during a drag on them.
    function frame(middle) {
      const { bowl, guess } = lesson;
      const grown = (size, needed) => size * 2 ** Math.max(0, Math.ceil(Math.log2(needed / size)));
      const [low, high] = bowl.ranges[axis];
      const centre = (low + high) / 2;
      const half = grown((high - low) / 2, Math.max(Math.abs(guess[axis] - centre), Math.abs(middle - centre)));
      const domains = [[centre - half, centre + half], [0, grown(bowl.floor + 2.5 * bowl.rise, 1.1 * bowl.loss(guess))]];
      const labels = [bowl.labels[axis], bowl.labels[2]];
      if (framed !== String([domains, labels])) chart.scale(...domains, labels);
      framed = String([domains, labels]);
    }

    redraw = () => {
      const { bowl, guess, trail, sweptAxis } = lesson;
      const onCurve = (value) => [value, bowl.loss(guess.with(axis, value))];
      const between = (from, to) => chart.path(Array.from({ length: 61 }, (_, k) => onCurve(from + ((to - from) * k) / 60)));
      const middle = bowl.lowestAlong(axis, guess)[axis];
      if (!isDragging) frame(middle);
      const half = Math.sqrt(chart.y.domain()[1] / bowl.curvature[2 * axis]);
      // A sweep draws its parabola only as far as it has come.
      const isSwept = sweptAxis === axis && trail.length > 1;
      const passed = trail.map((line) => line[axis]);
      curve.attr("d", isSwept ? null : between(middle - half, middle + half));
      trace.attr("d", isSwept ? between(Math.min(...passed), Math.max(...passed)) : null);
      moveTo(lowest.attr("display", isSwept ? "none" : null), chart.place(onCurve(middle)));
      placeMarker(marker, chart.place(onCurve(guess[axis])), chart.box);
    };
    redraw();
  });
  lesson.on("guess", () => redraw());
}
