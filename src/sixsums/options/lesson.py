"""The options of the lesson, and of the figures of its loss."""

from typing import Annotated

from .declaring import Option, Pair, Texts
from .figures import FigureOptions, LabelOptions


class LossOptions(LabelOptions, total=False):
    guess: Annotated[Pair | None, Option("A line guessed by eye.", "SLOPE,INTERCEPT")]
    symbols: Annotated[Texts | None, Option("The letters for the slope and the intercept; α and β by default.", "m,b")]
    slope_range: Annotated[Pair | None, Option("The range of the loss's first axis.", "LOW,HIGH")]
    intercept_range: Annotated[Pair | None, Option("The range of the loss's second axis.", "LOW,HIGH")]
    terms: Annotated[Texts | None, Option("The two coefficients to draw the loss over.", "A,B")]


class LessonOptions(LossOptions, total=False):
    round_sums: Annotated[int | None, Option("Round the sums to so many places, and show the cost.", "DIGITS", int)]


class SceneOptions(LessonOptions, FigureOptions, total=False):
    """The keywords of `explain`, `page` and `plot`."""
