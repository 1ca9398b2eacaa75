"""The options of the lesson, and of the figures of its loss."""

from typing import Annotated, Any, Literal, TypedDict

from .declaring import MANY, Option, Pair, Texts, flag
from .figures import FigureOptions, LabelOptions


class DescentOptions(TypedDict, total=False):
    learning_rate: Annotated[Any, Option("The η of gradient descent; by default a round, safe one.", "RATE")]
    steps: Annotated[int | None, Option("The most steps of gradient descent; 100,000 by default.", "N", int, least=1)]
    descent: Annotated[
        Literal["plain", "rescaled"] | None, Option("Descend as students code it, or after standardising x.")
    ]


class LossOptions(LabelOptions, DescentOptions, total=False):
    guess: Annotated[Pair | None, Option("A line guessed by eye.", "SLOPE,INTERCEPT")]
    symbols: Annotated[Texts | None, Option("Letters for the slope and the intercept, such as b1,b0.", "m,b")]
    slope_range: Annotated[Pair | None, Option("The range of the loss's first axis.", "LOW,HIGH")]
    intercept_range: Annotated[Pair | None, Option("The range of the loss's second axis.", "LOW,HIGH")]
    terms: Annotated[Texts | None, Option("The two coefficients to draw the loss over.", "A,B")]


class WorkingOptions(TypedDict, total=False):
    """What is worked out in a lesson, and how it is written."""

    short: Annotated[bool, flag("Give only the solution that one would hand in.")]
    digits: Annotated[int | None, Option("Shorten every number to so many significant digits.", "N", int, least=1)]
    anova: Annotated[bool, flag("Add the table of the analysis of variance.")]
    test: Annotated[Texts | None, Option('Test "slope = 1", or one side: "slope > 1".', "HYPOTHESIS", MANY)]
    at: Annotated[Any, Option("Predict at a value, with both intervals.", "X", MANY)]
    level: Annotated[float | None, Option("The level of the tests and intervals; 0.95 by default.", "P", float)]
    round_sums: Annotated[int | None, Option("Round the sums to so many places, and show the cost.", "DIGITS", int)]


class LessonOptions(WorkingOptions, LossOptions, total=False):
    """What `explain` takes."""


class SceneOptions(LessonOptions, FigureOptions, total=False):
    """The keywords of `explain`, `page` and `plot`."""
