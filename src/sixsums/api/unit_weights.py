"""An unweighted fit as the weighted one in which every weight is 1, so that the two can be merged."""

from dataclasses import replace
from typing import Any

from ..design.design import Design
from ..design.expression import Call
from ..exact.sums.by_cell import ByCell
from ..exact.sums.sums import Sums
from .record import Record


def with_unit_weights(record: Record, weighted: Design) -> Record:
    """Return the record of a fit without categories or groups under a design that adds a column of weights to it."""
    design, sums = record.design, record.sums
    if design.weight or not weighted.weight:
        return record
    # Each atom of the weighted design is one of this design's, or the weight, or the weight's logarithm.
    own = [design.atom_position.get(atom) for atom in weighted.atoms]
    logarithm, position = weighted.atom_position[Call("log", (weighted.weight,))], design.layout.positions[()]
    totals = [
        0
        if logarithm in monomial
        else sums.totals[()][()][position[tuple(sorted(k for atom in monomial if (k := own[atom]) is not None))]]
        for monomial in weighted.layout.monomials[()]
    ]
    extents: list[Any] = []
    for atom, k in enumerate(own):
        constant = float(atom != logarithm)
        extents += [-constant, constant, 0.0] if k is None else sums.extents[()][3 * k : 3 * k + 3]
    denominators = tuple(1 if k is None else sums.denominators[k] for k in own)
    sums = Sums(
        weighted.layout.monomials, denominators, {(): ByCell([()], totals)}, ByCell([()], extents), sums.left_out
    )
    return replace(record, design=weighted, sums=sums, reading_warnings=record.warnings, spreads={})
