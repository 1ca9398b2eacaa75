"""The coefficients of one fit or several, each with its interval."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...errors import ModelError, UsageError
from ...options.figures import SheetOptions
from ...report.model_table import Column
from ...wording import listed, printable
from .chart import check_drawable
from .sheet import drawn, given_axes
from .style import (
    CATEGORIES,
    GRID,
    MARKERS,
    REFERENCE,
    as_written,
    dress,
    families,
    key_above,
    letters_across,
    scale_of,
)
from .ticks import tick_values

_MOST_TERMS = 60


def draw_coefficients(terms: Sequence[str], fits: Sequence[Column], options: SheetOptions, ax: Any) -> Figure:
    if len(terms) > _MOST_TERMS or len(fits) > len(CATEGORIES):
        raise ModelError(
            f"A plot of coefficients holds up to {_MOST_TERMS} terms and {len(CATEGORIES)} fits, and there are "
            f"{len(terms):,} and {len(fits):,}. Choose terms with --keep in a table."
        )
    if ax is not None and len(given_axes(ax)) != 1:
        raise UsageError("A plot of coefficients needs one axes.")
    height = max(2.4, 1.0 + 0.2 * len(fits) + len(terms) * (0.18 + 0.1 * len(fits)))
    return drawn(
        options, (6.6, height), lambda figure: [figure.add_subplot()], lambda own: _paint(terms, fits, options, own), ax
    )


def _paint(terms: Sequence[str], fits: Sequence[Column], options: SheetOptions, ax: Any) -> None:
    scale, entries = scale_of(ax), []
    ax.axvline(0, **REFERENCE)
    for position, fit in enumerate(fits):
        rows = [fit.terms.get(term, {}) for term in terms]
        estimate, low, high = np.array([[row.get(k) for row in rows] for k in ("estimate", "ci_low", "ci_high")], float)
        check_drawable(np.nan_to_num(estimate))
        y = np.arange(len(terms)) + min(0.2, 0.7 / len(fits)) * (position - (len(fits) - 1) / 2)
        look = {"color": CATEGORIES[position], "elinewidth": 1.6 * scale, "markersize": 5.5 * scale}
        marks = ax.errorbar(estimate, y, xerr=[estimate - low, high - estimate], fmt=MARKERS[position], **look)
        entries.append((marks, printable(fit.name)))
    is_doubtful = [any(fit.terms.get(term, {}).get("note") for fit in fits) for term in terms]
    names = [f"{term} (!)" if doubtful else term for term, doubtful in zip(terms, is_doubtful, strict=True)]
    levels = listed(list(dict.fromkeys(f"{100 * fit.level:g}%" for fit in fits if not fit.penalty)), joiner="or")
    x_label = options.get("x_label")
    dress(
        ax,
        (f"estimate, with its {levels} interval" if levels else "estimate") if x_label is None else printable(x_label),
        printable(options.get("y_label") or ""),
        printable(options.get("title") or ""),
        grid=False,
        headroom=key_above(ax, entries) if len(fits) > 1 else 0,
    )
    ax.grid(axis="x", color=GRID, linewidth=0.7 * scale)
    ax.set_yticks(range(len(terms)), [as_written(printable(name)[:50]) for name in names], fontfamily=families())
    ax.set_ylim(len(terms) - 0.5, -0.5)
    # The names of the terms take part of the width.
    tick_values(ax.xaxis, letters_across(ax) - min(50, max(map(len, names))))
