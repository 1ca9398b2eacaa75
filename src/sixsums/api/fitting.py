"""From a design and its rows to the record of a fit."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from ..covariance import covariance_for
from ..covariance.base import Inference, Meat, without_residuals
from ..covariance.first_stages import StagesGatherer
from ..design.design import Design
from ..errors import DataError, ModelError
from ..estimators.instruments.two_stage import Instrumented
from ..exact.sums.by_cell import Cell
from ..passes.codes import without_real_values
from ..passes.learning import with_knots, with_polynomials
from ..passes.revisit import Source, gather
from ..passes.scan import scan
from ..passes.tally import Tally, review
from .record import Record


def fit_record(design: Design, source: Source, inference: Inference, scheduler: Any = None) -> Record:
    """Sum the rows in one pass, and for robust errors gather their scores in a second."""
    gatherer = covariance_for(design, inference.se).gatherer
    if gatherer:
        source.table.keep()
    if design.formula.bases:
        design = with_knots(design, source)
    tally, notes = reviewed_tally(design, source, scheduler)
    if design.censuses:
        design = with_polynomials(design, tally.sums)
    record = Record(
        design, tally.sums, inference, tally.readings, tuple(tally.warnings), notes=notes, spreads=tally.spreads
    )
    if design.effects and not design.spec.by and not record.estimate().n:
        raise DataError(
            f"{source.table.schema.source} has no rows to fit: each is a singleton, which the absorbed effects fit "
            "perfectly. Is one of them a column of row numbers? For instruments, write y ~ w | x ~ z."
        )
    has_bases = not design.spec.by and any(category.base for category in design.categories)
    if has_bases and (missing := record.estimate().columns.missing_bases()):
        raise ModelError(missing[0])
    return record.with_meats(_meats(record, source._replace(just_summed=True), gatherer)) if gatherer else record


def reviewed_tally(design: Design, source: Source, scheduler: Any = None) -> tuple[Tally, tuple[str, ...]]:
    """Return what one pass finds, and its notes."""
    table = source.table
    if scheduler is not None or hasattr(table, "frame"):
        from ..passes.dask import scan_on_cluster

        tally = scan_on_cluster(design, table, scheduler)
    else:
        tally = scan(design, table, source.threads)
    if source.reading.not_missing:
        tally.spreads = without_real_values(tally.spreads, source.reading.not_missing)
    return tally, tuple(review(design, tally, table))


def _gatherer_of(record: Record, gatherer: Any, group: Cell) -> Any:
    """Return the gatherer of one group, or its meat if there is nothing to gather."""
    e = record.estimate(group)
    if meat := without_residuals(e, record.inference):
        return meat
    if isinstance(e, Instrumented):
        return StagesGatherer(gatherer, e, record.inference)
    return gatherer(e, record.inference)


def _meats(record: Record, source: Source, gatherer: Any) -> Mapping[Cell, Meat]:
    gatherer_of = partial(_gatherer_of, record, gatherer)
    if record.design.spec.by:
        from ..covariance.stacked.gathering import stacked_meats

        if stacked := stacked_meats(record.design, record.sums, record.inference, source, gatherer_of):
            return stacked
    meats: dict[Cell, Meat] = {}

    def make(group: Cell) -> Any:
        if not isinstance(made := gatherer_of(group), Meat):
            return made
        meats[group] = made
        return None

    for group, (own, total) in gather(record.design, record.sums, source, make).items():
        meats[group] = own.meat(total)
    return meats
