"""Marginal means with their intervals: the first category along the axis, and a series for each cell of the others."""

from typing import TYPE_CHECKING

import numpy as np

from ...errors import ModelError, UsageError
from ...wording import printable
from ..curves import MOST_CURVES, Curve
from ..scene import Scene
from .chart import Chart, Series
from .view import View

if TYPE_CHECKING:
    from ...inference.means import MarginalMeans

_DODGE = 0.08
"""How far apart the series stand, in steps from one level to the next."""


def chart_of_means(scene: Scene, found: "MarginalMeans") -> Chart:
    options, e = scene.options, found.covariance.estimate
    for name in ("log_x", "x_range", "residuals", "residual_strip"):
        if options.get(name):
            raise UsageError(f"A figure of means does not take --{name.replace('_', '-')}.")
    if options.get("band") == "prediction":
        raise UsageError("A mean has a confidence interval, and no prediction band.")
    first, *others = found.wanted.compared + found.wanted.within
    levels, view = e.columns.levels[first], View(scene)
    count = len(found.cells) // len(levels)
    if count > MOST_CURVES:
        raise ModelError(f"The means would have {count:,} series, and a figure holds up to {MOST_CURVES}.")
    values = np.array([(row.estimate, row.ci_low, row.ci_high) for row in found.means()], float)
    series = []
    for position, own in enumerate(np.split(values, count)):
        fit, low, high = own.T
        x = np.arange(len(levels)) + min(_DODGE, 0.6 / count) * (position - (count - 1) / 2)
        curve = Curve((), x, {"fit": fit, "ci_low": low, "ci_high": high})
        cell = zip(others, found.cells[position * len(levels)][1:], strict=True)
        name = ", ".join(f"{e.design.categories[factor].column} = {level}" for factor, level in cell)
        series.append(Series(printable(name) or "mean", None, view.curve(curve)))
    column = printable(e.design.categories[first].column)
    return Chart(
        scene,
        view,
        series,
        x_name=column if options.get("x_label") is None else view.name("x"),
        title=f"{view.name_in_title('y')} by {column}",
        headline=[],
        levels=[printable(level) for level in levels],
        band=None if options.get("band") == "none" else ("ci_low", "ci_high"),
    )
