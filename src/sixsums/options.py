"""Every option, declared once. The library's keywords and checks, and the command's flags, come from here."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, TypeVar, get_args, get_origin

from .errors import UsageError

Function = TypeVar("Function", bound=Callable[..., Any])


class Option(NamedTuple):
    help: str
    placeholder: str | None = None
    typed_as: Any = str
    """How the command reads it: str, int, float, list[str] if it may be repeated, bool, or None if it has no flag."""
    default: Any = None
    least: int | None = None
    letter: str | None = None


def _flag(text: str, default: bool = False) -> Option:
    return Option(text, None, bool, default)


_Texts = str | Sequence[str]
_Codes = str | float | Sequence[str | float]
_Pair = str | Sequence[Any]
_MANY = list[str]


class ModelOptions(TypedDict, total=False):
    x: Annotated[Any, Option("A predictor's name, or several; without data, an array.", "COL", _MANY, letter="x")]
    y: Annotated[Any, Option("The response's name; without data, an array.", "COL", _MANY, letter="y")]
    stack: Annotated[bool, _flag("Take several responses as replicates of one.")]
    degree: Annotated[int, Option("Add the powers of each numeric predictor up to this.", "N", int, 1, least=1)]
    intercept: Annotated[bool, _flag("Without the intercept, the fit goes through the origin.", default=True)]
    keep_all: Annotated[bool, _flag("Keep terms that depend on others only up to rounding.")]
    weights: Annotated[Any, Option("Inverse variances: a column, or an expression such as 1/x.", "EXPR")]
    sigma: Annotated[Any, Option("Each row's standard deviation.", "EXPR")]
    counts: Annotated[Any, Option("How often each row is repeated.", "COL")]


class DataOptions(TypedDict, total=False):
    points: Annotated[str | None, Option('Points in place of the data, such as "1,2 2,4.5 3,6".', "PAIRS")]
    where: Annotated[_Texts | None, Option('Keep the rows that meet each condition, as "speed > 10".', "EXPR", _MANY)]
    unit: Annotated[
        _Texts | Mapping[str, str] | None,
        Option('Convert a column, as in "speed: mph -> km/h", or label it, as in "speed: mph".', "SPEC", _MANY),
    ]
    floats: Annotated[
        Literal["decimal", "binary"] | None,
        Option("Whether 0.1 is a tenth, the default for text, or its binary value."),
    ]
    scheduler: Annotated[Any, Option("Let the workers of a Dask cluster read and sum the files.", "ADDRESS")]
    keep_rows: Annotated[bool, Option("Copy a pipe to a temporary file, to read it again later.", None, None, False)]


class ReadingOptions(TypedDict, total=False):
    missing: Annotated[_Codes | None, Option("One more way in which a missing value is written.", "TEXT", _MANY)]
    not_missing: Annotated[_Codes | None, Option("A value that only looks missing, such as NA or -999.", "TEXT", _MANY)]
    decimal: Annotated[Literal[".", ","] | None, Option("The decimal mark, if the file leaves it in doubt.")]
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, Option("The order in dates, if it is in doubt.")]
    first_year: Annotated[int | None, Option("Two-digit years lie in the century from here.", "YEAR", int, least=1)]
    totals: Annotated[Literal["keep", "drop"] | None, Option("Whether rows that look like totals are data.")]
    sheet: Annotated[str | int | None, Option("A workbook's sheet, by name or number.", "NAME")]
    range: Annotated[str | None, Option("The table's lines, as in 5:1104, or cells, as in B4:E10.", "FIRST:LAST")]
    header: Annotated[int | None, Option("The line that names the columns; 0 if none does.", "LINE", int, least=0)]
    names: Annotated[_Texts | None, Option("The names of the columns, in place of the file's own.", "A,B,C")]
    comment: Annotated[str | None, Option('The sign that starts a comment; "" for none.', "TEXT")]
    quote: Annotated[str | None, Option('The sign that quotes a cell; "" for none.', "SIGN")]


class ThreadOptions(TypedDict, total=False):
    threads: Annotated[int | None, Option("How many cores to use; all by default.", "N", int, least=1)]


class LevelOptions(TypedDict, total=False):
    level: Annotated[float, Option("The confidence level; 0.95 by default.", "P", float, 0.95)]


class ErrorOptions(LevelOptions, total=False):
    se: Annotated[str | None, Option("Robust errors: HC0 to HC3, or HAC for Newey and West's.", "KIND")]
    lags: Annotated[int | None, Option("The lags of HAC errors; 4 (n/100)^(2/9) by default.", "N", int, least=0)]
    cluster: Annotated[
        Any, Option("Cluster the errors by a column or by A:B; several cluster several ways.", "COL", _MANY)
    ]
    absolute_sigma: Annotated[bool, _flag("Take each row's sigma as known, and do not rescale the errors.")]


class FitOptions(ModelOptions, DataOptions, ReadingOptions, ThreadOptions, ErrorOptions, total=False):
    """The keywords of `fit` and `fit_groups`."""


class PredictOptions(ReadingOptions, ThreadOptions, total=False):
    """The keywords of `predict`."""


class CoefficientQuestions(TypedDict, total=False):
    """What a report can add for one fit, or for each group."""

    exact: Annotated[bool, _flag("Add the coefficients as exact fractions.")]
    vcov: Annotated[bool, _flag("Add the covariance matrix of the coefficients.")]
    test: Annotated[_Texts | None, Option('Add a joint test, such as "a = b, 2*c = 1".', "HYPOTHESES", _MANY)]
    derive: Annotated[_Texts | None, Option('Add a function of the coefficients, as "q = a/b".', "NAME=EXPR", _MANY)]


class Questions(CoefficientQuestions, total=False):
    """What the report of one fit can add."""

    at: Annotated[Any, Option('Predict at a value, or at several columns\' values: "wt=3, hp=110".', "X", _MANY)]
    anova: Annotated[bool, _flag("Add the sequential analysis of variance.")]
    against: Annotated[Any, Option("Add the test against a smaller model.", "FORMULA")]
    check: Annotated[bool, _flag("Say in plain words what looks wrong.")]


class LabelOptions(TypedDict, total=False):
    title: Annotated[str | None, Option("The title of the figure or lesson.", "TEXT")]
    x_label: Annotated[str | None, Option("What to call x.", "TEXT")]
    y_label: Annotated[str | None, Option("What to call y.", "TEXT")]


class LossOptions(LabelOptions, total=False):
    guess: Annotated[_Pair | None, Option("A line guessed by eye.", "SLOPE,INTERCEPT")]
    symbols: Annotated[_Texts | None, Option("The letters for the slope and the intercept; α and β by default.", "m,b")]
    slope_range: Annotated[_Pair | None, Option("The range of the loss's first axis.", "LOW,HIGH")]
    intercept_range: Annotated[_Pair | None, Option("The range of the loss's second axis.", "LOW,HIGH")]
    terms: Annotated[_Texts | None, Option("The two coefficients to draw the loss over.", "A,B")]


class LessonOptions(LossOptions, total=False):
    round_sums: Annotated[int | None, Option("Round the sums to so many places, and show the cost.", "DIGITS", int)]


class FigureOptions(LossOptions, total=False):
    residuals: Annotated[bool, _flag("Draw each point's vertical error.")]


class SceneOptions(LessonOptions, FigureOptions, total=False):
    """The keywords of `explain`, `page` and `plot`."""


class Declared(NamedTuple):
    type: Any
    option: Option
    choices: tuple[str, ...]


@cache
def declared(group: type) -> dict[str, Declared]:
    """Return the options of a group, by keyword."""
    found = {}
    for name, annotation in group.__annotations__.items():
        kind, option = get_args(annotation)
        choices = (choice for part in get_args(kind) if get_origin(part) is Literal for choice in get_args(part))
        found[name] = Declared(kind, option, tuple(choices))
    return found


def check_keywords(given: Mapping[str, Any], group: type) -> None:
    """Raise TypeError for a keyword that the group lacks, and UsageError for a value that it does not take."""
    known = declared(group)
    for name, value in given.items():
        if name not in known:
            raise TypeError(f"There is no keyword {name!r}. There are {', '.join(sorted(known))}.")
        _, option, choices = known[name]
        if value is not None and choices and value not in choices:
            raise UsageError(f"--{name.replace('_', '-')} must be {' or '.join(map(repr, choices))}, not {value!r}.")
        if value is not None and option.least is not None and (not hasattr(value, "__index__") or value < option.least):
            raise UsageError(
                f"--{name.replace('_', '-')} must be a whole number of at least {option.least}, not {value!r}."
            )


def with_keywords(group: type) -> Callable[[Function], Function]:
    """Spell out a function's **options in its signature and its docstring, so that `help` shows each."""

    def decorate(function: Function) -> Function:
        signature, options = inspect.signature(function), declared(group)
        *own, _ = signature.parameters.values()
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=kind)
            for name, (kind, option, _) in options.items()
        ]
        function.__signature__ = signature.replace(parameters=[*own, *keywords])  # type: ignore[attr-defined]
        described = "\n".join(f"    {name}: {entry.option.help}" for name, entry in options.items())
        function.__doc__ = f"{inspect.cleandoc(function.__doc__ or '')}\n\nKeywords:\n{described}"
        return function

    return decorate
