"""Results with many rows, as documents: frames and grouped fits."""

from collections.abc import Sequence
from typing import Any

from ..wording import counted
from .document import Block, Heading, Table
from .phrases import number_text, said
from .result import GroupedResult


def frame_blocks(
    names: Sequence[str], columns: Sequence[Sequence[Any]], total: int, notes: Sequence[str], text_columns: int = 0
) -> list[Block]:
    rows = [[number_text(value) for value in row] for row in zip(*columns, strict=True)]
    more = [said(f"The first {len(rows)} of {counted(total, 'row')}.")] if total > len(rows) else []
    return [Table(names, rows, text_columns), *more, *(said("Note:", note) for note in notes)]


def group_blocks(result: GroupedResult, notes: Sequence[str], most: int | None = None) -> list[Block]:
    table = result.table()
    levels = [list(map(str, column[:most])) for column in table.levels.values()]
    shown = [(table.name(None, "n"), table.statistics["n"])]
    for term, fields in table.terms.items():
        for field, values in fields.items():
            if field in ("estimate", "exact", "f") or field.startswith("cov_"):
                shown.append((table.name(term, field), values))
            elif (field == "std_error" and "strength" not in table.statistics) or (field == "p" and "f" in fields):
                shown.append(("p" if field == "p" else "std. error", values))
    names = ("r2", "strength" if "strength" in table.statistics else "sigma", "cv_rmse")
    shown += [(table.name(None, name), table.statistics[name]) for name in names if name in table.statistics]
    header, columns = [*table.levels, *(name for name, _ in shown)], [values[:most].tolist() for _, values in shown]

    blocks: list[Block] = [Heading(result.title, 1)]
    blocks += frame_blocks(header, [*levels, *columns], len(table.status), notes, text_columns=len(levels))
    if result.conditions:
        blocks.append(said(*result.conditions))
    reasons = zip(zip(*levels, strict=True), table.status, strict=False)
    return blocks + [said(f"{', '.join(group)}:", reason) for group, reason in reasons if reason != "ok"]
