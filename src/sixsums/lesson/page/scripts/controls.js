// The sliders, the score, and the reveal.

import { digitsFor, element, equation, shown } from "./text.js";

export function showControls(lesson) {
  const inputs = ["slope", "height"].map((name) => [element(`${name}-slider`), element(`${name}-number`)]);
  const bench = document.querySelector(".workbench");
  const reveal = element("reveal");
  const widths = () => lesson.bowl.ranges.map(([low, high]) => high - low);
  const described = (line) => {
    const intercept = lesson.intercept(line);
    return equation(line[0], intercept, digitsFor(intercept, widths()[1]));
  };

  inputs.forEach((pair, axis) => {
    for (const input of pair) {
      input.addEventListener("input", () => lesson.setGuess(lesson.guess.with(axis, input.valueAsNumber), input));
    }
  });
  document.querySelectorAll("[name=errors]").forEach((radio) => radio.addEventListener("change", () => lesson.announce("guess", "choice")));
  bench.classList.add("concealed");
  reveal.addEventListener("click", () => {
    const isConcealed = bench.classList.toggle("concealed");
    reveal.setAttribute("aria-pressed", !isConcealed);
    reveal.textContent = isConcealed ? "Reveal the best line" : "Hide the best line";
    lesson.announce("guess", "choice");
  });

  function verdict(loss) {
    const { floor, best } = lesson.bowl;
    const gap = loss - floor;
    const share = floor ? `, or ${shown((100 * gap) / floor, 3)}%` : "";
    const distance = gap > 1e-9 * lesson.bowl.rise ? `Yours is higher by ${shown(gap, 4)}${share}.` : "That is yours.";
    return `The best line is ${described(best)}, with ${lesson.labels[2]} ≈ ${shown(floor, 7)}. ${distance}`;
  }

  function update(cause) {
    const { bowl, guess } = lesson;
    const loss = bowl.loss(guess);
    inputs.forEach(([slider, number], axis) => {
      const text = shown(guess[axis], digitsFor(guess[axis], widths()[axis]));
      [slider.min, slider.max] = bowl.ranges[axis];
      if (slider !== cause) slider.value = guess[axis];
      if (number !== cause) number.value = text.replace("−", "-");
      slider.setAttribute("aria-valuetext", `${text}; ${lesson.labels[2]} is ${shown(loss)}`);
    });
    const percent = (value) => `${Math.min(100, (100 * value) / (bowl.floor + 2.5 * bowl.rise))}%`;
    element("loss").textContent = `≈ ${shown(loss, 7)}`;
    element("bar").style.width = percent(loss);
    element("bar-best").style.left = percent(bowl.floor);
    element("equation").textContent = described(guess);
    // A screen reader would otherwise read out every frame of a search.
    element("verdict").setAttribute("aria-live", cause === "search" ? "off" : "polite");
    element("verdict").textContent = bench.classList.contains("concealed") ? "" : verdict(loss);
  }

  element("bar-best").classList.add("after-reveal");
  lesson.on("guess", update);
  update();
}
