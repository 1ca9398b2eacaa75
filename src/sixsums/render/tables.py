"""Results with many rows, as documents: frames and grouped fits."""

from collections.abc import Sequence
from typing import Any

from ..explain.document import Block, Heading, Table
from ..model.model import Model
from ..stats.group_table import GroupTable
from ..wording import counted
from .summary import model_conditions, number_text, said


def frame_blocks(
    names: Sequence[str], columns: Sequence[Sequence[Any]], total: int, notes: Sequence[str], text_columns: int = 0
) -> list[Block]:
    rows = [[number_text(value) for value in row] for row in zip(*columns, strict=True)]
    more = [said(f"The first {len(rows)} of {counted(total, 'row')}.")] * (total > len(rows))
    return [Table(names, rows, text_columns), *more, *(said("Note:", note) for note in notes)]


def group_blocks(model: Model, table: GroupTable, notes: Sequence[str], most: int | None = None) -> list[Block]:
    levels = [list(map(str, column[:most])) for column in table.levels.values()]
    shown = [(table.name(None, "n"), table.statistics["n"])]
    for term, fields in table.terms.items():
        shown += [(table.name(term, "estimate"), fields["estimate"]), ("std. error", fields["std_error"])]
        shown += [(table.name(term, "exact"), fields["exact"])] if "exact" in fields else []
    shown += [(table.name(None, name), table.statistics[name]) for name in ("r2", "sigma")]
    header, columns = [*table.levels, *(name for name, _ in shown)], [values[:most].tolist() for _, values in shown]

    blocks: list[Block] = [Heading(f"{model.spec.formula}, by {', '.join(model.spec.by)}", 1)]
    blocks += frame_blocks(header, [*levels, *columns], len(table.status), notes, text_columns=len(levels))
    if conditions := list(model_conditions(model)):
        blocks.append(said(*conditions))
    reasons = zip(zip(*levels, strict=True), table.status, strict=False)
    return blocks + [said(f"{', '.join(group)}:", reason) for group, reason in reasons if reason != "ok"]
