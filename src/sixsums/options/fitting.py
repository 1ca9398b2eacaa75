"""The options that say what is read and what is fitted."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypedDict

from .declaring import MANY, Codes, Option, Texts, flag


class ColumnOptions(TypedDict, total=False):
    x: Annotated[Any, Option("A predictor's name, or several; without data, an array.", "COL", MANY, letter="x")]
    y: Annotated[Any, Option("The response's name; without data, an array.", "COL", MANY, letter="y")]
    stack: Annotated[bool, flag("Take several responses as replicates of one.")]
    weights: Annotated[Any, Option("Inverse variances: a column, or an expression such as 1/x.", "EXPR")]
    sigma: Annotated[Any, Option("Each row's standard deviation.", "EXPR")]
    counts: Annotated[Any, Option("How often each row is repeated.", "COL")]


class ModelOptions(ColumnOptions, total=False):
    degree: Annotated[int, Option("Add the powers of each numeric predictor up to this.", "N", int, 1, least=1)]
    intercept: Annotated[bool, flag("Without the intercept, the fit goes through the origin.", default=True)]
    keep_all: Annotated[bool, flag("Keep terms that depend on others only up to rounding.")]
    deming: Annotated[
        float | None, Option("Allow for errors in x: the variance of y's errors over that of x's.", "RATIO", float)
    ]
    sigma_x: Annotated[Any, Option("Each row's standard deviation in x. With sigma, this is York's line.", "EXPR")]


class PenaltyOptions(TypedDict, total=False):
    penalty: Annotated[
        str | float | None, Option("Shrink the coefficients: ridge, lasso, or an elastic net's share of lasso.", "KIND")
    ]
    strength: Annotated[float | None, Option("The penalty's strength; the folds choose by default.", "LAMBDA", float)]
    folds: Annotated[Any, Option("Cross-validate: deal the rows into N folds, or take a column's values.", "N|COL")]


class CurveOptions(TypedDict, total=False):
    shape: Annotated[
        str | None,
        Option("A curve by name: decay, growth, power, michaelis-menten, logistic, 4pl, peak or bend.", "NAME"),
    ]
    start: Annotated[
        Texts | Mapping[str, float] | None,
        Option('Values to start from, as "a=1,k=2"; any others are searched for.', "VALUES", MANY),
    ]
    bounds: Annotated[
        Texts | Mapping[str, tuple[float | None, float | None]] | None,
        Option('Ranges for some parameters, as "k > 0, 0 < top < 100".', "RANGES", MANY),
    ]


class DataOptions(TypedDict, total=False):
    points: Annotated[str | None, Option('Points in place of the data, such as "1,2 2,4.5 3,6".', "PAIRS")]
    sums: Annotated[
        Any,
        Option(
            "Totals in place of the data: n, x, y, xx, xy, yy; or n, xbar, ybar with Sxx, Sxy, Syy or sx, sy, r.",
            "TOTALS",
        ),
    ]
    where: Annotated[Texts | None, Option('Keep the rows that meet each condition, as "speed > 10".', "EXPR", MANY)]
    unit: Annotated[
        Texts | Mapping[str, str] | None,
        Option('Convert a column, as in "speed: mph -> km/h", or label it, as in "speed: mph".', "SPEC", MANY),
    ]
    floats: Annotated[
        Literal["decimal", "binary"] | None,
        Option("Whether 0.1 is a tenth, the default for text, or its binary value."),
    ]
    scheduler: Annotated[Any, Option("Let the workers of a Dask cluster read and sum the files.", "ADDRESS")]
    keep_rows: Annotated[bool, Option("Copy a pipe to a temporary file, to read it again later.", None, None, False)]


class ReadingOptions(TypedDict, total=False):
    missing: Annotated[Codes | None, Option("One more way in which a missing value is written.", "TEXT", MANY)]
    not_missing: Annotated[Codes | None, Option("A value that only looks missing, such as NA or -999.", "TEXT", MANY)]
    decimal: Annotated[Literal[".", ","] | None, Option("The decimal mark, if the file leaves it in doubt.")]
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, Option("The order in dates, if it is in doubt.")]
    first_year: Annotated[int | None, Option("Two-digit years lie in the century from here.", "YEAR", int, least=1)]
    totals: Annotated[Literal["keep", "drop"] | None, Option("Whether rows that look like totals are data.")]
    sheet: Annotated[str | int | None, Option("A workbook's sheet, by name or number.", "NAME")]
    range: Annotated[str | None, Option("The table's lines, as in 5:1104, or cells, as in B4:E10.", "FIRST:LAST")]
    header: Annotated[int | None, Option("The line that names the columns; 0 if none does.", "LINE", int, least=0)]
    names: Annotated[Texts | None, Option("The names of the columns, in place of the file's own.", "A,B,C")]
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
        Any, Option("Cluster the errors by a column or by A:B; several cluster several ways.", "COL", MANY)
    ]
    absolute_sigma: Annotated[bool, flag("Take each row's sigma as known, and do not rescale the errors.")]


class FitOptions(ModelOptions, PenaltyOptions, DataOptions, ReadingOptions, ThreadOptions, ErrorOptions, total=False):
    """The keywords of `fit` and `fit_groups`."""


class FitCurveOptions(
    CurveOptions, ColumnOptions, DataOptions, ReadingOptions, ThreadOptions, ErrorOptions, total=False
):
    """The keywords of `fit_curve`."""


class PredictOptions(ReadingOptions, ThreadOptions, total=False):
    """The keywords of `predict`."""
