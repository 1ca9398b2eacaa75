"""The answers to questions put to a fit. Each is a typed value that prints as text, and can be indexed by its keys."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Generic, TypeVar, dataclass_transform

if TYPE_CHECKING:
    from .document import Block

Value = TypeVar("Value")
Kind = TypeVar("Kind")


class Printable:
    """Something that shows itself as a document, in a terminal or a notebook."""

    def _blocks(self) -> "list[Block]":
        raise NotImplementedError

    def __repr__(self) -> str:
        from .terminal import as_text

        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        from .html import as_html

        return as_html(self._blocks())


class Answer(Printable, Mapping[str, Any]):
    def __getitem__(self, key: str) -> Any:
        if key not in vars(self):
            raise KeyError(key)
        return getattr(self, key)

    def __iter__(self) -> Iterator[str]:
        return (each.name for each in fields(self))  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(vars(self))

    def to_dict(self) -> dict[str, Any]:
        """Return it in plain dicts and lists, as the command's JSON has it."""
        return {key: plain(value) for key, value in self.items()}

    def _blocks(self) -> "list[Block]":
        from .sections import blocks_of

        return blocks_of(self)


def plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(plain, value))
    return value.to_dict() if isinstance(value, Answer) else dict(value) if isinstance(value, dict) else value


@dataclass_transform(frozen_default=True)
def _answer(kind: type[Kind]) -> type[Kind]:
    return dataclass(frozen=True, eq=False, repr=False)(kind)


class ByTerm(dict[str, Value], Generic[Value]):
    """A value for each term, in order. A term may also be named as the formula spelled it."""

    name_of: Callable[[str], str | None] | None = None

    def __missing__(self, key: str) -> Value:
        name = self.name_of(key) if self.name_of and isinstance(key, str) else None
        if name is None or name not in self:
            raise KeyError(key)
        return self[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return ByTerm, (dict(self),)


@_answer
class Estimated(Answer):
    """A coefficient, or a function of the coefficients, with its error, test against zero and interval."""

    term: str
    estimate: float | None = None
    std_error: float | None = None
    t: float | None = None
    p: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None


@_answer
class JointTest(Answer):
    """The Wald test of some linear hypotheses. `df_resid` is None if σ is known, and F is then χ²/df."""

    hypothesis: str
    f: float | None
    df: int
    df_resid: int | None
    p: float | None


@_answer
class Comparison(Answer):
    """The test against a smaller model, which has this formula, `rss` and `df_resid`."""

    formula: str
    rss: float | None
    df_resid: int
    df: int
    ss: float | None
    f: float | None
    p: float | None
    df_error: int | None
    """The degrees of freedom of the larger fit's errors."""


@_answer
class Prediction(Answer):
    """The fit at some values, with its interval for the mean and for a new row."""

    units: dict[str, str]
    fit: float | None
    ci_low: float | None
    ci_high: float | None
    pi_low: float | None
    pi_high: float | None
    extrapolated: bool
    values: dict[str, Any] = field()  # type: ignore[assignment]  # The JSON's key, which hides Mapping.values.


@_answer
class Predictions(Answer):
    """Predictions at a few values."""

    predictions: list[Prediction]
    notes: list[str]
    level: float


@_answer
class Standard(Answer):
    """A standard, the x that its reading gives, and that as a percentage of its nominal value."""

    nominal: float
    reading: float
    x: float | None
    recovery: float | None


@_answer
class Level(Answer):
    """The standards of one nominal value: the mean of their x, and its recovery and CV as percentages."""

    nominal: float
    n: int
    x: float | None
    recovery: float | None
    cv: float | None


@_answer
class LackOfFit(Answer):
    """The test of a fit against a mean for each level. `df_resid` is None if σ is known, and F is then χ²/df."""

    f: float | None
    df: int
    df_resid: int | None
    p: float | None


@_answer
class Unknown(Answer):
    """The x of one sample, from its readings."""

    readings: list[float]
    x: float | None
    x_low: float | None
    x_high: float | None
    status: str


@_answer
class Calibration(Answer):
    """How well a fit gives its standards back, its limits of detection and quantification, and any unknowns."""

    column: str
    unit: str
    response: str
    standards: list[Standard]
    levels: list[Level]
    lack_of_fit: LackOfFit | None
    detection: float | None
    quantification: float | None
    sigma: float | None
    basis: str
    unknowns: list[Unknown]
    level: float
    notes: list[str]


@_answer
class Statistic(Answer):
    """A test on the residuals."""

    statistic: float | None
    df: int
    p: float | None


@_answer
class Finding(Answer):
    """Something that looks wrong with a fit."""

    kind: str
    message: str


@_answer
class Check(Answer):
    """What looks wrong with a fit, what could not be checked, and the statistics behind both."""

    findings: list[Finding]
    unchecked: list[str]
    press: float | None
    durbin_watson: float | None
    durbin_watson_p: float | None
    breusch_pagan: Statistic
    breusch_pagan_lmtest: Statistic
    curvature: Statistic
    skewness: float | None
    excess_kurtosis: float | None
    vif: dict[str, float | None]
    gvif: dict[str, float | None]


@_answer
class ExactStatistics(Answer):
    """A fit's classical statistics as fractions. `variance` is σ², and `variances` are those of the coefficients."""

    rss: Fraction | None
    r2: Fraction | None
    f: Fraction | None
    variance: Fraction | None
    variances: dict[str, Fraction | None]
