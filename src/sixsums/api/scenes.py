"""From a fit to what its lesson and its figures are made of."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from ..design.design import Design
from ..inference.new_rows import NewRows, new_weights
from ..lesson.sample import AskedPoint
from ..lesson.scene import Scene
from ..lesson.six_sums import SixSums, typed_value
from ..options.declaring import check_keywords, one_or_several
from ..options.lesson import SceneOptions
from ..report.answers import Predictions
from ..report.phrases import number_text
from .lesson_rows import checked_by_number, matrix_rows
from .queries import assignments, point_table
from .sampling import exactly, sample

if TYPE_CHECKING:
    from .fit import Fit


def scene_of(fit: "Fit", data: Any, options: SceneOptions, points: bool) -> Scene:
    check_keywords(options, SceneOptions)
    if (level := options.get("level")) is not None:
        fit = fit.at_level(level)
    record, result = fit._record, fit.report(at=options.get("at"))
    source = fit._rows_source(data) if points and (data is not None or fit._source) else None
    inputs = [record.design.schema.source, *fit.inputs, *(source.table.inputs if source else ())]
    model = result.model | {"warnings": [_without_folders(text, inputs) for text in result.warnings]}
    scene = Scene(
        options,
        SixSums.of(record.estimate()) if record.design.line else None,
        record.covariance(),
        replace(result, model=model, notes=[]),
    )
    notes = fit.notes if source else []
    if predictions := result.answers.get("at"):
        if any(prediction.extrapolated for prediction in predictions.predictions):
            notes = notes + predictions.notes
        asked = list(_asked(record.design, options["at"], predictions)) if scene.line else []
        scene = replace(scene, asked=asked)
    # The lesson names its model itself.
    notes = [_without_folders(note, inputs) for note in notes if note not in record.design.notes]
    if source is None:
        return replace(scene, notes=notes)
    if record.design.is_curve:
        from .landscapes import landscape_of

        scene = replace(scene, take_landscape=cache(partial(landscape_of, record, source)))
    return replace(
        scene,
        notes=notes,
        take_sample=partial(sample, record, source),
        take_check=partial(checked_by_number, record, source),
        take_matrix=partial(matrix_rows, record, source),
    )


def _without_folders(text: str, paths: list[str]) -> str:
    """Return a message with each file under its bare name, since a lesson is handed to others."""
    for path in sorted(paths, key=len, reverse=True):
        text = text.replace(path, PurePath(path).name)
    return text


def _asked(design: Design, values: Any, predictions: Predictions) -> Iterator[AskedPoint]:
    for value, prediction in zip(one_or_several(values), predictions.predictions, strict=True):
        table = point_table(design, assignments(design, value))
        reader = NewRows(design, table.schema, design.predictor_request)
        rows = reader.usable(table.whole(reader.request))
        weight = float(new_weights(rows)[0])
        names = (
            f"{name} = {number_text(cell, 15)} {prediction.units.get(name, '')}".strip()
            for name, cell in prediction.values.items()
        )
        x = exactly(rows, design.layout.blocks[1].polynomial)[0]
        is_plain = all(isinstance(cell, float) and cell == float(x) for cell in prediction.values.values())
        yield AskedPoint(x, typed_value(weight, "--at") if weight > 0 else None, "" if is_plain else ", ".join(names))
