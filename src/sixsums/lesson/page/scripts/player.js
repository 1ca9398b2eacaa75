// Plays a search from the reader's own guess.

import { filled } from "./filling.js";
import { Fraction } from "./fraction.js";
import { significant, typedText } from "./numerals.js";
import { follow, sweepStops } from "./searches.js";
import { element, onClick, tell } from "./text.js";
import { write } from "./width.js";

const NOTES = {
  slope: "With the height of the line held, S traces a parabola. Its lowest point is the best slope for that height only.",
  height: "With the slope held, S traces the other parabola. Its lowest point is the best height for that slope only.",
  zigzag: "Make the slope best, then the height, and again. Each move spoils the one before, which is why both derivatives must be zero together.",
  descent: "Each step takes η times its derivative from each unknown.",
  rescaled: "The same rule after standardising x. The bowl is then round, so every step points at its bottom.",
};
const SWEEPS = { slope: 0, height: 1 };
const FRAMES_PER_SWEEP_FRAME = 3;

// `count` frames that lead up to a line. The Step button stops at the last of them.
const framesTo = (from, to, count, step) =>
  Array.from({ length: count }, (_, k) => ({
    line: k + 1 === count ? to : from.map((value, axis) => value + ((to[axis] - value) * (k + 1)) / count),
    isStop: k + 1 === count || (step === undefined && k % 6 === 5),
    step,
  }));

export function showPlayer(lesson) {
  const [choice, play, scrub, status] = ["search", "play", "scrub", "search-status"].map(element);
  const [rateSlider, rateNumber, mostSteps] = ["rate-slider", "rate-number", "most-steps"].map(element);
  const { constants } = lesson.given;
  const isDescent = () => choice.value === "descent" || choice.value === "rescaled";
  let [search, timer, rate] = [null, null, null];

  function sweep(axis) {
    const stops = [lesson.ownGuess, ...sweepStops(lesson.data, lesson.ownGuess, axis)];
    const frames = constants.sweepFrames.flatMap((count, k) => framesTo(stops[k], stops[k + 1], FRAMES_PER_SWEEP_FRAME * count));
    return { frames, ending: "This is the lowest point of the parabola.", table: "", moral: "" };
  }

  function descentValues() {
    const [slope, intercept] = lesson.data.coefficientsOf(lesson.ownGuess);
    const isRescaled = Fraction.of(choice.value === "rescaled");
    return lesson.data.values.with({ guess_slope: slope, guess_intercept: intercept, is_rescaled: isRescaled, rate });
  }

  function walk() {
    const { data } = lesson;
    const steps = Math.min(Math.max(Math.floor(mostSteps.valueAsNumber) || lesson.given.steps, 1), constants.mostSteps);
    const values = descentValues();
    const { lines, inputs, rows } = follow(data, isDescent() ? "descent" : "zigzag", values, steps);
    const passed = [...lines].map(([step, line]) => [step, data.lineOf(line)]);
    // The first steps are long, and are shown slowly.
    const frames = passed.slice(1).flatMap(([step, line], k) => framesTo(passed[k][1], line, Math.ceil(24 / (step + 1)), step));
    const text = (name) => filled(data, name, { values: values.with(inputs), sources: { descent: rows } });
    return { frames, ending: text("outcome"), table: text("steps"), moral: isDescent() ? ` ${text("moral")}` : "" };
  }

  function planned() {
    if (search) return search;
    search = choice.value in SWEEPS ? sweep(SWEEPS[choice.value]) : walk();
    search.frames.unshift({ line: lesson.ownGuess, isStop: true });
    scrub.max = search.frames.length - 1;
    element("search-note").innerHTML = NOTES[choice.value] + search.moral;
    write("steps", search.table);
    return search;
  }

  function pause() {
    clearInterval(timer);
    [timer, play.textContent] = [null, "Play"];
  }

  // Planning can take a moment, so during a drag it waits until the search is wanted.
  function forget() {
    pause();
    [search, scrub.value] = [null, 0];
    tell(status, "");
    write("steps", "");
  }

  function go(position) {
    const { frames, ending } = planned();
    scrub.value = position;
    const [{ step }, isLast] = [frames[scrub.valueAsNumber], scrub.valueAsNumber === frames.length - 1];
    lesson.showSearch(frames.slice(0, scrub.valueAsNumber + 1).map(({ line }) => line), SWEEPS[choice.value] ?? null);
    status.setAttribute("aria-live", isLast ? "polite" : "off");
    status.innerHTML = isLast ? ending : step ? `Step ${step.toLocaleString("en")}.` : "";
    if (isLast) pause();
  }

  const isAtEnd = () => scrub.valueAsNumber === planned().frames.length - 1;
  const nextStop = () => planned().frames.findIndex(({ isStop }, k) => isStop && k > scrub.valueAsNumber);

  function showRate(cause) {
    element("descent-controls").hidden = !isDescent();
    element("most-steps-label").hidden = choice.value in SWEEPS;
    const values = descentValues();
    const [used, limit] = ["rate", "rateLimit"].map((name) => values.at(lesson.data.lesson.formulas[name].formula));
    if (cause !== rateSlider) rateSlider.value = Math.log10(used.over(limit).float);
    if (cause !== rateNumber) rateNumber.value = typedText(used);
    rateSlider.setAttribute("aria-valuetext", typedText(used));
    return limit;
  }

  function restart(cause) {
    forget();
    showRate(cause);
    go(0);
  }

  // A new rate shows at once where it leads.
  function setRate(value, cause) {
    if (!(value?.top > 0n)) return tell(status, "Type a learning rate above 0, such as 0.001.", true);
    rate = value;
    restart(cause);
    go(scrub.max);
  }

  onClick("play", () => {
    if (timer) return pause();
    if (isAtEnd()) go(0);
    const isCalm = matchMedia("(prefers-reduced-motion: reduce)").matches;
    timer = isCalm ? setInterval(() => go(nextStop()), 900) : setInterval(() => go(scrub.valueAsNumber + 1), 30);
    play.textContent = "Pause";
  });
  onClick("step", () => {
    pause();
    go(isAtEnd() ? 0 : nextStop());
  });
  ["pointerdown", "focus", "keydown"].forEach((kind) => scrub.addEventListener(kind, planned));
  scrub.addEventListener("input", () => {
    pause();
    go(scrub.valueAsNumber);
  });
  choice.addEventListener("change", () => {
    rate = null;
    restart();
  });
  mostSteps.addEventListener("input", restart);
  rateNumber.addEventListener("input", () => setRate(Fraction.typed(rateNumber.value.trim()), rateNumber));
  rateSlider.addEventListener("input", () => {
    const share = Fraction.of(10 ** rateSlider.valueAsNumber);
    setRate(significant(showRate(rateSlider).times(share), 2), rateSlider);
  });
  lesson.on("guess", (cause) => cause !== "search" && cause !== "choice" && forget());
  lesson.on("settled", () => {
    rate = null;
    showRate();
    element("search-note").textContent = NOTES[choice.value];
  });

  const { inputs, lesson: { withDescent } } = lesson.data;
  if (withDescent) choice.value = inputs.is_rescaled.top ? "rescaled" : "descent";
  [rate, mostSteps.value, mostSteps.max] = [inputs.rate ?? null, lesson.given.steps, constants.mostSteps];
  element("search-note").textContent = NOTES[choice.value];
  showRate();
}
