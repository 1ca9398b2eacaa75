"""Keywords, checked once at the door, and sorted into how to read, what to sum and what to infer."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ..covariance import KINDS
from ..covariance.base import Inference
from ..design.design import WEIGHTINGS, Design, Spec, column_or_expression
from ..design.expression import Chain
from ..design.lags import with_lags
from ..design.limits import MOST_CLUSTERINGS, MOST_LAGS
from ..design.parser import parse
from ..design.units import read_unit
from ..errors import UsageError
from ..options.declaring import check_keywords, declared, one_or_several
from ..options.figures import SheetOptions
from ..options.fitting import ErrorOptions, FitOptions, PenaltyOptions, PredictOptions, ReadingOptions
from ..options.given import flags_given
from ..options.lesson import SceneOptions
from ..passes.revisit import Source
from ..read.frames.columns import columns_of, library_of
from ..read.sources import open_table, table_of_arrays, table_of_points
from ..read.table import Reading, Schema, Table
from ..wording import listed, quoted

_AS_FOUND, _CLASSICAL = Reading(), Inference()
_LAYOUT = ("range", "header", "names", "comment", "quote", "sheet")


def several(value: Any) -> tuple[str, ...]:
    return tuple(map(str, one_or_several(value)))


def reading_of(options: Mapping[str, Any]) -> Reading:
    if ReadingOptions.__optional_keys__.isdisjoint(options):
        return _AS_FOUND
    given = {key: options[key] for key in ReadingOptions.__optional_keys__ if options.get(key) is not None}
    given |= {key: several(given[key]) for key in given.keys() & {"missing", "not_missing", "names"}}
    given |= {key: str(given[key]) for key in given.keys() & {"sheet", "range"}}
    if isinstance(options.get("names"), str):
        given["names"] = tuple(name.strip() for name in options["names"].split(","))
    if len(given.get("quote", "").encode()) > 1 or given.get("quote", "-") in (*" \t\r\n,;|",):
        raise UsageError(f'--quote takes one sign other than a separator, or "" for none, not {given["quote"]!r}.')
    if both := set(given.get("missing", ())) & set(given.get("not_missing", ())):
        raise UsageError(f"{quoted(min(both))} cannot be both missing and not missing.")
    return Reading(**given)


def check_layout(source: Source) -> None:
    """Refuse the options that describe lines and sheets, for a source that has none."""
    table, reading = source.table, source.reading
    for name in () if reading is _AS_FOUND else _LAYOUT:
        if getattr(reading, name) not in (None, ()) and not table.has_lines:
            raise UsageError(f"--{name} is for text tables and workbooks, and {table.schema.source} is neither.")


def _with_replicates(reading: Reading, formula: str | None, options: Mapping[str, Any]) -> Reading:
    """Add the columns that --stack makes one response of, and its name: that in the formula, or y."""
    y = options.get("y")
    names = tuple(y) if isinstance(y, list | tuple) and all(isinstance(name, str) for name in y) else ()
    if not options.get("stack"):
        if len(names) > 1:
            raise UsageError("There are several -y. Fit each by itself or, if they are replicates, add --stack.")
        return reading
    if len(names) < 2:
        raise UsageError("--stack needs several -y: the columns that hold the replicates.")
    named = ["y"] if formula is None else parse(formula.partition("~")[0]).names()
    if len(named) != 1:
        raise UsageError("With --stack, the formula's response uses one name, which stands for all the -y.")
    return replace(reading, replicates=names, response=named[0])


def _condition(where: Any, schema: Schema) -> str | None:
    """Join several conditions, all of which a row must meet."""
    parts = several(where)
    if len(parts) < 2:
        return next(iter(parts), None)
    return str(Chain(tuple(column_or_expression(part, schema) for part in parts), ("and",) * (len(parts) - 1)))


def _index_of(*candidates: Any) -> Any:
    """Return what gives the index of the first pandas object among some, or None."""
    index = next((each.index for each in candidates if library_of(each) == "pandas" and hasattr(each, "iloc")), None)
    return None if index is None else lambda: index


def source_of(data: Any, reading: Reading, threads: int | None) -> Source:
    return Source(open_table(data, reading), reading, threads, None if reading.replicates else _index_of(data))


def new_rows(new: Any, design: Design, inverse: bool, fitted: Source | None, options: PredictOptions) -> Source:
    """Open the rows to predict for: any data, or bare numbers for the design's columns."""
    check_keywords(options, PredictOptions)
    reading = reading_of({"totals": "keep", **options})
    table = [new] if isinstance(new, int | float | np.number) else new
    if isinstance(table, list | tuple | range) or (hasattr(table, "dtype") and columns_of(table) is None):
        request = design.predictor_request
        names = design.formula.response.names() if inverse else [*request.numbers, *request.labels]
        table = table_of_arrays(table, None, {}, reading, names)[0]
    source = Source(
        _with_lags_at_hand(open_table(table, reading), design, inverse),
        reading,
        options.get("threads") or (fitted.threads if fitted else None),
        _index_of(new),
    )
    check_layout(source)
    return source


def _with_lags_at_hand(table: Table, design: Design, inverse: bool) -> Table:
    """Return new rows with the lags that a prediction needs, unless they have such columns of their own."""
    names = design.formula.response.names() if inverse else design.predictor_request.numbers
    return with_lags(table, names, design.spec.by)


def _clusterings(cluster: Any, data: Any) -> dict[str, Any]:
    """Return each way of clustering by its name, with its array if one was given in place of a name."""
    if not isinstance(cluster, list | tuple):
        return {cluster: None} if isinstance(cluster, str) else {"cluster": cluster}
    if cluster and all(hasattr(way, "__len__") and not isinstance(way, str) for way in cluster):
        return {f"cluster{number}": way for number, way in enumerate(cluster, 1)}
    # A list of labels as long as the data, in memory, is an array.
    columns = columns_of(data) if data is not None else {}
    is_array = columns is not None and len(cluster) == len(next(iter(columns.values()), cluster))
    is_array = is_array and not all(str(way).partition(":")[0] in (columns or ()) for way in cluster)
    return {"cluster": cluster} if is_array else dict.fromkeys(map(str, cluster))


def interpret(data: Any, formula: str | None, by: Any, options: Mapping[str, Any]) -> tuple[Source, Spec, Inference]:
    if formula is not None and not isinstance(formula, str):
        raise UsageError("The second argument is a formula. Pass arrays by name: fit(x=xs, y=ys).")
    check_keywords(options, FitOptions)
    if options.get("sums") is not None:
        raise UsageError("--sums gives one line, and takes neither groups nor a curve.")
    reading = reading_of(options)
    if data is not None or options.get("stack"):
        reading = _with_replicates(reading, formula, options)
    named = {key: options[key] for key in (*WEIGHTINGS, "sigma_x") if options.get(key) is not None}
    if isinstance(named.get("sigma_x"), int | float):
        named["sigma_x"] = str(named["sigma_x"])
    if by is not None and not (isinstance(by, list | tuple) and data is not None):
        named["by"] = by
    folds = options.get("folds")
    if folds is not None and not isinstance(folds, str | Real):
        if not hasattr(folds, "__len__"):
            raise UsageError(f"--folds takes a number, a column, or each row's fold, not {type(folds).__name__}.")
        named["folds"], folds = folds, "folds"
    arrays = {key: value for key, value in named.items() if not isinstance(value, str)}
    named |= {key: key for key in arrays}
    cluster, has_points = options.get("cluster"), options.get("points") is not None
    ways = {} if cluster is None else _clusterings(cluster, "" if has_points else data)
    arrays |= {name: array for name, array in ways.items() if array is not None}
    table, x, y = _table(data, options, arrays, reading)

    weightings = [(key, named[key]) for key in WEIGHTINGS if key in named]
    if len(weightings) > 1:
        raise UsageError("Give only one of --weights, --sigma and --counts.")
    units = options.get("unit")
    if isinstance(units, Mapping):
        units = [f"{column}: {unit}" for column, unit in units.items()]
    if formula is not None and data is None:
        x, y = (), None
    if formula is not None and reading.replicates:
        y = None
    spec = Spec(
        formula,
        x,
        y,
        int(options.get("degree") or 1),
        bool(options.get("intercept", True)),
        weightings[0] if weightings else None,
        _condition(options.get("where"), table.schema),
        tuple(read_unit(text, table.schema) for text in several(units)),
        tuple(dict.fromkeys(several(named.get("by", by)))),
        tuple(ways),
        options.get("floats"),
        bool(options.get("keep_all")),
        deming=_deming_ratio(options.get("deming")),
        sigma_x=named.get("sigma_x"),
    )
    if any(options.get(key) is not None for key in PenaltyOptions.__optional_keys__):
        from .penalties import with_penalty

        spec = with_penalty(spec, options, folds)
    index = None if reading.replicates else _index_of(data, options.get("x"), options.get("y"))
    source = with_lags_of(Source(table, reading, options.get("threads"), index, options.get("scheduler")), spec)
    check_layout(source)
    inference = _inference(spec, options)
    if spec.deming is not None or spec.sigma_x is not None:
        inference = _for_errors_in_x(spec, inference)
    return source, spec, inference


def with_lags_of(source: Source, spec: Spec) -> Source:
    """Return a source with the lagged columns that a new model uses."""
    texts = (spec.formula, spec.where, spec.sigma_x, spec.weighting and spec.weighting[1])
    lagging = [text for text in texts if text and ("lag" in text or "diff" in text)]
    names = [name for text in lagging for name in column_or_expression(text, source.table.schema).names()]
    return source._replace(table=with_lags(source.table, names, spec.by)) if names else source


def _deming_ratio(ratio: Any) -> float | None:
    if ratio is not None and (isinstance(ratio, bool) or not isinstance(ratio, Real) or not 0 < float(ratio) < np.inf):
        raise UsageError(
            f"--deming takes the variance of y's errors over that of x's, a positive number, not {ratio!r}."
        )
    return None if ratio is None else float(ratio)


def _for_errors_in_x(spec: Spec, inference: Inference) -> Inference:
    if spec.deming is not None and spec.sigma_x is not None:
        raise UsageError("Give only one of --deming and --sigma-x.")
    if inference.se:
        raise UsageError("Robust and clustered errors take x as exact, so they do not go with --deming or --sigma-x.")
    if spec.deming is None:
        if spec.weighting is None or spec.weighting[0] != "sigma":
            raise UsageError("--sigma-x needs --sigma, each row's standard deviation in y.")
        return inference
    if inference.absolute_sigma:
        raise UsageError("The errors of --deming are the jackknife's. To take σ as known, give --sigma-x in its place.")
    return replace(inference, se="jackknife")


def _table(
    data: Any, options: Mapping[str, Any], arrays: dict[str, Any], reading: Reading
) -> tuple[Table, tuple[str, ...], str | None]:
    """Return the table, and the names given for x and y."""
    y: Any = options.get("y")
    x, points = options.get("x"), options.get("points")
    if data is None and reading.replicates:
        raise UsageError("--stack needs data, of which the -y name columns.")
    if data is None and points is None:
        if x is None or y is None or isinstance(x, str) or isinstance(y, str):
            raise UsageError("Give the data: a path, a frame or a dict of columns, or arrays as x= and y=.")
        if hasattr(y, "columns"):
            raise UsageError("The response is one column, not a table. Pass --y as a Series, such as frame[name].")
        table, names = table_of_arrays(x, y, arrays, reading)
        return table, tuple(names), "y"
    if data is not None and points is not None:
        raise UsageError("Give either data or --points, not both.")
    if reading.replicates:
        y = reading.response
    elif isinstance(y, list | tuple) and len(y) == 1:
        y = y[0]
    predictors: Any = x if isinstance(x, list | tuple) or type(x).__name__ == "Index" else [x]
    given = [*predictors, y]
    if not all(name is None or isinstance(name, str) for name in given):
        raise UsageError("With data, x and y are names of its columns.")
    table = open_table(data, reading, arrays) if points is None else table_of_points(points, reading)
    return table, several(x), y


def sheet_options(options: Mapping[str, Any], kind: str) -> Any:
    """Return the options of a figure that takes only words and a size, and refuse any others."""
    check_keywords(options, SceneOptions)
    others = {name: value for name, value in options.items() if name not in declared(SheetOptions)}
    if refused := flags_given(others, SceneOptions):
        raise UsageError(f'A figure of the kind "{kind}" does not take {listed(refused, joiner="or")}.')
    return {name: options[name] for name in options.keys() - others.keys()}


def checked_level(level: float) -> float:
    if not 0 < level < 1:
        raise UsageError(f"--level must lie between 0 and 1, such as 0.95, not {level}.")
    return float(level)


def _inference(spec: Spec, options: Mapping[str, Any]) -> Inference:
    if ErrorOptions.__optional_keys__.isdisjoint(options):
        return _CLASSICAL
    se, lags, is_known = options.get("se"), options.get("lags"), bool(options.get("absolute_sigma"))
    se = None if se is None or str(se).lower() == "classical" else str(se).upper()
    weighting = spec.weighting and spec.weighting[0]
    if se not in (None, *KINDS):
        raise UsageError(f"--se must be {listed([kind for kind in KINDS if kind.isupper()], joiner='or')}, not {se!r}.")
    if spec.cluster and se not in (None, "HC0", "HC1"):
        raise UsageError("With --cluster, the errors are HC1, the default, or HC0.")
    if len(spec.cluster) > MOST_CLUSTERINGS:
        raise UsageError(f"--cluster takes up to {MOST_CLUSTERINGS} ways of clustering, which is the limit.")
    if lags is not None and (se != "HAC" or lags > MOST_LAGS):
        raise UsageError(f"--lags is for --se HAC, and its limit is {MOST_LAGS:,}.")
    if se == "HAC" and weighting == "counts":
        raise UsageError("HAC errors follow the order of the rows, which rows with --counts do not have.")
    if is_known and weighting in (None, "counts"):
        raise UsageError("--absolute-sigma needs --sigma or --weights.")
    if is_known and (se or spec.cluster):
        raise UsageError("--absolute-sigma trusts the given errors, and robust errors distrust them. Choose one.")
    level = Inference.level if options.get("level") is None else checked_level(options["level"])
    return Inference(level, se or ("HC1" if spec.cluster else None), is_known, None if lags is None else int(lags))
