"""One pass for the meats of all groups: in arrays for most, and one by one for the rest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...design.design import Design
from ...design.rows import Rows, by_group
from ...estimators.rowwise.stacked_forms import ask_for_forms, stack
from ...exact.sums.by_cell import Cell
from ...exact.sums.cells import Keys
from ...exact.sums.plan import Array
from ...exact.sums.sums import Sums
from ...moments.batch_forms import centred_bread
from ...passes.revisit import Source, total_of
from ..base import Gatherer, Inference, Meat
from . import clustered, heteroscedastic, newey_west
from .base import StackedGatherer


@dataclass(frozen=True)
class _Gathered:
    together: Any
    """What the `StackedGatherer` found, or None."""
    unsure: Array
    """The groups for which it missed its tolerance."""
    alone: dict[Cell, Any]

    @property
    def cells(self) -> int:
        return len(self.alone) + (0 if self.together is None else int(self.together.cells))

    def __add__(self, later: "_Gathered") -> "_Gathered":
        alone = self.alone | {group: _plus(self.alone.get(group), part) for group, part in later.alone.items()}
        return _Gathered(_plus(self.together, later.together), np.union1d(self.unsure, later.unsure), alone)


def _plus(first: Any, later: Any) -> Any:
    return later if first is None else first if later is None else first + later


def _gathered(
    groups: Keys, together: StackedGatherer | None, is_alone: Array, each: Mapping[Cell, Gatherer], rows: Rows
) -> _Gathered:
    members = groups.places_of_rows(rows.groups)
    alone = {group: each[group](part) for group, part in by_group(rows.where(is_alone[members]))} if each else {}
    if together is None or not (is_stacked := together.is_stacked[members]).any():
        return _Gathered(None, members[:0], alone)
    found, unsure = together(rows.where(is_stacked), members[is_stacked])
    return _Gathered(found, np.unique(unsure), alone)


def _stacked_gatherer(design: Design, sums: Sums, inference: Inference) -> StackedGatherer | None:
    if len(design.clusterings) > 1 or (inference.lags or 0) > newey_west.MOST_LAGS:
        return None
    kind = clustered if design.clusterings else newey_west if inference.se == "HAC" else heteroscedastic
    needs_bread = inference.needs_leverage or kind is not heteroscedastic
    forms = stack(design, sums, lambda e: ask_for_forms(e, centred_bread(e) if needs_bread else ()))
    gatherer = kind.Gatherer(design, sums, inference, forms) if forms else None
    return gatherer if gatherer and gatherer.is_stacked.any() else None


def stacked_meats(
    design: Design, sums: Sums, inference: Inference, source: Source, make: Callable[[Cell], Gatherer | Meat]
) -> Mapping[Cell, Meat] | None:
    """Return every group's meat, or None if they must all go one by one.

    `make` builds the gatherer of a group that goes alone, or returns its meat if there is nothing to gather.
    """
    stacked, groups = _stacked_gatherer(design, sums, inference), sums.totals[()].cells
    if stacked is None:
        return None
    alone: dict[Cell, Meat] = {}

    def run(together: StackedGatherer | None, places: Array) -> _Gathered:
        each, is_alone = dict[Cell, Gatherer](), np.zeros(len(groups), bool)
        for place, group in zip(places.tolist(), groups.take(places), strict=True):
            if isinstance(made := make(group), Meat):
                alone[group] = made
            else:
                each[group], is_alone[place] = made, True
        total: _Gathered = total_of(design, sums, source, partial(_gathered, groups, together, is_alone, each))
        alone.update((group, each[group].meat(part)) for group, part in total.alone.items())
        return total

    total = run(stacked, np.flatnonzero(~(stacked.is_stacked | stacked.is_undefined)))
    if len(total.unsure):
        run(None, total.unsure)
    meats = stacked.meats(total.together)
    meats.alone = alone
    return meats
