"""Contests on many groups: their keys, their order and their number."""

from functools import partial

import duckdb
import polars as pl

import sixsums

from .inputs import columns, keys
from .timing import Contest

ROWS = 4_000_000
_STATISTICS = ", ".join(f"regr_{name}(y, x1)" for name in ("slope", "intercept", "r2", "count", "sxx", "syy", "avgx"))
_SHAPES = {
    "shuffled": lambda frame: frame,
    "sorted": lambda frame: frame.sort("g"),
    "text keys": lambda frame: frame.with_columns(g=pl.format("site {}", "g")),
    "dates": lambda frame: frame.with_columns(pl.col("g").cast(pl.Date)),
    "two keys": lambda frame: frame.with_columns(g=pl.col("g") // 20, h=pl.col("g") % 20),
    "gaps": lambda frame: frame.with_columns(x1=pl.when(pl.col("x1") < 2).then("x1")),
}


def groups(count, shape):
    frame = _SHAPES[shape](pl.DataFrame(columns(ROWS) | {"g": keys(ROWS, count)}))
    by = [name for name in ("g", "h") if name in frame.columns]
    connection = duckdb.connect()
    connection.from_arrow(frame.to_arrow()).create("data")
    query = f"select {', '.join(by)}, {_STATISTICS} from data group by all"
    peers = {"DuckDB": lambda: connection.sql(query).fetchnumpy()}
    return Contest(lambda: sixsums.fit_groups(frame, "y ~ x1", by=by).to_arrow(), peers)


def written(form):
    fits = sixsums.fit_groups(columns(ROWS) | {"g": keys(ROWS, 40_000)}, "y ~ x1", by="g")
    return Contest(partial(fits.summary, form))


CASES = {
    **{f"40,000 groups, 4M rows, {shape}": partial(groups, 40_000, shape) for shape in _SHAPES if shape != "shuffled"},
    **{f"1M groups, 4M rows, {shape}": partial(groups, 1_000_000, shape) for shape in ("shuffled", "text keys")},
    **{f"40,000 groups, written as {form}": partial(written, form) for form in ("csv", "json")},
}
