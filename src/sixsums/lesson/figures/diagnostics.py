"""The four plots by which residuals are judged."""

from typing import Any

import numpy as np

from ...exact.sums.plan import Array
from ...inference.distributions import normal_quantiles
from ..scene import Scene
from .fit import check_drawable
from .style import BEST, GUESS, INK, REFERENCE, dots, dress, footnote, key, scale_of

_NAMED = 3


def _trend(ax: Any, x: Array, y: Array) -> None:
    """Draw a smooth trend, from local lines through the nearest two thirds of the points with tricube weights."""
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    if len(x) < 8 or len(np.unique(x)) < 4:
        return
    # In a gap between points, a local line would be an extrapolation. So the trend is found at points only.
    grid, smooth = np.unique(np.quantile(x, np.linspace(0, 1, 200), method="nearest")), []
    for centre in grid:
        offset = (x - centre) / np.ptp(x)
        reach = np.quantile(np.abs(offset), 2 / 3) * 1.001 + 1e-9
        roots = np.clip(1 - np.abs(offset / reach) ** 3, 0, None) ** 1.5
        smooth.append(np.linalg.lstsq(np.c_[roots, roots * offset], roots * y)[0][0])
    ax.plot(grid, smooth, color=BEST, linewidth=1.6, zorder=4)


def _scatter(ax: Any, x: Array, y: Array, rows: Array, size: Array) -> None:
    """Draw the points, and label those that are largest in `size` with their row numbers."""
    dots(ax, x, y)
    for k in np.argsort(-np.nan_to_num(size, nan=-1))[:_NAMED]:
        if np.isfinite(y[k]):
            ax.annotate(
                f"{rows[k]:,}",
                (x[k], y[k]),
                xytext=(-4, 2),
                textcoords="offset points",
                ha="right",
                fontsize=8 * scale_of(ax),
                color=INK,
            )


def draw_diagnostics(scene: Scene, residual: Any, normal: Any, spread: Any, leverage: Any) -> None:
    sample = scene.points()
    assert scene.covariance
    columns, rank = sample.columns, scene.covariance.estimate.rank
    fitted, standardized, rows, hats = (columns[name] for name in ("fitted", "standardized", "row", "leverage"))
    check_drawable(fitted, columns["residual"])
    size = np.abs(standardized)

    residual.axhline(0, **REFERENCE)
    _scatter(residual, fitted, columns["residual"], rows, size)
    _trend(residual, fitted, columns["residual"])
    dress(residual, "fitted value", "residual", "Residuals against fitted", "A curve means that a term is missing.")

    normal.axline((0, 0), slope=1, **REFERENCE)
    _scatter(normal, normal_quantiles(standardized), standardized, rows, size)
    dress(normal, "normal quantile", "standardized residual", "Normal Q-Q", "Normal errors follow the line.")

    _scatter(spread, fitted, np.sqrt(size), rows, size)
    _trend(spread, fitted, np.sqrt(size))
    spread.set_ylim(bottom=0)
    dress(spread, "fitted value", "√|standardized residual|", "Scale-location", "A trend means unequal spread.")
    footnote(spread, sample.note.replace("; the fit uses all of them", "") or "Numbers count the rows that were used.")

    leverage.axhline(0, **REFERENCE)
    _scatter(leverage, hats, standardized, rows, columns["cooks_distance"])
    leverage.set(xlim=(0, min(1.03, 1.08 * hats.max()) or 1), ylim=leverage.get_ylim())
    grid, entries = np.linspace(1e-3, 1, 300) * min(1, leverage.get_xlim()[1]), []
    for distance, style in ((0.5, ":"), (1, "--")):
        limit = np.sqrt(distance * rank * (1 - grid) / grid)
        lines = leverage.plot(grid, limit, grid, -limit, color=GUESS, linewidth=1, linestyle=style)
        if limit.min() < max(map(abs, leverage.get_ylim())):
            entries.append((lines[0], f"Cook's distance {distance}"))
    for row in rows[np.isnan(standardized) & (hats > 0.999)][:1]:
        entries.append((leverage.axvline(1, color=GUESS, linewidth=2), f"row {row:,} has leverage 1"))
    if entries:
        key(leverage, entries)
    dress(
        leverage,
        "leverage",
        "standardized residual",
        "Residuals against leverage",
        "Points in the right-hand corners move the fit.",
    )
