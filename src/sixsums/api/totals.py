"""A line from its totals alone, as a textbook gives them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from ..design.building import build_design
from ..design.expression import Name
from ..errors import UsageError
from ..exact.algebra.rounding import nearest
from ..exact.sums.by_cell import ByCell
from ..exact.sums.sums import Sums
from ..options.declaring import check_keywords, one_or_several, with_keywords
from ..options.fitting import FitOptions
from ..options.given import flags_given
from ..options.lesson import SceneOptions
from ..wording import listed, square_root
from .fit import Fit
from .keywords import interpret
from .record import Record

if TYPE_CHECKING:
    from ..lesson.six_sums import SixSums
    from .explanation import Explanation


def fit_totals(data: Any, formula: str | None, options: Mapping[str, Any]) -> Fit:
    """Return the fit that the keyword `sums` stands for."""
    from ..lesson.six_sums import read_sums

    check_keywords(options, FitOptions)
    others = [flag for flag in flags_given(options, FitOptions) if flag not in ("--sums", "--level", "--keep-rows")]
    if data is not None or formula is not None or others:
        refused = f"no {listed(others, joiner='or')}" if others else "neither"
        raise UsageError(f"--sums stands in for the data and the model, so it takes {refused}.")
    line = read_sums(options["sums"])
    if line.yy is None:
        raise UsageError("A summary needs yy, Syy or sy among the --sums. Without it, explain still finds the line.")
    return _fit_of(line, options.get("level"))


def _fit_of(line: "SixSums", level: float | None) -> Fit:
    assert line.yy is not None
    source, spec, inference = interpret(None, None, None, {"x": [0], "y": [0], "level": level})
    design = build_design(spec, source.table.schema)
    x, y = (design.atom_position[Name(name)] for name in "xy")
    totals = {(): line.n, (x,): line.x, (y,): line.y, (x, x): line.xx, (min(x, y), max(x, y)): line.xy, (y, y): line.yy}
    unit = math.lcm(*(total.denominator for total in totals.values()))
    scaled = [int(totals[monomial] * unit ** len(monomial)) for monomial in design.layout.monomials[()]]
    extents: list[float] = []
    for atom in sorted((x, y)):
        # The totals do not give the range, but no value lies further from the mean than this, after Samuelson.
        mean = totals[atom,] / line.n
        reach = square_root((totals[atom, atom] / line.n - mean**2) * (line.n - 1))
        extents += [nearest(reach - mean), nearest(mean + reach), 0.0]
    sums = Sums(design.layout.monomials, (unit, unit), {(): ByCell([()], scaled)}, ByCell([()], extents))
    return Fit(Record(design, sums, inference))


@with_keywords(SceneOptions)
def explain_sums(sums: Any, **options: Unpack[SceneOptions]) -> "Explanation":
    """Return the derivation from totals alone: a dict, or text like "n=50,x=1240,y=655,xx=34288,xy=18884"."""
    from ..lesson.sample import AskedPoint
    from ..lesson.scene import Scene
    from ..lesson.six_sums import read_sums, typed_value
    from .explanation import Explanation
    from .scenes import scene_of

    check_keywords(options, SceneOptions)
    line = read_sums(sums)
    if line.yy is not None:
        return Explanation(replace(scene_of(_fit_of(line, None), None, options, points=False), line=line), ())
    if needing := [f"--{name}" for name in ("anova", "test", "level") if dict(options).get(name)]:
        raise UsageError(f"For {listed(needing)}, the --sums must include yy, Syy or sy.")
    asked = [AskedPoint(typed_value(value, "--at")) for value in one_or_several(options.get("at"))]
    return Explanation(Scene(options, line, asked=asked), ())
