// What the reader has done: a guess, and edits to the points. Every view is drawn from this.
// A line is [slope, height at the pivot].

import { Bowl } from "./bowl.js";

export class Lesson {
  #listeners = { guess: [], data: [] };
  #history = [];

  constructor(given) {
    this.given = given;
    this.original = this.points = given.points.map(([x, y, weight, row]) => ({ x, y, weight, row }));
    const [slope, intercept] = given.symbols;
    const second = given.pivotText ? `height at ${given.pivotText}` : `intercept ${intercept}`;
    this.labels = [`slope ${slope}`, second, given.names.loss];
    Object.assign(this, { guess: given.guess, trail: [], chosen: 0 }, this.#solved(this.points));
  }

  // A change of the data also counts as one of the guess.
  on(kind, listener) {
    this.#listeners[kind].push(listener);
  }

  announce(kind, cause) {
    if (kind === "data") this.#listeners.data.forEach((listener) => listener());
    this.#listeners.guess.forEach((listener) => listener(cause));
  }

  setGuess(guess, cause = "reader", trail = []) {
    if (!guess.every(Number.isFinite)) return;
    Object.assign(this, { guess, trail });
    this.announce("guess", cause);
  }

  at([slope, height], x) {
    return height + slope * (x - this.given.pivot);
  }

  intercept(line) {
    return this.at(line, 0);
  }

  get isEdited() {
    return this.points !== this.original;
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  // False, with nothing changed, if the points would not determine a line.
  // While a point is dragged, `ongoing` holds the axes still and makes the moves one step to undo.
  edit(points, { ongoing = false, remember = true } = {}) {
    const solved = this.#solved(points, ongoing ? this.bowl.ranges : undefined);
    if (!solved) return false;
    if (remember) this.#history.push(this.points);
    Object.assign(this, { points, trail: [] }, solved);
    this.announce("data", "reader");
    return true;
  }

  undo() {
    if (this.canUndo) this.edit(this.#history.pop(), { remember: false });
  }

  // The drawn points may be a sample, so edits are applied to the sums of all the rows as differences.
  #solved(points, ranges) {
    const { given } = this;
    const [before, after] = [new Set(this.original), new Set(points)];
    const changes = [
      ...this.original.filter((point) => !after.has(point)).map((point) => [point, -point.weight]),
      ...points.filter((point) => !before.has(point)).map((point) => [point, point.weight]),
    ];
    let [a, b, c] = given.curvature;
    let [pull, lift, squares] = [0, 0, given.floor];
    const sums = [...given.sums];
    for (const [{ x, y }, w] of changes) {
      const [u, error] = [x - given.pivot, y - this.at(given.best, x)];
      [a, b, c] = [a + w * u * u, b + w * u, c + w];
      [pull, lift, squares] = [pull + w * u * error, lift + w * error, squares + w * error * error];
      [1, x, y, x * x, x * y, y * y].forEach((product, k) => (sums[k] += w * product));
    }
    const determinant = a * c - b * b;
    if (!(determinant > 1e-10 * given.curvature[0] * given.curvature[2] && Number.isFinite(squares))) return null;
    const shift = [(c * pull - b * lift) / determinant, (a * lift - b * pull) / determinant];
    const floor = Math.max(squares - shift[0] * pull - shift[1] * lift, 0);
    const best = given.best.map((value, k) => value + shift[k]);
    const rise = Math.max(given.rise, floor);
    ranges ??= changes.length ? [] : given.ranges;
    return { sums, bowl: new Bowl({ best, curvature: [a, b, c], floor, rise, ranges, labels: this.labels }) };
  }
}
