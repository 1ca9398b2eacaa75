"""The six sums of a line, whether taken from rows or given by an exercise."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from ..errors import DataError, UsageError
from ..estimators.estimate import Estimate
from ..exact.sums.numbers import typed_number
from ..read.values.spelling import is_number
from ..wording import listed, quoted, short_number

_NAMES = ("n", "x", "y", "xx", "xy", "yy")
_SPELLINGS = {"x2": "xx", "y2": "yy", "yx": "xy"}


@dataclass(frozen=True)
class SixSums:
    """The sums n, Σx, Σy, Σx², Σxy and Σy² of a line; with weights, each is weighted and n is Σw."""

    n: Fraction
    x: Fraction
    y: Fraction
    xx: Fraction
    xy: Fraction
    yy: Fraction | None
    observations: int
    has_intercept: bool = True

    @classmethod
    def of(cls, e: Estimate) -> "SixSums":
        moments = e.moments
        products = moments.product(-2, -2), moments.product(-2, -1), moments.product(-1, -1)
        return cls(moments.total_weight, moments.total(-2), moments.total(-1), *products, e.n, e.centred)

    @property
    def determinant(self) -> Fraction:
        return self.n * self.xx - self.x**2 if self.has_intercept else self.xx

    @property
    def best(self) -> tuple[Fraction, Fraction]:
        """Return the best slope and intercept, or with constant x those of the level line, which is as good as any."""
        if not self.has_intercept:
            return self.xy / self.xx if self.xx else Fraction(0), Fraction(0)
        slope = (self.n * self.xy - self.x * self.y) / self.determinant if self.determinant else Fraction(0)
        return slope, (self.y - slope * self.x) / self.n

    def loss(self, slope: Fraction, intercept: Fraction) -> Fraction:
        """Return the sum of squared errors S of a line, less Σy² if that is not known."""
        curved = self.xx * slope**2 + self.n * intercept**2 + 2 * self.x * slope * intercept
        return curved - 2 * (self.xy * slope + self.y * intercept) + (self.yy or 0)

    def rounded(self, places: int) -> "SixSums":
        """Return the sums rounded to some decimal places, with halves away from zero as at school."""
        unit = Fraction(10) ** -places

        def nearest(value: Fraction) -> Fraction:
            return math.floor(abs(value) / unit + Fraction(1, 2)) * unit * (-1 if value < 0 else 1)

        sums = {name: nearest(value) for name in _NAMES[1:] if (value := getattr(self, name)) is not None}
        return replace(self, **sums)  # type: ignore[arg-type]

    def impossibility(self) -> str | None:
        """Return the reason why no data can have these sums, or None if some can."""
        centre = Fraction(self.has_intercept) / self.n
        spreads = {"x": self.xx - centre * self.x**2}
        if self.yy is not None:
            spreads["y"] = self.yy - centre * self.y**2
        for name, spread in spreads.items():
            if spread < 0:
                square = getattr(self, name * 2)
                return (
                    f"Σ{name}² = {short_number(square, 12)} is less than (Σ{name})²/n = "
                    f"{short_number(square - spread, 12)}, so Σ({name} − mean)² would be negative"
                )
            if spread and self.observations == 1 and self.has_intercept:
                return f"with one point, Σ{name}² must equal (Σ{name})²"
        cross = self.xy - centre * self.x * self.y
        if not spreads["x"] and cross:
            return "they make every x the same, and then Σxy must equal (Σx)(Σy)/n"
        if "y" in spreads and cross**2 > spreads["x"] * spreads["y"]:
            return "they make the correlation exceed 1 in size, so the least sum of squares would be negative"
        if "y" in spreads and self.observations == 2 and self.has_intercept and cross**2 != spreads["x"] * spreads["y"]:
            return "two points lie on a line, but these sums say that they do not"
        return None


def typed_value(value: Any, what: str) -> Fraction:
    """Return the exact value of a number from the command line or a call: 0.1 is a tenth, and "1/3" a third."""
    if isinstance(value, Fraction):
        return value
    top, slash, bottom = str(value).strip().replace("−", "-").partition("/")
    parts = [part.strip() for part in ([top, bottom] if slash else [top])]
    if all(
        re.fullmatch(r"[-+0-9.eE]+", part) and is_number(part) and part.count(".") < 2 and math.isfinite(float(part))
        for part in parts
    ):
        numerator, denominator = [*map(typed_number, parts), Fraction(1)][:2]
        if denominator:
            return numerator / denominator
    raise UsageError(f"{what}: {quoted(str(value))} is not a number.")


def read_sums(given: str | Mapping[str, Any]) -> SixSums:
    example = "Write them like n=50,x=1240,y=655,xx=34288,xy=18884,yy=11604."
    if isinstance(given, str):
        pairs = [part.partition("=")[::2] for part in re.split(r"[,;\s]+", re.sub(r"\s*=\s*", "=", given)) if part]
    else:
        pairs = list(given.items())
    values: dict[str, Fraction] = {}
    for key, value in pairs:
        name = re.sub(r"^(σ|sum_?)|\^", "", key.lower().replace("²", "2"))
        name = _SPELLINGS.get(name, name)
        if name not in _NAMES or name in values:
            raise UsageError(
                f"--sums: {quoted(key)} is {'given twice' if name in values else 'not one of the six sums'}. {example}"
            )
        values[name] = typed_value(value, f"--sums {name}")
    if missing := [name for name in _NAMES[:5] if name not in values]:
        raise UsageError(f"--sums lacks {listed(missing)}; only yy is optional. {example}")
    n = values["n"]
    if n < 1 or n.denominator != 1:
        raise DataError(f"No data have these sums: n counts the points, so it cannot be {short_number(n)}.")
    sums = SixSums(n, values["x"], values["y"], values["xx"], values["xy"], values.get("yy"), int(n))
    if reason := sums.impossibility():
        raise DataError(f"No data have these sums: {reason}.")
    return sums
