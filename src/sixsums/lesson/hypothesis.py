"""A hypothesis of a lesson, as a student types it."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..covariance.base import Covariance
from ..design.expression import Name
from ..design.parser import parse
from ..errors import ModelError
from ..inference.functions import Coefficients
from ..inference.hypotheses import joint_test
from ..report.answers import JointTest
from .template.formula import Formula, named

_RELATION = re.compile(r"(`[^`]*`)|([<>]=?|!=|==?|[≠≤≥])")
_SIDES = {"<": -1, ">": 1}


class Hypothesis(NamedTuple):
    """That a combination of the coefficients has a value."""

    text: str
    weights: Sequence[Fraction] = ()
    """One for each kept coefficient, or none if this is several hypotheses at once."""
    value: Fraction = Fraction(0)
    side: int = 0
    """-1 or 1 if the alternative is that the combination is less or greater than the value."""
    joint: JointTest | None = None

    @property
    def only(self) -> int | None:
        """The position of its coefficient, if it is about just one."""
        involved = [k for k, weight in enumerate(self.weights) if weight]
        return involved[0] if len(involved) == 1 else None

    def of(self, coefficients: Sequence[Formula]) -> Formula:
        """Return the combination of these coefficients, with each later weight's sign as its operator."""
        (weight, first), *rest = (pair for pair in zip(self.weights, coefficients, strict=True) if pair[0])
        total = first if weight == 1 else weight * first
        for weight, coefficient in rest:
            term = coefficient if abs(weight) == 1 else abs(weight) * coefficient
            total = total + term if weight > 0 else total - term
        return named("g", total)


def read_hypothesis(covariance: Covariance, text: str, aliases: Mapping[str, str]) -> Hypothesis:
    """Read "slope = 1", a one-sided alternative such as "slope > 1", or a joint test. `aliases` are further names."""
    e, names = covariance.estimate, Coefficients(covariance.estimate)
    spelled = re.sub(r"`[^`]*`|\w+", lambda word: _spelled(word[0], aliases, names), names.protected(text))
    signs = [found[2] for found in _RELATION.finditer(spelled) if found[2]]
    if set(signs) & {"<=", ">=", "≤", "≥"}:
        raise ModelError('For a one-sided test, give the alternative that you want to show, as in "slope > 1".')
    is_single = len(signs) < 2
    equation = _RELATION.sub(lambda found: found[1] or "=", spelled) if is_single else spelled
    test, reason = joint_test(covariance, equation)
    if test.df > 1 or not is_single or (reason and e.dependences):
        return Hypothesis(text, joint=test)
    left, _, right = _RELATION.sub(lambda found: found[1] or "\n", equation).partition("\n")
    # A term of one coefficient, such as a category of two levels, stands for that.
    named_whole = names.names_of(left.strip()) if right.strip() in ("", "0") else []
    gap = names.linearised(Name(named_whole[0]) if named_whole else parse(left)) + -names.linearised(
        parse(right or "0")
    )
    weights = [gap.gradient.get(column, Fraction(0)) for column in e.kept]
    value = sum(weight * (e.exact[column] or 0) for weight, column in zip(weights, e.kept, strict=True)) - gap.value
    found = Hypothesis(text, weights, value, _SIDES.get("".join(signs), 0))
    if found.only is None:
        return found
    scale = weights[found.only]
    return Hypothesis(
        text, [weight / scale for weight in weights], value / scale, found.side * (1 if scale > 0 else -1)
    )


def _spelled(word: str, aliases: Mapping[str, str], names: Coefficients) -> str:
    return f"`{aliases[word]}`" if word in aliases and not names.name_of(word) else word
