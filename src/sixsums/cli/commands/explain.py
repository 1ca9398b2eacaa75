"""The command `sixsums explain`."""

from typing import Annotated, Any, TypedDict

import click

from ... import check_output
from ...options.declaring import Option
from ...options.lesson import LessonOptions, SceneOptions
from ..flags import Command, among, examples, flags
from .arguments import CURVE, DATA_AND_FORMULA, FITTING, fit_given, from_sums


class ExplainOptions(TypedDict, total=False):
    output: Annotated[
        str, Option("Write .md, .tex, .pdf, .txt, or .html for the interactive page.", "FILE", letter="o")
    ]
    no_points: Annotated[bool, Option("Leave every row of the data out.", None, bool)]


@click.command(
    cls=Command,
    params=[*DATA_AND_FORMULA, *flags(("Lesson", ExplainOptions), ("Lesson", LessonOptions), *FITTING, CURVE)],
    epilog=examples(
        "explain examples/cars.csv --guess 4,-15",
        'explain --points "1,2 2,4.5 3,6 5,7" --short --symbols b1,b0 --at 4',
        "explain examples/cars.csv -o lesson.html",
        "explain --sums n=50,x=1240,y=655,xx=34288,xy=18884 --symbols m,b",
    ),
)
def explain(
    data: str | None = None,
    formula: str | None = None,
    output: str | None = None,
    sums: str | None = None,
    no_points: bool = False,
    **options: Any,
) -> None:
    """Work through the derivation with your own numbers.

    DATA is a file, a folder, a quoted glob, or - for standard input. FORMULA is like "dist ~ speed"; a table of two
    columns needs none.
    """
    if output is not None:
        check_output(output, "explanation", [data] if data else [])
    if sums is not None:
        explanation = from_sums(sums, data, options)
    else:
        fitted = fit_given(data, formula, options, again=not no_points)
        explanation = fitted.explain(points=not no_points, **among(options, SceneOptions))
    if output is None:
        print(explanation.to_text())
    else:
        explanation.save(output)
