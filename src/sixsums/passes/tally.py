"""What a pass has found, and the faults that only the whole of it can show."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..design.columns import check_width
from ..design.design import Design
from ..design.expression import Name, Text
from ..design.formula import Category
from ..design.named_levels import named_levels
from ..design.rows import EXCLUDED, MISSING, WEIGHTLESS
from ..errors import DataError
from ..exact.sums.by_cell import ByCell
from ..exact.sums.cells import Labels
from ..exact.sums.running import RunningTotal
from ..exact.sums.sums import Sums
from ..read.table import Kind, Table
from ..read.values.spelling import MISSING as MISSING_SPELLINGS
from ..read.values.spelling import kind_of_counts, looks_numeric
from ..wording import counted, in_shell, listed, quoted
from .codes import Spreads, added, suspected_codes
from .group_count import check_group_count

_MOST_NOTES = 10


@dataclass
class Tally:
    """The sums of some rows, and what was learned in reading them."""

    sums: Sums
    readings: frozenset[str] = frozenset()
    """How floats were read: "decimal", "binary" or both."""
    filled: frozenset[str] = frozenset()
    """The columns that had any value."""
    spreads: Spreads = field(default_factory=dict)
    gaps: Counter[tuple[str, str]] | None = None
    """The rows dropped for a missing value, by its column and its spelling."""
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    named: frozenset[tuple[Name, Text]] = frozenset()
    """The levels that --where names and that some row has."""

    @property
    def cells(self) -> int:
        return self.sums.cells + sum(map(len, [*self.sums.effects.values(), *self.sums.folds.values()]))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.sums + other.sums,
            self.readings | other.readings,
            self.filled | other.filled,
            added(self.spreads, other.spreads),
            self.gaps + other.gaps if self.gaps and other.gaps else self.gaps or other.gaps,
            list(dict.fromkeys(self.notes + other.notes))[:_MOST_NOTES],
            self.warnings + other.warnings,
            self.named | other.named,
        )


def total(design: Design, tallies: Iterable[Tally]) -> Tally:
    running = RunningTotal[Tally]()
    for tally in tallies:
        check_size(design, running.take_in(tally).sums)
    result = running.whole()
    check_size(design, result.sums)
    return result


def check_size(design: Design, sums: Sums) -> None:
    check_group_count(design, len(sums.extents))
    if design.categories:
        check_width(design, [len(_levels(design, sums, k)[0].names) for k in range(len(design.categories))])


def _levels(design: Design, sums: Sums, factor: int) -> tuple[Labels, ByCell]:
    """Return each cell's level of a factor, and the totals of those cells."""
    key = min((key for key in sums.totals if factor in key), key=len)
    if not (totals := sums.totals[key]):
        return Labels(np.zeros(0, np.int64), []), totals
    return totals.cells.levels[len(design.spec.by) + key.index(factor)].without_unused(), totals


def _level_counts(design: Design, sums: Sums, factor: int) -> dict[str, int]:
    labels, totals = _levels(design, sums, factor)
    return dict(zip(labels.names, map(int, np.bincount(labels.codes, totals.counts()).tolist()), strict=True))


def review(design: Design, tally: Tally, table: Table) -> list[str]:
    """Refuse what only the whole pass can show to be wrong, and return its notes."""
    source = table.schema.source
    if not tally.sums.extents:
        raise _no_rows_error(design, tally, source)
    for factor, category in enumerate(design.categories):
        if category.inferred and not design.schema[category.column].declared:
            _check_levels(category, _level_counts(design, tally.sums, factor), source)
    if table.is_file and (found := next(suspected_codes(tally.spreads), None)):
        missing, real = (" ".join(f"{flag} {code}" for code in found[1]) for flag in ("--missing", "--not-missing"))
        raise DataError(f"{source}, column {found[0]} If that means missing, say {missing}; if it is real, {real}")
    return [*tally.notes, *(_gap_notes(tally.gaps, design) if tally.gaps else ()), *_absent_levels(design, tally)]


def _absent_levels(design: Design, tally: Tally) -> list[str]:
    absent: dict[str, dict[str, None]] = {}
    for column, text in named_levels(design):
        if text.value and (column, text) not in tally.named:
            absent.setdefault(column.name, {})[quoted(text.value)] = None
    return [
        f"--where names {listed([*texts])}, which no row has in {column}. Check the spelling."
        for column, texts in absent.items()
    ]


def _check_levels(category: Category, counts: dict[str, int], source: str) -> None:
    """Refuse to take numbers or dates for a category unless the user says so."""
    kind, place = kind_of_counts(counts), f"{source}, column {quoted(category.column)}"
    if kind is Kind.NUMBER and (
        words := [level for level in counts if not looks_numeric(level) and level not in MISSING_SPELLINGS]
    ):
        raise DataError(
            f"{place}: most values are numbers, but {quoted(words[0])} is not. "
            f"Mark it as missing with --missing {in_shell(words[0])}, or write C({category}) for a category."
        )
    if kind is not Kind.TEXT:
        advice = f"as.numeric({category}) for the numbers" if kind is Kind.NUMBER else "convert the column to dates"
        raise DataError(
            f"{place} holds text that looks like {kind}s, such as {quoted(next(iter(counts)))}. "
            f"Write C({category}) for a category, or {advice}."
        )


def _gap_notes(gaps: Mapping[tuple[str, str], int], design: Design) -> list[str]:
    ranked = sorted(gaps.items(), key=lambda entry: (-entry[1], entry[0]))
    parts = [f"{counted(n, 'row')} with {quoted(text) if text else 'no value'} in {name}" for (name, text), n in ranked]
    words = [
        text for (name, text), _ in ranked if text in MISSING_SPELLINGS[1:] and design.schema[name].kind is Kind.TEXT
    ]
    advice = f" If {quoted(words[0])} is a level, say --not-missing {in_shell(words[0])}." if words else ""
    return [f"Dropped for a missing value: {listed(parts, 12)}.{advice}"]


def _no_rows_error(design: Design, tally: Tally, source: str) -> DataError:
    left_out = tally.sums.rows_left_out()
    if not any(left_out):
        return DataError(f"{source} has no rows of data.")
    for name in design.schema.names:
        if name not in tally.filled:
            return DataError(f"{source}, column {quoted(name)} has no value at all.")
    reasons = {MISSING: "missing a value", EXCLUDED: "excluded by --where", WEIGHTLESS: "of zero weight"}
    counts = [f"{counted(left_out[reason], 'row')} {text}" for reason, text in reasons.items() if left_out[reason]]
    return DataError(" ".join([f"{source} has no rows to fit: {', '.join(counts)}.", *_absent_levels(design, tally)]))
