"""The command `sixsums plot`."""

from typing import Annotated, Any, TypedDict

import click

from ... import UsageError, check_output
from ...options.declaring import Option
from ...options.figures import FigureOptions
from ...options.lesson import LossOptions, SceneOptions
from ..console import tell
from ..flags import Command, among, examples, flags
from .arguments import CURVE, DATA_AND_FORMULA, FITTING, PENALTY, GroupOptions, fit_given, from_sums


class PlotOptions(TypedDict, total=False):
    output: Annotated[str, Option("A .png, .svg or .pdf; for an animation, .gif or .mp4.", "FILE", letter="o")]
    kind: Annotated[
        str, Option("fit, means, coefficients, path, diagnostics, surface, contour, slices, sweep, descent.", "KIND")
    ]


@click.command(
    cls=Command,
    params=[
        *DATA_AND_FORMULA,
        *flags(
            ("Figure", PlotOptions),
            ("Figure", FigureOptions),
            ("Figure", LossOptions),
            ("Model", GroupOptions),
            *FITTING,
            PENALTY,
            CURVE,
        ),
    ],
    epilog=examples(
        "plot examples/cars.csv -o cars.png --residuals",
        'plot examples/assay.csv "area ~ conc" --by instrument --size 174x70mm -o assay.pdf',
        "plot examples/cars.csv --kind surface --guess 4,-15 -o loss.pdf",
        "plot examples/cars.csv --kind sweep -o sweep.gif",
    ),
)
def plot(
    data: str | None = None,
    formula: str | None = None,
    output: str | None = None,
    kind: str = "fit",
    sums: str | None = None,
    by: list[str] | None = None,
    **options: Any,
) -> None:
    """Draw the fit, its loss, its diagnostics, or the search for it.

    DATA is a file, a folder, a quoted glob, or - for standard input. FORMULA is like "dist ~ speed"; a table of two
    columns needs none.
    """
    if output is None:
        raise UsageError(
            f"Say where to write it, as in -o {'search.gif' if kind in ('sweep', 'descent') else 'figure.png'}."
        )
    if "folds" in options and "penalty" not in options:
        raise UsageError("A figure shows --folds only in the path of a --penalty. For their error, use sixsums fit.")
    check_output(output, kind, [data] if data else [])
    if sums is not None:
        if by:
            raise UsageError("--sums are the totals of one group, so they take no --by.")
        from_sums(sums, data, options).save_plot(output, kind)
        return
    needs_rows = kind not in ("surface", "contour", "slices") and "penalty" not in options
    fitted = fit_given(data, formula, options, by, again=needs_rows)
    # The fit has the level already.
    options.pop("level", None)
    fitted.save_plot(output, kind, **among(options, SceneOptions))
    tell("note", fitted.notes)
    tell("warning", fitted.warnings)
