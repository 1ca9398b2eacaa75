// The points, the guessed line with its errors, and the best line.

import { drag, pointer } from "../vendor/d3.js";
import { Chart, addMarker, clamped, drawPoints, extent, mouseDrag, moveTo, placeMarker, responsive } from "./chart.js";
import { Fraction } from "./fraction.js";
import { element, rounded } from "./text.js";

const REACH = 16;
const KEY = [["guess", "your line"], ["best after-reveal", "least squares"]];

const isEditing = () => element("editing").checked;

// Lets the reader turn the line by two handles, and lift it by its body. Returns what redraws those.
function addHandles(lesson, chart) {
  const grips = chart.add("g", "");
  const body = grips.append("path").attr("class", "grip").attr("stroke-width", 22);
  const handles = [0, 1].map(() => addMarker(grips).classed("handle", true));
  const handleX = (k) => lesson.data.xRange[0] + (lesson.data.xRange[1] - lesson.data.xRange[0]) * (k ? 0.88 : 0.12);
  handles.forEach((handle, k) => {
    const turn = (event) => {
      const [fixed, y] = [handleX(1 - k), chart.under(event)[1]];
      const slope = (y - lesson.at(lesson.guess, fixed)) / (handleX(k) - fixed);
      lesson.setGuess([slope, y - slope * (handleX(k) - lesson.data.pivot)]);
    };
    handle.call(drag().on("drag", turn));
  });
  const lift = ({ dy }) => lesson.setGuess(lesson.guess.with(1, lesson.guess[1] + chart.y.invert(dy) - chart.y.invert(0)));
  body.call(mouseDrag().on("drag", lift));
  return (line) => {
    grips.attr("display", isEditing() ? "none" : null);
    body.attr("d", line);
    handles.forEach((handle, k) => placeMarker(handle, chart.place([handleX(k), lesson.at(lesson.guess, handleX(k))]), chart.box));
  };
}

// Lets the reader drag, add and remove points. Returns what redraws the mark on the chosen one.
function addEditing(lesson, chart, view) {
  const [chosen, sheet] = [chart.add("circle", "chosen").attr("r", 8), chart.sheet()];

  function nearest([x, y]) {
    const distances = view.places.map((place) => Math.hypot(place[0] - x, place[1] - y));
    const least = Math.min(...distances);
    return least <= REACH ? distances.indexOf(least) : -1;
  }

  // Round numbers keep the derivation readable.
  const pointUnder = (place) =>
    chart.under(place).map((value, axis) => {
      const [low, high] = [chart.x, chart.y][axis].domain();
      return Fraction.typed(rounded(value, high - low));
    });

  function grab(event) {
    const index = nearest([event.x, event.y]);
    return index < 0 ? null : { index, x: view.places[index][0], y: view.places[index][1] };
  }

  function move(event) {
    const remember = !view.isHeld;
    view.isHeld = true;
    const fault = lesson.change(lesson.data.moving(event.subject.index, ...pointUnder(event)), { ongoing: true, remember });
    if (fault && remember) view.isHeld = false;
  }

  function drop() {
    if (!view.isHeld) return;
    view.isHeld = false;
    lesson.change(lesson.data, { remember: false });
  }

  const dragging = drag().subject(grab).clickDistance(3).on("drag", move).on("end", drop);
  // A finger that lands on no point scrolls the page.
  sheet.call(dragging.on("start", ({ subject }) => lesson.choose(subject.index))).style("touch-action", null);
  sheet.on("click", (event) => {
    const [x, y] = pointer(event, chart.svg.node());
    const index = nearest([x, y]);
    if (index >= 0 && event.detail === 2) lesson.change(lesson.data.removing(index));
    if (index >= 0 || event.detail > 1) return;
    lesson.change(lesson.data.adding(...pointUnder({ x, y })));
    lesson.choose(lesson.data.points.length - 1);
  });
  return () => {
    const mark = isEditing() && view.places[lesson.chosen];
    sheet.attr("display", isEditing() ? null : "none");
    moveTo(chosen.attr("display", mark ? null : "none"), mark || [0, 0]);
  };
}

// The small copy beside the map only follows.
export function showScatter(lesson, id, isSmall = false) {
  let redraw;
  responsive(id, (svg, size) => {
    const chart = new Chart(svg, size, size[0] > 200 ? KEY : []);
    const kinds = ["errors", "points", "points changed", "best after-reveal", "guess"];
    const [errors, points, changed, best, line] = kinds.map((kind) => chart.add("path", kind));
    // While a point is held, the axes stand still.
    const view = { places: [], isHeld: false };
    const tools = isSmall ? [] : [addEditing(lesson, chart, view), addHandles(lesson, chart)];
    const across = (guess) => chart.path(chart.x.domain().map((x) => [x, lesson.at(guess, x)]));

    function data() {
      const { points: all, xRange, texts, daysPerX, firstGuess } = lesson.data;
      if (!view.isHeld) {
        const ends = xRange.flatMap((x) => [lesson.at(lesson.bowl.best, x), lesson.at(firstGuess, x)]);
        const heights = extent([...all.map(({ place }) => place[1]), ...ends], all.length ? 0.08 : 0.4);
        chart.scale(extent(xRange), heights, [texts.x, texts.y], daysPerX?.float);
      }
      view.places = all.map(({ place }) => chart.place(place));
      drawPoints(points, view.places, isSmall ? Math.max(all.length, 200) : all.length);
      drawPoints(changed, view.places.filter((_, k) => all[k].isNew), isSmall ? 200 : 0);
      best.attr("d", across(lesson.bowl.best));
    }

    function guess() {
      const [asSquares, side, { points: all, pivot }] = [element("squares").checked, lesson.guess[0] < 0 ? -1 : 1, lesson.data];
      const marks = view.places.map(([x, y], k) => {
        const gap = clamped(Math.round(10 * (chart.y(lesson.at(lesson.guess, all[k].place[0], pivot)) - y)) / 10, -1e4, 1e4);
        // A square lies on the side away from the line.
        return `M${x.toFixed(1)},${y.toFixed(1)}v${gap}${asSquares ? `h${-side * gap}v${-gap}z` : ""}`;
      });
      errors.attr("d", marks.join("")).attr("stroke-width", all.length > 300 ? 0.35 : 1.1);
      line.attr("d", across(lesson.guess));
      tools.forEach((tool) => tool(across(lesson.guess)));
    }

    redraw = { data, guess };
    data();
    guess();
  });
  lesson.on("data", () => redraw.data());
  lesson.on("guess", () => redraw.guess());
}
