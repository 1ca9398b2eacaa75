"""Numbers such as -999 that may stand for a missing value, since they lie far from all others of their column."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..exact.plan import Array
from ..exact.sums import Sums
from ..read.values.conventions import numbers_among
from ..wording import counted, quoted, short_number
from .model import Model

_NINES = [float("9" * whole + "." + "9" * places) for whole in range(2, 11) for places in range(5)]
_SIZES = [*_NINES, 998, 9998, 99998, 8888, 7777, 6999, 7999, 999.25, 32767, 32768, 65535, 2**31 - 1, 2**31, 2**32 - 1]
_SIZES += [1e20, 1e30, 1e35, 1e36, 1e37, 1e38, 9.9e37, 9.91e37, 9.96921e36, 9.969209968386869e36, 3.4028235e38]
_CODES = np.array([*_SIZES, *(-size for size in _SIZES), -9.99, -9.999, -888, -777, -666, -(2**63)], float)
CODES = {float(np.float32(code)): code for code in _CODES.tolist() if not code.is_integer() or abs(code) > 1e19}
CODES |= {code: code for code in _CODES.tolist()}
"""Each code as it may be stored, in float32 too, and as it is written."""
_FAR = 3
"""How many times the range of the other values a code must lie away from them."""


@dataclass(frozen=True)
class Spread:
    """The codes in a column, and the range of its other values."""

    low: float
    high: float
    codes: Counter[float] | None = None

    def __add__(self, other: "Spread") -> "Spread":
        codes = self.codes + other.codes if self.codes and other.codes else self.codes or other.codes
        return Spread(min(self.low, other.low), max(self.high, other.high), codes)

    def far_codes(self) -> list[float]:
        return sorted(code for code in self.codes or () if self.low <= self.high and self._is_far(code))

    def _is_far(self, code: float) -> bool:
        gap, width = max(self.low - code, code - self.high), self.high - self.low
        if code < min(self.low, 0):
            # Few negative codes are real, and none where all else is positive.
            return self.low >= 0 or gap > max(width, -code / 2)
        # A pressure of 999.9 beside 1012 and 1014 is near enough.
        return gap > max(_FAR * width, max(abs(code), self.low) / 2)


def spreads(model: Model, sums: Sums, values_of: Callable[[str], Array]) -> dict[str, Spread]:
    """Return each column's spread in some rows. Their values are looked at only if the least or greatest is a code."""
    found = {}
    for name, position in model.plain_columns if sums.extents else ():
        low, high = -max(sums.extents.column(3 * position)), max(sums.extents.column(3 * position + 1))
        found[name] = Spread(low, high)
        if low in CODES or high in CODES:
            values = values_of(name)
            is_code = np.isin(values, list(CODES))
            codes = Counter(
                {CODES[float(v)]: int(n) for v, n in zip(*np.unique(values[is_code], return_counts=True), strict=True)}
            )
            others = values[~is_code].astype(float)
            found[name] = Spread(others.min(initial=np.inf), others.max(initial=-np.inf), codes)
    return found


def suspected_codes(spreads: dict[str, Spread], not_missing: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield what was found in each column, and the codes as an option takes them."""
    for name, spread in spreads.items():
        if spread.codes and (codes := [code for code in spread.far_codes() if code not in numbers_among(not_missing)]):
            texts = [repr(code).removesuffix(".0") for code in codes]
            rows = counted(sum(spread.codes[code] for code in codes), "row")
            yield (
                f"column {quoted(name)} has {' and '.join(texts)} in {rows}, far from its other values, which lie "
                f"from {short_number(spread.low)} to {short_number(spread.high)}.",
                texts,
            )
