"""The loss: its surface, its contours, and its two parabolas."""

from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.ticker import MaxNLocator

from ...exact.sums.plan import Array
from ...wording import short_number, stated
from ..loss import Surface
from ..scene import Scene
from .style import BEST, GRID, GUESS, HEIGHTS, INK, dress, footnote, key, lettering

BEST_MARK = {"marker": "*", "markersize": 18, "color": BEST, "markeredgecolor": "white", "linestyle": "", "zorder": 9}
GUESS_MARK = {
    "marker": "o",
    "markersize": 7.5,
    "color": GUESS,
    "markeredgecolor": "white",
    "linestyle": "",
    "zorder": 10,
}
_RINGS = 10


def _ticks(most: int) -> MaxNLocator:
    return MaxNLocator(most, steps=[1, 2, 2.5, 5, 10])


def _grid(surface: Surface, count: int) -> list[Array]:
    return list(np.meshgrid(*(np.linspace(axis.low, axis.high, count) for axis in surface.axes)))


def _depth(surface: Surface, heights: Array) -> Array:
    """Return heights rescaled from 0 at the floor to 1 at the rim, evenly in distance from the minimum."""
    return np.sqrt(np.clip((heights - surface.floor) / surface.rise, 0, None))


def _marks(scene: Scene, surface: Surface) -> list[tuple[tuple[float, float], dict[str, Any], str]]:
    loss = scene.loss_over()
    points = [(loss.best, BEST_MARK, "minimum"), *([(scene.guess, GUESS_MARK, "guess")] if scene.line else [])]
    marks = []
    for point, style, name in points:
        values = [stated(symbol, value, 4) for symbol, value in zip(scene.symbols, point, strict=True)]
        place, value = surface.place(point), stated("S", loss(point)) * (scene.loss_name == "S")
        if all(axis.low <= at <= axis.high for axis, at in zip(surface.axes, place, strict=True)):
            marks.append((place, style, f"{name}: {', '.join(filter(None, [*values * bool(scene.line), value]))}"))
    return marks


def paint_contours(ax: Any, surface: Surface, title: str, labelled: bool = True) -> None:
    first, second = _grid(surface, 240)
    heights, radii = surface(first, second), np.linspace(0, 1, _RINGS * (1 + 2 * surface.is_framed) + 1)
    levels = surface.floor + surface.rise * radii**2
    ax.contourf(first, second, heights, levels, colors=HEIGHTS(radii[:-1] * 0.92))
    lines = ax.contour(first, second, heights, levels[1:], colors=INK, linewidths=0.5, alpha=0.45)
    if labelled:
        digits = 3 + max(0, int(np.log10(levels[-1] / surface.rise)))
        texts = ax.clabel(
            lines,
            lines.levels[3 :: len(levels) // 3],
            fontsize=7.5,
            colors=INK,
            fmt=lambda level: short_number(surface.height.value(level), digits),
        )
        for text in texts:
            text.set(alpha=1, path_effects=[patheffects.withStroke(linewidth=2, foreground="white", alpha=0.75)])
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(_ticks(6))
    dress(ax, surface.axes[0].label, surface.axes[1].label, title, grid=False)


def draw_contours(scene: Scene, ax: Any, title: str | None = None) -> None:
    surface = scene.surface()
    paint_contours(ax, surface, title or scene.options.get("title") or f"Contours of {scene.loss_name}")
    if not surface.is_framed:
        # Room for the key above the contours.
        ax.set_ylim(top=surface.axes[1].high + 0.13 * (surface.axes[1].high - surface.axes[1].low))
    marks = [(ax.plot(*place, **style)[0], label) for place, style, label in _marks(scene, surface)]
    if marks:
        key(ax, marks, loc="upper right" if surface.curvature[1] > 0 else "upper left")
    if surface.pivot:
        footnote(ax, "The second axis is chosen so that the narrow valley opens into a bowl.")
    elif not scene.line and scene.covariance and scene.covariance.estimate.rank > 2:
        footnote(ax, "The other coefficients are at their best at every point.")


def draw_surface(scene: Scene, ax: Any, title: str | None = None) -> None:
    surface = scene.surface()
    radii = np.linspace(0, 1, 2 * _RINGS + 1)
    first, second = _grid(surface, 41) if surface.is_framed else surface.rings(radii, 72)
    heights, base = surface(first, second), surface.floor - 0.22 * surface.rise
    base = max(base, 0) if not surface.height.origin and surface.floor > 0.1 * surface.rise else base
    colours = HEIGHTS(_depth(surface, heights) * 0.92)
    ax.computed_zorder = False
    ax.plot_surface(
        first,
        second,
        heights,
        facecolors=colours,
        rstride=1,
        cstride=1,
        linewidth=0,
        alpha=0.62,
        shade=False,
        zorder=2,
        rasterized=True,
    )
    if surface.is_framed:
        ax.plot_wireframe(first, second, heights, rstride=4, cstride=4, color=INK, linewidth=0.3, alpha=0.4, zorder=3)
        ax.contour(
            first,
            second,
            heights,
            surface.floor + surface.rise * radii[2::2] ** 2,
            offset=base,
            colors=INK,
            linewidths=0.4,
            alpha=0.35,
            zorder=1,
        )
    else:
        ax.plot_wireframe(first, second, heights, rstride=2, cstride=6, color=INK, linewidth=0.35, alpha=0.45, zorder=3)
        for ring in zip(first[4::4], second[4::4], strict=True):
            ax.plot(*ring, base, color=INK, linewidth=0.5, alpha=0.35, zorder=1)
    for place, style, _ in _marks(scene, surface):
        ax.plot(
            *[[at] * 2 for at in place],
            [base, surface(*place)],
            color=style["color"],
            linewidth=0.9,
            linestyle=":",
            zorder=8,
        )
        ax.plot(*[[at] for at in place], [surface(*place)], **style)
    ax.set(xlim=surface.axes[0][1:3], ylim=surface.axes[1][1:3], zlim=(base, surface.floor + surface.rise))
    # A bowl is seen from its side; a frame's high corners would hide the valley from there.
    ax.view_init(elev=24, azim=-122 if (surface.curvature[1] > 0) != surface.is_framed else -58)
    ax.set_box_aspect((1, 1, 0.8), zoom=0.98)
    for axis in (ax.xaxis, ax.yaxis, ax.zaxis):
        axis.set_major_locator(_ticks(5))
        axis.set_pane_color((1, 1, 1, 0))
        axis.line.set_color(GRID)
        axis._axinfo["grid"]["color"] = GRID
    dress(ax, surface.axes[0].label, surface.axes[1].label, title or scene.options.get("title") or "The loss surface")
    ax.set_zlabel(**lettering(surface.height.label, "zlabel"))


def draw_surface_and_contours(scene: Scene, left: Any, right: Any) -> None:
    draw_surface(scene, left, "The loss surface")
    draw_contours(scene, right, "Its contours")


def draw_slices(scene: Scene, *panels: Any) -> None:
    slices = scene.slices()
    names = scene.symbols if scene.line else scene.coefficient_names()
    for k, (ax, (loss, through, cut)) in enumerate(zip(panels, slices, strict=True)):
        ax.plot(cut.places, cut.heights, color=INK, linewidth=1.8)
        entries, marked = [], [(cut.lowest, BEST_MARK, "lowest")]
        if scene.line:
            marked.append((through, GUESS_MARK, "guess"))
        for point, style, name in marked:
            if cut.axis.low <= cut.axis.place(point[k]) <= cut.axis.high:
                (mark,) = ax.plot(cut.axis.place(point[k]), cut.height.place(loss(point)), **style)
                digits = 5 + len(
                    str(int(abs(point[k] / (cut.axis.value(cut.axis.high) - cut.axis.value(cut.axis.low)))))
                )
                value = f", {stated('S', loss(point))}" if scene.loss_name == "S" else ""
                entries.append((mark, f"{name}: {stated(names[k], point[k], digits)}{value}"))
        if entries:
            key(ax, entries, loc="upper center")
        ax.xaxis.set_major_locator(_ticks(6))
        held = f", with {stated(names[1 - k], through[1 - k], 12 if scene.line else 5)} held" if len(panels) > 1 else ""
        dress(
            ax,
            cut.axis.label,
            cut.height.label,
            f"S along {names[k]}{held}" if held or not scene.options.get("title") else scene.title,
        )
