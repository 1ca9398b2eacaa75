"""Contests through the Python interface, on data in memory."""

import io
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import duckdb
import matplotlib.figure
import numba
import numpy as np
import pandas as pd
import polars as pl
import polars_ds as pds
import polars_ols as pls
import scipy.stats
import sklearn.linear_model
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.stats import diagnostic, stattools

import sixsums
import sixsums.sklearn
from sixsums.passes.threads import thread_count

from .inputs import columns, keys
from .timing import Contest

MILLION = 1_000_000


@numba.njit(nogil=True, fastmath=True)
def _add_up(x, y):
    total = 0.0
    for row in range(len(x)):
        total += x[row] + y[row]
    return total


def line(rows, kind, peer="Polars", **options):
    data = columns(rows, kind=kind)
    x, y = data.values()
    frame, pool = pl.DataFrame(data, nan_to_null=True), ThreadPoolExecutor(thread_count())
    moments = [pl.cov("x1", "y").alias("cov"), pl.all().var().name.suffix("_var"), pl.all().mean()]
    peers = {
        "Polars": lambda: (frame.drop_nulls() if kind == "missing" else frame).select(moments),
        "SciPy": lambda: scipy.stats.linregress(x, y),
    }
    pieces = [np.array_split(values, thread_count()) for values in (x, y)]
    read = (lambda: list(pool.map(_add_up, *pieces))) if kind in ("normal", "lognormal") and rows > MILLION else None
    return Contest(lambda: sixsums.fit(x=x, y=y, **options).to_dict(), {peer: peers[peer]}, read)


def _report(frame, names):
    return lambda: frame.select(pds.lin_reg_report(*names, target="y", add_bias=True))


def predictors(rows, count, order="F", kind="normal"):
    data = columns(rows, count, kind)
    names, y = list(data)[:-1], data["y"]
    x = np.array([data[name] for name in names]).T.copy(order)
    peers = {"polars-ds": _report(pl.DataFrame(data), names)}
    if order == "C":
        peers = {"polars-ds": lambda: _report(pl.from_numpy(x, names).with_columns(y=y), names)()}
    return Contest(lambda: sixsums.fit(x=x, y=y).to_dict(), peers)


def estimator(rows, count):
    *xs, y = columns(rows, count).values()
    x = np.column_stack(xs)
    theirs = sklearn.linear_model.LinearRegression()
    return Contest(lambda: sixsums.sklearn.LinearRegression().fit(x, y), {"scikit-learn": lambda: theirs.fit(x, y)})


def _frame(rows, levels=10, kind="normal"):
    data = columns(rows, 3, kind)
    random = np.random.default_rng(1)
    labels = np.array([f"level {k}" for k in range(levels)])[keys(rows, levels)]
    seconds = 1_800_000_000 + random.integers(0, 10**6, rows)
    return pd.DataFrame(data | {"w": random.uniform(0.5, 2, rows), "g": labels, "firm": keys(rows, 1000), "t": seconds})


def _table(result):
    return result.params, result.bse, result.pvalues, result.conf_int(), result.rsquared


def model(formula, rows=MILLION, levels=10, kind="normal", spelled=None, **options):
    """`spelled` is the formula as statsmodels has it, if that differs."""
    frame = _frame(rows, levels, kind)
    fit_options = {}
    if "se" in options:
        fit_options = {"cov_type": options["se"]}
    if "lags" in options:
        fit_options["cov_kwds"] = {"maxlags": options["lags"], "use_correction": True}
    if "cluster" in options:
        frame["year"] = frame["t"] % 50
        fit_options = {"cov_type": "cluster", "cov_kwds": {"groups": frame[options["cluster"]].to_numpy()}}
    make = partial(smf.wls, weights=frame["w"]) if "weights" in options else smf.ols
    peers = {"statsmodels": lambda: _table(make(spelled or formula, frame).fit(**fit_options))}
    if formula == "y ~ x1 + x2 + x3":
        # On bare arrays, it is spared its formula machinery.
        x, y = sm.add_constant(frame[["x1", "x2", "x3"]].to_numpy()), frame["y"].to_numpy()
        bare = partial(sm.WLS, weights=frame["w"].to_numpy()) if "weights" in options else sm.OLS
        peers = {"statsmodels": lambda: _table(bare(y, x).fit(**fit_options))}
    return Contest(lambda: sixsums.fit(frame, formula, **options).to_dict(), peers)


def with_basis(kind):
    """statsmodels has no spelling for these, so it is given the columns that its users would make."""
    frame = _frame(MILLION)
    x1, x2, y = (frame[name].to_numpy() for name in ("x1", "x2", "y"))

    def orthogonal():
        return np.linalg.qr(np.vander(x1 - x1.mean(), 5, increasing=True))[0]

    formula, theirs = {
        "poly": ("y ~ poly(x1, 4) + x2", lambda: sm.OLS(y, np.c_[orthogonal(), x2])),
        "offset": ("y ~ x1 + offset(2*x2)", lambda: sm.OLS(y - 2 * x2, sm.add_constant(x1))),
        "cut": ("y ~ cut(x1, 6) + x2", lambda: smf.ols("y ~ band + x2", frame.assign(band=pd.cut(x1, 6)))),
    }[kind]
    return Contest(lambda: sixsums.fit(frame, formula).to_dict(), {"statsmodels": lambda: _table(theirs().fit())})


def against_polars(**options):
    frame, names = pl.from_pandas(_frame(MILLION)), ["x1", "x2", "x3"]
    peers = {"polars-ds": lambda: frame.select(pds.lin_reg_report(*names, target="y", add_bias=True, std_err="hc3"))}
    if "weights" in options:
        # The weighted report of polars-ds 0.13 fails on Polars 2.
        statistics = pls.compute_least_squares("y", *names, sample_weights="w", add_intercept=True, mode="statistics")
        peers = {"polars-ols": lambda: frame.select(statistics)}
    return Contest(lambda: sixsums.fit(frame, x=names, y="y", **options).to_dict(), peers)


def after_fit(what):
    frame, formula = _frame(MILLION)[["x1", "x2", "x3", "y"]], "y ~ x1 + x2 + x3"

    def their_rows(result):
        influence = result.get_influence()
        return influence.hat_matrix_diag, influence.resid_studentized_internal, influence.cooks_distance

    def their_check(result):
        press = result.get_influence().ess_press
        return (
            press,
            stattools.durbin_watson(result.resid),
            diagnostic.het_breuschpagan(result.resid, result.model.exog),
        )

    ours, theirs = {
        "rows": (lambda fit: fit.rows(), their_rows),
        "check": (lambda fit: fit.check(), their_check),
        "vcov": (lambda fit: fit.vcov, lambda result: result.cov_params()),
        "test": (lambda fit: fit.test("x1 = x2, x3 = 1"), lambda result: result.f_test("x1 = x2, x3 = 1")),
        "derive": (lambda fit: fit.derive("x1 - 2*x2"), lambda result: result.t_test("x1 - 2*x2")),
        "anova": (lambda fit: fit.anova(), sm.stats.anova_lm),
        "predict": (lambda fit: fit.predict(frame), lambda result: result.get_prediction(frame).summary_frame()),
    }[what]
    return Contest(
        lambda: ours(sixsums.fit(frame, formula)), {"statsmodels": lambda: theirs(smf.ols(formula, frame).fit())}
    )


def groups(count, peer, text=False):
    rows = 4 * MILLION
    frame = pl.DataFrame(columns(rows) | {"g": keys(rows, count)})
    frame = frame.with_columns(pl.format("site {}", "g").alias("g")) if text else frame
    connection = duckdb.connect()
    connection.from_arrow(frame.to_arrow()).create("data")
    statistics = ", ".join(
        f"regr_{name}(y, x1)" for name in ("slope", "intercept", "r2", "count", "sxx", "syy", "avgx")
    )
    peers = {
        "DuckDB": lambda: connection.sql(f"select g, {statistics} from data group by g").fetchnumpy(),
        "polars-ds": lambda: frame.group_by("g").agg(pds.lin_reg_report("x1", target="y", add_bias=True)),
    }
    return Contest(lambda: sixsums.fit_groups(frame, "y ~ x1", by="g").to_arrow(), {peer: peers[peer]})


def source(library, rows, kind):
    frame = pl.DataFrame(columns(rows, kind=kind))
    forms = {"pandas": frame.to_pandas, "Polars": frame.clone, "lazy Polars": frame.lazy, "Arrow": frame.to_arrow}
    data = columns(rows, kind=kind) if library == "dict" else forms[library]()
    connection, pandas = duckdb.connect(), frame.to_pandas()
    connection.register("data", data)
    peers = {
        "DuckDB": lambda: connection.sql("select regr_slope(y, x1) from data").fetchall(),
        "statsmodels": lambda: _table(sm.OLS(pandas["y"], sm.add_constant(pandas["x1"])).fit()),
    }
    return Contest(lambda: sixsums.fit(data, "y ~ x1").to_dict(), peers)


def shown(kind, rows):
    data = columns(rows)

    def scatter_with_band():
        result = sm.OLS(data["y"], sm.add_constant(data["x1"])).fit()
        grid = np.linspace(data["x1"].min(), data["x1"].max(), 200)
        band, ax = result.get_prediction(sm.add_constant(grid)), matplotlib.figure.Figure((6.6, 4.6)).subplots()
        ax.plot(data["x1"], data["y"], ".", grid, band.predicted_mean)
        ax.fill_between(grid, *band.conf_int().T)
        ax.figure.savefig(io.BytesIO())

    ours = {"explain": lambda: str(sixsums.fit(data).explain()), "page": lambda: sixsums.fit(data).page().html}.get(
        kind, lambda: sixsums.fit(data).plot(kind).savefig(io.BytesIO())
    )
    return Contest(ours, {"statsmodels, Matplotlib": scatter_with_band} if kind == "fit" else {})


_THREE = "y ~ x1 + x2 + x3"
CASES = {
    "line, 10M rows, normal": partial(line, 10 * MILLION, "normal"),
    "line, 10M rows, normal, against SciPy": partial(line, 10 * MILLION, "normal", "SciPy"),
    "line, 10M rows, lognormal": partial(line, 10 * MILLION, "lognormal"),
    "line, 10M rows, lognormal, against SciPy": partial(line, 10 * MILLION, "lognormal", "SciPy"),
    **{f"line, 10M rows, {kind}": partial(line, 10 * MILLION, kind) for kind in ("integer", "float32", "missing")},
    'line, 10M rows, floats="decimal"': partial(line, 10 * MILLION, "decimal", floats="decimal"),
    "line, 10M rows, 1e-300 to 1e150": partial(line, 10 * MILLION, "extreme"),
    "line, 100k rows": partial(line, 100_000, "normal"),
    "line, 50 rows": partial(line, 50, "normal", "SciPy"),
    "5 predictors, 2M rows": partial(predictors, 2 * MILLION, 5),
    "5 predictors, 2M rows, row-major": partial(predictors, 2 * MILLION, 5, "C"),
    "5 predictors, 2M rows, lognormal": partial(predictors, 2 * MILLION, 5, kind="lognormal"),
    "20 predictors, 1M rows": partial(predictors, MILLION, 20),
    "20 predictors, 1M rows, row-major": partial(predictors, MILLION, 20, "C"),
    "100 predictors, 200k rows": partial(predictors, 200_000, 100),
    "estimator, 20 predictors, 1M rows": partial(estimator, MILLION, 20),
    "model, 1k rows, 3 predictors and 10 levels": partial(model, f"{_THREE} + g", 1000),
    "model, 1M rows, weights": partial(model, _THREE, weights="w"),
    "model, 1M rows, weights, against Polars": partial(against_polars, weights="w"),
    "model, 1M rows, HC3": partial(model, _THREE, se="HC3"),
    "model, 1M rows, HC3, against Polars": partial(against_polars, se="HC3"),
    "model, 1M rows, 1,000 clusters": partial(model, _THREE, cluster="firm"),
    "model, 1M rows, two-way clusters": partial(model, _THREE, cluster=["firm", "year"]),
    "model, 1M rows, Newey-West, 4 lags": partial(model, _THREE, se="HAC", lags=4),
    "model, 1M rows, Newey-West, 30 lags": partial(model, _THREE, se="HAC", lags=30),
    "model, 1M rows, 10 levels by x": partial(model, "y ~ g * x1"),
    "model, 1M rows, 10 levels, HC3": partial(model, "y ~ g + x1", se="HC3"),
    "model, 100k rows, 500 levels": partial(model, "y ~ g + x1", 100_000, 500),
    "model, 1M rows, degree 5": partial(model, "y ~ x1 + I(x1**2) + I(x1**3) + I(x1**4) + I(x1**5)"),
    "model, 1M rows, B-spline": partial(model, "y ~ bs(x1, df=6) + x2"),
    "model, 1M rows, scale and center": partial(model, "y ~ scale(x1) + center(x2)"),
    "model, 1M rows, category of an expression": partial(model, "y ~ C(x1 > 0) + x2"),
    "model, 1M rows, natural spline": partial(
        model, "y ~ ns(x1, df=5)", spelled="y ~ cr(x1, df=5, constraints='center')"
    ),
    "model, 1M rows, orthogonal polynomial": partial(with_basis, "poly"),
    "model, 1M rows, offset": partial(with_basis, "offset"),
    "model, 1M rows, cut": partial(with_basis, "cut"),
    "model, 1M rows, lag": partial(model, "y ~ lag(x1) + x2", spelled="y ~ x1.shift() + x2"),
    "model, 1M rows, logarithms": partial(model, "np.log(y) ~ np.log(x1) + np.log(x2)", kind="lognormal"),
    "model, 1M rows, cubic in seconds, HC3": partial(model, "y ~ t + I(t**2) + I(t**3)", se="HC3"),
    **{f"fit and {what}, 1M rows": partial(after_fit, what) for what in ("anova", "rows", "check", "predict")},
    **{f"fit and {what}, 1M rows": partial(after_fit, what) for what in ("vcov", "test", "derive")},
    "1,000 groups, 4M rows": partial(groups, 1000, "DuckDB"),
    "1,000 groups, 4M rows, text keys": partial(groups, 1000, "DuckDB", text=True),
    "40,000 groups, 4M rows": partial(groups, 40_000, "polars-ds"),
    "40,000 groups, 4M rows, against DuckDB": partial(groups, 40_000, "DuckDB"),
    **{
        f"frame, {library}, {rows // MILLION}M rows, {name}": partial(source, library, rows, kind)
        for library in ("pandas", "Polars", "lazy Polars", "Arrow", "dict")
        for rows in (MILLION, 10 * MILLION)
        for name, kind in (("short", "decimal"), ("17 digits", "normal"))
    },
    **{
        f"show {kind}, {name} rows": partial(shown, kind, rows)
        for kind in ("explain", "page", "fit", "guess", "surface", "contour", "slices", "diagnostics")
        for name, rows in (("50", 50), ("1M", MILLION))
    },
}
