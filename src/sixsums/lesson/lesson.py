"""The whole derivation of a scene."""

from ..report.document import Block, Heading, Paragraph, Verbatim
from ..wording import counted, printable
from .equation import equation
from .line.author import Author
from .line.facts import facts_of, form_of
from .line.whole import line_lesson
from .matrix.whole import matrix_lesson
from .scene import Scene
from .template.slots import filled

TITLE_OF_A_LINE = "The least-squares line of {y} on {x}"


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
    missing, excluded, weightless = scene.covariance.estimate.sums.rows_left_out() if scene.covariance else (0, 0, 0)
    # With the rows at hand, a note says which values were missing.
    is_noted = any(note.startswith("Dropped for a missing value") for note in scene.notes)
    reasons = {"a missing value": 0 if is_noted else missing, "a weight of zero": weightless, "--where": excluded}
    found += [f"Left out for {reason}: {counted(count, 'row')}." for reason, count in reasons.items() if count]
    return [Paragraph([printable(text)]) for text in found]


def lesson(scene: Scene) -> list[Block]:
    return [Heading(title(scene), 1), *steps(scene, remarks(scene))]
