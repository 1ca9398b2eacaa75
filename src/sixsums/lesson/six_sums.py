"""The six sums of a line, whether taken from rows or given by an exercise."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, TypeAlias

from ..errors import DataError, UsageError
from ..estimators.estimate import Estimate
from ..exact.sums.numbers import typed_number
from ..read.values.spelling import is_number
from ..wording import listed, quoted, short_number

GivenAs: TypeAlias = Literal["sums", "centred", "deviations"]
_FORMS: dict[GivenAs, tuple[str, ...]] = {
    "sums": ("n", "x", "y", "xx", "xy", "yy"),
    "centred": ("n", "xbar", "ybar", "Sxx", "Sxy", "Syy"),
    "deviations": ("n", "xbar", "ybar", "sx", "sy", "r"),
}
_SPELLINGS = {name.lower(): name for names in _FORMS.values() for name in names}
_SPELLINGS |= {
    "x2": "xx",
    "y2": "yy",
    "yx": "xy",
    "x̄": "xbar",
    "ȳ": "ybar",
    "ssxx": "Sxx",
    "ssxy": "Sxy",
    "ssyy": "Syy",
}
_EXAMPLES = (
    "Write them like n=50,x=1240,y=655,xx=34288,xy=18884,yy=11604, or as n, xbar and ybar with either Sxx, Sxy and "
    "Syy or sx, sy and r."
)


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
    given_as: GivenAs = "sums"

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
    values = _typed_totals(given)
    form = next((form for form, names in _FORMS.items() if values.keys() <= set(names)), None)
    if form is None:
        raise UsageError(f"--sums mixes different ways of giving totals. {_EXAMPLES}")
    if missing := [name for name in _FORMS[form] if name not in (*values, "yy", "Syy")]:
        raise UsageError(f"--sums lacks {listed(missing)}. {_EXAMPLES}")
    n = values["n"]
    if n < 1 or n.denominator != 1:
        raise DataError(f"No data have these sums: n counts the points, so it cannot be {short_number(n)}.")
    if form == "sums":
        sums = SixSums(n, values["x"], values["y"], values["xx"], values["xy"], values.get("yy"), int(n))
    else:
        x, y = values["xbar"], values["ybar"]
        sxx, sxy, syy = _about_the_means(values)
        yy = None if syy is None else syy + n * y * y
        sums = SixSums(n, n * x, n * y, sxx + n * x * x, sxy + n * x * y, yy, int(n), given_as=form)
    if reason := sums.impossibility():
        raise DataError(f"No data have these sums: {reason}.")
    return sums


def _typed_totals(given: str | Mapping[str, Any]) -> dict[str, Fraction]:
    if isinstance(given, str):
        pairs = [part.partition("=")[::2] for part in re.split(r"[,;\s]+", re.sub(r"\s*=\s*", "=", given)) if part]
    else:
        pairs = list(given.items())
    values: dict[str, Fraction] = {}
    for key, value in pairs:
        name = _SPELLINGS.get(re.sub(r"^(σ|sum)|[_^]", "", key.lower().replace("²", "2")))
        if name is None or name in values:
            raise UsageError(f"--sums: {quoted(key)} is {'given twice' if name else 'not a known total'}. {_EXAMPLES}")
        values[name] = typed_value(value, f"--sums {name}")
    return values


def _about_the_means(values: Mapping[str, Fraction]) -> tuple[Fraction, Fraction, Fraction | None]:
    """Return Sxx, Sxy and Syy, as they are given or from the sample standard deviations and r."""
    for name in ("Sxx", "Syy"):
        if values.get(name, 0) < 0:
            raise DataError(f"No data have these sums: {name} is a sum of squares, so it cannot be negative.")
    if "r" not in values:
        return values["Sxx"], values["Sxy"], values.get("Syy")
    df, sx, sy = values["n"] - 1, values["sx"], values["sy"]
    if sx <= 0 or sy <= 0 or not df:
        raise DataError("No data have these sums: a correlation needs two points, and sx and sy greater than zero.")
    return df * sx * sx, df * values["r"] * sx * sy, df * sy * sy
