"""The interactive page: one HTML file with its script, its style, its font and its numbers, which makes no request."""

import json
import re
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from ...exact.algebra.rounding import nearest
from ...report.document import Block, Figure, Paragraph, Table
from ...report.html import as_html, data_url
from ...report.latex import as_document
from ...report.sections import finding_blocks, influence_blocks
from ...report.summary import summary_blocks
from ...wording import short_date
from .. import lesson
from ..scene import Scene
from .charts import bowls, charts
from .workbench import has_workbench, workbench

_LONGEST_TABLE = 200


def _resource(name: str) -> str:
    return (files(__name__) / name).read_text(encoding="utf-8")


@cache
def _modules() -> dict[str, str]:
    """Return an import map whose addresses hold the modules themselves, with their relative imports made bare."""
    sources = {path.name: path.read_text(encoding="utf-8") for path in (files(__name__) / "scripts").iterdir()}
    sources["d3.js"] = f"/*\n{_resource('vendor/d3.LICENSE')}*/\n{_resource('vendor/d3.js')}"
    bare = {name: re.sub(r'from "\.[./a-z]*/', 'from "', text) for name, text in sorted(sources.items())}
    return {name: data_url(text.encode(), "text/javascript") for name, text in bare.items()}


@cache
def _style() -> Markup:
    font = data_url((files(__name__) / "vendor/math.woff2").read_bytes(), "font/woff2")
    face = f'@font-face {{ font-family: "Lesson Math"; src: url("{font}"); }}'
    return Markup(f"/*\n{_resource('vendor/math.LICENSE')}*/\n{face}\n{_resource('page.css')}")


def _markup(blocks: list[Block], figures: dict[str, str] | None = None) -> Markup:
    shortened = [
        block._replace(rows=[*block.rows[:_LONGEST_TABLE], ["⋮"] * len(block.header)])
        if isinstance(block, Table) and len(block.rows) > _LONGEST_TABLE
        else block
        for block in blocks
    ]
    return Markup(as_html(shortened, figures, depth=1))


def _in_script(numbers: dict[str, Any]) -> Markup:
    """Return JSON that cannot end its script element. Escaping every bracket would double the size of the markup."""
    text = json.dumps(numbers, separators=(",", ":"), allow_nan=False, ensure_ascii=False)
    return Markup(re.sub(r"<(?=!|/?script)", r"\\u003c", text, flags=re.IGNORECASE))


def _fixed_parts(scene: Scene) -> tuple[dict[str, Any], dict[str, Markup]]:
    """Return the numbers and the text of a page on which the reader cannot change the data."""
    numbers = {"bowls": bowls(scene), "charts": charts(scene), "latex": as_document(lesson.lesson(scene), {})}
    steps, figures = lesson.steps(scene, []), {}
    if scene.is_curve and any(isinstance(block, Figure) and block.kind == "contour" for block in steps):
        from ..figures import image

        # A curve's loss is no quadratic, so the script cannot draw it.
        figures["contour"] = data_url(image(scene, "contour", ".png"), "image/png")
    texts = {"derivation": _markup(steps, figures)}
    if scene.result:
        texts["summary"] = _markup(summary_blocks(scene.result, [])[1:])
    if scene.sample:
        columns = dict(scene.sample.columns)
        dates = [short_date(x * nearest(scene.days_per_x)) for x in columns["x"]] if scene.x_is_date else None
        texts["influence"] = _markup(influence_blocks(columns, dates))
    return numbers, texts


def as_page(scene: Scene) -> str:
    sample = scene.sample
    check, rows = scene.take_check(sample) if scene.take_check and sample else (None, [])
    remarks = lesson.remarks(scene)
    numbers: dict[str, Any]
    texts: dict[str, Markup]
    if has_workbench(scene):
        numbers, texts = {"workbench": workbench(scene, rows)}, {}
    else:
        numbers, texts = _fixed_parts(scene)
        remarks += [Paragraph([sample.note])] if sample and sample.note else []
    numbers["result"] = scene.result.to_dict() if scene.result else None
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(_resource("page.html")).render(
        title=lesson.title(scene),
        remarks=_markup(remarks),
        has_points=sample is not None,
        findings=_markup(finding_blocks(check)) if check else "",
        style=_style(),
        imports={"imports": _modules()},
        numbers_json=_in_script(numbers),
        **numbers,
        **texts,
    )
