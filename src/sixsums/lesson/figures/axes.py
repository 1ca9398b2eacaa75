"""The ends and the ticks of a chart's axes."""

from typing import Any

from ...errors import UsageError
from ...wording import to_decimal
from .chart import Chart
from .style import (
    as_written,
    families,
    letters_across,
    width_of,
)
from .ticks import tick_dates, tick_logarithms, tick_values


def settle_axes(chart: Chart, ax: Any, strip: Any) -> None:
    """Set the ends and the ticks of the axes, once all that shares them is drawn."""
    view, lowest = chart.view, strip or ax
    ax.autoscale_view()
    _set_limits(ax.set_xlim, ax.get_xlim(), view.x_limits, "--x-range")
    _set_limits(ax.set_ylim, ax.get_ylim(), view.y_limits, "--y-range")
    if strip:
        shared = strip.get_shared_y_axes().get_siblings(strip)
        reach = 1.2 * max(abs(end) for own in shared for end in own.dataLim.intervaly) or 1
        strip.set(xlim=ax.get_xlim(), ylim=(-reach, reach))
        # A strip is too low for more than three ticks.
        tick = float(to_decimal(0.7 * reach, 1))
        strip.set_yticks([-tick, 0, tick])
    if view.log_y:
        tick_logarithms(ax.yaxis)
    for own in filter(None, (ax, strip)):
        if view.log_x:
            tick_logarithms(own.xaxis)
        elif chart.scene.x_is_date:
            tick_dates(own.xaxis, max(4, min(8, int(width_of(own) / 40))))
        elif not chart.levels:
            tick_values(own.xaxis, letters_across(own))
    if chart.levels:
        _name_levels(lowest, chart.levels)


def _set_limits(setter: Any, found: tuple[float, float], chosen: tuple[float | None, ...], flag: str) -> None:
    low, high = (own if end is None else end for own, end in zip(found, chosen, strict=True))
    if low >= high:
        raise UsageError(f"All the data lie beyond the one end of {flag} that was given. Give both ends.")
    if chosen != (None, None):
        setter(low, high)


def _name_levels(ax: Any, levels: list[str]) -> None:
    step = -(-len(levels) // 30)
    names = [as_written(level[:30]) for level in levels[::step]]
    is_crowded = len(names) * (max(map(len, names)) + 1) > letters_across(ax)
    ax.set_xticks(range(0, len(levels), step), names, rotation=90 if is_crowded else 0, fontfamily=families())
    ax.set_xlim(-0.5, len(levels) - 0.5)
