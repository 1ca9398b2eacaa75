"""A calibration's report: its standards read back, and its unknowns."""

from typing import Any

import numpy as np

from ..design.expression import label
from ..design.rows import Rows
from ..errors import ModelError, UsageError
from ..exact.algebra.rounding import nearest
from ..exact.sums.numbers import Numbers
from ..exact.sums.plan import Array
from ..inference import standards
from ..inference.calibration import MEANINGS, STATUSES, Calibrator
from ..inference.distributions import defined
from ..inference.new_rows import new_weights
from ..lesson.six_sums import typed_value
from ..options.declaring import one_or_several
from ..passes.revisit import Source, revisit
from ..read.table import Batch
from ..report.answers import Calibration, Unknown
from ..wording import quoted
from .applicability import require_no_bar
from .record import Record

MOST_STANDARDS = 100_000
_NEED_A_REASON = ("unbounded", "no weight", "no error", "out of range")


def calibration(record: Record, source: Source | None, unknowns: Any) -> Calibration:
    """Return the limits and the unknowns; and with the rows, the standards too."""
    require_no_bar(record.design, "Calibration")
    calibrator = Calibrator(record.covariance())
    found = [_unknown(calibrator, readings) for readings in _samples(unknowns)]
    troubles = dict.fromkeys(unknown.status for unknown in found if unknown.status in _NEED_A_REASON)
    notes = [f"The status {quoted(status)} means that {MEANINGS[status]}." for status in troubles]
    if any(u.x is not None and u.x_low is u.x_high is None and u.status not in _NEED_A_REASON for u in found):
        notes.append("An unknown below a limit has no interval if it has no weight there, or the fit no errors.")
    own = None if source is None else _standards(record, source, calibrator)
    names = record.design.formula.response.names()
    return Calibration(
        calibrator.column,
        calibrator.unit,
        names[0] if len(names) == 1 else label(record.design.formula.response),
        standards.back_calculated(own) if own else [],
        standards.by_level(own) if own else [],
        standards.lack_of_fit(record.covariance(), own) if own and not record.design.has_errors_in_x else None,
        *calibrator.limits,
        found,
        record.inference.level,
        notes,
    )


def _standards(record: Record, source: Source, calibrator: Calibrator) -> standards.Standards:
    design, residuals = record.design, record.estimate().residuals(leverage=False)
    if record.sums.rows > MOST_STANDARDS:
        raise ModelError(
            f"--calibrate lists each standard, up to {MOST_STANDARDS:,}, and there are {record.sums.rows:,}. "
            "--unknown alone has no such limit."
        )
    response, names = design.formula.response, design.formula.response.names()

    def columns(rows: Rows) -> Array:
        found = calibrator.inversion.x(calibrator.inversion.readings(rows))
        weight = np.ones(len(rows)) if design.weight is None else rows.evaluate(design.weight)
        return np.array(
            standards.Standards(
                nominal=rows.numbers[calibrator.column].floats(),
                reading=rows.numbers[names[0]].floats() if len(names) == 1 else rows.evaluate(response),
                found=np.where(np.isinf(found), np.nan, found),
                residual=residuals(rows).residual,
                weight=weight,
                repeats=weight if design.weighting == "counts" else np.ones(len(rows)),
            )
        )

    return standards.Standards._make(np.hstack(list(revisit(design, record.sums, source, columns))))


def _samples(unknowns: Any) -> list[list[float]]:
    """Return the readings of each sample, from a number, text such as "3100 3120", or a list of those or of lists."""
    samples = []
    for sample in one_or_several(unknowns):
        readings = sample.split() if isinstance(sample, str) else one_or_several(sample)
        if not readings or any("," in str(reading) for reading in readings):
            raise UsageError(
                f"--unknown takes a reading such as 3100.5, or those of one sample with spaces between, not "
                f"{quoted(str(sample))}."
            )
        samples.append([nearest(typed_value(reading, "--unknown")) for reading in readings])
    return samples


def _unknown(calibrator: Calibrator, values: list[float]) -> Unknown:
    """Return the x of one sample. Its values are of the response's column or, if that has several, of the response."""
    design = calibrator.covariance.estimate.design
    names = design.formula.response.names()
    numbers = {names[0]: Numbers(np.array(values), decimal=True)} if len(names) == 1 else {}
    rows = Rows.of(design, Batch(len(values), numbers, {}, lambda _: "The unknown"))
    readings = calibrator.inversion.readings(rows) if numbers else np.array(values) - calibrator.inversion.origin
    weights = new_weights(rows)
    is_weighed = bool(np.isfinite(weights).all())
    weights = weights if is_weighed else np.ones(len(values))
    found = calibrator(
        rows.take(np.zeros(1, int)), np.average(readings, weights=weights)[None], weights.sum(), is_weighed
    )
    x, low, high = (defined(found[name][0]) for name in ("x", "x_low", "x_high"))
    return Unknown(values, x, low, high, STATUSES[found["status"][0]])
