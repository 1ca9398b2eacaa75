"""The table of a fit's absorbed effects."""

import pyarrow as pa

from ..errors import UsageError
from ..estimators.absorbed.estimate import Absorbed
from ..inference.effects import estimated_effects
from .frames import Frame
from .record import Record


def effects_frame(record: Record) -> Frame:
    e = record.estimate()
    if not isinstance(e, Absorbed):
        raise UsageError('This model absorbs no effects. They follow a bar, as in "y ~ x | firm + year".')
    note = "Each effect but the first is 0 at its first level, in each set of levels that the rows connect."
    return Frame(pa.table(estimated_effects(e)), [note] if len(record.design.effects) > 1 else [])
