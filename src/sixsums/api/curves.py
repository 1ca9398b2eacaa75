"""From a curve's formula or shape, and its rows, to the record of its fit."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..covariance.base import Inference
from ..design.building import build_design, check_meaning
from ..design.curves import shapes
from ..design.curves.design import CurveDesign
from ..design.curves.names import parameters_in
from ..design.curves.ranges import bounded_names, read_bounds, read_start, start_of
from ..design.design import Design, Spec
from ..design.expression import Chain, Expression, Name
from ..design.formula import sides_of
from ..errors import ModelError, UsageError
from ..estimators.curves.fitting import Survey, solved
from ..exact.sums.sums import Sums
from ..inference.new_rows import rows_at
from ..options.declaring import check_keywords, declared
from ..options.fitting import CurveOptions, FitCurveOptions
from ..passes.revisit import Source
from ..read.table import Schema
from ..wording import printable, quoted, short_number
from .fitting import fit_record, reviewed_tally
from .keywords import interpret
from .record import Record


def fitted_curve(data: Any, formula: str | None, by: Any, options: Mapping[str, Any]) -> tuple[Record, Source]:
    check_keywords(options, FitCurveOptions)
    check_is_local(options.get("scheduler"))
    shape = None if options.get("shape") is None else shapes.shape_named(options["shape"])
    start, bounds = read_start(options.get("start")), read_bounds(options.get("bounds"))
    others = {name: value for name, value in options.items() if name not in declared(CurveOptions)}
    source, spec, inference = interpret(data, formula, by, others)
    source.table.keep()
    spec, schema = spec._replace(bounds=bounds), source.table.schema
    if shape:
        return _fitted_shape(shape, spec, source, inference, start), source
    if spec.formula is None or spec.x or spec.y is not None:
        raise UsageError('Give a curve either as a formula, such as "y ~ a*exp(-k*x)", or as a --shape.')
    parameters = parameters_of(spec.formula, schema, [*start, *bounded_names(bounds)])
    if not parameters:
        raise ModelError(
            f"The formula has no parameter, since each name in it is a column of {schema.source}. Write it out with "
            'other names, as in "y ~ a*exp(-k*x)", or choose a --shape.'
        )
    return curve_record(spec._replace(parameters=parameters), source, inference, start), source


def check_is_local(scheduler: Any) -> None:
    if scheduler is not None:
        raise UsageError(
            "This fit takes several passes over its rows, which run on this machine. Leave --scheduler out."
        )


def parameters_of(formula: str, schema: Schema, declared: Collection[str]) -> tuple[str, ...]:
    response, function = sides_of(formula, lambda name: name in declared or schema.matches(name))
    parameters = parameters_in(function, schema, declared)
    columns = {schema.position(name) for name in function.names() if name not in parameters}
    for name in response.names():
        if name in parameters or schema.position(name) in columns:
            raise function.error(f"{name} is in the response, so it cannot be in the curve too. Rename the parameter.")
    return parameters


def curve_record(spec: Spec, source: Source, inference: Inference, start: Mapping[str, float]) -> Record:
    design = CurveDesign(spec, source.table.schema)
    check_meaning(design.survey)
    return _record(design, survey_of(design.survey, source), source, inference, start)


def survey_of(design: Design, source: Source) -> Survey:
    return Survey(design, reviewed_tally(design, source)[0].sums)


def _fitted_shape(shape: str, spec: Spec, source: Source, inference: Inference, start: Mapping[str, float]) -> Record:
    line = build_design(spec, source.table.schema)
    if line.line is None or not line.formula.intercept or line.formula.bases:
        raise ModelError('With --shape, the formula names only the response and one predictor, as in "y ~ x".')
    survey, x = survey_of(line, source), line.line
    parameters = shapes.parameters_of(shape, line.schema.names)
    low, high = _range_of(x, *survey)
    if low < 0 and shapes.SHAPES[shape].is_of_amount:
        raise ModelError(
            f"The shape {shape} is for an amount, but {x} goes down to {short_number(low)}. If that is the logarithm "
            f"of the amount, write the formula as {quoted(f'{line.formula.response} ~ I(10^{x})')}."
        )
    function = shapes.function_of(shape, parameters, x, shapes.origin_for(low, high))
    bounds = (*spec.bounds, *(f"{name} > 0" for name in shapes.positive_of(shape, parameters)))
    formula = str(Chain((line.formula.response, function), ("~",)))
    design = CurveDesign(
        line.spec._replace(formula=formula, parameters=parameters, shape=shape, bounds=bounds), line.schema
    )
    design.notes += line.notes
    try:
        return _record(design, survey, source, inference, start)
    except ModelError as error:
        raise ModelError(
            f"{error.for_command} To alter the shape, give a formula in its place. It is:\n\n    {printable(formula)}"
        ) from None


def _range_of(x: Expression, design: Design, sums: Sums) -> tuple[float, float]:
    """Return the range of a predictor over all groups, judged by its values where its columns end."""
    ends = {
        name: np.array(sums.range_of(design.atom_position[Name(name)])) for name in design.predictor_request.numbers
    }
    values = np.zeros(1) if design.predictor_request.labels else rows_at(design, ends).scope.number(x)
    return (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)


def _record(
    design: CurveDesign, survey: Survey, source: Source, inference: Inference, start: Mapping[str, float]
) -> Record:
    values = start_of(start, design.spec.parameters, design.bounds)
    solutions, failures, searched = solved(design.curve, survey, source, values, design.bounds)
    record = fit_record(design.at(solutions, failures), source, inference)
    if not searched:
        return record
    return replace(record, notes=(*record.notes, "The --start led to no minimum, so one was searched for without it."))
