// The sliders, the score, and the reveal.

import { digitsFor, element, onClick, shown } from "./text.js";

const NAMES = ["slope", "height"];

export function showControls(lesson) {
  const inputs = NAMES.map((name) => [element(`${name}-slider`), element(`${name}-number`)]);
  const { classList } = document.body;
  const width = (axis) => lesson.bowl.ranges[axis][1] - lesson.bowl.ranges[axis][0];
  const texts = (line) => line.map((value, axis) => shown(value, digitsFor(value, width(axis), 5)));
  const stated = (loss) => (loss ? `≈ ${shown(loss, 7)}` : "= 0");

  // Far from x = 0, a line is told by its height among the points.
  function described(line) {
    const [slope, height] = texts(line);
    if (lesson.data.pivot) return `slope ${slope}, ${lesson.bowl.labels[1]}: ${height}`;
    return `y = ${slope}x ${line[1] < 0 ? "−" : "+"} ${height.replace("−", "")}`;
  }

  function verdict(loss) {
    const { floor, best, labels } = lesson.bowl;
    const gap = loss - floor;
    const share = gap < 10 * floor ? `, or ${shown((100 * gap) / floor, 3)}%` : "";
    const distance = described(best) === described(lesson.guess) ? "That is yours." : `Yours is higher by ${shown(gap, 4)}${share}.`;
    return `The best line is ${described(best)}, with ${labels[2]} ${stated(floor)}. ${distance}`;
  }

  function label() {
    const { labels } = lesson.bowl;
    NAMES.forEach((name, axis) => (element(`${name}-label`).textContent = labels[axis].replace(/^./, (first) => first.toUpperCase())));
    document.querySelectorAll(".loss-name").forEach((name) => (name.textContent = labels[2]));
    classList.toggle("changed", lesson.data.isChanged);
    classList.toggle("pointless", !lesson.data.points.length);
  }

  function update(cause) {
    const { bowl, guess } = lesson;
    const [loss, first] = [bowl.loss(guess), lesson.data.firstGuess];
    inputs.forEach(([slider, number], axis) => {
      // A slider that was centred on the best line would give it away.
      const [low, high] = [-0.6, 0.6].map((share) => first[axis] + share * width(axis));
      if (slider !== cause) Object.assign(slider, { min: Math.min(low, guess[axis]), max: Math.max(high, guess[axis]), value: guess[axis] });
      if (number !== cause) number.value = texts(guess)[axis].replace("−", "-");
      slider.setAttribute("aria-valuetext", `${texts(guess)[axis]}; ${bowl.labels[2]} is ${shown(loss)}`);
    });
    const percent = (value) => `${Math.min(100, (100 * value) / (bowl.floor + 2.5 * bowl.rise))}%`;
    element("loss").textContent = element("search-loss").textContent = stated(loss);
    element("bar").style.width = percent(loss);
    element("bar-best").style.left = percent(bowl.floor);
    element("equation").textContent = described(guess);
    // A screen reader would otherwise read out every frame of a search.
    element("verdict").setAttribute("aria-live", cause === "search" ? "off" : "polite");
    element("verdict").textContent = classList.contains("concealed") ? "" : verdict(loss);
  }

  inputs.forEach((pair, axis) => {
    for (const input of pair) input.addEventListener("input", () => lesson.setGuess(lesson.guess.with(axis, input.valueAsNumber), input));
  });
  element("squares").addEventListener("change", () => lesson.announce("guess", "choice"));
  document.querySelectorAll(".reset-line").forEach((button) => button.addEventListener("click", () => lesson.setGuess(lesson.data.firstGuess)));
  onClick("unveil", () => {
    classList.remove("veiled");
    element("search").focus({ preventScroll: true });
  });
  onClick("reveal", ({ target }) => {
    const isConcealed = classList.toggle("concealed");
    classList.remove("veiled");
    target.setAttribute("aria-pressed", !isConcealed);
    target.textContent = isConcealed ? "Reveal the best line" : "Hide the best line";
    lesson.announce("guess", "choice");
  });
  lesson.on("data", label);
  lesson.on("guess", update);
  label();
  update();
}
