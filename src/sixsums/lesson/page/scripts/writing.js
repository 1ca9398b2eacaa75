// The derivation, the summary and the prediction, written out for the data at hand.

import { filled, latex } from "./filling.js";
import { Fraction, ONE } from "./fraction.js";
import { magnitude, roundedAt } from "./numerals.js";
import { follow } from "./searches.js";
import { element, rounded, tell } from "./text.js";
import { write } from "./width.js";

const ROUNDINGS = 4;

function roundingText(places) {
  if (places === null) return "not at all";
  if (places > 0) return `to ${places} decimal place${places > 1 ? "s" : ""}`;
  return places ? `to multiples of ${(10n ** BigInt(-places)).toLocaleString("en")}` : "to whole numbers";
}

// The decimal places that the slider offers: ever coarser, and each with some effect.
function roundingsOf({ inputs }, chosen) {
  const sums = ["x", "y", "xx", "xy", "yy"].map((key) => inputs[key]).filter((sum) => sum?.top);
  const smallest = Math.min(...sums.slice(0, 4).map(magnitude));
  let places = smallest < 6 ? Math.max(4 - smallest, 1) : 6 - smallest;
  while (sums.every((sum) => roundedAt(sum, places).equals(sum))) places -= 1;
  const offered = Array.from({ length: ROUNDINGS }, (_, k) => places - k);
  return [null, ...[...new Set([...offered, chosen ?? places])].sort((a, b) => b - a)];
}

export function showWriting(lesson) {
  const [slider, input] = [element("rounding"), element("predict-at")];
  const chosenPlaces = lesson.given.inputs.places && Fraction.sent(lesson.given.inputs.places).float;
  let [roundings, start] = [[], null];

  function predicted() {
    const { data } = lesson;
    const x = data.typedX(input.value);
    const [asked, isAsked] = [data.inputs.at_0, x && data.inputs.at_0?.equals(x)];
    const isOutside = x && data.points.length && (x.float < data.xRange[0] || x.float > data.xRange[1]);
    return {
      inputs: {
        at_0: x,
        at_weight_0: data.weighting === "counts" ? ONE : isAsked ? data.inputs.at_weight_0 : null,
        at_0_is_named: isAsked && asked ? data.inputs.at_0_is_named : data.daysPerX,
        is_outside: isOutside ? ONE : null,
      },
      texts: isAsked ? {} : { at_0: `${data.texts.x_name} = ${input.value.trim()}` },
    };
  }

  function facts(places) {
    const { data } = lesson;
    const { inputs, texts } = predicted();
    const path = data.lesson.withDescent ? follow(data, "descent", data.values, lesson.given.steps) : {};
    const values = data.values.with({ ...inputs, ...path.inputs, places: places === null ? null : Fraction.of(places) });
    return { values, texts: { ...data.texts, ...texts }, sources: { points: data.listedPoints, descent: path.rows } };
  }

  const text = (name, given, dialect) => filled(lesson.data, name, given, dialect);
  const places = () => roundings[slider.valueAsNumber];

  function showDerivation() {
    const given = facts(places());
    element("rounding-label").textContent = roundingText(places());
    slider.setAttribute("aria-valuetext", roundingText(places()));
    write("cost", text("cost", given));
    write("working", text("derivation", given));
  }

  function showPrediction(given) {
    const expected = lesson.data.daysPerX ? "a date, such as 2025-03-01 or 2025-03-01 14:30" : "a number, such as 2.5";
    const fault = `${input.value.trim() ? `“${input.value.trim()}” cannot be read. ` : ""}Type ${expected}.`;
    tell(element("prediction"), fault, !given.values.inputs.at_0);
    if (given.values.inputs.at_0) write("prediction", text("prediction", given));
  }

  function startOn(data) {
    const [low, high] = data.xRange;
    const middle = data.daysPerX && (high - low) * data.daysPerX.float > 2 ? Math.round(((low + high) / 2) * data.daysPerX.float) : null;
    const x = middle === null ? Fraction.typed(rounded((low + high) / 2, 10 * (high - low))) : Fraction.of(middle).over(data.daysPerX);
    input.value = data.xText(data.inputs.at_0 ?? x);
    element("predict-label").textContent = `Predict ${data.texts.y} at ${data.texts.x}`;
  }

  function update() {
    const { data } = lesson;
    const kept = data.start === start ? places() : data === lesson.original ? chosenPlaces ?? null : null;
    if (data.start !== start) startOn(data);
    [start, roundings] = [data.start, roundingsOf(data, kept)];
    Object.assign(slider, { max: roundings.length - 1, value: roundings.indexOf(kept) });
    const given = facts(null);
    document.querySelector("h1").innerHTML = text("title", given);
    document.title = document.querySelector("h1").textContent;
    write("summary", text("summary", given));
    showPrediction(given);
    showDerivation();
  }

  // The derivation lies above the box, which must not move from under the reader as it grows.
  function keepingInPlace(work) {
    const before = input.getBoundingClientRect().top;
    work();
    scrollBy(0, input.getBoundingClientRect().top - before);
  }

  slider.addEventListener("input", showDerivation);
  input.addEventListener("input", () => {
    showPrediction(facts(null));
    keepingInPlace(showDerivation);
  });
  lesson.on("settled", update);
  update();
  return { latex: () => text("latex", facts(places()), latex(lesson.given.latexAlphabet)) };
}
