"""The coefficients of a rolling fit over time, each in a panel with its band."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from ...design.columns import INTERCEPT
from ...errors import ModelError, UsageError
from ...exact.sums.plan import Array
from ...options.figures import SheetOptions
from ...wording import printable
from .chart import check_drawable
from .sheet import drawn, given_axes
from .style import CATEGORIES, dress, key_above, letters_across, scale_of, width_of
from .ticks import tick_dates, tick_values

_MOST_PANELS = 8
_STEPS = 2000
"""A longer history is drawn as the extremes within so many steps of time, which look the same."""


class History(NamedTuple):
    title: str
    time_name: str
    is_date: bool
    times: Array
    groups: Mapping[str, slice]
    """The windows of each group, which are in order of time."""
    terms: Mapping[str, Sequence[Array]]
    """Each term's estimates and, if there are errors, the low and the high ends of their intervals."""
    level: float | None


def draw_rolling(history: History, options: SheetOptions, ax: Any) -> Figure:
    count = len(history.terms)
    if count > _MOST_PANELS:
        raise ModelError(f"A figure holds up to {_MOST_PANELS} terms, and there are {count:,}. Choose with --term.")
    if len(history.groups) > len(CATEGORIES):
        raise ModelError(
            f"A figure holds up to {len(CATEGORIES)} groups, and there are {len(history.groups):,}. "
            "Choose some with --where."
        )
    if all(np.isnan(values[0]).all() for values in history.terms.values()):
        raise ModelError("No window has an estimate to draw. Choose a shorter --window, or give --min-rows.")
    if ax is not None and len(given_axes(ax)) != count:
        raise UsageError(f"This figure needs {count} axes, one for each term.")

    def add_axes(figure: Figure) -> list[Any]:
        return list(figure.subplots(count, sharex=True, squeeze=False).flat)

    return drawn(options, (7.4, 1.7 + 2.0 * count), add_axes, lambda *axes: _paint(history, options, axes), ax)


def _paint(history: History, options: SheetOptions, axes: Sequence[Any]) -> None:
    title, x_label, y_label = options.get("title"), options.get("x_label"), options.get("y_label")
    band = f"with {100 * history.level:g}% intervals" if history.level and title is None else ""
    for ax, (term, values) in zip(axes, history.terms.items(), strict=True):
        entries = [
            (_draw_group(ax, history.times[own], [each[own] for each in values], colour), printable(group))
            for colour, (group, own) in zip(CATEGORIES, history.groups.items(), strict=False)
        ]
        _keep_in_view(ax, values)
        is_first = ax is axes[0]
        dress(
            ax,
            printable(history.time_name if x_label is None else x_label) if ax is axes[-1] else "",
            printable(_axis_name(term, y_label, len(axes))),
            printable(", ".join(filter(None, [history.title, band])) if title is None else title) if is_first else "",
            headroom=key_above(ax, entries) if is_first and len(entries) > 1 else 0,
        )
    for ax in axes:
        if history.is_date:
            tick_dates(ax.xaxis, max(4, min(9, int(width_of(ax) / 40))))
        else:
            tick_values(ax.xaxis, letters_across(ax))


def _axis_name(term: str, given: str | None, panels: int) -> str:
    if given is None:
        return "intercept" if term == INTERCEPT else f"coefficient of {term}"
    return given if panels == 1 else f"{given} ({term})"


def _draw_group(ax: Any, times: Array, values: Sequence[Array], colour: str) -> Any:
    check_drawable(np.nan_to_num(values[0]))
    longest_step = max(10 * np.median(np.diff(times)), (times[-1] - times[0]) / 50) if len(times) > 1 else 0
    if len(times) > 2 * _STEPS:
        firsts = np.unique(np.searchsorted(times, np.linspace(times[0], times[-1], _STEPS, endpoint=False)))
        lows, highs = ([extreme.reduceat(each, firsts) for each in values] for extreme in (np.fmin, np.fmax))
        band = [np.repeat(end, 2) for end in lows[1:2] + highs[2:]]
        times = np.column_stack([times[firsts], times[np.append(firsts[1:], len(times)) - 1]]).ravel()
        values = [np.column_stack([lows[0], highs[0]]).ravel(), *band]
    # A line across a long time without rows would look like estimates.
    gaps = np.flatnonzero(np.diff(times) > longest_step) + 1
    times, values = np.insert(times, gaps, times[gaps]), [np.insert(each, gaps, np.nan) for each in values]
    if len(values) > 1:
        ax.fill_between(times, *values[1:], color=colour, alpha=0.18, linewidth=0)
    # A window between two without an estimate would not show on a line.
    is_drawn = np.pad(~np.isnan(values[0]), 1)
    alone = is_drawn[1:-1] & ~is_drawn[:-2] & ~is_drawn[2:]
    look = {"color": colour, "linewidth": 1.4 * scale_of(ax), "markersize": 3 * scale_of(ax)}
    ax.plot(times[alone], values[0][alone], "o", **look)
    return ax.plot(times, values[0], **look)[0]


def _keep_in_view(ax: Any, values: Sequence[Array]) -> None:
    """Let a line and its band run off the axes where the band is far wider than elsewhere, as in short windows."""
    if len(values) > 1 and np.isfinite(widths := values[2] - values[0]).any():
        reach = 3 * np.nanmedian(widths)
        low, high = ax.get_ylim()
        if reach:
            sound = values[0][widths <= reach]
            ax.set_ylim(max(low, sound.min() - reach), min(high, sound.max() + reach))
