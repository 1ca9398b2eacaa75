"""Keywords, checked once at the door, and sorted into how to read, what to sum and what to infer."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

from ..errors import UsageError
from ..model.model import WEIGHTINGS, Spec
from ..model.units import read_unit
from ..read.sources import open_table, table_of_arrays, table_of_points
from ..read.table import Reading, Table
from ..stats.report import Inference
from ..wording import listed


class ReadingOptions(TypedDict, total=False):
    missing: str | float | Sequence[str | float]
    sheet: str | int | None
    header: int | None
    decimal: Literal[".", ","] | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    totals: Literal["keep", "drop"] | None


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
    where: str | None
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
_LEAST = {"threads": 1, "header": 0, "degree": 1}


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
    sheet = options.get("sheet")
    return Reading(
        _several(options.get("missing")),
        None if sheet is None else str(sheet),
        *map(options.get, ("header", "decimal", "date_order", "totals")),
    )


def interpret(data: Any, formula: str | None, by: Any, options: Mapping[str, Any]) -> tuple[Source, Spec, Inference]:
    check_keywords(options, Options.__optional_keys__)
    reading = reading_of(options)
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
    spec = Spec(
        formula,
        x,
        y,
        int(options.get("degree") or 1),
        bool(options.get("intercept", True)),
        weightings[0] if weightings else None,
        options.get("where"),
        tuple(read_unit(text, table.schema) for text in _several(units)),
        tuple(dict.fromkeys(_several(named.get("by", by)))),
        named.get("cluster"),
        options.get("floats"),
        bool(options.get("keep_all")),
    )
    return Source(table, reading, options.get("threads")), spec, _inference(spec, options)


def _table(
    data: Any, options: Mapping[str, Any], arrays: dict[str, Any], reading: Reading
) -> tuple[Table, tuple[str, ...], str | None]:
    """And the names given for x and y."""
    x, y, points = options.get("x"), options.get("y"), options.get("points")
    if data is None and points is None:
        if x is None or y is None or isinstance(x, str) or isinstance(y, str):
            raise UsageError("Give the data: a path, a frame or a dict of columns, or arrays as x= and y=.")
        table, names = table_of_arrays(x, y, arrays, reading)
        return table, tuple(names), "y"
    if data is not None and points is not None:
        raise UsageError("Give either data or --points, not both.")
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
