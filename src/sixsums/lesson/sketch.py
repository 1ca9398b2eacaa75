"""Figures in characters, for the terminal."""

import numpy as np

from ..exact.sums.plan import Array
from ..wording import short_date, short_number
from .scene import Scene

_COLUMNS, _ROWS, _FEW_ROWS = 60, 15, 9


class _Canvas:
    def __init__(self, x: tuple[float, float], y: tuple[float, float], rows: int = _ROWS) -> None:
        self._ranges, self._rows, self._cells = (x, y), rows, np.full((rows, _COLUMNS), " ")

    def _cell(self, axis: int, values: Array) -> Array:
        low, high = (end / 2 for end in self._ranges[axis])
        with np.errstate(all="ignore"):
            share = (values / 2 - low) / (high - low) if high > low else np.full(len(values), 0.5)
        return np.asarray(np.rint(np.nan_to_num(share, nan=-1).clip(-1, 2) * ((_COLUMNS, self._rows)[axis] - 1)), int)

    def mark(self, x: Array, y: Array, sign: str) -> None:
        columns, rows = self._cell(0, x), self._cell(1, y)
        inside = (columns >= 0) & (columns < _COLUMNS) & (rows >= 0) & (rows < self._rows)
        self._cells[self._rows - 1 - rows[inside], columns[inside]] = sign

    def shows(self, sign: str) -> bool:
        return sign in self._cells

    def lines(self, x_name: str, y_name: str, key: str, x_ends: list[str] | None = None) -> list[str]:
        (left, right), (low, high) = ([short_number(end, 4) for end in ends] for ends in self._ranges)
        left, right = x_ends or (left, right)
        margin = max(len(low), len(high)) + 2
        edges = [high, *[""] * (self._rows - 2), low]
        body = [f"{edge:>{margin}} │{''.join(row)}" for edge, row in zip(edges, self._cells, strict=True)]
        indent = " " * (margin + 1)
        between = x_name[: 20 if x_ends else 40].center(_COLUMNS + 1 - len(left) - len(right))
        return [
            indent + y_name[:_COLUMNS],
            *body,
            f"{indent}└{'─' * _COLUMNS}",
            indent + left + between + right,
            indent + key,
        ]


def sketch(scene: Scene, kind: str) -> list[str]:
    if kind == "surface":
        return _contours(scene)
    return _points(scene, kind == "guess", _ROWS) if kind in ("fit", "guess") else []


def small_sketch(scene: Scene) -> list[str]:
    return _points(scene, False, _FEW_ROWS) if scene.sample else []


def _points(scene: Scene, is_guess: bool, rows: int) -> list[str]:
    """Draw the points with their line or curves; or, with several predictors, observed against fitted."""
    sample, has_x = scene.points(), scene.abscissa is not None
    x, y = sample.columns["x" if has_x else "fitted"], sample.columns["y"]
    across = np.linspace(x.min(), x.max(), _COLUMNS)
    if scene.line:
        name, lines = "best line", [scene.line_at(scene.line.best, across)]
    elif has_x:
        name, lines = (
            "fit",
            [np.interp(across, curve.x, curve.columns["fit"]) for curve in scene.curves if len(curve.x)],
        )
    else:
        name, lines = "observed = fitted", [across]
    if is_guess:
        name, lines = "guessed line", [scene.line_at(scene.guess, across)]
    heights = np.concatenate([y, *lines])
    if not np.isfinite(heights).all():
        return []
    canvas = _Canvas((x.min(), x.max()), (heights.min(), heights.max()), rows)
    for line in lines:
        canvas.mark(across, line, "·")
    canvas.mark(x, y, "o")
    ends = [short_date(end * float(scene.days_per_x)) for end in (x.min(), x.max())] if scene.x_is_date else None
    points = f"o {len(sample):,} sampled points" if sample.note else "o points"
    return canvas.lines(scene.name("x") if has_x else "fitted", scene.name("y"), f"{points}   · {name}", ends)


def _contours(scene: Scene) -> list[str]:
    surface = scene.surface()
    first, second = surface.axes
    canvas = _Canvas((first.low, first.high), (second.low, second.high))
    for ring in zip(*surface.rings(np.array([0.5, 1.0]), 400), strict=True):
        canvas.mark(ring[0], ring[1], "·")
    marks = {"G": surface.place(scene.guess)} if scene.line else {}
    for sign, (p, q) in (marks | {"+": surface.best}).items():
        canvas.mark(np.array([p]), np.array([q]), sign)
    guess = "   G guess" if canvas.shows("G") else ""
    return canvas.lines(first.label, second.label, f"· contours of S   + minimum{guess}")
