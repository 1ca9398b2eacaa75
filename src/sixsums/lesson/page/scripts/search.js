// Four ways of searching from the guess, and a player for them.

import { element } from "./text.js";

const NOTES = {
  slope: "With the intercept held, S runs along a parabola. Its lowest point is the best slope for that intercept only.",
  height: "With the slope held, S runs along the other parabola. Its lowest point is the best intercept for that slope only.",
  zigzag: "Make the slope best, then the intercept, and again. Each move spoils the one before, which is why both derivatives must be zero together.",
  descent: "Step straight downhill, again and again. The path drops into the valley, then creeps along it. The derivation needs no steps at all.",
};

const between = (from, to, count) =>
  Array.from({ length: count }, (_, k) => from.map((value, axis) => value + ((to[axis] - value) * (k + 1)) / count));

function sweep(bowl, start, axis) {
  const lowest = bowl.lowestAlong(axis, start);
  const half = 1.3 * Math.sqrt(bowl.rise / bowl.curvature[2 * axis]);
  const [low, high] = bowl.ranges[axis];
  const [left, right] = [-half, half].map((offset) => start.with(axis, Math.min(Math.max(lowest[axis] + offset, low), high)));
  return { stride: 5, lines: [start, ...between(start, left, 30), ...between(left, right, 60), ...between(right, lowest, 30)] };
}

function zigzag(bowl, start) {
  const [lines, stride] = [[start], 12];
  for (let move = 0; move < 200 && (move < 2 || bowl.loss(lines.at(-1)) - bowl.floor > 1e-5 * bowl.rise); move += 1) {
    lines.push(...between(lines.at(-1), bowl.lowestAlong(move % 2, lines.at(-1)), stride));
  }
  return { stride, lines };
}

// On the map's own scale, where "straight downhill" crosses the contours squarely.
function descent(bowl, start) {
  const [u, v] = bowl.ranges.map(([low, high]) => high - low);
  const [a, b, c] = [bowl.curvature[0] * u * u, bowl.curvature[1] * u * v, bowl.curvature[2] * v * v];
  const [mean, spread] = [(a + c) / 2, Math.hypot((a - c) / 2, b)];
  const rate = Math.min(0.12 / (mean - spread), 1.6 / (mean + spread));
  const [lines, stride] = [[start], 3];
  for (let step = 0; step < 600 && (step < 2 || bowl.loss(lines.at(-1)) - bowl.floor > 1e-7 * bowl.rise); step += 1) {
    const [first, second] = lines.at(-1);
    const [p, q] = [(first - bowl.best[0]) / u, (second - bowl.best[1]) / v];
    lines.push(...between(lines.at(-1), [first - rate * u * (a * p + b * q), second - rate * v * (b * p + c * q)], stride));
  }
  return { stride, lines };
}

const SEARCHES = { slope: (bowl, start) => sweep(bowl, start, 0), height: (bowl, start) => sweep(bowl, start, 1), zigzag, descent };

export function showSearch(lesson) {
  const [choice, play, step, scrub] = ["search", "play", "step", "scrub"].map(element);
  let [search, timer, origin] = [null, null, lesson.guess];
  const position = () => scrub.valueAsNumber;
  const isAtEnd = () => position() === search.lines.length - 1;

  function pause() {
    clearInterval(timer);
    [timer, play.textContent] = [null, "Play"];
  }

  function plan() {
    pause();
    search = SEARCHES[choice.value](lesson.bowl, origin);
    [scrub.max, scrub.value] = [search.lines.length - 1, 0];
    element("search-note").textContent = NOTES[choice.value];
  }

  function go(frame) {
    scrub.value = frame;
    lesson.setGuess(search.lines[position()], "search", search.lines.slice(0, position() + 1));
    if (isAtEnd()) pause();
  }

  const nextStep = () => (Math.floor(position() / search.stride) + 1) * search.stride;

  play.addEventListener("click", () => {
    if (timer) return pause();
    if (isAtEnd()) go(0);
    const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    timer = isCalm ? setInterval(() => go(nextStep()), 900) : setInterval(() => go(position() + 1), 30);
    play.textContent = "Pause";
  });
  step.addEventListener("click", () => {
    pause();
    go(isAtEnd() ? 0 : nextStep());
  });
  scrub.addEventListener("input", () => {
    pause();
    go(position());
  });
  choice.addEventListener("change", () => {
    // A sweep goes on from where the last one ended. The others need somewhere to come down from.
    if (choice.value === "slope" || choice.value === "height") origin = lesson.guess;
    plan();
    go(0);
  });
  lesson.on("guess", (cause) => {
    if (cause === "search" || cause === "choice") return;
    origin = lesson.guess;
    plan();
  });
  plan();
}
