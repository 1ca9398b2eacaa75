"""The library's functions."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any, TypeVar, Unpack

from ..design.kinds import linear_design
from ..errors import DroppedTermWarning, UsageError
from ..files import PathLike, check_target, suffix_of
from ..inference.caveats import dropped_terms
from ..options.declaring import with_keywords
from ..options.fitting import FitCurveOptions, FitOptions
from ..passes.revisit import Source
from ..passes.scan import progress
from .base import Fitted
from .fit import Fit
from .fitting import fit_record
from .grouped import GroupedFits
from .keywords import interpret
from .record import Record
from .suffixes import SUFFIXES
from .tabulating import table as table
from .totals import explain_sums as explain_sums
from .totals import fit_totals

Kind = TypeVar("Kind", bound=Fitted)


def fitted(data: Any, formula: str | None, by: Any, options: FitOptions) -> tuple[Record, Source]:
    source, spec, inference = interpret(data, formula, by, options)
    design = linear_design(spec, source.table.schema)
    if options.get("keep_rows"):
        source.table.keep()
    if spec.deming is not None or spec.sigma_x is not None:
        from .errors_in_x import errors_in_x_record

        return errors_in_x_record(design, source, inference, options.get("scheduler")), source
    return fit_record(design, source, inference, options.get("scheduler")), source


@with_keywords(FitOptions)
def fit(data: Any = None, formula: str | None = None, **options: Unpack[FitOptions]) -> Fit:
    """Return the exact least-squares fit of a linear model, from one pass over the data.

    `data` is a path, a pandas, Polars, Arrow or Dask frame, or a dict of columns. The model is a formula, or
    names as `x=` and `y=`. Without `data`, `x` and `y` are arrays or lists.

    >>> fit(x=[1, 2, 3], y=[2, 4.5, 6]).exact["x"]
    Fraction(2, 1)
    """
    if options.get("sums") is not None:
        return fit_totals(data, formula, options)
    record, source = fitted(data, formula, None, options)
    if record.estimate().dependences:
        for message in dropped_terms(record.estimate()):
            warnings.warn(message, DroppedTermWarning, stacklevel=2)
    return Fit(record, source)


@with_keywords(FitOptions)
def fit_groups(data: Any = None, formula: str | None = None, *, by: Any, **options: Unpack[FitOptions]) -> GroupedFits:
    """Fit the same model to each group of rows, in one pass. `by` names one column or several."""
    return GroupedFits(*fitted(data, formula, _checked_groups(by), options))


def _checked_groups(by: Any) -> Any:
    if by is None or (isinstance(by, list | tuple) and not by):
        raise UsageError("--by must name a column.")
    return by


@with_keywords(FitCurveOptions)
def fit_curve(
    data: Any = None, formula: str | None = None, *, by: Any = None, **options: Unpack[FitCurveOptions]
) -> Any:
    """Return the least-squares `Fit` of a curve, which needs no starting values; with `by`, the `GroupedFits`.

    Each name in the formula that is not a column is a parameter. With a `shape`, the formula only names the columns.

    >>> round(fit_curve(x=[0, 1, 2, 3], y=[8.1, 3.9, 2.1, 0.9], formula="y ~ a*exp(-k*x)").coef["k"], 3)
    0.706
    """
    from .curves import fitted_curve

    if by is None:
        return Fit(*fitted_curve(data, formula, None, options))
    return GroupedFits(*fitted_curve(data, formula, _checked_groups(by), options))


def load(path: PathLike) -> Any:
    """Return the `Fit` or `GroupedFits` that `.save()` wrote."""
    from . import storage

    record = storage.read(path)
    return (GroupedFits if record.design.spec.by else Fit)(record, loaded=True)


def merge(fits: Iterable[Kind], *, allow_repeats: bool = False) -> Kind:
    """Return the fit of all their rows together. A part that is already in it is refused, unless that is allowed."""
    parts = list(fits)
    if not parts:
        raise UsageError("There are no fits to merge.")
    return reduce(lambda total, part: total._merged(part, allow_repeats), parts)


def check_output(path: PathLike, kind: str, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any long work, a name under which a "model", "rows", an "explanation" or a figure cannot be saved.

    For a figure, `kind` is what `save_plot` takes. The name must not be that of any of the `inputs`.
    """
    check_target(path, inputs)
    if kind in SUFFIXES:
        suffix_of(path, SUFFIXES[kind])
    else:
        from ..lesson import figures

        figures.check_output(kind, path)


@contextmanager
def progress_to(report: Callable[[int, int | None], None] | None) -> Iterator[None]:
    """Within this block, tell `report` how much of each pass is done and of how much, and (0, 0) when it ends."""
    token = progress.set(report)
    try:
        yield
    finally:
        progress.reset(token)
