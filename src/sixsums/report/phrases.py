"""Numbers, intervals and tests as a summary writes them."""

import math
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ..wording import short_number
from .document import Paragraph

UNDEFINED = "NA"


def number_text(value: Any, digits: int = 6) -> str:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return UNDEFINED if value is None or value != value else str(value)
    return short_number(value, digits, zeros=True) if isinstance(value, float) else str(value)


def to_place(value: float, place: int) -> Decimal:
    """Round a value to a multiple of 10 ** place, keeping its last zeros."""
    return Decimal(f"{round(Fraction(value) / Fraction(10) ** place)}e{place}")


def p_text(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.3g}" if value > 1e-300 else "<1e-300"


def p_phrase(value: float | None) -> str:
    return f"p = {p_text(value)}".replace("= <", "< ")


def interval_digits(low: float | None, high: float | None) -> int:
    """Return digits enough to tell the ends of an interval apart."""
    if low is None or high is None or not 0 < high - low < math.inf:
        return 4
    return min(17, max(4, 3 + math.ceil(math.log10(max(abs(low), abs(high)) / (high - low)))))


def interval(low: float | None, high: float | None) -> list[str]:
    return [number_text(end, interval_digits(low, high)) for end in (low, high)]


def estimate_cells(row: Mapping[str, Any]) -> list[str]:
    """Write what follows an estimate in its row: the error, t, p and the interval."""
    numbers = number_text(row["std_error"], 4), number_text(row["t"], 4), p_text(row["p"])
    return [*numbers, *interval(row["ci_low"], row["ci_high"])]


def f_test(df: int, df_error: int | None, f: float | None, p: float | None) -> str:
    return f"F({df}, {'∞' if df_error is None else df_error}) = {number_text(f, 4)}, {p_phrase(p)}."


def limits_sentence(detection: float | None, quantification: float | None, sigma: float | None, basis: str) -> str:
    if detection is None or sigma is None:
        return "This fit has no limits of detection and quantification."
    upper = "out of the curve's reach" if quantification is None else short_number(quantification, 4)
    return (
        f"The limit of detection is {short_number(detection, 4)} (3.3 σ from the blank), and the limit of "
        f"quantification is {upper} (10 σ), where σ = {short_number(sigma, 4)} is {basis}."
    )


def said(*sentences: str | None) -> Paragraph:
    return Paragraph([" ".join(filter(None, sentences))])
