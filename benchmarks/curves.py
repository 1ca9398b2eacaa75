"""Contests on curves and on lines with errors in x."""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

import sixsums

from .commands import SIXSUMS
from .inputs import FOLDER
from .timing import Contest

MILLION = 1_000_000
DOSES = str(Path(__file__).parent.parent / "examples" / "doses.csv")

# Each has its formula, the same as a function, its true parameters, and a rough start.
CURVES = {
    "decay": ("y ~ a*exp(-k*x) + c", lambda x, a, k, c: a * np.exp(-k * x) + c, (3, 0.5, 1), {"a": 1, "k": 1, "c": 0}),
    "4PL": (
        "y ~ low + (high - low)/(1 + (mid/x)^hill)",
        lambda x, low, high, mid, hill: low + (high - low) / (1 + (mid / x) ** hill),
        (1, 4, 2, 1.5),
        {"low": 0, "high": 5, "mid": 1, "hill": 1},
    ),
}


def _frame(name, rows, groups=1):
    """Each group's parameters are within 30% of the true ones."""
    _, function, true, _ = CURVES[name]
    random, group = np.random.default_rng(2027), np.repeat(np.arange(groups), rows)
    x = random.uniform(0.01, 10, len(group))
    parameters = (value * random.uniform(0.7, 1.3, groups)[group] for value in true)
    return pd.DataFrame({"g": group, "x": x, "y": function(x, *parameters) + random.normal(0, 0.1, len(x))})


def one(name, rows, has_start=True):
    (formula, function, _, start), frame = CURVES[name], _frame(name, rows)
    x, y = frame["x"].to_numpy(), frame["y"].to_numpy()
    return Contest(
        lambda: sixsums.fit_curve(x=x, y=y, formula=formula, start=start if has_start else None).to_dict(),
        {"curve_fit, with a start": lambda: curve_fit(function, x, y, list(start.values()))},
    )


def groups(name, rows, has_start=True):
    (formula, function, _, start), frame = CURVES[name], _frame(name, rows, 1000)

    def loop():
        parts = ((part["x"].to_numpy(), part["y"].to_numpy()) for _, part in frame.groupby("g"))
        return [curve_fit(function, x, y, list(start.values())) for x, y in parts]

    return Contest(
        lambda: sixsums.fit_curve(frame, formula, by="g", start=start if has_start else None).to_arrow(),
        {"a loop of curve_fit, with a start": loop},
    )


def small_command():
    model = "lambda x, a, b, m, h: a + (b - a)/(1 + (m/x)**h), d['dose'], d['signal'], [100, 0, 10, 1]"
    script = f"import pandas, scipy.optimize; d = pandas.read_csv('{DOSES}'); print(scipy.optimize.curve_fit({model}))"
    return Contest(
        [SIXSUMS, "curve", DOSES, "signal ~ dose", "--shape", "4pl"],
        {"pandas and curve_fit, with a start": [sys.executable, "-W", "ignore", "-c", script]},
    )


def hard_command():
    """Two overlapping peaks on a decaying background: eight parameters, of which five are searched for."""
    x, path = np.arange(1.0, 251), FOLDER / "peaks.csv"
    y = 99 * np.exp(-x / 90) + 100 * np.exp(-(((x - 110) / 23) ** 2)) + 74 * np.exp(-(((x - 148) / 20) ** 2))
    FOLDER.mkdir(exist_ok=True)
    pd.DataFrame({"x": x, "y": y + np.random.default_rng(2027).normal(0, 2.5, 250)}).to_csv(path, index=False)
    formula = "y ~ a*exp(-k*x) + b*exp(-((x - m1)/w1)^2) + c*exp(-((x - m2)/w2)^2)"
    return Contest([SIXSUMS, "curve", str(path), formula])


def errors_in_x(**options):
    random = np.random.default_rng(2027)
    true, sx, sy = random.uniform(0, 10, MILLION), *random.uniform(0.2, 0.6, (2, MILLION))
    data = {"x": random.normal(true, sx), "y": random.normal(1 + 2 * true, sy), "sx": sx, "sy": sy}
    return Contest(lambda: sixsums.fit(data, "y ~ x", **options).to_dict())


CASES = {
    "curve, command, 4PL with no start": small_command,
    "curve, command, 8 parameters with no start": hard_command,
    **{f"curve, {name}, 1M rows": partial(one, name, MILLION) for name in CURVES},
    "curve, decay, 1M rows, no start": partial(one, "decay", MILLION, has_start=False),
    "curve, decay, 30 rows": partial(one, "decay", 30),
    **{f"curve, {name}, 1,000 groups of 100 rows": partial(groups, name, 100) for name in CURVES},
    "curve, decay, 1,000 groups of 1,000 rows": partial(groups, "decay", 1000),
    "curve, decay, 1,000 groups of 100 rows, no start": partial(groups, "decay", 100, has_start=False),
    "errors in x, Deming, 1M rows": partial(errors_in_x, deming=1),
    "errors in x, York, 1M rows": partial(errors_in_x, sigma="sy", sigma_x="sx"),
}
