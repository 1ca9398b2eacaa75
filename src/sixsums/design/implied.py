"""The model that a table implies when none is given."""

import shlex
from typing import TYPE_CHECKING

from ..errors import DataError
from ..read.table import Column, Kind, Schema
from ..wording import counted, listed, quoted
from .expression import Name
from .formula import Formula, formula_of_columns

if TYPE_CHECKING:
    from .design import Spec


def implied_formula(spec: "Spec", schema: Schema, reserved: list[str], notes: list[str]) -> Formula:
    """Return the formula for a table of two usable columns: the second on the first, unless one was named."""
    given = [*spec.x, *([] if spec.y is None else [spec.y])]
    taken = {schema.position(name) for name in (*(reserved if len(schema.names) > 2 else ()), *given)}
    free = [column for k, column in enumerate(schema.columns) if column.name and k not in taken]
    if len(free) + len(given) > 2:
        free = [column for column in free if column.kind is not Kind.EMPTY and not column.is_index]
    if len(free) + len(given) != 2 or not free:
        raise _no_model_error(schema)
    x, y = [*spec.x, *(column.name for column in free), *given[len(spec.x) :]]
    if not given and (x.lower(), y.lower()) == ("y", "x"):
        x, y = y, x
    if (x, y) != ("x", "y"):
        notes.append(f"No full model was given, so {quoted(y)} is fitted on {quoted(x)}.")
    return formula_of_columns(y, [x], schema)


def _no_model_error(schema: Schema) -> DataError:
    columns = [column for column in schema.columns if column.name]
    numeric: list[Column] = [column for column in columns if column.kind in (Kind.NUMBER, Kind.DATE)]
    example = [*numeric, *(column for column in columns if column not in numeric)]
    message = f"{schema.source} has {counted(len(columns), 'column')}: {listed([quoted(c.name) for c in columns], 30)}."
    if len(example) < 2:
        return DataError(f"{message} A fit needs two.")
    x, y = example[:2] if len(numeric) > 1 else example[1::-1]
    if not schema.arguments:
        return DataError(
            f"{message} Say which to fit, with a formula such as {quoted(f'{Name(y.name)} ~ {Name(x.name)}')}."
        )
    command = shlex.join(["sixsums", "fit", *schema.arguments, "-y", y.name, "-x", x.name])
    return DataError(f"{message} Say which to fit, for example:\n\n    {command}")
