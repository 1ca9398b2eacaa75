"""The whole derivation of a scene."""

from ..errors import UsageError
from ..options.given import flags_given
from ..options.lesson import WorkingOptions
from ..report.document import Block, Heading, Paragraph, Verbatim
from ..wording import printable
from .equation import equation
from .line.author import Author
from .line.facts import facts_of, form_of
from .line.whole import line_lesson
from .matrix.whole import matrix_lesson
from .scene import Scene
from .template.slots import filled

TITLE_OF_A_LINE = "The least-squares line of {y} on {x}"


def check_teachable(scene: Scene) -> None:
    if scene.covariance and scene.covariance.estimate.design.has_errors_in_x:
        raise UsageError(
            "The lesson derives ordinary least squares, which takes x as exact. Leave out --deming and --sigma-x."
        )
    if scene.is_curve and (
        refused := [flag for flag in flags_given(scene.options, WorkingOptions) if flag != "--level"]
    ):
        raise UsageError(f"The lesson for a curve does not take {refused[0]}.")


def steps(scene: Scene, after_the_answer: list[Block]) -> list[Block]:
    if scene.is_curve:
        from .curve_lesson import curve_lesson

        assert scene.covariance
        answer: list[Block] = [Heading("Answer"), Verbatim(equation(scene.covariance.estimate) or "")]
        return [*answer, *after_the_answer, *curve_lesson(scene)]
    if scene.line is None:
        return matrix_lesson(scene, after_the_answer)
    return filled(line_lesson(Author(form_of(scene)), after_the_answer), facts_of(scene))


def title(scene: Scene) -> str:
    if given := scene.options.get("title"):
        return printable(given)
    if scene.line or not scene.covariance:
        return TITLE_OF_A_LINE.format(x=scene.name("x"), y=scene.name("y"))
    return f"The least-squares fit of {printable(scene.covariance.estimate.design.spec.formula or '')}"


def remarks(scene: Scene) -> list[Block]:
    found = [*scene.notes, *(scene.result.warnings if scene.result else ())]
    if scene.covariance and (left_out := sum(scene.covariance.estimate.sums.rows_left_out())):
        found.append(f"Rows left out for a missing value, a weight of zero or --where: {left_out:,}.")
    return [Paragraph([printable(text)]) for text in found]


def lesson(scene: Scene) -> list[Block]:
    check_teachable(scene)
    return [Heading(title(scene), 1), *steps(scene, remarks(scene))]
