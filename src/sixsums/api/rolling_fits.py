"""The table of a rolling fit."""

from collections.abc import Sequence
from typing import IO, TYPE_CHECKING, Any, Literal, Unpack

from ..caching import cached_property
from ..errors import UsageError
from ..exact.sums.plan import Array
from ..files import PathLike
from ..options.declaring import check_keywords, one_or_several, with_keywords
from ..options.figures import SheetOptions
from ..wording import counted, listed, quoted
from .frames import Frame, write
from .window_columns import WindowColumns

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SHOWN = ("status", "n", "r2", "estimate", "std_error")


class RollingFits(Frame):
    """A row of results for each row of the data, under the names that a table of groups has.

    `fits["x"]` is the coefficient of x as a NumPy array, with NaN where a window has none.
    """

    def __init__(
        self, columns: WindowColumns, title: str, notes: Sequence[str], index: Any, inputs: Sequence[str]
    ) -> None:
        self._columns, self._title, self._index, self._inputs = columns, title, index, inputs
        self.notes = list(notes)
        """What is to be known of the results."""

    @cached_property
    def _table(self) -> Any:
        return self._columns.table()

    @property
    def columns(self) -> list[str]:
        """The names of the columns."""
        return [*self._columns.key_names, *self._columns.fields]

    def __len__(self) -> int:
        return len(self._columns)

    def __getitem__(self, name: str) -> Array:
        if name not in self.columns:
            raise KeyError(f"There is no column {name!r}. There are {listed(self.columns, 30)}.")
        field = self._columns.fields.get(name, (None, "status"))
        if field == (None, "status"):
            return super().__getitem__(name)
        values = self._columns.numbers(*field).view()
        values.flags.writeable = False
        return values

    def _blocks(self) -> list[Any]:
        """Show the main columns of the last rows, since the first have short windows."""
        from ..report.document import Heading
        from ..report.phrases import said
        from ..report.tables import frame_blocks

        main = [name for name, (_, field) in self._columns.fields.items() if field in _SHOWN]
        names, last = [*self._columns.key_names, *main], self._table.slice(max(len(self) - 10, 0))
        table, *notes = frame_blocks(names, [last[name].to_pylist() for name in names], len(last), self.notes)
        others = (
            f"The last {len(last)} of {counted(len(self), 'row')}, and {len(names)} of {len(self.columns)} columns."
        )
        return [Heading(self._title, 1), table, said(others), *notes]

    def save(self, path: PathLike | IO[bytes], format: Literal["csv", "json"] | None = None) -> None:
        """Write the table as .csv, .json or .parquet; or to an open binary file, in the `format`."""
        write(self._columns.tables, path, self._inputs, "windows", format)

    @with_keywords(SheetOptions)
    def plot(
        self,
        terms: str | Sequence[str] | None = None,
        *,
        ax: "Axes | Sequence[Axes] | None" = None,
        **options: Unpack[SheetOptions],
    ) -> "Figure":
        """Return a Matplotlib figure of some coefficients over time; by default, of all but the intercept."""
        from ..lesson.figures.rolling import draw_rolling

        check_keywords(options, SheetOptions)
        return draw_rolling(self._columns.history(self._chosen(terms), self._title), options, ax)

    @with_keywords(SheetOptions)
    def save_plot(
        self, path: PathLike, terms: str | Sequence[str] | None = None, **options: Unpack[SheetOptions]
    ) -> None:
        """Write what `plot` returns as .png, .svg or .pdf."""
        from ..lesson.figures import save_figure

        save_figure(lambda: self.plot(terms, **options), options, path, self._inputs)

    def _chosen(self, terms: str | Sequence[str] | None) -> list[str]:
        known = self._columns.terms
        for term in one_or_several(terms):
            if term not in known:
                raise UsageError(
                    f"There is no term {quoted(str(term))}. There are {listed(list(map(quoted, known)), 30)}."
                )
        return one_or_several(terms) or known[self._columns.rolling.design.formula.intercept :] or known
