"""Contests of rolling fits."""

from functools import partial

import numpy as np
import polars as pl
import polars_ds as pds
import polars_ols as pls
import statsmodels.api as sm
from statsmodels.regression.rolling import RollingOLS

import sixsums

from .commands import SIXSUMS
from .inputs import FOLDER, columns, file, keys
from .timing import Contest

MILLION = 1_000_000
WINDOW = 252


def _series(rows, kind):
    """The kinds other than "normal" are those on which sliding sums in double-double are most often in doubt."""
    x, y = columns(rows, kind="integer" if kind == "whole numbers" else "normal").values()
    if kind == "Unix seconds":
        x = 1.8e9 + np.cumsum(np.abs(x))
    if kind == "random walks":
        x, y = 1000 + np.cumsum(x), 1000 + np.cumsum(y - 1)
    if kind == "stale x":
        x = np.repeat(x[::1000], 1000)
    return pl.DataFrame({"x1": x, "y": {"a tight fit": 0.1 * x + 0.3, "a perfect fit": 2 * x}.get(kind, y)})


def _coefficients(frame, formula, **options):
    fits = sixsums.fit_rolling(frame, formula, errors=False, **{"window": WINDOW} | options)
    return [fits[name] for name in fits.columns[fits.columns.index("dropped") + 1 :]]


def _line(covariance, variance, mean):
    slope = covariance / variance
    return slope.alias("slope"), (mean("y") - slope * mean("x1")).alias("intercept")


def _by_count():
    covariance, variance = pl.rolling_cov("x1", "y", window_size=WINDOW), pl.col("x1").rolling_var(WINDOW)
    return _line(covariance, variance, lambda name: pl.col(name).rolling_mean(WINDOW))


def line(kind):
    frame = _series(2 * MILLION, kind)
    peers = {"Polars": lambda: frame.lazy().select(_by_count()).collect()}
    return Contest(partial(_coefficients, frame, "y ~ x1"), peers)


def within_groups(count):
    frame = _series(2 * MILLION, "normal").with_columns(g=keys(2 * MILLION, count))
    peers = {"Polars": lambda: frame.lazy().select(each.over("g") for each in _by_count()).collect()}
    return Contest(partial(_coefficients, frame, "y ~ x1", by="g"), peers)


def by_span():
    seconds = 1_800_000_000 + np.cumsum(1 + keys(2 * MILLION, 30))
    frame = _series(2 * MILLION, "normal").with_columns(t=(seconds * 1000).astype("M8[ms]"))

    def mean(value):
        return (pl.col(value) if isinstance(value, str) else value).rolling_mean_by("t", "1h")

    covariance = mean(pl.col("x1") * pl.col("y")) - mean("x1") * mean("y")
    expressions = _line(covariance, pl.col("x1").rolling_var_by("t", "1h", ddof=0), mean)
    peers = {"Polars": lambda: frame.lazy().select(expressions).collect()}
    return Contest(partial(_coefficients, frame, "y ~ x1", window="1 hour", on="t"), peers)


def predictors(count):
    frame = pl.DataFrame(columns(MILLION, count))
    names, settings = frame.columns[:-1], pls.RollingKwargs(window_size=WINDOW, null_policy="ignore")
    theirs = {
        "polars-ols": pls.compute_rolling_least_squares(
            "y", *names, add_intercept=True, mode="coefficients", rolling_kwargs=settings
        ),
        "polars-ds": pds.rolling_lin_reg(*names, target="y", window_size=WINDOW, add_bias=True),
    }
    peers = {name: partial(frame.select, expression) for name, expression in theirs.items()}
    return Contest(partial(_coefficients, frame, "y ~ ."), peers)


def with_errors(count, with_tests, kind="normal", window=WINDOW, rows=200_000):
    frame = pl.DataFrame(columns(rows, count)) if count > 1 else _series(rows, kind)
    x, y = sm.add_constant(frame.drop("y").to_numpy()), frame["y"].to_numpy()

    def ours():
        fits = sixsums.fit_rolling(frame, "y ~ .", window=window)
        return fits.to_arrow() if with_tests else (fits["x1"], fits["x1_std_error"], fits["r2"])

    def theirs():
        expands = window == "expanding"
        result = RollingOLS(y, x, len(y) if expands else window, min_nobs=x.shape[1], expanding=expands).fit()
        tests = (result.pvalues, result.conf_int(), result.f_pvalue) if with_tests else ()
        return result.params, result.bse, result.rsquared, *tests

    return Contest(ours, {"statsmodels": theirs})


def command(rows, output, *options):
    path = file(rows, "decimal", "csv")
    return Contest([SIXSUMS, "roll", path, "--window", str(WINDOW), "-o", str(FOLDER / output), *options])


CASES = {
    "rolling line, 2M rows": partial(line, "normal"),
    **{
        f"rolling line, 2M rows, {kind}": partial(line, kind)
        for kind in ("Unix seconds", "random walks", "whole numbers", "a tight fit", "a perfect fit", "stale x")
    },
    "rolling line, 2M rows, a span of time": by_span,
    "rolling line, 2M rows, 500 groups": partial(within_groups, 500),
    "rolling, 5 predictors, 1M rows": partial(predictors, 5),
    "rolling with errors, 200k rows": partial(with_errors, 1, False),
    "rolling with errors and tests, 200k rows": partial(with_errors, 1, True),
    "rolling with errors and tests, 200k rows, a tight fit": partial(with_errors, 1, True, "a tight fit"),
    # Here the time of statsmodels grows with the square of the rows.
    "rolling with errors and tests, 20k rows, expanding": partial(with_errors, 1, True, "normal", "expanding", 20_000),
    "rolling with errors and tests, 200k rows, 5 predictors": partial(with_errors, 5, True),
    "rolling, command, 1M rows to CSV": partial(command, MILLION, "rolled.csv"),
    "rolling, command, 10M rows to CSV": partial(command, 10 * MILLION, "rolled.csv"),
    "rolling, command, 10M rows to Parquet, no errors": partial(command, 10 * MILLION, "rolled.parquet", "--no-errors"),
}
