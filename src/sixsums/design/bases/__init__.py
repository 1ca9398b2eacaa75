"""Functions that stand for several terms of a formula, or learn from the data. `BASES` registers them."""

from collections.abc import Callable

from ..expression import Basis, Call
from .polynomials import centred, orthogonal, scaled
from .splines import b_spline, natural_spline

BASES: dict[str, Callable[[Call], Basis]] = {
    "bs": b_spline,
    "center": centred,
    "ns": natural_spline,
    "poly": orthogonal,
    "scale": scaled,
}
