"""Curves of each shape with random parameters, on random scales.

python tests/planted.py COUNT plants so many of each shape, and prints how many are found.
"""

import sys

import numpy as np

import sixsums

# The first x, and the range.
SCALES = {
    "plain": lambda random: (0.0, 10 ** random.uniform(-1, 3)),
    "years": lambda random: (random.integers(1900, 2000), random.uniform(10, 100)),
    "nanomoles": lambda random: (0.0, 10 ** random.uniform(-9, -7)),
    "Unix seconds": lambda random: (random.integers(1.5e9, 1.9e9), 10 ** random.uniform(2, 7)),
}
SHAPES = ("decay", "growth", "power", "michaelis-menten", "logistic", "4pl", "peak", "bend")
_FROM_ZERO = ("power", "michaelis-menten", "4pl")


def planted(shape, random):
    """Return x, y, and the true curve's values. The noise is 0.1% to 3% of the curve's range."""
    uniform, count = random.uniform, int(10 ** random.uniform(1.3, 2.3))
    # These three shapes are fixed at x = 0, so their x is an amount.
    scales = ["plain", "nanomoles"] if shape in _FROM_ZERO else list(SCALES)
    first, span = SCALES[random.choice(scales)](random)
    t = np.linspace(0, 1, count) if random.random() < 0.5 else np.sort(uniform(0, 1, count))
    sign, level = random.choice([-1, 1]), uniform(-2, 2)
    if shape == "4pl":
        t = np.r_[0, 10 ** (-4 * t[1:])]
    elif shape == "power":
        t = t + 0.02
    curve = {
        "decay": lambda: level + sign * np.exp(-uniform(1, 10) * t),
        "growth": lambda: np.exp(uniform(0.5, 8) * t),
        "power": lambda: t ** (sign * uniform(0.3, 3)),
        "michaelis-menten": lambda: t / (10 ** uniform(-1.5, 0) + t),
        "logistic": lambda: 1 / (1 + np.exp(-sign * uniform(5, 25) * (t - uniform(0.25, 0.75)))),
        "4pl": lambda: level + sign / (1 + (10 ** uniform(-3, -1) / np.maximum(t, 1e-100)) ** uniform(0.6, 2.5)),
        "peak": lambda: level + sign * np.exp(-(((t - uniform(0.2, 0.8)) / uniform(0.04, 0.2)) ** 2) / 2),
        "bend": lambda: level + uniform(-1, 1) * t + sign * uniform(1, 3) * np.maximum(t - uniform(0.2, 0.8), 0),
    }[shape]() * 10 ** uniform(-9, 9)
    return first + span * t, curve + np.ptp(curve) * 10 ** uniform(-3, -1.5) * random.normal(size=count), curve


def is_found(shape, seed):
    """Whether the fit, with no start, is at least as close to the data as the planted curve is."""
    x, y, true = planted(shape, np.random.default_rng([seed, SHAPES.index(shape)]))
    try:
        return sixsums.fit_curve(x=x, y=y, shape=shape).rss <= np.sum((y - true) ** 2)
    except sixsums.ModelError:
        return False


if __name__ == "__main__":
    for name in SHAPES:
        print(name, sum(is_found(name, seed) for seed in range(int(sys.argv[1]))), flush=True)
