"""The options that several commands share. Their names are the library's keywords."""

import inspect
from collections import Counter
from collections.abc import Callable
from enum import Enum
from functools import wraps
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from ..errors import UsageError
from ..fits.options import CHOICES
from ..render.formats import FORMATS


def _choice(values: tuple[str, ...]) -> Any:
    return Enum("Choice", {value: value for value in values}, type=str)


def _group(panel: str, *options: tuple[str, Any, str | None, str]) -> list[inspect.Parameter]:
    """From each option's flags, type, placeholder and help."""
    parameters = []
    for flags, kind, placeholder, text in options:
        option = typer.Option(*flags.split(), metavar=placeholder, help=text, rich_help_panel=panel, show_default=False)
        name = flags.split()[-1].lstrip("-").replace("-", "_")
        annotation: Any = Annotated[kind if kind is bool else kind | None, option]
        default = False if kind is bool else None
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        )
    return parameters


MODEL = _group(
    "Model",
    ("-x --x", list[str], "COL", "A predictor; repeat it for several."),
    ("-y --y", list[str], "COL", "The response."),
    ("--stack", bool, None, "Take several -y as replicates of one response."),
    ("--degree", int, "N", "Add the powers of each numeric predictor up to N."),
    ("--no-intercept", bool, None, "Fit through the origin."),
    ("--keep-all", bool, None, "Keep terms that depend on others only up to rounding."),
    ("--weights", str, "EXPR", "Inverse variances: a column, or an expression such as 1/x."),
    ("--sigma", str, "EXPR", "Each row's standard deviation."),
    ("--counts", str, "COL", "How often each row is repeated."),
)
DATA = _group(
    "Data",
    ("--points", str, "PAIRS", 'Points in place of DATA, such as "1,2 2,4.5 3,6".'),
    ("--where", list[str], "EXPR", 'Keep only some rows, such as "speed > 10"; repeat it for several conditions.'),
    ("--unit", list[str], "SPEC", 'Convert a column, as in "speed: mph -> km/h", or label it, as in "speed: mph".'),
    (
        "--floats",
        _choice(CHOICES["floats"]),
        None,
        "Whether 0.1 is a tenth (the default for text) or its binary value.",
    ),
    ("--scheduler", str, "ADDRESS", "Let the workers of a Dask cluster read and sum the files."),
)
READING = _group(
    "Data",
    ("--missing", list[str], "TEXT", "One more way in which a missing value is written."),
    ("--not-missing", list[str], "TEXT", "A value that only looks missing, such as NA or -999."),
    ("--sheet", str, "NAME", "A workbook's sheet, by name or number."),
    ("--range", str, "FIRST:LAST", "The lines, as in 5:1104, or the cells, as in B4:E10, of the table and its header."),
    ("--names", str, "A,B,C", "The names of the columns, in place of the file's own."),
    ("--comment", str, "TEXT", 'The sign that starts a comment; "" for none.'),
    ("--quote", str, "SIGN", 'The sign that quotes a cell; "" for none.'),
    ("--header", int, "LINE", "The line that names the columns; 0 if none does."),
    ("--decimal", _choice(CHOICES["decimal"]), None, "The decimal mark, if the file leaves it in doubt."),
    ("--date-order", _choice(CHOICES["date_order"]), None, "The order in dates, if the file leaves it in doubt."),
    ("--first-year", int, "YEAR", "Two-digit years lie in the century that starts here."),
    ("--totals", _choice(CHOICES["totals"]), None, "Whether rows that look like totals are left out or are data."),
    ("--threads", int, "N", "How many cores to use; all by default."),
)
LEVEL = _group("Inference", ("--level", float, "P", "The confidence level; 0.95 by default."))
INFERENCE = LEVEL + _group(
    "Inference",
    ("--se", str, "HC0..HC3", "Robust standard errors."),
    ("--cluster", str, "COL", "Standard errors clustered by a column."),
    ("--absolute-sigma", bool, None, "Take --sigma as known, and do not rescale the errors."),
)
REPORT = _group(
    "Inference",
    ("--anova", bool, None, "Add the sequential analysis of variance."),
) + _group(
    "Output",
    (
        "--format",
        _choice(FORMATS),
        None,
        "How to print the result; text by default.",
    ),
    ("--exact", bool, None, "Add the coefficients as exact fractions."),
    ("--at", list[str], "X", 'Predict at a value, or at several columns\' values: "wt=3, hp=110".'),
    ("--save", str, "MODEL.json", "Save the model and its sums."),
    ("--rows", str, "FILE", "Write each row's residual, leverage and more to .csv or .parquet."),
    ("--plot", str, "FILE", "Draw the fit to .png, .svg or .pdf."),
)
TESTS = _group(
    "Inference",
    ("--against", str, "FORMULA", "Add the F test against a smaller model."),
    ("--check", bool, None, "Say in plain words what looks wrong."),
)
LABELS = _group(
    "Output",
    ("--title", str, "TEXT", "The title of the figure or lesson."),
    ("--x-label", str, "TEXT", "What to call x."),
    ("--y-label", str, "TEXT", "What to call y."),
)
SCENE = LABELS + _group(
    "Lesson and figures",
    ("--guess", str, "SLOPE,INTERCEPT", "A line guessed by eye."),
    ("--symbols", str, "m,b", "The letters for the slope and the intercept; α and β by default."),
    ("--slope-range", str, "LOW,HIGH", "The range of the loss's first axis."),
    ("--intercept-range", str, "LOW,HIGH", "The range of the loss's second axis."),
    ("--terms", str, "A,B", "The two coefficients to draw the loss over."),
)
SUMS = _group(
    "Data", ("--sums", str, "TOTALS", "Totals in place of DATA: n=..,x=..,y=..,xx=..,xy=.. and perhaps yy=..")
)
FITTING = MODEL + DATA + READING + INFERENCE

Data = Annotated[
    str | None, typer.Argument(help="A file, a folder, a quoted glob, or - for standard input.", show_default=False)
]
Formula = Annotated[
    str | None, typer.Argument(help='Such as "dist ~ speed". A table of two columns needs none.', show_default=False)
]


def taking(*groups: list[inspect.Parameter]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these options in place of its **options, which receives those that were used."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *own, _ = inspect.signature(command).parameters.values()
        names = {parameter.name for parameter in own}

        @wraps(command)
        def with_options(**given: Any) -> None:
            values = {name: value.value if isinstance(value, Enum) else value for name, value in given.items()}
            command(**{name: v for name, v in values.items() if name in names or not (v is None or v is False)})

        parameters = [*own, *(parameter for group in groups for parameter in group)]
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return with_options

    return decorate


def among(options: dict[str, Any], *groups: list[inspect.Parameter]) -> Any:
    """The options of these groups, as keywords for the library."""
    names = {parameter.name for group in groups for parameter in group}
    keywords = {name: value for name, value in options.items() if name in names}
    if keywords.pop("no_intercept", False):
        keywords["intercept"] = False
    return keywords


class Command(TyperCommand):
    """A command that refuses a second value for an option that takes one, where Click would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise UsageError(f"{option.opts[-1]} was given {count} times, but takes one value.")
        return super().parse_args(ctx, args)
