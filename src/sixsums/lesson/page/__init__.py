"""The interactive page: one HTML file with its script, its style and its numbers, which makes no request."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from ...report.document import Block, Paragraph, Table
from ...report.html import as_html, data_url
from ...report.latex import as_document
from ...report.sections import finding_blocks, influence_blocks
from ...report.summary import summary_blocks
from ...wording import counted, printable, to_decimal
from .. import lesson
from ..line_lesson import LineAlgebra
from ..line_solution import cost_of_rounding
from ..scene import Scene
from .data import bowls, charts, workbench

_LONGEST_TABLE = 200


def _resource(name: str) -> str:
    return (files(__name__) / name).read_text(encoding="utf-8")


@cache
def _modules() -> dict[str, str]:
    """Return an import map whose addresses hold the modules themselves, with their relative imports made bare."""
    sources = {path.name: path.read_text(encoding="utf-8") for path in (files(__name__) / "scripts").iterdir()}
    sources["d3.js"] = f"/*\n{_resource('vendor/LICENSE')}*/\n{_resource('vendor/d3.js')}"
    bare = {name: re.sub(r'from "\.[./a-z]*/', 'from "', text) for name, text in sorted(sources.items())}
    return {name: data_url(text.encode(), "text/javascript") for name, text in bare.items()}


def _markup(blocks: list[Block]) -> Markup:
    shortened = [
        block._replace(rows=[*block.rows[:_LONGEST_TABLE], ["⋮"] * len(block.header)])
        if isinstance(block, Table) and len(block.rows) > _LONGEST_TABLE
        else block
        for block in blocks
    ]
    return Markup(as_html(shortened, depth=1))


def _derivations(scene: Scene) -> list[dict[str, Any]]:
    """Return the derivation with exact sums and, for a line, with its sums rounded ever further."""
    line, chosen = scene.line, scene.options.get("round_sums")
    variants = [
        {"label": "not at all", "steps": _markup(lesson.steps(scene, None)), "cost": "", "chosen": chosen is None}
    ]
    if not line:
        return variants
    smallest = min(
        (to_decimal(value, 3).adjusted() for value in (line.x, line.y, line.xx, line.xy) if value), default=0
    )
    finest = max(4 - smallest, 1) if smallest < 6 else 6 - smallest
    levels = {*range(finest, finest - 4, -1), *([] if chosen is None else [chosen])}
    for places in sorted(levels, reverse=True):
        if (rounded := line.rounded(places)) != line or places == chosen:
            to = (
                counted(places, "decimal place")
                if places > 0
                else f"multiples of {10**-places:,}"
                if places
                else "whole numbers"
            )
            cost = list(cost_of_rounding(LineAlgebra(scene, rounded)))[1:-1]
            steps = _markup(lesson.steps(scene, places))
            variants.append({"label": f"to {to}", "steps": steps, "cost": _markup(cost), "chosen": places == chosen})
    return variants


def as_page(scene: Scene) -> str:
    sample, result = scene.sample, scene.result.to_dict() if scene.result else None
    bench = workbench(scene)
    numbers = {
        "workbench": bench,
        "bowls": [] if bench else bowls(scene),
        "charts": charts(scene),
        "latex": as_document(lesson.lesson(scene), {}),
        "result": result,
    }
    trust: list[Block] = []
    if scene.take_check:
        trust = [*finding_blocks(scene.take_check()), *influence_blocks(scene.points().columns)]
    template = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(
        _resource("page.html")
    )
    template.environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return template.render(
        title=lesson.title(scene),
        remarks=_markup(
            [Paragraph([printable(text)]) for text in (*lesson.remarks(scene), sample.note if sample else "") if text]
        ),
        x=scene.name("x"),
        y=scene.name("y"),
        has_points=sample is not None,
        derivations=_derivations(scene),
        summary=_markup(summary_blocks(scene.result, [])[1:]) if scene.result else "",
        trust=_markup(trust),
        style=Markup(_resource("page.css")),
        imports={"imports": _modules()},
        numbers=numbers,
        **numbers,
    )
