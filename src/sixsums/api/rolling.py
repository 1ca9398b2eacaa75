"""Rolling fits: the library's functions."""

import warnings
from collections.abc import Iterator
from typing import IO, Any, Literal, Unpack

from ..design.bases.cuts import Cut
from ..design.bases.splines import Spline
from ..design.design import Design, Spec
from ..design.kinds import linear_design
from ..design.windows import read_window
from ..errors import DroppedTermWarning, ModelError, UsageError
from ..estimators.ordinary import Ordinary
from ..exact.sums.names import WholeNames
from ..files import PathLike
from ..inference.caveats import dropped_terms, look_alikes
from ..inference.rolling import WindowFitter
from ..options.declaring import check_keywords, declared, with_keywords
from ..options.rolling import NOT_FOR_WINDOWS, RollingOptions, WindowOptions
from ..passes.codes import code_warnings
from ..passes.learning import with_knots
from ..passes.stretches import Rolling, stretches
from ..read.table import Kind, Schema
from ..wording import counted, quoted
from .fitting import reviewed_tally
from .frames import Finish, write
from .keywords import interpret
from .rolling_fits import RollingFits
from .window_columns import WindowColumns


@with_keywords(RollingOptions)
def fit_rolling(
    data: Any = None, formula: str | None = None, *, window: Any, by: Any = None, **options: Unpack[RollingOptions]
) -> RollingFits:
    """Return a table with a row for each row of the data: the exact fit of the window that ends there.

    `window` is a number of rows, a span such as "30 days" along the column `on`, or "expanding". With `by`, a window
    holds rows of one group only. The rows are held in memory, and sorted by `on`.

    >>> fit_rolling(x=[1, 2, 3, 4], y=[2, 4, 7, 11], window=2)["x"].tolist()
    [nan, 2.0, 3.0, 4.0]
    """
    job = _Job(data, formula, window, by, options)
    (columns,) = job.stretches("typed", is_streamed=False)
    index = job.source.row_index
    return RollingFits(columns, job.title, job.notes, index and index(), job.source.table.inputs)


@with_keywords(RollingOptions)
def save_rolling(
    path: PathLike | IO[bytes],
    data: Any = None,
    formula: str | None = None,
    *,
    window: Any,
    by: Any = None,
    format: Literal["csv", "json"] | None = None,
    **options: Unpack[RollingOptions],
) -> list[str]:
    """Write the table of `fit_rolling` as it is made, in memory that follows the window, and return its notes.

    `path` is a .csv, .json or .parquet, or an open binary file, which gets the `format`. The rows must be in order.
    """
    job = _Job(data, formula, window, by, options)

    def stream(verbatim: Literal["text", "typed"], finish: Finish) -> Iterator[Any]:
        for columns in job.stretches(verbatim, is_streamed=True):
            yield from columns.tables(verbatim, finish)

    write(stream, path, job.source.table.inputs, "windows", format)
    return job.notes


class _Job:
    """A first pass checks the data as a fit does, and finds the levels. The windows take a second."""

    def __init__(self, data: Any, formula: str | None, window: Any, by: Any, options: RollingOptions) -> None:
        _check_options(options)
        read, fitting = read_window(window), {k: v for k, v in options.items() if k not in declared(WindowOptions)}
        self.source, spec, inference = interpret(data, formula, by, fitting)
        table, on = self.source.table, options.get("on")
        timed = None if on is None else table.schema[on]._replace(name=on)
        dates = [column.name for column in table.schema.columns if column.kind is Kind.DATE and column.name]
        read.check_column(timed, dates)
        design = _design(spec, table.schema, on)
        table.keep()
        design = with_knots(design, self.source) if design.formula.bases else design
        tally, notes = reviewed_tally(design, self.source)
        self._rolling = Rolling(design, read, spec.by, timed)
        self._inference = inference if options.get("errors", True) else None
        self._fitter = WindowFitter(
            self._rolling, tally.sums, self._inference, options.get("min_rows"), self.source.threads
        )
        self._is_complete = not table.is_file and not any(tally.sums.rows_left_out())
        whole = Ordinary(design, tally.sums)
        if missing := whole.columns.missing_bases():
            raise ModelError(missing[0])
        least = options.get("min_rows")
        if 0 < read.rows < (least or len(whole.names)):
            needs = f"--min-rows {least}" if least else counted(len(whole.names), "coefficient")
            raise UsageError(f"A window of {counted(read.rows, 'row')} is too short for {needs}.")
        for message in dropped_terms(whole) if whole.dependences else ():
            warnings.warn(message, DroppedTermWarning, stacklevel=3)
        for message in (*tally.warnings, *code_warnings(tally.spreads)):
            warnings.warn(message, stacklevel=3)
        self.notes = list(dict.fromkeys([*table.notes, *design.notes, *notes]))
        if dates and on is None:
            self.notes.append(
                f"Windows follow the order of the rows, which was not checked against {quoted(dates[0])}."
            )
        length = counted(read.rows, "row") if read.rows else str(window)
        self.title = f"{design.spec.formula}, " + (f"in windows of {length}" if any(read) else "in an expanding window")

    def stretches(self, verbatim: Literal["text", "typed"], is_streamed: bool) -> Iterator[WindowColumns]:
        levels, has_fit = {name: dict[str, None]() for name in self._rolling.by}, False
        for stretch in stretches(self._rolling, self.source, verbatim, is_streamed, self._is_complete):
            windows = self._fitter.fit(stretch)
            has_fit |= len(windows.too_short) < len(stretch.starts)
            for seen, labels in zip(levels.values(), stretch.timeline.groups, strict=True):
                seen.update(() if isinstance(labels.names, WholeNames) else dict.fromkeys(labels.names))
            yield WindowColumns(self._rolling, stretch, windows, self._inference, self.source.threads)
        doubts = [message for name, seen in levels.items() for message in look_alikes(name, seen)]
        for message in doubts if has_fit else [*doubts, "No window was fitted, since each has too few rows."]:
            warnings.warn(message, stacklevel=3)


def _check_options(options: Any) -> None:
    for name in NOT_FOR_WINDOWS:
        if options.get(name) is not None and str(options[name]).lower() != "classical":
            raise UsageError(
                f"--{name.replace('_', '-')} is not for rolling fits, which are least squares with classical errors, "
                "worked out on one machine."
            )
    check_keywords({name: value for name, value in options.items() if name not in NOT_FOR_WINDOWS}, RollingOptions)
    if not options.get("errors", True) and (options.get("level") is not None or options.get("absolute_sigma")):
        raise UsageError("--level and --absolute-sigma are about the errors, so they do not go with --no-errors.")
    if options.get("on") is not None and not isinstance(options["on"], str):
        raise UsageError("--on is the name of a column.")


def _design(spec: Spec, schema: Schema, on: str | None) -> Design:
    """Return the design of a window. Like those of --by, the column of --on is a predictor only if it is named."""
    design = linear_design(spec._replace(by=(*spec.by, *filter(None, [on]))), schema)
    if design.effects or design.formula.instruments:
        raise ModelError("A rolling fit takes neither absorbed effects nor instruments. For groups, use --by.")
    for basis in design.formula.bases:
        if not (isinstance(basis, Spline | Cut) and basis.is_given):
            raise ModelError(
                f"{basis} learns from the rows, so it would mean something else in each window. Give a spline its "
                "knots and its Boundary.knots, and cut its breaks; write powers with --degree; and scale with numbers."
            )
    own = Design(design.spec._replace(by=()), schema)
    own.notes = design.notes
    return own
