"""What the page's script needs to teach a line: the lesson as a template, the searches, and the first data."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from ...exact.algebra.rounding import nearest
from ...report.document import Block, Heading
from ...report.html import as_html, prose_html
from ...report.latex import as_document
from ...report.tex import text_alphabet
from .. import lesson, sample
from ..line import searches
from ..line.author import Author
from ..line.descent_steps import moral, outcome, table_of_steps
from ..line.facts import facts_of, form_of
from ..line.form import Form
from ..line.solution_steps import cost_table
from ..line.whole import line_lesson
from ..sample import HandRow
from ..scene import Scene
from ..template.formula import given, root
from ..template.slots import Template, Text, when, words
from . import live_text
from .compiling import Compiler, exact_text

_LARGEST_DRAWN = 1e60
"""The script multiplies several floats of a line together."""


def has_workbench(scene: Scene) -> bool:
    line = scene.line
    if not (line and scene.has_bowl):
        return False
    sizes = line.n, line.xx, line.xy, line.yy or line.n, line.determinant
    return all(not size or 1 / _LARGEST_DRAWN < abs(size) < _LARGEST_DRAWN for size in sizes)


def _compiled(
    compiler: Compiler, form: Form, title: str, remarks: list[Block], conditions: list[str]
) -> dict[str, Any]:
    a, html = Author(form), partial(as_html, depth=1)
    heading = when(given("is_pasted"), words(lesson.TITLE_OF_A_LINE, x=Text("x"), y=Text("y")), [title])
    handout = [Heading(heading, 1), *line_lesson(Author(form), when(~given("is_changed"), remarks))]
    texts: dict[str, tuple[Template, Callable[[Any], str]]] = {
        "title": (heading, prose_html),
        "derivation": (line_lesson(a, []), html),
        "latex": (handout, partial(as_document, figures={})),
        "cost": (when(a.q.is_rounded, cost_table(a)), html),
        "summary": (live_text.summary(a, conditions), html),
        "prediction": (live_text.prediction(a), prose_html),
        "steps": ([table_of_steps(a)], html),
        "outcome": (outcome(a), prose_html),
        "moral": (moral(a), prose_html),
    }
    q, window = a.true, a.window
    formulas = {
        "bowl": {"best": window.best, "curvature": window.curvature, "floor": window.floor, "rise": window.rise},
        "pivot": window.pivot,
        "guess": window.guess,
        "best": q.coefficients,
        "scatter": {"meanX": q.mean_x, "sxx": q.sxx, "n": q.n, "s": root(q.least / q.df_resid)},
        "sweeps": [window.sweep(axis) for axis in range(2)],
        "zigzag": searches.one_at_a_time(window)._asdict(),
        "descent": a.descent.search._asdict(),
        "rate": a.descent.rate,
        "rateLimit": a.descent.limit,
        "band": live_text.band(a),
        "result": live_text.result(a),
    }
    return {
        "texts": {name: compiler.markup(*pair) for name, pair in texts.items()},
        "formulas": compiler.positions(formulas),
        "sumNames": [total.name for total in q.sums],
        "withDescent": form.with_descent,
    }


def workbench(scene: Scene, rows: list[HandRow]) -> dict[str, Any]:
    form, facts, compiler = form_of(scene), facts_of(scene), Compiler()
    form = replace(form, predictions=max(form.predictions, 1))
    conditions = scene.result.wording.conditions if scene.result and scene.result.wording else []
    lessons = [_compiled(compiler, form, lesson.title(scene), lesson.remarks(scene), conditions)]
    if form.for_plain_points() != form:
        lessons.append(_compiled(compiler, form.for_plain_points(), "", [], []))
    design = scene.covariance.estimate.design if scene.covariance else None
    return {
        "lessons": lessons,
        "formulas": compiler.formulas,
        "pieces": compiler.pieces,
        "latexAlphabet": text_alphabet(),
        "symbols": scene.symbols,
        "inputs": {key: exact_text(value) for key, value in facts.inputs.items() if value is not None},
        "texts": facts.texts,
        "lossName": "S" if form.knows_yy else "S − Sₘᵢₙ",
        "points": [[row.number, *map(exact_text, (row.weight, row.x, row.y))] for row in rows],
        "rows": scene.sample.total if scene.sample else 0,
        "weighting": design.weighting if design else None,
        "daysPerX": exact_text(scene.days_per_x) if scene.x_is_date else None,
        "xRange": [*map(nearest, scene.x_range)],
        "ranges": [span and [*map(nearest, span)] for span in scene.ranges],
        "steps": scene.options.get("steps") or searches.USUAL_STEPS,
        "constants": _CONSTANTS,
    }


_CONSTANTS = {
    "outcomes": {"arrived": searches.ARRIVED, "ranOut": searches.RAN_OUT, "diverged": searches.DIVERGED},
    "keptSteps": searches.KEPT_STEPS,
    "listedSteps": searches.LISTED_STEPS,
    "mostSteps": searches.MOST_STEPS,
    "sweepFrames": searches.SWEEP_FRAMES,
    "mostPoints": sample.MOST_POINTS,
    "listedRows": {"whole": sample.WHOLE_TABLE, "first": sample.FIRST_ROWS, "last": sample.LAST_ROWS},
    "largestDrawn": _LARGEST_DRAWN,
}
