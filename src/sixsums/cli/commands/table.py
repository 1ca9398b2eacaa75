"""The command `sixsums table`."""

import sys
from typing import Annotated, Any, Literal, TypedDict

import click

import sixsums

from ... import UsageError, check_output
from ...options.declaring import Option
from ...options.figures import SheetOptions
from ...options.given import flags_given
from ...options.table import TableOptions
from ..console import tell
from ..flags import Command, among, examples, flags
from .arguments import FILE, LEVEL, at_level
from .merge import expanded


class TableOutputOptions(TypedDict, total=False):
    format: Annotated[
        Literal["text", "markdown", "html", "csv", "latex", "json"] | None, Option("How to print the table.")
    ]
    output: Annotated[str, Option("Write .txt, .md, .html, .csv, .tex or .json instead.", "FILE", letter="o")]
    plot: Annotated[str, Option("Draw the coefficients and their intervals to .png, .svg or .pdf.", "FILE")]


@click.command(
    cls=Command,
    params=[
        click.Argument(["models"], type=FILE, nargs=-1, required=True),
        *flags(
            ("Table", TableOptions),
            LEVEL,
            ("Output", TableOutputOptions),
            ("Figure, with --plot", SheetOptions),
        ),
    ],
    epilog=examples(
        "table small.json large.json --stars",
        'table small.json large.json --omit Intercept --rename "hp=Power" -o table.tex --plot coefficients.pdf',
    ),
)
def table(
    models: list[str], format: str | None = None, output: str | None = None, plot: str | None = None, **options: Any
) -> None:
    """Set saved models side by side, as in a paper.

    The MODELS were written by fit --save. One that was fitted with --by gives a column for each group.
    """
    models = expanded(models)
    if format and output:
        raise UsageError("The name given to -o decides the format. Leave out --format.")
    if plot is None and (refused := flags_given(options, SheetOptions)):
        raise UsageError(f"{refused[0]} is for the figure. Add --plot FILE.")
    for path, kind in ((output, "table"), (plot, "coefficients")):
        if path is not None:
            check_output(path, kind, models)
    found = sixsums.table([at_level(sixsums.load(path), options) for path in models], **among(options, TableOptions))
    if plot is not None:
        found.save_plot(plot, **among(options, SheetOptions))
    if output is None:
        print(found.formatted(format or "text"))
        sys.stdout.flush()
    else:
        found.save(output)
    tell("warning", found.warnings)
