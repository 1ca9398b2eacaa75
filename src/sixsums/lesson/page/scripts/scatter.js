// The points, the guessed line with its errors, and the best line.

import { drag, pointer } from "../vendor/d3.js";
import { Chart, drawPoints, extent, moveTo, responsive } from "./chart.js";
import { element } from "./text.js";

const REACH = 14;

export function showScatter(lesson) {
  const { given } = lesson;
  let redraw;
  responsive("scatter", (svg, size) => {
    const chart = new Chart(svg, size, [given.names.x, given.names.y], given.daysPerX);
    const [errors, points, changed] = ["errors", "points", "points changed"].map((kind) => chart.add("path", kind));
    const [best, line] = ["best after-reveal", "guess"].map((kind) => chart.add("path", kind));
    const chosen = chart.add("circle", "chosen").attr("r", 8);
    const sheet = chart.sheet();
    const grips = chart.add("g", "");
    const body = grips.append("path").attr("class", "grip").attr("stroke-width", 22);
    const handles = [0, 1].map(() => grips.append("g").attr("class", "handle"));
    for (const handle of handles) {
      handle.append("circle").attr("class", "dot").attr("r", 8);
      handle.append("circle").attr("class", "grip").attr("r", 22);
    }
    const isEditing = () => element("editing")?.checked ?? false;
    const handleX = (k) => given.xRange[0] + (given.xRange[1] - given.xRange[0]) * (k ? 0.88 : 0.12);
    const across = (guess) => chart.path(chart.x.domain().map((x) => [x, lesson.at(guess, x)]));
    let [places, isDragging] = [[], false];

    function data() {
      if (!isDragging) {
        const ends = given.xRange.flatMap((x) => [lesson.at(given.best, x), lesson.at(given.guess, x)]);
        const ys = [...lesson.points.map(({ y }) => y), ...ends];
        chart.scale(extent([...lesson.points.map(({ x }) => x), ...given.xRange]), extent(ys, lesson.points.length ? 0.08 : 0.4));
      }
      places = lesson.points.map(({ x, y }) => chart.place([x, y]));
      drawPoints(points, places);
      drawPoints(changed, places.filter((_, k) => lesson.points[k].isNew), 0);
      best.attr("d", across(lesson.bowl.best));
    }

    function guess() {
      const asSquares = document.querySelector("[name=errors]:checked")?.value === "squares";
      const side = lesson.guess[0] < 0 ? -1 : 1;
      const marks = places.map(([x, y], k) => {
        const gap = Math.round(10 * (chart.y(lesson.at(lesson.guess, lesson.points[k].x)) - y)) / 10;
        // A square lies on the side away from the line.
        return `M${x.toFixed(1)},${y.toFixed(1)}v${gap}${asSquares ? `h${-side * gap}v${-gap}z` : ""}`;
      });
      errors.attr("d", marks.join("")).attr("stroke-width", places.length > 300 ? 0.35 : 1.1);
      line.attr("d", across(lesson.guess));
      body.attr("d", across(lesson.guess));
      handles.forEach((handle, k) => moveTo(handle, chart.place([handleX(k), lesson.at(lesson.guess, handleX(k))])));
      grips.attr("display", isEditing() ? "none" : null);
      sheet.attr("display", isEditing() ? null : "none");
      const mark = isEditing() && places[lesson.chosen];
      moveTo(chosen.attr("display", mark ? null : "none"), mark || [0, 0]);
    }

    const through = (slope, x, y) => lesson.setGuess([slope, y - slope * (x - given.pivot)]);
    handles.forEach((handle, k) => {
      const turn = (event) => {
        const [fixed, y] = [handleX(1 - k), chart.under(event)[1]];
        through((y - lesson.at(lesson.guess, fixed)) / (handleX(k) - fixed), handleX(k), y);
      };
      handle.call(drag().on("drag", turn));
    });
    const lift = ({ dy }) => lesson.setGuess(lesson.guess.with(1, lesson.guess[1] + chart.y.invert(dy) - chart.y.invert(0)));
    body.call(drag().on("drag", lift));

    function nearest([x, y]) {
      const distances = places.map((place) => Math.hypot(place[0] - x, place[1] - y));
      const least = Math.min(...distances);
      return least <= REACH ? distances.indexOf(least) : -1;
    }

    function grab(event) {
      const index = nearest([event.x, event.y]);
      return index < 0 ? null : { index, x: places[index][0], y: places[index][1] };
    }

    function dragPoint(event) {
      const [[x, y], remember] = [chart.under(event), !isDragging];
      const point = { ...lesson.points[event.subject.index], x, y, isNew: true };
      isDragging = true;
      isDragging = lesson.edit(lesson.points.with(event.subject.index, point), { ongoing: true, remember }) || !remember;
    }

    function choose({ subject }) {
      lesson.chosen = subject.index;
      lesson.announce("guess", "choice");
    }

    function drop() {
      if (!isDragging) return;
      isDragging = false;
      lesson.edit(lesson.points, { remember: false });
    }

    sheet.call(drag().subject(grab).clickDistance(3).on("start", choose).on("drag", dragPoint).on("end", drop));
    sheet.on("click", (event) => {
      const [x, y] = pointer(event, svg.node());
      const index = nearest([x, y]);
      if (index >= 0 && event.detail === 2) lesson.edit(lesson.points.toSpliced(index, 1));
      if (index >= 0 || event.detail > 1) return;
      lesson.chosen = lesson.points.length;
      lesson.edit([...lesson.points, { x: chart.x.invert(x), y: chart.y.invert(y), weight: 1, isNew: true }]);
    });

    redraw = { data, guess };
    data();
    guess();
  });
  lesson.on("data", () => redraw.data());
  lesson.on("guess", () => redraw.guess());
}
