"""The points, with the fitted line or curves."""

from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ...errors import UsageError
from ...exact.algebra.rounding import nearest
from ...exact.sums.plan import Array
from ...wording import printable, stated
from ..equation import line_equation
from ..scene import Scene
from .axes import settle_axes
from .chart import Chart, Points, Series
from .chart import check_drawable as check_drawable
from .charting import chart_of
from .style import (
    BEST,
    CATEGORIES,
    GUESS,
    MARKERS,
    MUTED,
    POINTS,
    REFERENCE,
    dots,
    dress,
    footnote,
    key,
    key_above,
    scale_of,
)
from .ticks import tick_dates
from .view import across as across

Entry = tuple[Any, str]
_UNNAMED = "#c3c9d0"
_FEW_POINTS = 150


def frame(scene: Scene, ax: Any, subtitle: str = "") -> None:
    dress(ax, scene.name("x"), scene.name("y"), "" if scene.options.get("title") == "" else scene.title, subtitle)
    if scene.x_is_date:
        tick_dates(ax.xaxis, 8)
    footnote(ax, scene.sample.note if scene.sample else "")


def _errors(ax: Any, x: Array, y: Array, to: Array, colour: str) -> Any:
    return ax.vlines(x, y, to, color=colour, linewidth=0.9 if len(x) <= _FEW_POINTS else 0.4, alpha=0.6, zorder=2)


def _guessed_line(scene: Scene, ax: Any, place_x: Any, place_y: Any) -> Entry:
    x = np.linspace(nearest(scene.x_range[0]), nearest(scene.x_range[1]), 200)
    look = {"color": GUESS, "linewidth": 1.8, "linestyle": (0, (5, 2.5)), "zorder": 4}
    (line,) = ax.plot(place_x(x), place_y(scene.line_at(scene.guess, x)), **look)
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
    key(ax, [_guessed_line(scene, ax, lambda x: across(scene, x), np.asarray), (errors, "errors")])
    frame(scene, ax, line_equation(scene.line, scene.guess, exactly=True))


def draw_fit(scene: Scene, ax: Any, strip: Any = None) -> None:
    draw_chart(chart_of(scene), ax, strip)


def draw_chart(chart: Chart, ax: Any, strip: Any = None) -> None:
    title = chart.scene.options.get("title")
    entries = paint(chart, ax, strip)
    settle_axes(chart, ax, strip)
    caption(chart, ax, strip, chart.title if title is None else printable(title), entries)


def paint(chart: Chart, ax: Any, strip: Any) -> list[Entry]:
    """Draw the points, curves and bars of a chart, and return the entries of their key."""
    view = chart.view
    if view.log_y:
        ax.set_yscale("log")
    if view.log_x:
        for own in filter(None, (ax, strip)):
            own.set_xscale("log")
    is_one = len(chart.series) == 1
    looks = [_look(chart, position) for position in range(len(chart.series))]
    for series, look in zip(chart.series, looks, strict=True):
        if series.points:
            dots(ax, series.points.x, series.points.y, **look)
    entries = []
    for position, series in enumerate(chart.series):
        if series.curve:
            line = (_draw_marks if chart.levels else _draw_curve)(chart, position, ax)
            entries.append((line, _line_name(chart, series)) if is_one else _named_entry(chart, position, ax))
    if chart.band and not chart.levels:
        entries.append((Patch(color=BEST if is_one else MUTED, alpha=0.14, linewidth=0), chart.band_name))
    elif chart.band and not is_one:
        entries.append((Line2D([], [], color=MUTED, marker="|", markersize=9, linestyle=""), chart.band_name))
    entries += _draw_errors(chart, ax, strip, looks)
    if chart.scene.given_guess:
        entries.append(_guessed_line(chart.scene, ax, view.x, view.y))
    if strip:
        strip.axhline(0, **REFERENCE)
    return entries


def caption(chart: Chart, ax: Any, strip: Any, title: str, entries: list[Entry]) -> None:
    """Write the words around axes whose ends are settled."""
    options = chart.scene.options
    headline, headroom = chart.headline if options.get("equation", True) else [], 0.0
    if entries and options.get("legend", True):
        has_equations = options.get("equation", True) and any(series.equation for series in chart.series)
        if has_equations or _hides_data(key(ax, entries, ncols=1 + (len(entries) > 5)), chart, ax):
            headline, headroom = [], key_above(ax, [*entries, *((Patch(visible=False), text) for text in headline)])
    dress(ax, "" if strip else chart.x_name, chart.view.name("y"), title, "     ".join(headline), headroom=headroom)
    if strip:
        dress(strip, chart.x_name, chart.residual_name)
        ax.tick_params(labelbottom=False)
    footnote(strip or ax, chart.footnote)


def _hides_data(legend: Any, chart: Chart, ax: Any) -> bool:
    """Return whether a key lies over a curve or one of a few points, even in the best place that there is for it."""
    places = [np.c_[series.curve.x, series.curve.columns["fit"]] for series in chart.series if series.curve]
    places += [np.c_[s.points.x, s.points.y] for s in chart.series if s.points and len(s.points.x) <= _FEW_POINTS]
    return bool(chart.levels or legend.get_window_extent().count_contains(ax.transData.transform(np.vstack(places))))


def _colour(position: int) -> str:
    return CATEGORIES[position % len(CATEGORIES)]


def _look(chart: Chart, position: int) -> dict[str, Any]:
    """Return the colour and shape of a series' points. Shapes tell series apart in a print without colour."""
    if chart.series[position].curve is None:
        return {"colour": _UNNAMED}
    if len(chart.series) > 1:
        return {"colour": _colour(position), "marker": MARKERS[position % len(MARKERS)]}
    return {"colour": POINTS, "alpha": 0.45} if chart.levels else {"colour": POINTS}


def _line_name(chart: Chart, series: Series) -> str:
    scene = chart.scene
    if scene.line and scene.given_guess:
        return _with_loss(scene, "least squares", scene.line.best)
    is_median = chart.view.y_back is not None and not chart.view.y_back.is_linear
    if chart.levels:
        name = "median" if is_median else series.name or "fit"
        return f"{name}, with its {chart.band_name}" if chart.band else name
    if scene.covariance and scene.covariance.estimate.design.has_errors_in_x and not is_median:
        return "York's line" if scene.covariance.estimate.design.sigma_x else "Deming's line"
    return series.name or ("fitted median" if is_median else "least squares")


def _named_entry(chart: Chart, position: int, ax: Any) -> Entry:
    series, scale = chart.series[position], scale_of(ax)
    marker = _look(chart, position)["marker"] if series.points or chart.levels else ""
    line = Line2D([], [], color=_colour(position), linewidth=1.6 * scale, marker=marker, markersize=4.5 * scale)
    has_equation = series.equation and chart.scene.options.get("equation", True)
    name = series.name if len(series.name) <= 40 else f"{series.name[:39]}…"
    return line, f"{name}: {series.equation}" if has_equation else name


def _draw_curve(chart: Chart, position: int, ax: Any) -> Any:
    """Draw a curve and its band. It goes on beyond its data, dashed, only to an end of the axis that was chosen."""
    series, colour = chart.series[position], _colour(position)
    assert series.curve
    (_, x, columns), (first, last), (low, high) = series.curve, series.span, chart.view.x_limits
    slack = 1e-9 * np.ptp(x) if len(x) else 0
    before, after = x < first - slack, x > last + slack
    inside = ~(before | after)
    shown = inside | (before & (low is not None)) | (after & (high is not None))
    width, extent = 2 * scale_of(ax) ** 2, ax.dataLim.frozen()
    # A few points show best over the line, and a cloud of them under it.
    layer = 2.5 if series.points and len(series.points.x) <= _FEW_POINTS else 4
    (line,) = ax.plot(x[inside], columns["fit"][inside], color=colour, linewidth=width, zorder=layer)
    for beyond in (x <= first + slack, x >= last - slack):
        if (beyond & shown & ~inside).any():
            ax.plot(x[beyond], columns["fit"][beyond], color=colour, linewidth=0.7 * width, linestyle="--")
    if chart.band:
        ax.fill_between(x[shown], *(columns[end][shown] for end in chart.band), color=colour, alpha=0.14, linewidth=0)
    if chart.view.log_y and series.points:
        # A curve on its way to zero would stretch the axis over any number of decades.
        ax.dataLim.set(extent)
        ax.dataLim.minpos[:] = extent.minpos
    return line


def _draw_marks(chart: Chart, position: int, ax: Any) -> Any:
    series, colour = chart.series[position], _colour(position)
    assert series.curve
    (_, x, columns), scale = series.curve, scale_of(ax)
    reach = [abs(columns[end] - columns["fit"]) for end in chart.band] if chart.band else None
    look = {"color": colour, "elinewidth": 1.6 * scale, "linewidth": scale, "markersize": 6 * scale, "zorder": 4}
    # Joined, the means of several series show an interaction as lines that are not parallel.
    form = "o" if len(chart.series) == 1 else f"{MARKERS[position]}-"
    return ax.errorbar(x, columns["fit"], reach, fmt=form, **look)


def _draw_errors(chart: Chart, ax: Any, strip: Any, looks: list[dict[str, Any]]) -> list[Entry]:
    """Draw the error bars, and the residuals where they were asked for."""
    entries: dict[str, Any] = {}
    for series, look in zip(chart.series, looks, strict=True):
        if not (points := series.points):
            continue
        if points.y_bars is not None or points.x_bars is not None:
            entries["± σ"] = _bars(ax, points, look["colour"])
        if chart.scene.options.get("residuals"):
            entries["residuals"] = _errors(ax, points.x, points.y, points.fitted, MUTED)
        if strip:
            dots(strip, points.x, points.residual, **look)
        if strip and points.sigma is not None:
            ends = points.residual + np.array([[-1], [1]]) * points.sigma
            _bars(strip, points._replace(y=points.residual, y_bars=ends, x_bars=None), look["colour"])
    return [(artist, name) for name, artist in entries.items()]


def _bars(ax: Any, points: Points, colour: str) -> Any:
    y_reach = None if points.y_bars is None else abs(np.sort(points.y_bars, axis=0) - points.y)
    x_reach = None if points.x_bars is None else abs(np.sort(points.x_bars, axis=0) - points.x)
    is_few, scale = len(points.x) <= _FEW_POINTS, scale_of(ax)
    width = (0.9 if is_few else 0.3) * scale
    look = {"elinewidth": width, "capthick": width, "capsize": 2 * scale if is_few else 0}
    return ax.errorbar(points.x, points.y, y_reach, x_reach, fmt="none", ecolor=colour, **look, zorder=2)
