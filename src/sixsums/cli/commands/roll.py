"""The command `sixsums roll`."""

import sys
from typing import Annotated, Any, Literal, TypedDict

import click

import sixsums

from ... import UsageError
from ...options.declaring import MANY, Option, flag
from ...options.figures import SheetOptions
from ...options.given import flags_given
from ...options.rolling import NOT_FOR_WINDOWS, RollingOptions, WindowOptions
from ..console import tell
from ..flags import Command, among, examples, flags
from .arguments import DATA_AND_ERRORS, FILE, MODEL


class WindowFlags(TypedDict, total=False):
    window: Annotated[str, Option('A number of rows, a span such as "30 days", or expanding.', "SIZE")]
    by: Annotated[list[str], Option("Keep each window within a group.", "COL", MANY)]
    sort: Annotated[bool, flag("Hold the rows in memory, and sort them by --on.")]


class OutputFlags(TypedDict, total=False):
    output: Annotated[str, Option("A .csv, .json or .parquet; standard output by default.", "FILE", letter="o")]
    format: Annotated[Literal["csv", "json"] | None, Option("The format of standard output; csv by default.")]


class PlotFlags(SheetOptions, total=False):
    plot: Annotated[str, Option("Draw the coefficients over time, as .png, .svg or .pdf.", "FILE")]
    term: Annotated[list[str], Option("A coefficient to draw; all but the intercept by default.", "TERM", MANY)]


_FLAGS = ("Window", WindowFlags), ("Window", WindowOptions), MODEL, *DATA_AND_ERRORS, ("Output", OutputFlags)


@click.command(
    cls=Command,
    params=[
        click.Argument(["data"], type=FILE),
        click.Argument(["formula"], required=False),
        *flags(*_FLAGS, ("Figure", PlotFlags), but=(*NOT_FOR_WINDOWS, "points")),
    ],
    epilog=examples(
        'roll returns.csv "stock ~ market" --window 60 -o beta.csv',
        'roll returns.csv "stock ~ market" --window "90 days" --on date --by ticker --plot beta.png',
    ),
)
def roll(data: str, formula: str | None = None, **options: Any) -> None:
    """Fit a window that ends at each row, and write a row of results for each.

    DATA is a file, a folder, a quoted glob, or - for standard input. With --plot, the table is written only if -o or
    --format asks for it.
    """
    output, format, figure = options.get("output"), options.get("format"), options.get("plot")
    _check(options, data)
    keywords = {**among(options, RollingOptions), "window": options["window"], "by": options.get("by")}
    if figure is None and "sort" not in options:
        notes = sixsums.save_rolling(output or sys.stdout.buffer, data, formula, format=format, **keywords)
    else:
        fits = sixsums.fit_rolling(data, formula, **keywords)
        if figure is not None:
            fits.save_plot(figure, options.get("term"), **among(options, SheetOptions))
        if output or format or figure is None:
            fits.save(output or sys.stdout.buffer, format)
        notes = fits.notes
    sys.stdout.flush()
    tell("note", notes)


def _check(options: dict[str, Any], data: str) -> None:
    if "window" not in options:
        raise UsageError('Say how long a window is: --window 60, --window "30 days" or --window expanding.')
    if "sort" in options and "on" not in options:
        raise UsageError("--sort needs --on, the column to sort by.")
    if "plot" not in options and (unused := flags_given(options, PlotFlags)):
        raise UsageError(f"{unused[0]} is for the figure, so it needs --plot.")
    for name, kind in (("output", "windows"), ("plot", "fit")):
        if name in options:
            sixsums.check_output(options[name], kind, [data])
