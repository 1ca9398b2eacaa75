"""Numbers such as -999 that may stand for a missing value, since they lie far from all others of their column."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from ..design.design import Design
from ..exact.sums.plan import Array
from ..exact.sums.sums import Sums
from ..read.values.conventions import numbers_among
from ..wording import counted, quoted, short_number

_NINES = [float("9" * whole + "." + "9" * places) for whole in range(2, 11) for places in range(5)]
_SIZES = [*_NINES, 998, 9998, 99998, 8888, 7777, 6999, 7999, 999.25, 32767, 32768, 65535, 2**31 - 1, 2**31, 2**32 - 1]
_SIZES += [1e20, 1e30, 1e35, 1e36, 1e37, 1e38, 9.9e37, 9.91e37, 9.96921e36, 9.969209968386869e36, 3.4028235e38]
_CODES = np.array([*_SIZES, *(-size for size in _SIZES), -9.99, -9.999, -888, -777, -666, -(2**63)], float)
CODES = {float(np.float32(code)): code for code in _CODES.tolist() if not code.is_integer() or abs(code) > 1e19}
CODES |= {code: code for code in _CODES.tolist()}
"""Each code as it may be stored, in float32 too, and as it is written."""
_FAR = 3
"""How many times the range of the other values a code must lie away from them."""


class Spread(NamedTuple):
    """The codes in a column, and the range of its other values."""

    low: float
    high: float
    codes: Counter[float] | None = None

    def joined(self, other: "Spread") -> "Spread":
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


Spreads: TypeAlias = dict[str, Spread]


def spreads_in(design: Design, sums: Sums, values_of: Callable[[str], Array]) -> Spreads:
    """Return each column's spread in some rows. Their values are looked at only if the least or greatest is a code."""
    found = {}
    for name, position in design.plain_columns if sums.extents else ():
        low, high = sums.range_of(position)
        found[name] = Spread(low, high)
        if low in CODES or high in CODES:
            values = values_of(name)
            is_code = np.isin(values, list(CODES))
            codes = Counter(
                {CODES[float(v)]: int(n) for v, n in zip(*np.unique(values[is_code], return_counts=True), strict=True)}
            )
            others = values[~is_code].astype(float)
            found[name] = Spread(float(others.min(initial=np.inf)), float(others.max(initial=-np.inf)), codes)
    return found


def added(left: Spreads, right: Spreads) -> Spreads:
    return {name: left[name].joined(right[name]) for name in left} if left and right else left or right


def without_real_values(spreads: Spreads, not_missing: Sequence[str]) -> Spreads:
    """Forget the codes that the user says are real."""
    real = numbers_among(not_missing)
    return {
        name: spread._replace(codes=Counter({c: n for c, n in spread.codes.items() if c not in real}))
        if spread.codes
        else spread
        for name, spread in spreads.items()
    }


def suspected_codes(spreads: Spreads) -> Iterator[tuple[str, list[str]]]:
    """Yield what was found in each column, and the codes as an option takes them."""
    for name, spread in spreads.items():
        if spread.codes and (codes := spread.far_codes()):
            texts = [repr(code).removesuffix(".0") for code in codes]
            rows = counted(sum(spread.codes[code] for code in codes), "row")
            others = f"{short_number(spread.low)} to {short_number(spread.high)}"
            yield f"{quoted(name)} has {' and '.join(texts)} in {rows}, far from its other values, {others}.", texts


def code_warnings(spreads: Spreads) -> list[str]:
    return [
        f"Column {finding} If that means missing, pass missing=[{', '.join(codes)}]; "
        f"if it is real, not_missing=[{', '.join(codes)}]."
        for finding, codes in suspected_codes(spreads)
    ]
