"""The fits of several groups, each in a panel of its own."""

import math
from collections.abc import Mapping
from typing import Any

from ...errors import ModelError
from .axes import settle_axes
from .chart import Chart
from .fit import caption, paint

MOST_PANELS = 36
Panel = tuple[Any, Any]
"""The axes of a fit, and those of its strip of residuals or None."""


def grid_for(count: int) -> tuple[int, int]:
    """Return the rows and columns for so many panels."""
    if count > MOST_PANELS:
        raise ModelError(
            f"There are {count:,} groups, and a figure holds up to {MOST_PANELS}. Choose some with --where."
        )
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    return math.ceil(count / columns), columns


def add_panels(figure: Any, count: int, has_strips: bool, shares_x: bool = True) -> list[Panel]:
    """Add panels that have one scale, so that they can be compared."""
    rows, columns = grid_for(count)
    heights = [3.4, 1] if has_strips else [1]
    grid = figure.add_gridspec(rows * len(heights), columns, height_ratios=heights * rows)
    panels: list[Panel] = []
    for position in range(count):
        row, column = divmod(position, columns)
        first, first_strip = panels[0] if panels else (None, None)
        ax = figure.add_subplot(grid[row * len(heights), column], sharex=first if shares_x else None, sharey=first)
        strip = figure.add_subplot(grid[2 * row + 1, column], sharex=ax, sharey=first_strip) if has_strips else None
        panels.append((ax, strip))
    return panels


def draw_panels(charts: Mapping[str, Chart], panels: list[Panel]) -> None:
    keys = [paint(chart, *panel) for chart, panel in zip(charts.values(), panels, strict=True)]
    for position, ((name, chart), panel) in enumerate(zip(charts.items(), panels, strict=True)):
        settle_axes(chart, *panel)
        # The key of a single line is the same in every panel.
        caption(chart, *panel, name, keys[position] if position == 0 or len(chart.series) > 1 else [])


def label_outer_panels(panels: list[Panel]) -> None:
    """Take the labels off the axes that have a neighbour with the same ones to their left, or below."""
    _, columns = grid_for(len(panels))
    for position, (ax, strip) in enumerate(panels):
        if position % columns:
            for own in filter(None, (ax, strip)):
                own.set_ylabel("")
                own.tick_params(labelleft=False)
        if position + columns < len(panels):
            (strip or ax).set_xlabel("")
