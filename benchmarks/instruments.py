"""Contests on two-stage least squares, against pyfixest and fixest."""

from functools import partial

import numpy as np
import pandas as pd

from .panels import FIRMS, PEOPLE, ROWS, against_fixest


def instruments(formula, **errors):
    """x shares a shock with y, and z1 and z2 move it."""
    random = np.random.default_rng(14)
    keys = {
        name: random.integers(0, count, ROWS) for name, count in (("person", PEOPLE), ("firm", FIRMS), ("year", 10))
    }
    w, z1, z2, shock, own, noise = random.normal(size=(6, ROWS))
    effects = np.sin(keys["person"]) + np.sin(keys["year"])
    x = z1 + z2 / 2 + effects + shock + own
    numbers = {"y": x + w / 2 + effects + shock + noise, "x": x, "w": w, "z1": z1, "z2": z2}
    return against_fixest(pd.DataFrame(keys | numbers), formula, **errors)


_PLAIN, _ABSORBING = "y ~ w | x ~ z1 + z2", "y ~ w | person + year | x ~ z1 + z2"
CASES = {
    "instruments, 2M rows": partial(instruments, _PLAIN),
    "instruments, 2M rows, HC1": partial(instruments, _PLAIN, se="HC1"),
    "instruments, 2M rows, 10,000 clusters": partial(instruments, _PLAIN, cluster="firm"),
    "instruments, 2M rows, people and years": partial(instruments, _ABSORBING),
    "instruments, 2M rows, people and years, clustered": partial(instruments, _ABSORBING, cluster="person"),
}
