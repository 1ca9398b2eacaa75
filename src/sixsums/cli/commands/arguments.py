"""The arguments that several commands share, and the fit that they describe."""

from typing import Annotated, Any, TypedDict

import click

import sixsums

from ... import UsageError
from ...options.declaring import Option
from ...options.fitting import DataOptions, ErrorOptions, FitOptions, LevelOptions, ModelOptions, PredictOptions
from ...options.lesson import SceneOptions
from ..flags import among

MODEL = ("Model", ModelOptions)
READING = ("Data", PredictOptions)
FITTING = MODEL, ("Data", DataOptions), READING, ("Inference", ErrorOptions)
LEVEL = ("Inference", LevelOptions)
FILE = click.Path(readable=False)
DATA_AND_FORMULA = [click.Argument(["data"], type=FILE, required=False), click.Argument(["formula"], required=False)]


class GroupOptions(TypedDict, total=False):
    by: Annotated[list[str], Option("Fit each group by itself.", "COL", list[str])]


class TotalsOptions(TypedDict, total=False):
    sums: Annotated[str, Option("Totals in place of DATA: n=..,x=..,y=..,xx=..,xy=.. and perhaps yy=..", "TOTALS")]


def fit_given(
    data: str | None, formula: str | None, options: dict[str, Any], by: Any = None, again: bool = True
) -> Any:
    if "points" in options and formula is None and data is not None and "~" in data:
        data, formula = None, data
    if data is None and "points" not in options:
        raise UsageError('Give a data file, or points as in --points "1,2 2,4.5 3,6".')
    keywords = {**among(options, FitOptions), "keep_rows": again}
    return sixsums.fit_groups(data, formula, by=by, **keywords) if by else sixsums.fit(data, formula, **keywords)


def at_level(fitted: Any, options: dict[str, Any]) -> Any:
    return fitted.at_level(options["level"]) if "level" in options else fitted


def from_sums(sums: str, data: str | None, options: dict[str, Any]) -> Any:
    if data is not None or among(options, FitOptions):
        raise UsageError("--sums stands in for the data and the model, so it takes neither.")
    return sixsums.explain_sums(sums, **among(options, SceneOptions))
