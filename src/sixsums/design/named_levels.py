"""The levels that --where names. One that no row has may be misspelt, and would silently leave nothing out."""

from collections.abc import Iterator

import numpy as np

from .design import Design
from .evaluate import TRUE, Scope
from .expression import Chain, Name, Text
from .rows import Rows
from .uses import is_label, listed_items


def named_levels(design: Design) -> Iterator[tuple[Name, Text]]:
    """Yield each column of levels with each text that --where tests it for."""
    for node in design.where.walk() if design.where else ():
        if isinstance(node, Chain):
            for left, sign, right in zip(node.operands, node.operators, node.operands[1:], strict=False):
                others = listed_items(right) if sign in ("in", "not in") else [right] if sign in ("==", "!=") else []
                for column, text in (pair for other in others for pair in ((left, other), (other, left))):
                    if isinstance(column, Name) and isinstance(text, Text) and is_label(column, text, design.schema):
                        yield column, text


def levels_present(rows: Rows) -> frozenset[tuple[Name, Text]]:
    """Return those of the named levels that some of the rows have."""
    scope = Scope(rows.design.schema, rows.numbers, rows.labels)
    return frozenset(pair for pair in named_levels(rows.design) if np.any(scope.truth(Chain(pair, ("==",))) == TRUE))
