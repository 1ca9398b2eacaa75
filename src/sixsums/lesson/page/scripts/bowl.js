// The loss over two coefficients. It is evaluated around its minimum, where nothing cancels.

export class Bowl {
  constructor({ best, curvature, floor, rise, ranges = [], labels }) {
    Object.assign(this, { best, curvature, floor, rise, labels });
    const [a, b, c] = curvature;
    this.tilt = b / c;
    this.valley = a - b * this.tilt;
    const halves = [1 / this.valley, a / (c * this.valley)].map((v) => 1.12 * Math.sqrt(rise * v));
    this.ranges = halves.map((half, k) => ranges[k] ?? [best[k] - half, best[k] + half]);
  }

  loss([first, second]) {
    const [p, q] = [first - this.best[0], second - this.best[1]];
    return this.floor + this.valley * p * p + this.curvature[2] * (q + this.tilt * p) ** 2;
  }

  // The best value on one axis, with the other held where the point has it.
  lowestAlong(axis, point) {
    const slide = (-this.curvature[1] / this.curvature[2 * axis]) * (point[1 - axis] - this.best[1 - axis]);
    return point.with(axis, this.best[axis] + slide);
  }

  // A point on the contour that lies radius² · rise above the floor.
  onRing(radius, angle) {
    const scale = radius * Math.sqrt(this.rise);
    const p = (scale * Math.cos(angle)) / Math.sqrt(this.valley);
    const q = (scale * Math.sin(angle)) / Math.sqrt(this.curvature[2]) - this.tilt * p;
    return [this.best[0] + p, this.best[1] + q];
  }

  ring(radius, count = 96) {
    return Array.from({ length: count + 1 }, (_, k) => this.onRing(radius, (2 * Math.PI * k) / count));
  }
}

// The key of a map of the loss. A lesson has a guess, and may hide its answer.
export const keyOf = (state) => [...(state.guess ? [["dot", "your line"]] : []), ["star after-reveal", "least squares"]];

export function heightColour(radius) {
  const [from, to, share] = radius < 0.5 ? ["low", "middle", 2 * radius] : ["middle", "high", 2 * radius - 1];
  return `color-mix(in oklab, var(--${to}) ${Math.round(100 * share)}%, var(--${from}))`;
}
