"""The first try at every window: running sums in balls, which slide from one window to the next."""

from dataclasses import replace
from typing import Any

from ...design.design import Design
from ...design.series import Series
from ...exact.algebra.solve import Noise
from ...exact.batch.playing import Answers, Player
from ...exact.batch.sweep import BatchSolution
from ...exact.batch.tape import Tape
from ...exact.sums.plan import Array
from ...exact.sums.sums import Sums
from ...moments.products import Products
from ...moments.windowed import RowInputs, Windowed
from ..batch import BatchEstimate
from ..batch_solver import Ask, is_recordable, question_of


class _WindowEstimate(BatchEstimate):
    moments: Windowed

    def __init__(self, design: Design, sums: Sums, dropped: tuple[str, ...], tape: Tape, inputs: RowInputs) -> None:
        self._tape, self._inputs = tape, inputs
        super().__init__(design, sums, dropped)

    def _moments(self) -> Products:
        names = (*self.columns.names, "")
        return Windowed(self.design.layout, self.sums, self.columns.items, names, self._tape, self._inputs)

    def _rows(self) -> Any:
        return self._tape.count()

    def _solved(self, noise: Noise) -> BatchSolution:
        return BatchSolution(self.moments.gram, self.moments.origins)


class Slider:
    """Answers one question for stretch after stretch of windows, on any thread, and keeps its tapes."""

    def __init__(self, design: Design, whole: Sums, ask: Ask) -> None:
        """The sums of all the rows give the levels, and bound the noise of every window."""
        self._design, self._whole, self._ask = design, whole, ask
        self._players: dict[Any, Player] = {}

    def slide(
        self,
        series: Series,
        levels: list[list[str]],
        starts: Array,
        ends: Array,
        answers: Answers | None = None,
        dropped: tuple[str, ...] = (),
    ) -> Answers | None:
        """Return the answers without some columns, in the arrays given if any; or None if no tape can hold them."""
        indicated = tuple((factor, level) for factor, own in enumerate(levels) for level in own)
        arrays, atoms = [series.indicator([level]) for level in indicated], []
        for atom in series.atoms:
            atoms.append(tuple(range(len(arrays), len(arrays) + len(atom.factors[0]))))
            arrays += atom.factors[0]
        inputs, denominators = RowInputs(tuple(atoms), indicated), tuple(atom.factors[1] for atom in series.atoms)
        sums = replace(self._whole, denominators=denominators)
        if not is_recordable(self._design, sums):
            return None
        if (known := (inputs, denominators, dropped)) not in self._players:
            tape = Tape(in_balls=True)
            question = question_of(_WindowEstimate(self._design, sums, dropped, tape, inputs), self._ask)
            self._players[known] = Player(tape, question)
        answers = answers or Answers.empty(self._players[known].results, len(starts))
        self._players[known].in_balls([(values, 0) for values in arrays], answers, (starts, ends))
        return answers
