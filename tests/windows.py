"""Data that are hard on many fits at once, and the single fits that each row of a table must equal."""

import math
import warnings

import numpy as np
import pandas as pd

import sixsums

STATISTICS = ("n", "dropped", "rss", "sigma", "r2", "adj_r2", "f", "f_p")
FIELDS = ("estimate", "std_error", "t", "p", "ci_low", "ci_high")


def _with(values, places, replacement):
    values[places] = replacement
    return values


PREDICTORS = {
    "normal": lambda random, n: random.normal(size=n),
    "seconds": lambda random, n: 1.7e9 + np.cumsum(random.random(n)),
    "nanoseconds": lambda random, n: 1_700_000_000 * 10**9 + np.cumsum(random.integers(1, 10**9, n)),
    "walk": lambda random, n: 100 + np.cumsum(random.normal(size=n)),
    "whole": lambda random, n: random.integers(-2, 3, n),
    "stale": lambda random, n: np.repeat(random.normal(size=n // 12 + 1), 12)[:n],
    "single": lambda random, n: random.normal(size=n).astype(np.float32),
    "outlier": lambda random, n: _with(random.normal(size=n), n // 4, 1e15),
    "wide": lambda random, n: random.normal(size=n) * 10.0 ** random.integers(-30, 30, n),
    "tiny": lambda random, n: random.normal(size=n) * 1e-100,
    "gaps": lambda random, n: _with(random.normal(size=n), random.random(n) < 0.2, np.nan),
}
RESPONSES = {
    "noise": lambda random, x: random.normal(size=len(x)),
    "loose": lambda random, x: 3 - 2.0 * x + random.normal(size=len(x)),
    "tight": lambda random, x: 0.1 * x.astype(float) + 0.3,
    "perfect": lambda random, x: 2 * x,
    "whole": lambda random, x: random.integers(0, 3, len(x)),
    "constant": lambda random, x: np.full(len(x), 0.1),
}


def hard_data(seed, rows, predictor="normal", response="loose"):
    random = np.random.default_rng(seed)
    x = PREDICTORS[predictor](random, rows)
    columns = {"x": x, "y": RESPONSES[response](random, x), "z": random.normal(size=rows), "w": random.random(rows)}
    return pd.DataFrame(columns | {"k": random.integers(0, 4, rows), "c": random.choice(list("abc"), rows)})


def dated(rows=400, seed=5):
    random = np.random.default_rng(seed)
    data = hard_data(seed, rows, "gaps")
    data["when"] = pd.Timestamp("2023-12-20") + pd.to_timedelta(np.cumsum(random.integers(0, 4, rows)) * 6, "h")
    return data.assign(firm=random.choice(["north", "south"], rows), depth=np.cumsum(random.integers(0, 3, rows)) / 10)


def single_fit(rows, formula, **model):
    """Return what a table's row must hold for a fit of these rows, by column."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fit = sixsums.fit(rows, formula, **model).to_dict()
    row = {name: fit[name] for name in STATISTICS}
    for term in fit["terms"]:
        row |= {term["term"] + f"_{field}" * (field != "estimate"): term[field] for field in FIELDS}
    return row


def assert_same_bits(found, expected, names):
    """Compare these columns of a row. A term that the single fit lacks must be missing."""
    for name in names:
        value = found[name]
        assert (None if value is None or math.isnan(value) else value) == expected.get(name), name
