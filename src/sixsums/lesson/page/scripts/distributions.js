// Student's t, and with infinitely many degrees of freedom the normal distribution, to about twelve digits.

const [STEP, NODES] = [1 / 32, 150];

const logDensity = (t, df) => (df === Infinity ? (-t * t) / 2 : (-(df + 1) / 2) * Math.log1p((t * t) / df));

// The logarithm of the area beyond t ≥ 0, by the exp-sinh rule, which is as precise far out in the tail.
function logArea(t, df) {
  const scale = (1 + (t * t) / df) / (1 + t);
  let sum = 0;
  for (let k = -NODES; k <= NODES; k += 1) {
    const distance = scale * Math.exp((Math.PI / 2) * Math.sinh(k * STEP));
    sum += Math.exp(logDensity(t + distance, df) - logDensity(t, df)) * distance * Math.cosh(k * STEP);
  }
  return logDensity(t, df) + Math.log(sum);
}

// The chance of a value further from zero than t, on either side.
export const twoSidedP = (t, df) => (Math.abs(t) > 1e100 ? 0 : Math.exp(logArea(Math.abs(t), df) - logArea(0, df)));

// The t within which a share `level` of the values lie, by bisection. A negative level gives a negative t.
export function quantile(level, df) {
  if (level <= 0) return level && -quantile(-level, df);
  const target = logArea(0, df) + Math.log1p(-level);
  let [low, high] = [0, 1];
  while (logArea(high, df) > target) [low, high] = [high, 2 * high];
  for (let round = 0; round < 60; round += 1) {
    const middle = (low + high) / 2;
    [low, high] = logArea(middle, df) > target ? [middle, high] : [low, middle];
  }
  return low;
}
