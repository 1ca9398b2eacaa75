"""The whole lesson for several terms: the answer, and then the way to it."""

from ...report.document import Block, Paragraph
from ..scene import Scene
from ..template.slots import Facts, filled
from .author import Author
from .inference_steps import errors, listed_rows, predictions, residuals, sums_of_squares
from .solution_steps import answer, loss, model, solution, system


def matrix_lesson(scene: Scene, remarks: list[Block]) -> list[Block]:
    assert scene.covariance
    if not scene.covariance.estimate.kept:
        return [Paragraph(["Every term is zero in every row, so there is nothing to solve."]), *remarks]
    a = Author(scene, scene.covariance)
    steps = model, *([] if a.is_short else [loss]), system, solution, residuals, sums_of_squares, errors, predictions
    blocks = [*answer(a), *remarks, *(block for step in steps for block in step(a))]
    return filled(blocks, Facts(sources={"rows": listed_rows(a)}))
