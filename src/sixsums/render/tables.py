"""Results with many rows, as documents: frames and grouped fits."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..explain.document import Block, Heading, Table
from ..model.model import Model
from ..stats.many import STATISTICS
from ..stats.summary import TermRow
from ..wording import counted
from .summary import model_conditions, number_text, said


def frame_blocks(
    names: Sequence[str], columns: Sequence[Sequence[Any]], total: int, notes: Sequence[str], text_columns: int = 0
) -> list[Block]:
    rows = [[number_text(value) for value in row] for row in zip(*columns, strict=True)]
    more = [said(f"The first {len(rows)} of {counted(total, 'row')}.")] * (total > len(rows))
    return [Table(names, rows, text_columns), *more, *(said("Note:", note) for note in notes)]


def group_blocks(
    model: Model, columns: Mapping[str, Any], notes: Sequence[str], most: int | None = None
) -> list[Block]:
    names, by = list(columns), len(model.spec.by)
    status, terms = columns[names[by]], names[by + 2 + len(STATISTICS) :]
    per_term = len(TermRow._fields) - 1 + any(name.endswith("_exact") for name in terms[len(TermRow._fields) - 1 :][:1])
    estimates = [name for k, name in enumerate(terms) if k % per_term in (0, 1, len(TermRow._fields) - 1)]
    shown = [*names[:by], names[by + 1], *estimates, names[by + 5], names[by + 4]]
    header = ["std. error" if name in terms and terms.index(name) % per_term == 1 else name for name in shown]
    values = [
        list(columns[name][:most]) if isinstance(columns[name], list) else columns[name][:most].tolist()
        for name in shown
    ]
    values[:by] = [list(map(str, levels)) for levels in values[:by]]
    troubles = [
        said(f"{', '.join(levels[row] for levels in values[:by])}:", reason)
        for row, reason in enumerate(status[:most])
        if reason != "ok"
    ]
    conditions = list(model_conditions(model))
    table = frame_blocks(header, values, len(status), notes, by)
    return [
        Heading(f"{model.spec.formula}, by {', '.join(model.spec.by)}", 1),
        *table,
        *[said(*conditions)] * bool(conditions),
        *troubles,
    ]
