"""Which kind of design a specification has."""

import shlex

from ..errors import DataError, ModelError, SixsumsError
from ..read.table import Schema
from ..wording import listed, printable
from .building import build_design
from .design import Design, Spec
from .expression import Call, Chain
from .formula import sides_of


def design_of(spec: Spec, schema: Schema) -> Design:
    if spec.parameters:
        from .curves.design import CurveDesign

        return CurveDesign(spec, schema)
    if spec.deming is None and spec.sigma_x is None:
        return Design(spec, schema)
    from .errors_in_x import DemingDesign, YorkDesign

    return (YorkDesign if spec.deming is None else DemingDesign)(spec, schema)


def linear_design(spec: Spec, schema: Schema) -> Design:
    """Return the design of a new linear fit. If its formula fails and looks like a curve, the error says so."""
    try:
        return build_design(spec, schema)
    except (DataError, ModelError) as error:
        parameters = _likely_parameters(spec.formula, schema) if spec.formula else ()
        if not parameters:
            raise
        sentences = error.for_command.partition("\n\n")[0]
        advice = f"To estimate {listed(parameters)} from the data, fit the formula as a curve"
        if schema.arguments:
            command = printable(shlex.join(["sixsums", "curve", *schema.arguments, spec.formula or ""]))
            raise type(error)(f"{sentences} {advice}:\n\n    {command}") from None
        raise type(error)(f"{sentences} {advice}, with sixsums curve or fit_curve.") from None


def _likely_parameters(formula: str, schema: Schema) -> tuple[str, ...]:
    """Return the names that are no columns, if the formula does arithmetic with them and is a sound curve."""
    from .curves.curve import Curve
    from .curves.names import parameters_in

    try:
        response, function = sides_of(formula, schema.matches)
        parameters = parameters_in(function, schema, ())
        Curve(response, function, parameters)
    except SixsumsError:
        return ()
    for node in function.walk():
        is_arithmetic = isinstance(node, Call) or (isinstance(node, Chain) and node.operators[0] in "*/^")
        if is_arithmetic and len(node.names()) > 1 and not set(parameters).isdisjoint(node.names()):
            return parameters
    return ()
