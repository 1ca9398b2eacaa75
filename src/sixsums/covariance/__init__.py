"""A file for each kind of covariance. `KINDS` registers them."""

from functools import cache
from pkgutil import resolve_name

from .base import Covariance

KINDS = {
    "classical": "classical:Classical",
    **dict.fromkeys(("HC0", "HC1", "HC2", "HC3"), "heteroscedastic:Heteroscedastic"),
    "HAC": "newey_west:NeweyWest",
    "cluster": "clustered:Clustered",
    "clusters": "multiway:Multiway",
    "jackknife": "jackknife:Jackknife",
}
"""Each is imported on first use, since all but the first need FLINT. --se takes those in capitals."""


@cache
def covariance_kind(se: str | None, clusterings: int) -> type[Covariance]:
    """Return the kind for a value of --se and a number of --cluster options."""
    name = "clusters" if clusterings > 1 else "cluster" if clusterings else se or "classical"
    kind: type[Covariance] = resolve_name(f"{__name__}.{KINDS[name]}")
    return kind
