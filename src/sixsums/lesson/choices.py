"""The user's choices for a lesson or a figure, as they may be typed."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from ..errors import ModelError, UsageError
from ..options.lesson import LessonOptions
from ..report.numerals import SUBSCRIPTS
from ..wording import listed, quoted
from .line.searches import MOST_STEPS
from .loss import Point, Range
from .six_sums import typed_value

_GREEK = {"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "theta": "θ", "lambda": "λ", "mu": "μ", "phi": "φ"}
_MOST_DIGITS = 50
_DIGITS = "₀₁₂₃₄₅₆₇₈₉"


def check_limits(options: LessonOptions) -> None:
    places = options.get("round_sums")
    if places is not None and (not isinstance(places, int) or abs(places) > 100):
        raise UsageError("--round-sums takes a number of decimal places, from -100 to 100.")
    if (options.get("digits") or 0) > _MOST_DIGITS:
        raise UsageError(f"--digits takes up to {_MOST_DIGITS}, which is the limit.")
    if (options.get("steps") or 0) > MOST_STEPS:
        raise UsageError(f"--steps takes up to {MOST_STEPS:,}, which is the limit.")


def _two(value: Any, option: str, form: str) -> list[Any]:
    parts = (
        [part.strip() for part in value.split(",")]
        if isinstance(value, str)
        else list(np.ravel(np.array(value, object)))
    )
    if len(parts) != 2:
        raise UsageError(f"{option} takes two values, as in {option} {form}.")
    return parts


def read_range(value: Any, option: str) -> Range | None:
    if value is None:
        return None
    low, high = (typed_value(part, option) for part in _two(value, option, "0.2,1.3"))
    if low >= high:
        raise UsageError(f"{option} takes the lower end first.")
    return low, high


def read_symbols(given: Any) -> tuple[str, str]:
    """Return the letters of the slope and the intercept. "beta" is β, and "b1" is b₁."""
    names = (_GREEK.get(name, name) for name in _two(given or "α,β", "--symbols", "m,b"))
    slope, intercept = (name[:1] + name[1:].lstrip("_").translate(SUBSCRIPTS) for name in names)
    for name in (slope, intercept):
        is_letter = (name[:1].isascii() and name[:1].isalpha()) or name[:1] in _GREEK.values()
        if not is_letter or name[1:].strip(_DIGITS) or name in ("x", "y", "n", "w", "S", "s") or slope == intercept:
            raise UsageError(
                "--symbols takes two different letters other than x, y, n, w, s and S, as in m,b or b1,b0."
            )
    return slope, intercept


def spellings_of(symbol: str) -> set[str]:
    """Return the ways in which a symbol may be typed: β₁ is also β1, beta1 and beta_1."""
    letters = {symbol[0], *(word for word, letter in _GREEK.items() if letter == symbol[0])}
    index = symbol[1:].translate(str.maketrans(_DIGITS, "0123456789"))
    return {symbol, *(letter + gap + index for letter in letters for gap in (("", "_") if index else ("",)))}


def read_guess(given: Any, has_intercept: bool) -> Point:
    if not has_intercept and np.ndim(given) == 0 and "," not in str(given):
        given = given, 0
    slope, intercept = (typed_value(part, "--guess") for part in _two(given, "--guess", "SLOPE,INTERCEPT"))
    if intercept and not has_intercept:
        raise UsageError("A line through the origin has no intercept to guess. Give --guess SLOPE.")
    return slope, intercept


def read_rate(given: Any) -> Fraction | None:
    if given is None:
        return None
    if (rate := typed_value(given, "--learning-rate")) <= 0:
        raise UsageError(f"--learning-rate must be greater than zero, not {given}.")
    return rate


def read_terms(given: str | Sequence[str], names: list[str]) -> tuple[int, int]:
    """Return the positions of two chosen terms among the names, which may themselves hold commas."""
    splits = [tuple(given)]
    if isinstance(given, str):
        splits = [(given[:k].strip(), given[k + 1 :].strip()) for k, sign in enumerate(given) if sign == ","]
    for pair in splits:
        if len(set(pair)) == 2 and set(pair) <= set(names):
            return names.index(pair[0]), names.index(pair[1])
    raise ModelError(
        f"--terms takes two of the coefficients {listed([*map(quoted, names)], 20)}, with a comma between."
    )
