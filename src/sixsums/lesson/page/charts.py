"""The figures of a fit that the reader cannot change, as numbers for the page's script."""

import math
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


def _listed(values: Array) -> list[float | None]:
    """Return the values as a list, rounded to a ten-thousandth of their range, with None for any not finite."""
    finite = values[np.isfinite(values)] / 2
    spread = np.ptp(finite) if len(finite) else 0
    digits = min(17, 5 + int(math.log10(np.abs(finite).max() / spread + 1))) if spread else 17
    return [float(f"{value:.{digits}g}") if math.isfinite(value) else None for value in values.tolist()]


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
