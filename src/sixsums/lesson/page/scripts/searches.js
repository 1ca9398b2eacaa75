// The searches for the best line. Their moves and limits come from lesson/line/searches.py.

import { Fraction } from "./fraction.js";

// The lines after each step that is kept, and how the search ended. Only the distance from the best line is a float.
export function follow(data, name, values, steps) {
  const { formulas } = data.lesson;
  const { outcomes, keptSteps, listedSteps } = data.given.constants;
  const [start, best] = [formulas.guess, formulas.best].map((line) => line.map(({ formula }) => values.at(formula)));
  const { moves, near, far } = values.floats(formulas[name]);
  const [lines, kept] = [new Map([[0, start]]), new Set([...keptSteps, steps])];
  let [p, q] = start.map((value, k) => value.minus(best[k]).float);
  let outcome = outcomes.ranOut;
  for (let step = 1; step <= steps && outcome === outcomes.ranOut; step += 1) {
    const [a, b, c, d] = moves[(step - 1) % moves.length];
    [p, q] = [p - (a * p + b * q), q - (c * p + d * q)];
    if (Math.abs(p) <= near[0] && Math.abs(q) <= near[1]) [p, q, outcome] = [0, 0, outcomes.arrived];
    else if (!(Math.abs(p) <= far[0] && Math.abs(q) <= far[1])) outcome = outcomes.diverged;
    if ((kept.has(step) || outcome !== outcomes.ranOut) && Number.isFinite(p + q)) {
      lines.set(step, [p, q].map((distance, k) => best[k].plus(Fraction.of(distance))));
    }
  }
  const taken = [...lines.keys()].at(-1);
  const listed = [...lines].filter(([step]) => listedSteps.includes(step) || step === taken);
  return {
    lines,
    inputs: { steps_taken: Fraction.of(taken), outcome: Fraction.of(outcome) },
    rows: listed.map(([step, [slope, intercept]]) => ({ labels: [step.toLocaleString("en")], inputs: { slope, intercept } })),
  };
}

// The lines at which a sweep along one axis turns.
export function sweepStops(data, start, axis) {
  const values = data.values.with({ slope: Fraction.of(start[0]), height: Fraction.of(start[1]) });
  return values.floats(data.lesson.formulas.sweeps[axis]).map((value) => start.with(axis, value));
}
