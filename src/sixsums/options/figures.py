"""The options of a figure."""

from typing import Annotated, Literal, TypedDict

from .declaring import MANY, Option, Pair, Texts, flag


class LabelOptions(TypedDict, total=False):
    title: Annotated[str | None, Option('The title of the figure or lesson; "" for a figure without.', "TEXT")]
    x_label: Annotated[str | None, Option("What to call x.", "TEXT")]
    y_label: Annotated[str | None, Option("What to call y.", "TEXT")]


class PrintOptions(TypedDict, total=False):
    """What any figure takes, unless it is animated."""

    size: Annotated[Pair | None, Option("The width and height in mm, cm or in, as in 85x60mm.", "WxH")]
    dpi: Annotated[int | None, Option("Dots per inch: 160, or 300 with a size.", "N", int, least=10)]
    math: Annotated[bool, flag("Set what stands between dollar signs in the title and labels as maths.")]


class SheetOptions(LabelOptions, PrintOptions, total=False):
    """The words and the size of a still figure."""


class ScaleOptions(TypedDict, total=False):
    back_transform: Annotated[bool, flag("Predict and draw y itself, where log(y) or sqrt(y) was fitted.")]


class MeansOptions(TypedDict, total=False):
    means: Annotated[Texts | None, Option('The marginal means of a category, of "a:b", or of "a | b".', "G", MANY)]


class ChartOptions(ScaleOptions, MeansOptions, total=False):
    """What the figure of the points and their fit takes."""

    log_x: Annotated[bool, flag("Make the x axis logarithmic.")]
    log_y: Annotated[bool, flag("Make the y axis logarithmic.")]
    x_range: Annotated[Pair | None, Option("The ends of the x axis; either may be left empty.", "LOW,HIGH")]
    y_range: Annotated[Pair | None, Option("The ends of the y axis; either may be left empty.", "LOW,HIGH")]
    band: Annotated[Literal["confidence", "prediction", "none"] | None, Option("The band around the fit.")]
    residual_strip: Annotated[bool, flag("Add a strip of the residuals below.")]
    overlay: Annotated[bool, flag("Draw all groups in one panel.")]
    equation: Annotated[bool, flag("Without the equation, R² is left out too.", default=True)]
    legend: Annotated[bool, flag("Without the legend, nothing names the lines.", default=True)]


class PaperOptions(PrintOptions, ChartOptions, total=False):
    """What a figure takes, and a lesson does not."""


class FigureOptions(SheetOptions, PaperOptions, total=False):
    residuals: Annotated[bool, flag("Draw each point's vertical error.")]
