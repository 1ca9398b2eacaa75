"""The whole derivation of a scene."""

from ..report.document import Block, Heading, Paragraph
from ..wording import printable
from .line_lesson import LineAlgebra, opening
from .line_solution import closing
from .matrix_lesson import matrix_lesson
from .scene import Scene


def steps(scene: Scene, round_sums: int | None) -> list[Block]:
    if scene.line is None:
        return list(matrix_lesson(scene))
    algebra = LineAlgebra(scene, scene.line if round_sums is None else scene.line.rounded(round_sums))
    return [*opening(algebra), *closing(algebra)]


def title(scene: Scene) -> str:
    if given := scene.options.get("title"):
        return printable(given)
    if scene.line or not scene.covariance:
        return f"The least-squares line of {scene.name('y')} on {scene.name('x')}"
    return f"The least-squares fit of {printable(scene.covariance.estimate.design.spec.formula or '')}"


def remarks(scene: Scene) -> list[str]:
    found = [*scene.notes, *(scene.result.warnings if scene.result else ())]
    if scene.covariance and (left_out := sum(scene.covariance.estimate.sums.rows_left_out())):
        found.append(f"Rows left out for a missing value, a weight of zero or --where: {left_out:,}.")
    return found


def lesson(scene: Scene) -> list[Block]:
    notes = [Paragraph([printable(note)]) for note in remarks(scene)]
    return [Heading(title(scene), 1), *notes, *steps(scene, scene.options.get("round_sums"))]
