"""From a fit to what its lesson and its figures are made of."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..lesson.scene import Scene
from ..lesson.six_sums import SixSums
from ..options.declaring import check_keywords
from ..options.lesson import SceneOptions
from .sampling import sample

if TYPE_CHECKING:
    from .fit import Fit


def scene_of(fit: "Fit", data: Any, options: SceneOptions, points: bool) -> Scene:
    check_keywords(options, SceneOptions)
    line = SixSums.of(fit._record.estimate()) if fit._record.design.line else None
    result = replace(fit.report(), notes=[])
    if not points or (data is None and fit._source is None):
        return Scene(options, line, fit._record.covariance(), result)
    source = fit._rows_source(data)
    rows = (lambda: sample(fit._record, source)), (lambda: fit.check(source.table))
    return Scene(options, line, fit._record.covariance(), result, *rows, fit.notes)
