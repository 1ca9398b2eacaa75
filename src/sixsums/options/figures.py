"""The options of a figure."""

from typing import Annotated, TypedDict

from .declaring import Option, flag


class LabelOptions(TypedDict, total=False):
    title: Annotated[str | None, Option("The title of the figure or lesson.", "TEXT")]
    x_label: Annotated[str | None, Option("What to call x.", "TEXT")]
    y_label: Annotated[str | None, Option("What to call y.", "TEXT")]


class FigureOptions(LabelOptions, total=False):
    residuals: Annotated[bool, flag("Draw each point's vertical error.")]
