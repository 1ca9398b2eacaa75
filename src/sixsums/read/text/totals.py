"""Rows of totals among the data, which are left out only if their numbers prove it or the user says so."""

import re
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from ...errors import DataError
from ...exact.sums.plan import Array
from ...wording import counted, quoted
from ..buffers import single, values_of
from ..table import Batch

_TOTAL = (
    "totals?|totale?s|totale|totaal|sums?|summe|suma|somme|(?:ins)?gesamt(?:summe|ergebnis)?|overall|Σ|合計|合计|总计"
)
_AVERAGE = r"mean|mittelwert|moyenne|median|std\.? ?dev|stdev|standard deviation"
_SURE = rf"(?:grand |sub-?|overall )?(?:{_TOTAL}|{_AVERAGE})\.?\s*(?:[:(=].*)?"
# "Average" is also a rating, and "Total Recall" a film.
_UNSURE = (
    r"(?:average|avg)\.?\s*(?:[:(=].*)?|all|.* (?:(?:sub-?)?total|average|mean|ergebnis)|(?:sub-?|grand )?total .*"
)
_STEMS = "tota|sum|somme|gesamt|ergebnis|all|mean|av[eg]|mittelw|moyen|median|dev|σ|計|计"
is_total = re.compile(f"{_SURE}|{_UNSURE}", re.IGNORECASE).fullmatch
_is_sure = re.compile(_SURE, re.IGNORECASE).fullmatch
# These are also names and states, so they count only after a total or a gap.
is_statistic = re.compile(
    r"(sd|se|sem|std|n|count|min|max|minimum|maximum|var|variance|range|cv|%?rsd|mode|standard error|slope|intercept"
    r"|r\^?[2²]|rsq)\.?\s*[:=]?",
    re.IGNORECASE,
).fullmatch
# With fewer rows above it, a last row is too often their sum by chance: 1, 2, 3.
_ROWS_TO_WARN, _ROWS_TO_REFUSE = 3, 5
_MOST_AFTERTHOUGHTS = 15
_SMALL_BYTES = 1 << 16


class Label(NamedTuple):
    column: int
    text: str
    may_be_level: bool
    """Whether the label is data unless its numbers prove otherwise, as "Total Recall" is."""


def find_labels(columns: Mapping[int, Any], texts: Collection[int], known_levels: Collection[str]) -> dict[int, Label]:
    """Return the rows that are labelled as totals, and the statistics under them. `texts` are the columns of text."""
    found: dict[int, Label] = {}
    for position, column in columns.items():
        column = single(column)
        if not _may_hold_totals(column):
            continue
        for cell, rows in _rows_by_label(column).items():
            is_lone_average = cell.lower().startswith(("average", "avg")) and len(rows) == 1
            may_be_level = position in texts and not _is_sure(cell) and not is_lone_average
            # Totals never come twice in a row.
            if cell in known_levels or (may_be_level and (np.diff(rows) == 1).any()):
                continue
            for row in rows.tolist():
                found.setdefault(row, Label(position, cell, may_be_level))
                below = row + 1
                while not may_be_level and below < len(column) and is_statistic(text := column[below].as_py().strip()):
                    found.setdefault(below, Label(position, text, False))
                    below += 1
    return dict(sorted(found.items()))


def _may_hold_totals(column: Any) -> bool:
    """Return whether a column has part of a total's label. One search of all its text is far quicker than many."""
    characters = getattr(column, "dictionary", column).buffers()[2] or pa.py_buffer(b"")
    # Arrow's functions take longer to import than a small file takes to fit.
    if len(characters) < _SMALL_BYTES:
        return bool(re.search(_STEMS, characters.to_pybytes().decode(errors="replace").lower()))
    import pyarrow.compute as pc

    ends = pa.py_buffer(np.array([0, len(characters)], np.int32))
    whole = pa.Array.from_buffers(pa.string(), 1, [None, ends, characters])
    return bool(pc.match_substring_regex(whole, _STEMS, ignore_case=True)[0].as_py())


def _rows_by_label(column: Any) -> dict[str, Array]:
    """Return each label of totals in a column, trimmed, with the rows that have it."""
    import pyarrow.compute as pc

    encoded = column.dictionary_encode()
    is_label = values_of(pc.match_substring_regex(encoded.dictionary, rf"(?i)^\s*(?:{_SURE}|{_UNSURE})\s*$"))
    codes = values_of(encoded.indices)
    rows = np.flatnonzero(is_label[codes])
    rows = rows[np.argsort(codes[rows], kind="stable")]
    runs = np.split(rows, np.flatnonzero(np.diff(codes[rows])) + 1) if len(rows) else []
    found: dict[str, Array] = {}
    for run in runs:
        cell = column[int(run[0])].as_py().strip()
        found[cell] = np.union1d(found[cell], run) if cell in found else run
    return found


def column_totals(columns: list[Array]) -> Array:
    """Return how many values each column has, and their rough sum."""
    with np.errstate(all="ignore"):
        totals = np.array([[len(column) for column in columns], [column.sum(dtype=float) for column in columns]])
        for k in np.flatnonzero(np.isnan(totals[1])):
            present = columns[k][~np.isnan(columns[k])]
            totals[:, k] = len(present), present.sum()
    return totals


def _agree(shown: Array, true: Array) -> Array:
    """Return which numbers are these true ones, shown with fewer places."""
    places = [Decimal(repr(value)).normalize().as_tuple().exponent for value in np.nan_to_num(shown).tolist()]
    allowed = np.minimum(10.0 ** np.minimum(places, 0) / 2, np.abs(shown) / 100) + np.abs(shown) * 1e-7
    return np.asarray(np.abs(true - shown) <= allowed)


def _is_proven(row: Array, blocks: list[Array], means_alone: bool) -> bool:
    """Return whether each number of a row is the sum or the mean of its column, over the last few blocks of rows."""
    with np.errstate(all="ignore"):
        counts, sums = np.cumsum(blocks[::-1], axis=0).transpose(1, 0, 2)
        is_sum, is_mean = _agree(row, sums) & (counts > 0), _agree(row, sums / counts)
    is_telling = is_sum.any(axis=1) | (means_alone and not np.isnan(row).all())
    return bool(((is_sum | is_mean | np.isnan(row)).all(axis=1) & is_telling).any())


class Sifted(NamedTuple):
    totals: list[int]
    """The rows to leave out."""
    blocks: list[Array]
    """The column totals of the rows before, between and after them."""


def sift(batch: Batch, labels: dict[int, Label], choice: str | None, earlier: Callable[[], list[Array]]) -> Sifted:
    """Judge the labelled rows of a batch. `earlier` gives the blocks of the batches before it, at some cost."""
    columns = [numbers.values if numbers.divisor == 1 else numbers.floats() for numbers in batch.numbers.values()]
    found, levels, start = Sifted([], []), set[str](), 0
    for row, label in labels.items():
        if label.text in levels:
            continue
        values = np.array([column[row] for column in columns], float)
        block = column_totals([column[start:row] for column in columns])
        means_alone = not label.may_be_level or "total" not in label.text.lower()
        is_total = (
            (row == start > 0 and bool(is_statistic(label.text)))
            or _is_proven(values, [block], means_alone)
            or _is_proven(values, [*earlier(), *found.blocks, block], means_alone)
        )
        if not is_total and label.may_be_level and all(labels[other].text != label.text for other in found.totals):
            levels.add(label.text)
        elif is_total or choice == "drop":
            found.totals.append(row)
            found.blocks.append(block)
            start = row + 1
        # With a value missing, the row is not fitted either way.
        elif not np.isnan(values).any():
            raise DataError(
                f"{batch.place(row)} is labelled {quoted(label.text)}, but its numbers are not the sums or the means "
                "of the rows above it. If such rows hold totals, say --totals drop; if they are data, --totals keep."
            )
    found.blocks.append(column_totals([column[start:] for column in columns]))
    if found.totals:
        more = f", as were {counted(len(found.totals) - 1, 'more row')}" if len(found.totals) > 1 else ""
        batch.warnings.append(
            f"{batch.place(found.totals[0])}, {quoted(labels[found.totals[0]].text)}, was left out as totals{more}."
        )
    return found


def has_afterthoughts(batch: Batch, labels: dict[int, Label], sifted: Sifted) -> bool:
    """Return whether a few last rows, fewer than those above, follow what is labelled as the total of all."""
    if not sifted.totals or labels[sifted.totals[-1]].may_be_level or "sub" in labels[sifted.totals[-1]].text.lower():
        return False
    complete_rows = sifted.blocks[-1][0].min()
    return bool(0 < complete_rows < min(_MOST_AFTERTHOUGHTS, sifted.totals[0]))


def ends_far_out(batch: Batch) -> bool:
    """Return whether the last row has a number twice the size of any above it, as the sum of many rows has."""
    sizes = (np.abs(numbers.values) for numbers in batch.numbers.values() if batch.rows)
    return any(size[-1] > 2 * np.fmax.reduce(size[:-1], initial=0) for size in sizes)


def sift_last_row(batch: Batch, blocks: list[Array], choice: str | None) -> Sifted:
    """Judge an unlabelled last row. Raises DataError if it is the sum of many above it, in every column used."""
    if choice == "drop":
        batch.warnings.append(f"{batch.place(batch.rows - 1)} was left out as totals.")
        return Sifted([batch.rows - 1], [])
    plain = [k for k, numbers in enumerate(batch.numbers.values()) if numbers.divisor == 1]
    row = np.array([numbers.values[-1] for numbers in batch.numbers.values()], float)[plain]
    with np.errstate(all="ignore"):
        counts, sums = np.sum(blocks, axis=0)[:, plain]
        if plain and counts.min() > _ROWS_TO_WARN and (_agree(row, sums - row) & (row != 0)).all():
            finding = f"{batch.place(batch.rows - 1)}: the last row equals the sum of the rows above it"
            if counts.min() > _ROWS_TO_REFUSE:
                raise DataError(f"{finding}. If it holds totals, say --totals drop; if it is data, --totals keep.")
            batch.warnings.append(f"{finding}, and was kept. If it holds totals, say --totals drop.")
    return Sifted([], [])
