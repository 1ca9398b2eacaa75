"""The meats of a fit with instruments and of its first stages, gathered in the same pass."""

from dataclasses import dataclass, replace
from operator import add
from typing import Any

from ..design.rows import Rows
from ..estimators.instruments.two_stage import Instrumented
from .base import Gatherer, Inference, Meat


@dataclass(frozen=True)
class _Shares:
    parts: tuple[Any, ...]

    @property
    def cells(self) -> int:
        return int(self.parts[0].cells)

    def __add__(self, other: "_Shares") -> "_Shares":
        return _Shares(tuple(map(add, self.parts, other.parts)))


class StagesGatherer:
    def __init__(self, kind: Any, estimate: Instrumented, inference: Inference) -> None:
        stages = [stage for stage in estimate.first_stages if stage.df_resid]
        self._gatherers: list[Gatherer] = [kind(each, inference) for each in (estimate, *stages)]

    def __call__(self, rows: Rows) -> _Shares | None:
        parts = tuple(gatherer(rows) for gatherer in self._gatherers)
        return None if parts[0] is None else _Shares(parts)

    def meat(self, total: _Shares) -> Meat:
        second, *first = (gatherer.meat(part) for gatherer, part in zip(self._gatherers, total.parts, strict=True))
        return replace(second, first_stages=tuple(first))
