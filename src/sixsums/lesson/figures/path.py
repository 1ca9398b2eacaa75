"""A penalised fit's coefficients against the strength, above their cross-validated errors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...errors import UsageError
from ...estimators.penalised.estimate import Penalised
from ...estimators.penalised.path import Path
from ...options.figures import SheetOptions
from ...wording import printable, short_number
from .chart import check_drawable
from .sheet import drawn, given_axes
from .style import BEST, CATEGORIES, INK, MUTED, REFERENCE, dress, key_above, scale_of
from .ticks import tick_logarithms

_MOST_NAMED = len(CATEGORIES) - 1
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1)))
_FAINT = "#b8c0c9"


def draw_path(e: Penalised, response: str, options: SheetOptions, ax: Any) -> Figure:
    path, has_errors = e.path, e.path.errors is not None
    if ax is not None and len(given_axes(ax)) not in (1, 1 + has_errors):
        raise UsageError(f"This path needs one axes{', or two to show its errors' if has_errors else ''}.")
    check_drawable(np.append(path.standardised, path.strengths[0]))

    def add_axes(figure: Figure) -> list[Any]:
        return list(figure.subplots(2, sharex=True, height_ratios=(3, 2))) if has_errors else [figure.add_subplot()]

    def paint(*axes: Any) -> None:
        x_label, y_label = options.get("x_label"), options.get("y_label")
        x_label = "strength of the penalty" if x_label is None else printable(x_label)
        # In a small figure, a label on one line would be taller than its panel.
        gap = " " if scale_of(axes[0]) == 1 else "\n"
        y_label = f"change in{gap}{printable(response)}{gap}per SD" if y_label is None else printable(y_label)
        entries = _paint_coefficients(path, e.names[e.centred :], axes[0])
        if e.has_strength:
            marks = [own.axvline(path.strength, **REFERENCE | {"color": INK}) for own in axes]
            entries.append((marks[0], f"strength {short_number(path.strength)}"))
        title, headroom = printable(options.get("title") or ""), key_above(axes[0], entries) if entries else 0
        dress(axes[0], x_label if len(axes) == 1 else "", y_label, title, headroom=headroom)
        if len(axes) > 1:
            _paint_errors(path, axes[1])
            dress(axes[1], x_label, "held-out RMSE ± SE" if gap == " " else "RMSE\n± SE")
        for own in axes:
            own.set_xscale("log")
            own.set_xlim(path.strengths[-1] / 1.1, path.strengths[0] * 1.1)
            tick_logarithms(own.xaxis)

    return drawn(options, (6.6, 6.0 if has_errors else 4.4), add_axes, paint, ax)


def _paint_coefficients(path: Path, names: Sequence[str], ax: Any) -> list[tuple[Any, str]]:
    """Draw each coefficient, and return the key. Only the largest at the chosen strength have colours and names."""
    values, scale, entries = path.standardised, scale_of(ax), []
    order = np.lexsort((-np.abs(values).sum(axis=0), -np.abs(values[path.chosen])))
    ax.axhline(0, color=MUTED, linewidth=0.7 * scale)
    others = ax.plot(path.strengths, values[:, order[_MOST_NAMED:]], color=_FAINT, linewidth=0.8 * scale)
    for rank, column in enumerate(order[:_MOST_NAMED]):
        look = {"color": CATEGORIES[rank], "linestyle": _DASHES[rank // 3], "linewidth": 1.7 * scale}
        entries.append((ax.plot(path.strengths, values[:, column], **look)[0], printable(names[column])[:40]))
    return [*entries, (others[0], f"{len(others):,} more")] if others else entries


def _paint_errors(path: Path, ax: Any) -> None:
    errors, spreads, scale = path.errors, path.std_errors, scale_of(ax)
    assert errors is not None
    assert spreads is not None
    ax.fill_between(path.strengths, errors - spreads, errors + spreads, color=BEST, alpha=0.15, linewidth=0)
    ax.plot(path.strengths, errors, color=BEST, linewidth=1.7 * scale)
    ax.plot(path.strength, errors[path.chosen], "o", color=BEST, markersize=5.5 * scale)
