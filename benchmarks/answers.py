"""Contests on what is asked of a fit: experiments, calibration, tables and figures. Each includes the fit."""

import io
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from statsmodels.iolib.summary2 import summary_col
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multicomp import pairwise_tukeyhsd

import sixsums

from .inputs import columns
from .timing import Contest

MILLION = 1_000_000


def _experiment():
    random = np.random.default_rng(2)
    shares = {"a": [0.4, 0.3, 0.2, 0.1], "b": [0.5, 0.3, 0.2]}
    levels = {name: random.choice([f"{name}{k}" for k in range(len(p))], MILLION, p=p) for name, p in shares.items()}
    return pd.DataFrame(columns(MILLION) | levels)


def anova(kind):
    frame, formula = _experiment(), "y ~ C(a, Sum) * C(b, Sum) + x1"
    peers = {"statsmodels": lambda: anova_lm(smf.ols(formula, frame).fit(), typ=kind)}
    return Contest(lambda: sixsums.fit(frame, formula).anova(kind), peers)


def pairs():
    frame = _experiment()
    peers = {"statsmodels": lambda: pairwise_tukeyhsd(frame["y"], frame["a"]).pvalues}
    return Contest(lambda: sixsums.fit(frame, "y ~ a").pairs("a"), peers)


def table():
    frame, formulas = _experiment(), ["y ~ x1", "y ~ x1 + a", "y ~ x1 + a + b"]
    peers = {"statsmodels": lambda: summary_col([smf.ols(formula, frame).fit() for formula in formulas]).as_latex()}
    return Contest(lambda: sixsums.table([sixsums.fit(frame, f) for f in formulas]).formatted("latex"), peers)


def _standards():
    x = np.repeat([0, 1, 2, 5, 10, 20], 3)
    return {"x": x, "y": 10 * x - 0.2 * x**2 + np.random.default_rng(3).normal(0, 0.3, len(x))}


def calibrate(degree):
    standards = _standards()
    return Contest(lambda: sixsums.fit(standards, degree=degree).calibrate([30, 60]))


def inverse(degree):
    standards, readings = _standards(), np.random.default_rng(4).uniform(0, 120, MILLION)
    return Contest(lambda: sixsums.fit(standards, degree=degree).predict(readings, inverse=True))


def panels():
    frame = _experiment()
    return Contest(lambda: sixsums.fit_groups(frame, "y ~ x1", by="a").plot(size="174x120mm").savefig(io.BytesIO()))


_DEGREES = {"line": 1, "quadratic": 2}
CASES = {
    **{f"experiment, 1M rows, type {kind} ANOVA": partial(anova, kind) for kind in (2, 3)},
    "experiment, 1M rows, Tukey's pairs": pairs,
    "table of 3 fits, 1M rows": table,
    **{f"calibrate a {name}, 18 standards": partial(calibrate, degree) for name, degree in _DEGREES.items()},
    **{f"calibrate 1M readings on a {name}": partial(inverse, degree) for name, degree in _DEGREES.items()},
    "show 4 panels, 1M rows": panels,
}
