"""Keywords, checked once at the door, and sorted into how to read, what to sum and what to infer."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypedDict

from ..errors import UsageError
from ..model.expression import Chain
from ..model.model import WEIGHTINGS, Spec, column_or_expression
from ..model.parser import parse
from ..model.units import read_unit
from ..read.sources import open_table, table_of_arrays, table_of_points
from ..read.table import Reading, Schema, Table
from ..stats.report import Inference
from ..wording import listed, quoted


class ReadingOptions(TypedDict, total=False):
    missing: str | float | Sequence[str | float]
    not_missing: str | float | Sequence[str | float]
    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    first_year: int | None
    totals: Literal["keep", "drop"] | None
    sheet: str | int | None
    range: str | None
    header: int | None
    names: str | Sequence[str] | None
    comment: str | None
    quote: str | None


class Options(ReadingOptions, total=False):
    """The keywords of `fit` and `fit_groups`. docs/api.md describes each."""

    x: Any
    y: Any
    points: str | None
    degree: int
    intercept: bool
    keep_all: bool
    weights: Any
    sigma: Any
    counts: Any
    stack: bool
    where: str | Sequence[str] | None
    unit: str | Sequence[str] | Mapping[str, str]
    floats: Literal["decimal", "binary"] | None
    se: str | None
    cluster: Any
    absolute_sigma: bool
    level: float
    threads: int | None
    scheduler: Any


CHOICES = {
    "decimal": (".", ","),
    "date_order": ("dmy", "mdy", "ymd"),
    "totals": ("keep", "drop"),
    "floats": ("decimal", "binary"),
}
_AS_FOUND, _CLASSICAL = Reading(), Inference()
_LEAST = {"threads": 1, "header": 0, "degree": 1, "first_year": 1}
_LAYOUT = ("range", "header", "names", "comment", "quote")


class Source(NamedTuple):
    """Where a fit's rows can be read again."""

    table: Table
    reading: Reading
    threads: int | None


def _several(value: Any) -> tuple[str, ...]:
    if value is None:
        return ()
    return tuple(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else (str(value),)


def check_keywords(options: Mapping[str, Any], known: Iterable[str]) -> None:
    for key, value in options.items():
        if key not in known:
            raise TypeError(f"There is no keyword {key!r}. There are {listed(sorted(known), 40)}.")
        if value is not None and key in CHOICES and value not in CHOICES[key]:
            raise UsageError(f"{key} must be {listed([*map(repr, CHOICES[key])], joiner='or')}, not {value!r}.")
        if value is not None and key in _LEAST and (not hasattr(value, "__index__") or value < _LEAST[key]):
            raise UsageError(f"{key} must be a whole number of at least {_LEAST[key]}, not {value!r}.")


def reading_of(options: Mapping[str, Any]) -> Reading:
    if ReadingOptions.__optional_keys__.isdisjoint(options):
        return _AS_FOUND
    given = {key: options[key] for key in ReadingOptions.__optional_keys__ if options.get(key) is not None}
    given |= {key: _several(given[key]) for key in given.keys() & {"missing", "not_missing", "names"}}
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
    for name in () if reading is _AS_FOUND else (*_LAYOUT, "sheet"):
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
    parts = _several(where)
    if len(parts) < 2:
        return next(iter(parts), None)
    return str(Chain(tuple(column_or_expression(part, schema) for part in parts), ("and",) * (len(parts) - 1)))


def interpret(data: Any, formula: str | None, by: Any, options: Mapping[str, Any]) -> tuple[Source, Spec, Inference]:
    check_keywords(options, Options.__optional_keys__)
    reading = reading_of(options)
    if data is not None or options.get("stack"):
        reading = _with_replicates(reading, formula, options)
    named = {key: options[key] for key in (*WEIGHTINGS, "cluster") if options.get(key) is not None}
    if by is not None:
        named["by"] = by
    if isinstance(by, list | tuple) and data is not None:
        del named["by"]
    arrays = {key: value for key, value in named.items() if not isinstance(value, str)}
    named |= {key: key for key in arrays}
    table, x, y = _table(data, options, arrays, reading)

    weightings = [(key, named[key]) for key in WEIGHTINGS if key in named]
    if len(weightings) > 1:
        raise UsageError("Give only one of --weights, --sigma and --counts.")
    units = options.get("unit")
    if units and isinstance(units, Mapping):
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
        tuple(read_unit(text, table.schema) for text in _several(units)),
        tuple(dict.fromkeys(_several(named.get("by", by)))),
        named.get("cluster"),
        options.get("floats"),
        bool(options.get("keep_all")),
    )
    source = Source(table, reading, options.get("threads"))
    check_layout(source)
    return source, spec, _inference(spec, options)


def _table(
    data: Any, options: Mapping[str, Any], arrays: dict[str, Any], reading: Reading
) -> tuple[Table, tuple[str, ...], str | None]:
    """And the names given for x and y."""
    y: Any = options.get("y")
    x, points = options.get("x"), options.get("points")
    if data is None and reading.replicates:
        raise UsageError("--stack needs data, of which the -y name columns.")
    if data is None and points is None:
        if x is None or y is None or isinstance(x, str) or isinstance(y, str):
            raise UsageError("Give the data: a path, a frame or a dict of columns, or arrays as x= and y=.")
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
    return table, _several(x), y


def _inference(spec: Spec, options: Mapping[str, Any]) -> Inference:
    if options.keys().isdisjoint(("se", "cluster", "absolute_sigma", "level")):
        return _CLASSICAL
    se = options.get("se")
    se = None if se is None or str(se).lower() == "classical" else str(se).upper()
    if spec.cluster is not None:
        if se not in (None, "HC0", "HC1"):
            raise UsageError("Clustered errors come as HC1, the default, or HC0.")
        se = se or "HC1"
    if options.get("absolute_sigma") and (spec.weighting or ("counts",))[0] == "counts":
        raise UsageError("--absolute-sigma needs --sigma or --weights.")
    level = options.get("level")
    return Inference(Inference.level if level is None else float(level), se, bool(options.get("absolute_sigma")))
