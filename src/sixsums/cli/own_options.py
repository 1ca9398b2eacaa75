"""The options that in Python are a method's own arguments, and so are declared only for the command."""

from typing import Annotated, Literal, TypedDict

from ..options import LabelOptions, Option


class GroupOptions(TypedDict, total=False):
    by: Annotated[list[str], Option("Fit each group by itself.", "COL", list[str])]


class OutputOptions(LabelOptions, total=False):
    format: Annotated[Literal["text", "json", "csv", "markdown", "latex"] | None, Option("How to print the result.")]
    save: Annotated[str, Option("Save the model and its sums.", "MODEL.json")]
    rows: Annotated[str, Option("Write each row's residual, leverage and more to .csv or .parquet.", "FILE")]
    plot: Annotated[str, Option("Draw the fit to .png, .svg or .pdf.", "FILE")]


class _Totals(TypedDict, total=False):
    sums: Annotated[str, Option("Totals in place of DATA: n=..,x=..,y=..,xx=..,xy=.. and perhaps yy=..", "TOTALS")]


class ExplainOptions(_Totals, total=False):
    output: Annotated[str, Option("Write .md, .tex, .txt, or .html for the interactive page.", "FILE", letter="o")]
    no_points: Annotated[bool, Option("Leave every row of the data out.", None, bool)]


class PlotOptions(_Totals, total=False):
    output: Annotated[str, Option("A .png, .svg or .pdf; for an animation, .gif or .mp4.", "FILE", letter="o")]
    kind: Annotated[str, Option("fit, surface, contour, slices, diagnostics; or animated: sweep, descent.", "KIND")]


class PredictionOptions(TypedDict, total=False):
    output: Annotated[str, Option("A .csv or .parquet; standard output by default.", "FILE", letter="o")]
    inverse: Annotated[bool, Option("Calibrate: find x from a measured y.", None, bool)]
    replicates: Annotated[str, Option("With --inverse, average the readings of each sample.", "COL")]


class MergeOptions(TypedDict, total=False):
    allow_repeats: Annotated[bool, Option("Take in a part that is already in the merge.", None, bool)]
    data: Annotated[str, Option("All the rows, which only --rows and --plot need.", "DATA")]
