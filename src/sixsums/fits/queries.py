"""Questions put to a fit whose answers are small: predictions at a few values, an F test, a check."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from ..errors import ModelError, UsageError
from ..model.expression import Name
from ..model.model import Model
from ..model.prepare import Rows
from ..read.frames.memory import MemoryTable
from ..read.table import Reading
from ..stats.anova import generalised_inflation, inflation_factors, nested_test
from ..stats.distributions import defined
from ..stats.estimates import Estimates
from ..stats.report import Inference
from ..wording import quoted
from .options import Source
from .passes import first_pass, gather
from .record import Record


def predictions_at(record: Record, values: Any) -> dict[str, Any]:
    from ..stats.prediction import Predictor, prediction_notes, with_weight_columns

    model, report = record.model, record.report()
    predictor, entries, notes = Predictor(report.estimates, report.inference.level, report.meat), [], []
    is_one = isinstance(values, str | Mapping) or not isinstance(values, Iterable)
    for value in [values] if is_one else values:
        given = _assignments(model, value)
        table = MemoryTable({name: [cell] for name, cell in given.items()}, Reading(), "--at")
        for name in given:
            model.schema.position(name)
        weighted = with_weight_columns(model, model.predictor_request, table.schema)
        model.check_columns(table.schema, model.predictor_request)
        rows = Rows.of(model, table.whole(weighted or model.predictor_request))
        if not rows.present().all():
            raise UsageError(f"--at {quoted(str(value))} has a missing value.")
        rows.check_finite()
        outside = predictor.doubts(rows)
        shown = {
            name: float(rows.numbers[name].floats()[0])
            if name in rows.numbers and not model.is_date(Name(name))
            else str(cell)
            for name, cell in given.items()
        }
        results = {name: defined(column[0]) for name, column in predictor(rows).items()}
        units = {
            name: unit.source for name, unit in model.units.items() if name in given and not model.is_date(Name(name))
        }
        entries.append({"values": shown, "units": units, **results, "extrapolated": any(outside.values())})
        notes += prediction_notes(model, report.estimates, outside, weighted is not None)
    return {"predictions": entries, "notes": [note.replace(" in 1 row", "") for note in dict.fromkeys(notes)]}


def _assignments(model: Model, value: Any) -> dict[str, Any]:
    names = list(dict.fromkeys(model.predictor_request.numbers + model.predictor_request.labels))
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, str) and "=" in value:
        pairs = (part.partition("=") for part in re.split(r",(?=[^,]*=)", value))
        return {name.strip(): cell.strip() for name, _, cell in pairs}
    if not names:
        raise UsageError("--at needs a model with a predictor.")
    if len(names) != 1:
        raise UsageError(
            f"--at needs a value for each predictor: --at {quoted(', '.join(f'{name}=...' for name in names))}."
        )
    return {names[0]: value}


def checked(record: Record, source: Source) -> dict[str, Any]:
    from ..stats.diagnostics import DiagnosticsGatherer
    from ..stats.findings import findings

    gatherer, evidence = gather(record, source, DiagnosticsGatherer)[()]
    diagnostics, e = gatherer.diagnostics(evidence), record.report().estimates
    tests = {name: getattr(diagnostics, name) for name in ("breusch_pagan", "curvature")}
    return {
        "findings": [finding._asdict() for finding in findings(e, diagnostics)],
        "press": diagnostics.press,
        "durbin_watson": diagnostics.durbin_watson,
        **{name: {"statistic": test.statistic, "df": test.df, "p": test.p} for name, test in tests.items()},
        "skewness": diagnostics.skewness,
        "excess_kurtosis": diagnostics.excess_kurtosis,
        "vif": inflation_factors(e),
        "gvif": generalised_inflation(e),
    }


def compared(record: Record, source: Source | None, smaller: Record | str) -> dict[str, Any]:
    larger = record.report().estimates
    if isinstance(smaller, str):
        smaller = _refitted(
            record,
            source,
            smaller if "~" in smaller.lstrip()[1:] else f"{_response(record)} ~ {smaller.lstrip().removeprefix('~')}",
        )
    other = smaller.report().estimates
    if not _same_rows(larger, other):
        raise ModelError(
            f"The fits differ in their data, response or weights ({larger.n:,} and {other.n:,} rows), so they cannot "
            "be compared. Pass the smaller model as a formula, and it is fitted to the same rows."
        )
    if (
        other.rank > larger.rank
        or Fraction(*other.rss) < Fraction(*larger.rss)
        or not (_terms_within(other.model, larger.model) or _spans(record, source, other.model))
    ):
        raise ModelError(
            f"{other.model.spec.formula} is not nested in {larger.model.spec.formula}, so there is no F test."
        )
    return nested_test(larger, other)


def _response(record: Record) -> str:
    return f"I({record.model.formula.response})"


def _same_rows(larger: Estimates, smaller: Estimates) -> bool:
    """Whether all the sums that both have agree."""

    def sums(e: Estimates, names: list[str]) -> list[Any]:
        columns = [*map(e.design.names.index, names), -1]
        return [e.n, e.design.total_weight, *(e.design.real(k, j) for k in columns for j in (k, -1))]

    shared = list(set(larger.design.names) & set(smaller.design.names))
    return sums(larger, shared) == sums(smaller, shared)


def _terms_within(smaller: Model, larger: Model) -> bool:
    terms = set(map(frozenset, larger.formula.terms))
    same_units = all(smaller.conversions.get(name) == larger.conversions.get(name) for name in smaller.request.numbers)
    return (
        same_units
        and larger.formula.intercept >= smaller.formula.intercept
        and terms >= set(map(frozenset, smaller.formula.terms))
    )


def _spans(record: Record, source: Source | None, smaller: Model) -> bool:
    """Whether the smaller model adds nothing to the larger, as x adds nothing to C(x)."""
    terms = replace(smaller.formula, intercept=True).spelled().partition(" ~ ")[2]
    both = f"{record.model.spec.formula} + {terms}{' + 1' * smaller.formula.intercept}"
    return _refitted(record, source, both).report().estimates.rank == record.report().estimates.rank


def _refitted(record: Record, source: Source | None, formula: str) -> Record:
    """Another model of the same rows."""
    if source is None:
        raise UsageError("This comparison needs the rows, which a loaded or merged fit does not have.")
    model = record.model
    spec = model.spec._replace(formula=formula, cluster=None, required=model.needed)
    return first_pass(Model(spec, source.table.schema), source, Inference())
