"""The options that ask more of a fit than its summary."""

from typing import Annotated, Any, TypedDict

from .declaring import MANY, Option, Texts, flag
from .figures import MeansOptions, ScaleOptions


class CoefficientQuestions(TypedDict, total=False):
    """What a report can add for one fit, or for each group."""

    exact: Annotated[bool, flag("Add the coefficients as exact fractions.")]
    vcov: Annotated[bool, flag("Add the covariance matrix of the coefficients.")]
    test: Annotated[Texts | None, Option('Add a joint test, such as "a = b, 2*c = 1".', "HYPOTHESES", MANY)]
    derive: Annotated[Texts | None, Option('Add a function of the coefficients, as "q = a/b".', "NAME=EXPR", MANY)]


class Questions(CoefficientQuestions, ScaleOptions, MeansOptions, total=False):
    """What the report of one fit can add."""

    at: Annotated[Any, Option('Predict at a value, or at several columns\' values: "wt=3, hp=110".', "X", MANY)]
    anova: Annotated[bool, flag("Add the sequential analysis of variance.")]
    anova_type: Annotated[int | None, Option("Add the analysis of variance of type 2 or 3.", "2|3", int)]
    pairs: Annotated[Texts | None, Option("Add the differences of the means, with Tukey's adjustment.", "G", MANY)]
    against: Annotated[Any, Option("Add the test against a smaller model.", "FORMULA")]
    calibrate: Annotated[bool, flag("Add the standards read back, the lack of fit, and the limit of detection.")]
    unknown: Annotated[Any, Option('Add the x of a reading, or of one sample\'s readings: "3100 3120".', "Y", MANY)]
    effects: Annotated[bool, flag("Add the estimate of each level of the absorbed effects.")]
    check: Annotated[bool, flag("Say in plain words what looks wrong.")]
