"""The numbers that the page's script draws from."""

import math
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np

from ...exact.algebra.rounding import nearest
from ...exact.sums.plan import Array
from ...inference.distributions import normal_quantiles
from ...wording import printable
from ..loss import Surface
from ..scene import Scene

_MOST_PAIRED = 7


def _fits_floats(*values: Fraction) -> bool:
    """Return whether the values are of a size at which the page's script can multiply several together."""
    return all(not value or 1e-60 < abs(value) < 1e60 for value in values)


def _listed(values: Array) -> list[float | None]:
    """Return the values as a list, rounded to a ten-thousandth of their range, with None for any not finite."""
    finite = values[np.isfinite(values)] / 2
    spread = np.ptp(finite) if len(finite) else 0
    digits = min(17, 5 + int(math.log10(np.abs(finite).max() / spread + 1))) if spread else 17
    return [float(f"{value:.{digits}g}") if math.isfinite(value) else None for value in values.tolist()]


def workbench(scene: Scene) -> dict[str, Any] | None:
    """Return the numbers for the page's movable line, or None if the scene has no line that can be drawn.

    The line is measured from its pivot, so that the script never subtracts large numbers that are nearly equal.
    """
    line, sample = scene.line, scene.sample
    if (
        not line
        or not scene.has_bowl
        or not _fits_floats(line.n, line.xx, line.xy, line.yy or line.n, line.determinant)
    ):
        return None
    loss = scene.loss_over()
    pivot = loss.pivot
    sheared, (slope, intercept) = loss.sheared(pivot), scene.guess
    columns = sample.columns if sample else dict.fromkeys(("x", "y", "weight", "row"), np.zeros(0))
    return {
        "symbols": scene.symbols,
        "names": {"x": scene.name("x"), "y": scene.name("y"), "loss": scene.loss_name},
        "pivot": nearest(pivot),
        "pivotText": scene.x_text(pivot) if pivot else None,
        "daysPerX": nearest(scene.days_per_x) if scene.x_is_date else None,
        "best": [*map(nearest, sheared.best)],
        "curvature": [*map(nearest, sheared.curvature)],
        "floor": nearest(loss.floor),
        "rise": nearest(scene.rise(loss)),
        "ranges": [span and not pivot and [*map(nearest, span)] for span in scene.ranges],
        "guess": [nearest(slope), nearest(intercept + pivot * slope)],
        "sums": [
            None if value is None else nearest(value) for value in (line.n, line.x, line.y, line.xx, line.xy, line.yy)
        ],
        "weighted": scene.is_weighted,
        "xRange": [*map(nearest, scene.x_range)],
        "points": np.column_stack([columns[name] for name in ("x", "y", "weight", "row")]).tolist(),
        "band": scene.band and scene.band._asdict(),
        "level": scene.covariance and scene.covariance.inference.level,
    }


def _bowl(surface: Surface, name: str) -> dict[str, Any]:
    return {
        "name": name,
        "labels": [*(axis.label for axis in surface.axes), surface.height.label],
        "ranges": [[axis.low, axis.high] for axis in surface.axes],
        **{key: getattr(surface, key) for key in ("best", "curvature", "floor", "rise")},
    }


def bowls(scene: Scene) -> list[dict[str, Any]]:
    """Return the loss over the chosen pair of coefficients, and over other pairs of the first few."""
    if not scene.has_bowl:
        return []
    pairs: list[tuple[int, int] | None] = [None]
    if scene.covariance and not scene.line:
        others = combinations(range(min(scene.covariance.estimate.rank, _MOST_PAIRED)), 2)
        pairs += [pair for pair in others if set(pair) != set(scene.chosen_terms)]
    return [_bowl(scene.surface(pair), " and ".join(scene.coefficient_names(pair))) for pair in pairs]


def _chart(name: str, title: str, x: str, y: str, across: Array, up: Array, **more: Any) -> dict[str, Any]:
    return {"name": name, "title": title, "labels": [x, y], "x": _listed(across), "y": _listed(up), **more}


def _fit_chart(scene: Scene) -> dict[str, Any] | None:
    sample, y = scene.sample, scene.name("y")
    if scene.abscissa is None and scene.covariance:
        if not sample:
            return None
        return _chart(
            "fit",
            "Observed against fitted",
            "fitted value",
            y,
            sample.columns["fitted"],
            sample.columns["y"],
            reference=1,
        )
    cells = [curve.cell for curve in scene.curves]
    curves = [
        {
            "name": printable(", ".join(cell)),
            "x": _listed(x),
            **{name: _listed(values) for name, values in columns.items()},
        }
        for cell, x, columns in scene.curves
    ]
    points = (sample.columns["x"], sample.columns["y"]) if sample else (np.zeros(0), np.zeros(0))
    colours = [cells.index(cell) if cell in cells else None for cell in sample.cells] if sample and any(cells) else None
    days = nearest(scene.days_per_x) if scene.x_is_date else None
    return _chart(
        "fit", "The fit, with its bands", scene.name("x"), y, *points, curves=curves, colours=colours, daysPerX=days
    )


def charts(scene: Scene) -> list[dict[str, Any]]:
    found = [chart] if (chart := _fit_chart(scene)) else []
    if sample := scene.sample:
        fitted, residual, standardized, leverage = (
            sample.columns[name] for name in ("fitted", "residual", "standardized", "leverage")
        )
        scaled = "standardized residual"
        found += [
            _chart("residuals", "Residuals against fitted", "fitted value", "residual", fitted, residual, reference=0),
            _chart(
                "normal",
                "Normal Q-Q",
                "normal quantile",
                scaled,
                normal_quantiles(standardized),
                standardized,
                reference=1,
            ),
            _chart("spread", "Scale-location", "fitted value", f"√|{scaled}|", fitted, np.sqrt(np.abs(standardized))),
            _chart("leverage", "Residuals against leverage", "leverage", scaled, leverage, standardized, reference=0),
        ]
    return found
