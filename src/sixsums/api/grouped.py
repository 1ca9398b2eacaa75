"""One model fitted to each group of rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Unpack, cast

from ..caching import cached_property
from ..errors import UsageError
from ..exact.sums.by_cell import Cell
from ..files import PathLike
from ..inference.lines import MOST_LINES, slopes_of_groups
from ..inference.summary import named_counts
from ..options.declaring import check_keywords, declared, with_keywords
from ..options.figures import FigureOptions
from ..options.lesson import SceneOptions
from ..options.questions import CoefficientQuestions, Questions
from ..report.group_table import GroupTable, in_arrow
from ..report.result import GroupedResult
from ..wording import counted, printable
from .base import Fitted
from .fit import Fit
from .group_keys import cell_of, group_label
from .groups import Groups, tabulate
from .one_group import OneGroup
from .results import design_conditions, result_of, settings_of, status_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..report.document import Block
    from .frames import Frame

NO_ROWS = "No row of this group could be used."
_MOST_REMEMBERED = 1000
_FEWEST_WRITTEN_ALIKE = 32


class GroupedFits(Fitted, Mapping[Any, Fit]):
    """A mapping from each group to its `Fit`, as in `fits["north"]` or `fits["north", 2024]`.

    A group with no usable row has no fit, but the tables show it.
    """

    @cached_property
    def _groups(self) -> Groups:
        return Groups(self._record)

    def __len__(self) -> int:
        return len(self._record.sums.extents)

    def __iter__(self) -> Iterator[Any]:
        first, *others = (keys[self._groups.is_fitted] for keys in self._groups.keys.values())
        return zip(first, *others, strict=True) if others else iter(first)

    def __contains__(self, key: Any) -> bool:
        return cell_of(key) in self._record.sums.extents

    def __getitem__(self, key: Any) -> Fit:
        record, source, cell = self._record, self._source, cell_of(key)
        if cell not in record.sums.extents:
            raise KeyError(f"{key!r} has no fit. {self._why_no_fit(cell)}" if cell in self._groups.cells else key)
        own = record.of_group(cell)
        if source is None:
            return Fit(own)
        table, index = OneGroup(source.table, record.design.spec.by, cell), source.row_index
        return Fit(own, source._replace(table=table, row_index=index and cache(lambda: index()[table.mask()])))

    def _why_no_fit(self, cell: Cell) -> str:
        return self._record.design.failures.get(cell, NO_ROWS)

    @property
    def warnings(self) -> list[str]:
        """What is not to be trusted in the data as a whole. Each group has its own as well."""
        found = [*self._record.warnings, *self._groups.warnings]
        if ungrouped := self._groups.ungrouped_rows:
            found.append(f"Dropped {counted(ungrouped, 'row')} with no value of {' or '.join(self._groups.levels)}.")
        if failed := len(self._record.design.failures):
            found.append(f"No curve could be fitted to {counted(failed, 'group')}. The status of each says why.")
        if self._record.inference.se:
            from .group_errors import warnings_on_errors

            found += warnings_on_errors(self._record)
        return found

    def _entry(self, row: int, questions: CoefficientQuestions) -> dict[str, Any]:
        record, cell = self._record, self._groups.cells[row]
        group = {"group": {name: levels[row] for name, levels in self._groups.levels.items()}}
        if len(self) > _MOST_REMEMBERED:
            # A record keeps each estimate that it makes, which for so many would take far more than their sums.
            record = replace(record)
        if self._groups.is_fitted[row]:
            status = status_of(record, cell)
            return {**group, "status": status, **result_of(record, cell, questions).to_dict()}
        like = result_of(self._record, record.sums.extents.cells[0], {"exact": questions.get("exact", False)}).to_dict()
        known = {
            "formula": self.formula,
            "centred": like["centred"],
            "n": 0,
            **named_counts(record.sums.left_out[cell]),
        }
        terms = [{**dict.fromkeys(term), "term": term["term"]} for term in like["terms"]]
        return (
            group
            | {"status": self._why_no_fit(cell)}
            | dict.fromkeys(like)
            | known
            | settings_of(record)
            | {"warnings": [self._why_no_fit(cell)], "terms": terms}
        )

    def _entries(self, questions: CoefficientQuestions) -> list[dict[str, Any]]:
        entry_of = partial(self._entry, questions=questions)
        if any(questions.values()) or len(self) < _FEWEST_WRITTEN_ALIKE:
            return list(map(entry_of, range(len(self._groups.cells))))
        from .group_entries import entries

        return entries(self._record, self._groups, entry_of, self._threads)

    def _tabulated(self, questions: CoefficientQuestions) -> GroupTable:
        entry_of = partial(self._entry, questions=questions)
        return tabulate(self._record, self._groups, entry_of, any(questions.values()), self._threads)

    @property
    def _threads(self) -> int | None:
        return self._source.threads if self._source else None

    @with_keywords(CoefficientQuestions)
    def report(self, **questions: Unpack[CoefficientQuestions]) -> GroupedResult:
        """Return the table of groups with the answers to further questions, ready to be written in any format."""
        check_keywords(questions, Questions)
        if refused := sorted(questions.keys() - declared(CoefficientQuestions).keys()):
            raise UsageError(
                f"--{refused[0].replace('_', '-')} is for one fit, not for --by. Choose a group with --where."
            )
        design = self._record.design
        return GroupedResult(
            f"{self.formula}, by {', '.join(design.spec.by)}",
            partial(self._entries, questions),
            partial(self._tabulated, questions),
            [*design_conditions(design), *filter(None, [self._kind_of_errors(), self._slopes()])],
            self.notes,
            self.warnings,
        )

    def _kind_of_errors(self) -> str | None:
        if not self._record.inference.se:
            return None
        from .group_errors import kind_of_errors

        return kind_of_errors(self._record)

    def _slopes(self) -> str | None:
        """Say whether the slopes of a few lines differ. Only errors of the plainest kind can be pooled."""
        record, inference = self._record, self._record.inference
        if (
            not record.design.line
            or record.design.has_errors_in_x
            or len(self) > MOST_LINES
            or inference.se
            or inference.absolute_sigma
        ):
            return None
        estimates = [record.estimate(cell) for cell in record.sums.extents]
        return slopes_of_groups(estimates, record.design.spec.by, inference.level)

    def to_dict(self, exact: bool = False) -> dict[str, Any]:
        """Return what `sixsums fit --by ... --format json` prints."""
        return self.report(exact=exact).to_dict()

    @with_keywords(CoefficientQuestions)
    def summary(self, format: str = "text", **questions: Unpack[CoefficientQuestions]) -> str:
        """Return the table of groups as "text", "json", "csv", "markdown" or "latex"."""
        return self.report(**questions).formatted(format)

    @with_keywords(FigureOptions)
    def plot(
        self,
        kind: str = "fit",
        *,
        ax: "Axes | Sequence[Axes] | None" = None,
        data: Any = None,
        **options: Unpack[FigureOptions],
    ) -> "Figure":
        """Return a Matplotlib figure with a panel for each group's fit, or with `overlay=True` one for all."""
        from ..lesson.figures import draw_groups, panels
        from .sampling import samples

        if kind == "coefficients":
            from .model_table import plot_of_coefficients

            return plot_of_coefficients(self, options, ax)
        check_keywords(options, SceneOptions)
        refused = [name for name in options if name not in declared(FigureOptions) or name == "means"]
        if refused or kind != "fit":
            what = f"--{refused[0].replace('_', '-')}" if refused else f'The kind "{kind}"'
            raise UsageError(f"{what} is for one fit, not for --by. Choose a group with --where.")
        panels.grid_for(len(self))
        has_rows = data is not None or self._source is not None
        found = samples(self._record, self._rows_source(data)) if has_rows else {}
        scenes = {}
        for key in self:
            cell = cell_of(key)
            scene = self[key]._scene(None, cast(SceneOptions, options), points=False)
            name = group_label(self._record.design.spec.by, cell, is_short=bool(options.get("overlay")))
            scenes[printable(name)] = replace(scene, take_sample=partial(found.__getitem__, cell)) if found else scene
        return draw_groups(scenes, options, ax)

    @with_keywords(FigureOptions)
    def save_plot(
        self, path: PathLike, kind: str = "fit", *, data: Any = None, **options: Unpack[FigureOptions]
    ) -> None:
        """Write what `plot` returns as .png, .svg or .pdf."""
        from ..lesson.figures import save_figure

        save_figure(lambda: self.plot(kind, data=data, **options), options, path, self.inputs)

    def _blocks(self) -> "list[Block]":
        return self.report()._blocks()

    def _table(self) -> "Frame":
        import pyarrow as pa

        from .frames import Frame

        columns = self._tabulated({}).columns() | self._groups.keys
        return Frame(pa.table({name: in_arrow(values) for name, values in columns.items()}))
