"""The arguments that several commands share, and the fit that they describe."""

from typing import Annotated, Any, TypedDict

import click

import sixsums

from ... import UsageError
from ...options.declaring import Option, declared, flag
from ...options.fitting import (
    CurveOptions,
    DataOptions,
    ErrorOptions,
    FitCurveOptions,
    FitOptions,
    LevelOptions,
    ModelOptions,
    PenaltyOptions,
    PredictOptions,
)
from ...options.given import flags_given
from ...options.lesson import SceneOptions
from ..flags import among

MODEL = ("Model", ModelOptions)
READING = ("Data", PredictOptions)
DATA_AND_ERRORS = ("Data", DataOptions), READING, ("Inference", ErrorOptions)
FITTING = MODEL, *DATA_AND_ERRORS
PENALTY = ("Penalties and folds", PenaltyOptions)
LEVEL = ("Inference", LevelOptions)
FILE = click.Path(readable=False)
DATA_AND_FORMULA = [click.Argument(["data"], type=FILE, required=False), click.Argument(["formula"], required=False)]


class GroupOptions(TypedDict, total=False):
    by: Annotated[list[str], Option("Fit each group by itself.", "COL", list[str])]


class AnyCurveOptions(CurveOptions, total=False):
    curve: Annotated[bool, flag("Take FORMULA as a curve, whose other names are parameters.")]


CURVE = ("Curve", AnyCurveOptions)


def fit_given(
    data: str | None, formula: str | None, options: dict[str, Any], by: Any = None, again: bool = True
) -> Any:
    if "points" in options and formula is None and data is not None and "~" in data:
        data, formula = None, data
    if data is None and "points" not in options and "sums" not in options:
        raise UsageError('Give a data file, or points as in --points "1,2 2,4.5 3,6".')
    if among(options, AnyCurveOptions):
        linear = {name: value for name, value in options.items() if name not in declared(FitCurveOptions)}
        if refused := flags_given(linear, FitOptions):
            raise UsageError(f"{refused[0]} is for a linear model, not for a curve.")
        return sixsums.fit_curve(data, formula, by=by or None, **among(options, FitCurveOptions))
    keywords = {**among(options, FitOptions), "keep_rows": again}
    return sixsums.fit_groups(data, formula, by=by, **keywords) if by else sixsums.fit(data, formula, **keywords)


def at_level(fitted: Any, options: dict[str, Any]) -> Any:
    return fitted.at_level(options["level"]) if "level" in options else fitted


def from_sums(sums: str, data: str | None, options: dict[str, Any]) -> Any:
    if data is not None or among(options, FitOptions).keys() - {"level"} or among(options, AnyCurveOptions):
        raise UsageError("--sums stands in for the data and the model, so it takes neither.")
    return sixsums.explain_sums(sums, **among(options, SceneOptions))
