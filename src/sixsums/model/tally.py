"""What a pass has found, and the faults that only the whole of it can show."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..errors import DataError
from ..exact.running import RunningTotal
from ..exact.sums import Sums
from ..read.table import Footing, Kind
from ..read.values.spelling import kind_of_counts, looks_numeric
from ..wording import counted, quoted
from .design import check_width
from .limits import MOST_GROUPS
from .model import Model
from .prepare import EXCLUDED, MISSING, WEIGHTLESS


@dataclass
class Tally:
    """The sums of some rows, and what was learned in reading them."""

    sums: Sums
    readings: frozenset[str] = frozenset()
    """How floats were read: "decimal", "binary" or both."""
    filled: frozenset[str] = frozenset()
    """The columns that had any value."""
    warnings: list[str] = field(default_factory=list)
    footings: list[Footing] = field(default_factory=list)

    @property
    def cells(self) -> int:
        return self.sums.cells

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.sums + other.sums,
            self.readings | other.readings,
            self.filled | other.filled,
            self.warnings + other.warnings,
            self.footings + other.footings,
        )


def total(model: Model, tallies: Iterable[Tally]) -> Tally:
    running = RunningTotal[Tally]()
    for tally in tallies:
        check_size(model, running.take_in(tally).sums)
    result = running.whole()
    check_size(model, result.sums)
    return result


def check_size(model: Model, sums: Sums) -> None:
    if len(sums.extents) > MOST_GROUPS:
        raise DataError(f"--by gives more than {MOST_GROUPS:,} groups, which is the limit. Is it a column of IDs?")
    if model.categories:
        check_width(model, [len(_level_counts(model, sums, k)) for k in range(len(model.categories))])


def _level_counts(model: Model, sums: Sums, factor: int) -> dict[str, int]:
    key = min((key for key in sums.totals if factor in key), key=len)
    position = len(model.spec.by) + key.index(factor)
    counts: dict[str, int] = {}
    for cell, row in sums.totals[key].items():
        counts[cell[position]] = counts.get(cell[position], 0) + row[0]
    return counts


def review(model: Model, tally: Tally, source: str) -> list[str]:
    """Refuse what only the whole pass can show to be wrong, and return its warnings."""
    if not tally.sums.extents:
        raise _no_rows_error(model, tally, source)
    for factor, category in enumerate(model.categories):
        is_guess = category.inferred and not model.schema[category.column].declared
        counts = _level_counts(model, tally.sums, factor) if is_guess else {}
        if counts and kind_of_counts(counts) is Kind.NUMBER and (words := [w for w in counts if not looks_numeric(w)]):
            raise DataError(
                f"{source}, column {quoted(category.column)}: most values are numbers, but {quoted(words[0])} is not. "
                f"Mark it as missing with --missing {quoted(words[0])}, or write C({category}) for a category."
            )
    if not tally.footings:
        return tally.warnings
    from ..read.text.totals import check_last_rows

    return tally.warnings + check_last_rows(tally.footings)


def _no_rows_error(model: Model, tally: Tally, source: str) -> DataError:
    left_out = tally.sums.rows_left_out()
    if not any(left_out):
        return DataError(f"{source} has no rows of data.")
    for name in model.schema.names:
        if name not in tally.filled:
            return DataError(f"{source}, column {quoted(name)} has no value at all.")
    reasons = {MISSING: "missing a value", EXCLUDED: "excluded by --where", WEIGHTLESS: "of zero weight"}
    counts = [f"{counted(left_out[reason], 'row')} {text}" for reason, text in reasons.items() if left_out[reason]]
    return DataError(f"{source} has no rows to fit: {', '.join(counts)}.")
