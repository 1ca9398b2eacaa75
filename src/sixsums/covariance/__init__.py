"""A file for each kind of covariance. `KINDS` registers them."""

from functools import cache
from pkgutil import resolve_name

from ..design.design import Design
from .base import Covariance

KINDS = {
    "classical": "classical:Classical",
    **dict.fromkeys(("HC0", "HC1", "HC2", "HC3"), "heteroscedastic:Heteroscedastic"),
    "HAC": "newey_west:NeweyWest",
    "cluster": "clustered:Clustered",
    "clusters": "multiway:Multiway",
    "whitened": "whitened:WhitenedRobust",
    "nested": "nested:Nested",
    "jackknife": "jackknife:Jackknife",
    "absent": "absent:Absent",
}
"""Each is imported on first use, since all but the first need FLINT. --se takes those in capitals."""


def covariance_for(design: Design, se: str | None) -> type[Covariance]:
    """Return the kind for a design's clusters and a value of --se."""
    if design.spec.penalty is not None:
        return _kind("absent")
    has_plain_scores = not (design.effects or design.formula.instruments)
    if design.clusterings and design.effects:
        return _kind("nested")
    if design.clusterings:
        return _kind("cluster" if has_plain_scores and len(design.clusterings) == 1 else "clusters")
    if se and se.startswith("HC") and not has_plain_scores:
        return _kind("whitened")
    return _kind(se or "classical")


@cache
def _kind(name: str) -> type[Covariance]:
    kind: type[Covariance] = resolve_name(f"{__name__}.{KINDS[name]}")
    return kind
