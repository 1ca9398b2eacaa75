"""Figures and animations, drawn with Matplotlib's own objects so that no display is involved."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from matplotlib.figure import Figure

from ...errors import UsageError
from ...files import PathLike, replacing, suffix_of
from ...options.figures import ChartOptions, FigureOptions, PrintOptions, SheetOptions
from ...options.given import flags_given
from ...wording import listed
from ..scene import Scene
from . import animation, curve_loss, diagnostics, fit, loss, panels
from .charting import chart_of, overlaid
from .means import chart_of_means
from .sheet import drawn, entitle, file_content, given_axes
from .style import own_settings

if TYPE_CHECKING:
    from ...inference.means import MarginalMeans

IMAGES = (".png", ".svg", ".pdf")


class _Kind(NamedTuple):
    size: tuple[float, float]
    """In inches."""
    projections: list[str | None]
    paint: Callable[..., None]


_KINDS = {
    "fit": _Kind((6.6, 4.6), [None], fit.draw_fit),
    "guess": _Kind((6.6, 4.6), [None], fit.draw_guess),
    "surface": _Kind((11, 4.9), ["3d", None], loss.draw_surface_and_contours),
    "contour": _Kind((6.2, 5), [None], loss.draw_contours),
    "slices": _Kind((10, 4.2), [None, None], loss.draw_slices),
    "diagnostics": _Kind((9, 7), [None] * 4, diagnostics.draw_diagnostics),
}
_PANEL_SIZE = 3.7, 3.0
_PANEL_SCALE = 0.85
_STRIP_SHARE = 1.2


def _check_kind(kind: str) -> None:
    kinds = [*_KINDS, "means", "coefficients", "path", *animation.KINDS]
    if kind not in kinds:
        raise UsageError(f"The kind of figure must be {listed(kinds, 20, joiner='or')}, not {kind!r}.")


def check_output(kind: str, path: PathLike) -> str:
    _check_kind(kind)
    return suffix_of(path, animation.SUFFIXES if kind in animation.KINDS else IMAGES)


def _check_options(options: FigureOptions, kind: str) -> None:
    if options.get("overlay"):
        raise UsageError("--overlay puts the groups of --by in one panel, and this fit has no groups.")
    refused = flags_given(options, ChartOptions) if kind not in ("fit", "means") else []
    if kind in animation.KINDS:
        refused += flags_given(options, PrintOptions)
    if refused:
        raise UsageError(f'A figure of the kind "{kind}" does not take {listed(refused, joiner="or")}.')


def draw(scene: Scene, kind: str, ax: Any = None) -> Figure:
    if kind in animation.KINDS:
        raise UsageError(f'"{kind}" is an animation. Write it with save_plot("{kind}.gif", "{kind}").')
    _check_kind(kind)
    _check_options(scene.options, kind)
    if kind in ("means", "coefficients", "path") or scene.options.get("means"):
        raise UsageError("Means, coefficients and paths are drawn from a fit, not from totals or a lesson.")
    if kind == "fit":
        return _draw_panels(scene.options, 1, lambda found: fit.draw_fit(scene, *found[0]), ax)
    size, projections, paint = _KINDS[kind]
    is_curve = bool(scene.covariance and scene.covariance.estimate.design.is_curve)
    if is_curve:
        paint = curve_loss.PAINTERS.get(kind, paint)
    if kind == "slices" and scene.line and not scene.line.has_intercept:
        size, projections, _ = _KINDS["fit"]
    if ax is not None and kind == "surface" and len(given_axes(ax)) == 1:
        projections, paint = ["3d"], curve_loss.draw_surface if is_curve else loss.draw_surface
    if ax is not None and [own.name == "3d" for own in given_axes(ax)] != [each == "3d" for each in projections]:
        raise UsageError(f'"{kind}" needs {len(projections)} axes{", the first in 3-D" if kind == "surface" else ""}.')

    def add_axes(figure: Figure) -> list[Any]:
        rows = 2 if len(projections) == 4 else 1
        columns = len(projections) // rows
        return [figure.add_subplot(rows, columns, k, projection=each) for k, each in enumerate(projections, 1)]

    def paint_with_title(*axes: Any) -> None:
        paint(scene, *axes)
        if len(axes) > 1:
            entitle(axes[0], scene.options.get("title"))
        elif scene.options.get("title") == "":
            axes[0].set_title("", loc="left")

    return drawn(scene.options, size, add_axes, paint_with_title, ax)


def draw_means(scene: Scene, means: "MarginalMeans", ax: Any = None) -> Figure:
    _check_options(scene.options, "means")
    chart = chart_of_means(scene, means)
    return _draw_panels(scene.options, 1, lambda found: fit.draw_chart(chart, *found[0]), ax)


def draw_groups(scenes: Mapping[str, Scene], options: FigureOptions, ax: Any = None) -> Figure:
    """Draw the fit of each group in a panel, or all in one."""
    if options.get("overlay"):
        chart = overlaid({name: chart_of(scene) for name, scene in scenes.items()})
        return _draw_panels(options, 1, lambda found: fit.draw_chart(chart, *found[0]), ax)
    charts = {name: chart_of(scene) for name, scene in scenes.items()}

    def paint(found: list[panels.Panel]) -> None:
        panels.draw_panels(charts, found)
        if ax is None:
            panels.label_outer_panels(found)
        entitle(found[0][0], options.get("title"))

    return _draw_panels(options, len(charts), paint, ax, shares_x=not any(c.levels for c in charts.values()))


def _draw_panels(
    options: FigureOptions, count: int, paint: Callable[[list[panels.Panel]], None], ax: Any, shares_x: bool = True
) -> Figure:
    has_strips, (rows, columns) = bool(options.get("residual_strip")), panels.grid_for(count)
    needed = 2 * count if has_strips else count
    if ax is not None and [own.name == "3d" for own in given_axes(ax)] != [False] * needed:
        raise UsageError(f'"fit" needs {needed} axes{", each fit followed by its strip" if has_strips else ""}.')
    width, height = _KINDS["fit"].size if count == 1 else (columns * _PANEL_SIZE[0], rows * _PANEL_SIZE[1])

    def add_axes(figure: Figure) -> list[Any]:
        return [own for panel in panels.add_panels(figure, count, has_strips, shares_x) for own in panel if own]

    def paint_axes(*axes: Any) -> None:
        paint(list(zip(axes[::2], axes[1::2], strict=True)) if has_strips else [(own, None) for own in axes])

    size = width, height * _STRIP_SHARE if has_strips else height
    return drawn(options, size, add_axes, paint_axes, ax, 1.0 if count == 1 else _PANEL_SCALE)


def image(scene: Scene, kind: str, suffix: str) -> bytes:
    return file_content(draw(scene, kind), scene.options, suffix)


def save(scene: Scene, kind: str, path: PathLike, inputs: Sequence[str]) -> None:
    if kind not in animation.KINDS:
        _check_kind(kind)
        save_figure(partial(draw, scene, kind), scene.options, path, inputs)
        return
    suffix = check_output(kind, path)
    _check_options(scene.options, kind)
    with own_settings():
        content = animation.film(scene, kind, suffix)
    with replacing(path, inputs) as file:
        file.write(content)


def save_figure(make: Callable[[], Figure], options: SheetOptions, path: PathLike, inputs: Sequence[str]) -> None:
    suffix = suffix_of(path, IMAGES)
    content = file_content(make(), options, suffix)
    with replacing(path, inputs) as file:
        file.write(content)
