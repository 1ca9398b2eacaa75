"""A curve's loss over two of its parameters, as it is and not as a quadratic: its contours, surface and slices."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator

from ...design.curves.design import CurveDesign
from ...errors import ModelError, UsageError
from ...exact.sums.plan import Array
from ...wording import printable, short_number
from ..choices import read_terms
from ..landscape import Landscape
from ..scene import Scene
from .loss import BEST_MARK, GUESS_MARK
from .style import GRID, GUESS, HEIGHTS, INK, dress, footnote, key, lettering
from .ticks import WholeValues

_POINTS = 61
_RINGS = 12
_TOP = 6
"""The contours reach up to so many times the landscape's rise."""


class _Axis(NamedTuple):
    parameter: int
    name: str
    values: Array


def _chosen(scene: Scene) -> tuple[Landscape, list[_Axis]]:
    """Return the landscape, and the parameters to draw it over: by default those that are not linear come first."""
    if scene.take_landscape is None:
        raise UsageError("A curve's loss needs its rows, which a loaded fit does not have. Pass data=.")
    assert scene.covariance
    design, landscape = scene.covariance.estimate.design, scene.take_landscape()
    assert isinstance(design, CurveDesign)
    curve = design.curve
    chosen = list(dict.fromkeys([*curve.free[curve.linear :], *curve.amplitudes, *curve.free]))[:2]
    if (given := scene.options.get("terms")) is not None:
        chosen = list(read_terms(given, list(curve.parameters)))
    axes = []
    for k, ends in zip(chosen, scene.ranges, strict=False):
        low, high = map(float, ends or landscape.range_of(k))
        axes.append(_Axis(k, printable(curve.parameters[k]), np.linspace(low, high, _POINTS)))
    return landscape, axes


class _Ground:
    def __init__(self, scene: Scene) -> None:
        self.landscape, self.axes = landscape, axes = _chosen(scene)
        if len(axes) < 2:
            raise ModelError("This curve has one parameter, and so no surface. Try --kind slices.")
        self.grid = list(np.meshgrid(*(axis.values for axis in axes)))
        self.heights = landscape.heights([axis.parameter for axis in axes], self.grid)
        self.best = [landscape.best[axis.parameter] for axis in axes]
        self.top = min(landscape.floor + _TOP * landscape.rise, np.nanmax(self.heights))
        self.bottom = min(landscape.floor, np.nanmin(self.heights))
        self.levels = self.bottom + (self.top - self.bottom) * np.linspace(0, 1, _RINGS + 1) ** 2

    def footnote(self) -> str:
        others = "The other parameters are at their best at every point." if len(self.landscape.best) > 2 else ""
        return f"{others} {self.landscape.note}".strip()


def _minimum_label(landscape: Landscape) -> str:
    return f"minimum: S = {short_number(landscape.floor)}"


def _label_axes(ax: Any, x: str, y: str, title: str, grid: bool) -> None:
    ax.xaxis.set_major_locator(MaxNLocator(5))
    dress(ax, x, y, title, grid=grid)
    ax.xaxis.set_major_formatter(WholeValues())


def _paint_contours(ground: _Ground, ax: Any, title: str) -> None:
    colours = HEIGHTS(np.linspace(0, 0.92, _RINGS + 1))
    ax.contourf(*ground.grid, ground.heights, [*ground.levels, np.inf], colors=colours)
    lines = ax.contour(*ground.grid, ground.heights, ground.levels[1:], colors=INK, linewidths=0.5, alpha=0.45)
    for text in ax.clabel(
        lines, lines.levels[2::3], fontsize=7.5, colors=INK, fmt=lambda level: short_number(level, 3)
    ):
        text.set_alpha(1)
    ax.autoscale(False)
    path = np.array([values[[axis.parameter for axis in ground.axes]] for values, _ in ground.landscape.path])
    (steps,) = ax.plot(*path.T, **GUESS_MARK | {"linestyle": "-", "linewidth": 1.4, "markersize": 6, "zorder": 8})
    (best,) = ax.plot(*ground.best, **BEST_MARK)
    key(ax, [(best, _minimum_label(ground.landscape)), (steps, "the steps from the start")], loc="best")
    _label_axes(ax, ground.axes[0].name, ground.axes[1].name, title, grid=False)
    footnote(ax, ground.footnote())


def _paint_surface(ground: _Ground, ax: Any, title: str) -> None:
    heights = np.minimum(ground.heights, ground.top)
    depths = np.sqrt(np.nan_to_num((heights - ground.bottom) / (ground.top - ground.bottom), nan=1))
    ax.computed_zorder = False
    look = {"rstride": 1, "cstride": 1, "linewidth": 0, "alpha": 0.7, "shade": False, "rasterized": True}
    ax.plot_surface(*ground.grid, heights, facecolors=HEIGHTS(depths * 0.92), **look)
    ax.plot_wireframe(*ground.grid, heights, rstride=5, cstride=5, color=INK, linewidth=0.3, alpha=0.4)
    ax.plot(*([at] for at in ground.best), [ground.landscape.floor], **BEST_MARK)
    # The valley is seen along its length.
    is_rising = ground.heights[0, 0] + ground.heights[-1, -1] < ground.heights[0, -1] + ground.heights[-1, 0]
    ax.view_init(elev=30, azim=-125 if is_rising else -55)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_major_locator(MaxNLocator(4))
        axis.set_pane_color((1, 1, 1, 0))
        axis.line.set_color(GRID)
    dress(ax, ground.axes[0].name, ground.axes[1].name, title)
    ax.set_zlabel(**lettering("S", "zlabel"))


def draw_contours(scene: Scene, ax: Any) -> None:
    _paint_contours(_Ground(scene), ax, scene.options.get("title") or "Contours of S")


def draw_surface(scene: Scene, ax: Any) -> None:
    _paint_surface(_Ground(scene), ax, scene.options.get("title") or "The loss surface")


def draw_surface_and_contours(scene: Scene, left: Any, right: Any) -> None:
    ground = _Ground(scene)
    _paint_surface(ground, left, "The loss surface")
    _paint_contours(ground, right, "Its contours")


def draw_slices(scene: Scene, *panels: Any) -> None:
    """Draw the profile of the loss along each parameter, beside the parabola that its standard error assumes."""
    landscape, axes = _chosen(scene)
    for ax in panels[len(axes) :]:
        ax.set_visible(False)
    for ax, (k, name, values) in zip(panels, axes, strict=False):
        parabola = landscape.floor + ((values - landscape.best[k]) / landscape.spreads[k]) ** 2
        (true,) = ax.plot(values, landscape.heights([k], [values]), color=INK, linewidth=1.8)
        (assumed,) = ax.plot(values, parabola, color=GUESS, linewidth=1.2, linestyle="--")
        (best,) = ax.plot(landscape.best[k], landscape.floor, **BEST_MARK)
        ax.set_ylim(top=min(ax.get_ylim()[1], landscape.floor + 2.5 * (parabola.max() - landscape.floor)))
        ax.set_ylim(bottom=landscape.floor - 0.06 * (ax.get_ylim()[1] - landscape.floor))
        entries = [(true, "with the others at their best"), (assumed, "as the standard error assumes")]
        key(ax, [*entries, (best, _minimum_label(landscape))], loc="upper center")
        _label_axes(ax, name, "S", f"S along {name}", grid=True)
    footnote(panels[0], landscape.note)


PAINTERS: dict[str, Callable[..., None]] = {
    "surface": draw_surface_and_contours,
    "contour": draw_contours,
    "slices": draw_slices,
}
