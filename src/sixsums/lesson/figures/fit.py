"""The points, with the fitted line or curves."""

import re
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib import dates

from ...errors import ModelError, UsageError
from ...exact.algebra.rounding import nearest
from ...exact.sums.plan import Array
from ...wording import printable, share, stated
from ..curves import MOST_CURVES
from ..equation import equation, line_equation
from ..scene import Scene
from .style import BEST, CATEGORIES, GUESS, MUTED, as_written, dots, dress, footnote, key


def across(scene: Scene, x: Array) -> Array:
    """Return where values of x lie on the horizontal axis, with dates as Matplotlib counts them."""
    if not scene.x_is_date:
        return x
    result: Array = x * nearest(scene.days_per_x) + dates.date2num(np.datetime64("1970-01-01"))
    return result


def frame(scene: Scene, ax: Any, subtitle: str = "") -> None:
    dress(ax, scene.name("x"), scene.name("y"), scene.title, subtitle)
    if scene.x_is_date:
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    footnote(ax, scene.sample.note if scene.sample else "")


def check_drawable(*columns: Array) -> None:
    sizes = [np.abs(column).max(initial=0) for column in columns]
    if not all(size == 0 or 1e-280 < size < 1e300 for size in sizes):
        raise ModelError("These values are too large or too small to draw. Rescale them, as in I(x/1e300).")


def _headline(scene: Scene) -> str:
    if scene.covariance is None or scene.result is None:
        assert scene.line
        return line_equation(scene.line, scene.line.best)
    r2, text = scene.result.model["r2"], equation(scene.covariance.estimate, least=4, times=" × ")
    parts = [re.sub(r" ×(?= x\d*\b)", "", text).replace(" -", " −")] if text and len(text) < 110 else []
    if r2 is not None:
        parts.append(f"{'R²' if scene.covariance.estimate.centred else 'uncentred R²'} = {share(r2, 3)}")
    return "     ".join(parts)


def _errors(ax: Any, x: Array, y: Array, to: Array, colour: str) -> Any:
    return ax.vlines(x, y, to, color=colour, linewidth=0.9 if len(x) <= 150 else 0.4, alpha=0.6, zorder=2)


def _guessed_line(scene: Scene, ax: Any) -> tuple[Any, str]:
    assert scene.line
    ends = np.array([nearest(end) for end in scene.x_range])
    (line,) = ax.plot(
        across(scene, ends),
        scene.line_at(scene.guess, ends),
        color=GUESS,
        linewidth=1.8,
        linestyle=(0, (5, 2.5)),
        zorder=4,
    )
    return line, _with_loss(scene, "guess", scene.guess)


def _with_loss(scene: Scene, name: str, point: tuple[Fraction, Fraction]) -> str:
    assert scene.line
    return name if scene.line.yy is None else f"{name}, {stated('S', scene.line.loss(*point))}"


def draw_guess(scene: Scene, ax: Any) -> None:
    if not scene.line:
        raise UsageError("Only a line can be guessed.")
    x, y = (scene.points().columns[name] for name in "xy")
    check_drawable(x, y)
    dots(ax, across(scene, x), y)
    errors = _errors(ax, across(scene, x), y, scene.line_at(scene.guess, x), GUESS)
    key(ax, [_guessed_line(scene, ax), (errors, "errors")])
    frame(scene, ax, line_equation(scene.line, scene.guess, exactly=True))


def draw_fit(scene: Scene, ax: Any) -> None:
    if scene.abscissa is None and scene.covariance:
        design = scene.covariance.estimate.design
        (_draw_levels if design.categories and not design.numeric else _draw_against_fitted)(scene, ax)
        return
    sample, entries = scene.sample, []
    check_drawable(*(curve.x for curve in scene.curves), *([sample.columns["y"]] if sample else []))
    colours = {curve.cell: colour for curve, colour in zip(scene.curves, CATEGORIES, strict=False)}
    if sample:
        x, y = sample.columns["x"], sample.columns["y"]
        dots(ax, across(scene, x), y, *[[colours.get(cell, "#c3c9d0") for cell in sample.cells]] * any(sample.cells[0]))
    for cell, x, columns in scene.curves:
        (line,) = ax.plot(across(scene, x), columns["fit"], color=colours[cell], linewidth=2, zorder=4)
        band = ax.fill_between(
            across(scene, x), columns["ci_low"], columns["ci_high"], color=colours[cell], alpha=0.14, linewidth=0
        )
        name = (
            _with_loss(scene, "least squares", scene.line.best) if scene.line and scene.given_guess else "least squares"
        )
        entries.append((line, printable(", ".join(cell)) or name))
        if not cell and scene.covariance and np.isfinite(columns["ci_low"]).any():
            entries.append((band, f"{100 * scene.covariance.inference.level:g}% confidence band"))
    if sample and scene.options.get("residuals"):
        errors = _errors(ax, across(scene, sample.columns["x"]), sample.columns["y"], sample.columns["fitted"], MUTED)
        entries.append((errors, "residuals"))
    if scene.given_guess:
        entries.append(_guessed_line(scene, ax))
    is_cut = (
        scene.covariance and np.prod([len(levels) for levels in scene.covariance.estimate.columns.levels]) > MOST_CURVES
    )
    key(ax, entries, ncols=1 + (len(entries) > 5), title=f"the first {MOST_CURVES} levels" if is_cut else None)
    frame(scene, ax, _headline(scene))


def _draw_levels(scene: Scene, ax: Any) -> None:
    assert scene.covariance
    places = {curve.cell: place for place, curve in enumerate(scene.curves)}
    if sample := scene.sample:
        jitter = np.random.default_rng(0).uniform(-0.16, 0.16, len(sample))
        dots(
            ax, np.array([places.get(cell, np.nan) for cell in sample.cells]) + jitter, sample.columns["y"], alpha=0.45
        )
    fit, low, high = (
        np.concatenate([curve.columns[name] for curve in scene.curves]) for name in ("fit", "ci_low", "ci_high")
    )
    marks = ax.errorbar(range(len(fit)), fit, [fit - low, high - fit], fmt="o", color=BEST, linewidth=2, zorder=4)
    step = -(-len(places) // 30)
    names = [as_written(printable(", ".join(cell))[:30]) for cell in places][::step]
    ax.set_xticks(range(0, len(places), step), names, rotation=0 if sum(map(len, names)) < 60 else 90)
    key(ax, [(marks, f"fit, with its {100 * scene.covariance.inference.level:g}% interval")])
    x = scene.options.get("x_label") or ", ".join(
        category.column for category in scene.covariance.estimate.design.categories
    )
    dress(
        ax,
        printable(x),
        scene.name("y"),
        printable(scene.options.get("title") or f"{scene.name('y')} by {x}"),
        _headline(scene),
    )
    footnote(ax, sample.note if sample else "")


def _draw_against_fitted(scene: Scene, ax: Any) -> None:
    sample = scene.points()
    fitted, y = sample.columns["fitted"], sample.columns["y"]
    check_drawable(fitted, y)
    dots(ax, fitted, y)
    (line,) = ax.plot(*[[fitted.min(), fitted.max()]] * 2, color=BEST, linewidth=2, zorder=4)
    entries = [(line, "observed = fitted")]
    if scene.options.get("residuals"):
        entries.append((_errors(ax, fitted, y, fitted, MUTED), "residuals"))
    key(ax, entries)
    title = printable(scene.options.get("title") or f"{scene.name('y')}: observed against fitted")
    dress(ax, printable(scene.options.get("x_label") or "fitted value"), scene.name("y"), title, _headline(scene))
    footnote(ax, sample.note)
