"""Which names of a formula are parameters, and which are columns that were misspelt."""

from collections.abc import Collection

from ...read.table import Schema, loosely
from ...wording import listed, quoted
from ..expression import Expression, Name
from ..limits import MOST_PARAMETERS

_SHORTEST_WORD = 3
"""Shorter names are symbols, in which case matters, as in K and k, and which are never slips of the pen."""


def _is_column(name: str, schema: Schema) -> bool:
    return name in schema.names or (len(name) >= _SHORTEST_WORD and bool(schema.matches(name)))


def _is_slip(name: str, column: str) -> bool:
    """Return whether one letter after the first was dropped, added, changed, or swapped with the next."""
    shorter, longer = sorted((loosely(name), loosely(column)), key=len)
    if len(shorter) < _SHORTEST_WORD or shorter[0] != longer[0] or len(longer) > len(shorter) + 1:
        return False
    at = next((k for k, letter in enumerate(shorter) if letter != longer[k]), len(shorter))
    if len(longer) > len(shorter):
        # A digit makes a parameter of a column's name, as in dose0.
        return shorter[at:] == longer[at + 1 :] and not (longer[at].isdigit() and len(name) > len(column))
    return shorter[at + 1 :] == longer[at + 1 :] or shorter[at:] == longer[at : at + 2][::-1] + longer[at + 2 :]


def parameters_in(function: Expression, schema: Schema, declared: Collection[str]) -> tuple[str, ...]:
    """Return the names that are no columns, and those that the user has `declared` as parameters."""
    parameters = tuple(name for name in function.names() if name in declared or not _is_column(name, schema))
    for node in function.walk():
        if isinstance(node, Name) and node.name in parameters and node.name not in declared:
            meant = next((column for column in schema.names if _is_slip(node.name, column)), None)
            if meant is not None:
                raise node.error(
                    f"{schema.source} has no column {quoted(node.name)}. Did you mean {quoted(meant)}? If it is a "
                    "parameter, rename it, or give it a value with --start."
                )
    columns = listed([quoted(name) for name in schema.names], 30)
    if len(parameters) == len(function.names()):
        raise function.error(f"The curve uses no column of {schema.source}, whose columns are {columns}.")
    if len(parameters) > MOST_PARAMETERS:
        raise function.error(f"The curve has {len(parameters):,} parameters; the limit is {MOST_PARAMETERS}.")
    return parameters
