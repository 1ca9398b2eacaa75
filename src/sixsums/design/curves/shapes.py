"""Common curves by name: their formulas, and what people want to know of each."""

from collections.abc import Collection, Mapping
from fractions import Fraction
from typing import NamedTuple

from ...errors import UsageError
from ...wording import listed, rounded_to_step, short_number
from ..expression import Chain, Expression, Name, Number, substituted
from ..parser import parse


class Shape(NamedTuple):
    function: str
    """In x; or in `elapsed`, which is x unless zero lies far from the data."""
    derived: Mapping[str, str]
    positive: tuple[str, ...] = ()
    is_of_amount: bool = False
    """Whether x cannot be negative."""


SHAPES = {
    "decay": Shape(
        "plateau + amplitude*exp(-rate*elapsed)", {"half_life": "log(2)/rate", "lifetime": "1/rate"}, ("rate",)
    ),
    "growth": Shape("initial*exp(rate*elapsed)", {"doubling_time": "log(2)/rate"}, ("rate",)),
    "power": Shape("scale*x^exponent", {"factor_per_doubling": "2^exponent"}, is_of_amount=True),
    "michaelis-menten": Shape("Vmax*x/(Km + x)", {"initial_slope": "Vmax/Km"}, ("Km",), is_of_amount=True),
    "logistic": Shape(
        "top/(1 + exp(-rate*(x - midpoint)))",
        {"steepest_slope": "top*rate/4", "width_10_to_90": "log(81)/abs(rate)"},
    ),
    "4pl": Shape(
        "baseline + (plateau - baseline)/(1 + (EC50/x)^hill)",
        {"log10_EC50": "log10(EC50)", "span": "plateau - baseline", "EC90": "EC50*9^(1/hill)"},
        ("EC50", "hill"),
        is_of_amount=True,
    ),
    "peak": Shape(
        "baseline + height*exp(-((x - centre)/width)^2/2)",
        {"FWHM": "width*sqrt(8*log(2))", "area": "height*width*sqrt(2*pi)"},
        ("width",),
    ),
    "bend": Shape("level + before*pmin(x - knot, 0) + after*pmax(x - knot, 0)", {"change_of_slope": "after - before"}),
}
_SYNONYMS = {"mm": "michaelis-menten", "four-parameter-logistic": "4pl", "dose-response": "4pl", "gaussian": "peak"}


def shape_named(name: str) -> str:
    """Return the standard name of a shape."""
    key = "-".join(str(name).lower().replace("_", " ").split())
    key = _SYNONYMS.get(key, key)
    if key not in SHAPES:
        raise UsageError(f"--shape must be {listed(list(SHAPES), joiner='or')}, not {name!r}.")
    return key


def _own_names(shape: str) -> list[str]:
    return [name for name in parse(SHAPES[shape].function).names() if name not in ("x", "elapsed")]


def parameters_of(shape: str, columns: Collection[str]) -> tuple[str, ...]:
    """Return the names of a shape's parameters. One that a column of the model has already gets a _."""
    return tuple(f"{name}_" if name in columns else name for name in _own_names(shape))


def _renamed(shape: str, parameters: tuple[str, ...]) -> dict[str, Expression]:
    return dict(zip(_own_names(shape), map(Name, parameters), strict=True))


def function_of(shape: str, parameters: tuple[str, ...], x: Expression, origin: Fraction = Fraction(0)) -> Expression:
    elapsed = x
    if origin:
        elapsed = Chain((x, Number(abs(origin), short_number(abs(origin), 20))), ("-" if origin > 0 else "+",))
    return substituted(parse(SHAPES[shape].function), {**_renamed(shape, parameters), "x": x, "elapsed": elapsed})


def origin_for(low: float, high: float) -> Fraction:
    """Return zero if that is near some data, and otherwise a round number at their start.

    An exponential's value at zero means nothing for years or timestamps, and is soon beyond the range of float64.
    """
    if low == high or 2 * low - high <= 0 <= 2 * high - low:
        return Fraction(0)
    return rounded_to_step(Fraction(low), Fraction(high - low) / 10)


def derived_of(shape: str, parameters: tuple[str, ...]) -> list[str]:
    """Return what is reported of a shape besides its parameters, as --derive takes it."""
    names = _renamed(shape, parameters)
    return [f"{name} = {substituted(parse(text), names)}" for name, text in SHAPES[shape].derived.items()]


def positive_of(shape: str, parameters: tuple[str, ...]) -> list[str]:
    return [str(_renamed(shape, parameters)[name]) for name in SHAPES[shape].positive]
