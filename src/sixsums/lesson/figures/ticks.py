"""Ticks that carry their whole value, so that no multiplier floats beside an axis."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from matplotlib import dates, ticker

from ...report.numerals import SUPERSCRIPTS
from ...report.phrases import to_place
from ...wording import to_decimal


class WholeValues(ticker.Formatter):
    """Writes ticks plainly from 0.0001 to millions, and otherwise each with its power of ten."""

    def __init__(self, is_log: bool = False) -> None:
        self._is_log = is_log

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:.6g}"

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        if len(values) < 2:
            return list(map(self, values))
        if self._is_log:
            numbers = [Decimal(f"{value:.6g}") for value in values]
            low, high = self.axis.get_view_interval()  # type: ignore[union-attr]
            is_plain = low > 1e-5 and high < 1e6
        else:
            step = to_decimal(abs(values[1] - values[0]), 2)
            place = step.adjusted() - (step.as_tuple().digits[1:] not in ((), (0,)))
            numbers = [to_place(value, place) for value in values]
            largest = max(number.adjusted() for number in numbers)
            is_plain = -5 < largest < 7 or (largest >= 7 and place < 3)
        if not is_plain:
            return [self._with_power(number).replace("-", "−") for number in numbers]
        form = ",f" if max(map(abs, values)) >= 100_000 else "f"
        return [f"{number:{form}}".replace("-", "−") for number in numbers]

    def _with_power(self, number: Decimal) -> str:
        if not number:
            return "0"
        mantissa, _, exponent = f"{number:e}".partition("e")
        if "." in mantissa:
            mantissa = mantissa.rstrip("0").rstrip(".")
        power = "10" + str(int(exponent)).translate(SUPERSCRIPTS)
        return power if mantissa == "1" and self._is_log else f"{mantissa}×{power}"


def tick_values(axis: Any, letters: float) -> None:
    """Label a horizontal axis whose ends are settled, as often as a line of so many letters has room for."""
    formatter = WholeValues()
    longest = max(map(len, formatter.format_ticks(axis.get_majorticklocs())))
    axis.set_major_formatter(formatter)
    if longest > 5:
        axis.set_major_locator(ticker.MaxNLocator(max(2, min(8, int(letters / (longest + 2)))), steps=[1, 2, 5, 10]))


def tick_logarithms(axis: Any) -> None:
    """Label a logarithmic axis whose ends are settled: at powers of ten, or between them if there are few."""
    low, high = axis.get_view_interval()
    decades = np.log10(high) - np.log10(low)
    axis.set_minor_formatter(ticker.NullFormatter())
    if decades < 1:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_minor_locator(ticker.NullLocator())
    elif decades < 2.3:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5), numticks=20))
    axis.set_major_formatter(WholeValues(is_log=decades >= 1))


def tick_dates(axis: Any, most: int) -> None:
    locator = dates.AutoDateLocator(tz="UTC", minticks=min(3, most // 3), maxticks=most)
    axis.set_major_locator(locator)
    axis.set_major_formatter(dates.ConciseDateFormatter(locator, tz="UTC"))
