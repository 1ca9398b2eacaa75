// What the reader has done: chosen data, edited them, and guessed a line. Every view is drawn from this.
// The events are "data" at each change of the points, "settled" once a change is finished, and "guess".

import { Dataset } from "./dataset.js";

export class Lesson {
  #listeners = { data: [], settled: [], guess: [] };
  #history = [];

  constructor(given) {
    this.given = given;
    this.original = this.data = Dataset.original(given);
    this.guess = this.ownGuess = this.data.firstGuess;
    Object.assign(this, { trail: [], sweptAxis: null, chosen: 0 });
  }

  get bowl() {
    return this.data.bowl;
  }

  on(kind, listener) {
    this.#listeners[kind].push(listener);
  }

  announce(kind, cause) {
    this.#listeners[kind].forEach((listener) => listener(cause));
  }

  // A line that the reader chose, from which every search starts.
  setGuess(guess, cause = "reader") {
    if (!guess.every((value) => Math.abs(value) < this.given.constants.largestDrawn)) return;
    Object.assign(this, { guess, ownGuess: guess, trail: [], sweptAxis: null });
    this.announce("guess", cause);
  }

  showSearch(trail, sweptAxis) {
    Object.assign(this, { guess: trail.at(-1), trail, sweptAxis });
    this.announce("guess", "search");
  }

  at([slope, height], x, pivot = this.data.pivot) {
    return height + slope * (x - pivot);
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  // Returns why the change was refused, or nothing. The moves of one drag are `ongoing`, and one step to undo.
  change(data, { ongoing = false, remember = true } = {}) {
    if (data !== this.original && data.fault) return data.fault;
    if (remember) this.#history.push(this.data);
    const guess = data.start === this.data.start ? [this.guess[0], this.at(this.guess, data.pivot)] : data.firstGuess;
    Object.assign(this, { data, guess, ownGuess: guess, trail: [], sweptAxis: null });
    this.chosen = Math.max(0, Math.min(this.chosen, data.points.length - 1));
    this.announce("data");
    this.announce("guess", "data");
    if (!ongoing) this.announce("settled");
    return "";
  }

  undo() {
    if (this.canUndo) this.change(this.#history.pop(), { remember: false });
  }

  choose(index) {
    this.chosen = index;
    this.announce("guess", "choice");
  }
}
