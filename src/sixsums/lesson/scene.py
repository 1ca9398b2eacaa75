"""All that an explanation or a figure is made from: the sums, the names, a guess, and some points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from ..caching import cached_property
from ..covariance.base import Covariance
from ..design.expression import Expression, label
from ..errors import ModelError, UsageError
from ..exact.algebra.rounding import nearest
from ..exact.sums.plan import Array
from ..options.declaring import one_or_several
from ..options.given import flags_given
from ..options.lesson import DescentOptions, SceneOptions
from ..report.answers import Check
from ..report.result import Result
from ..wording import printable, short_date, short_number, square_root
from .choices import check_limits, read_guess, read_range, read_rate, read_symbols, read_terms, spellings_of
from .curves import Band, Curve, band_of, curves, line_curve
from .hypothesis import Hypothesis, read_hypothesis
from .line.form import Form
from .line.quantities import Quantities
from .line.searches import USUAL_STEPS, Descent, Path, follow
from .line.window import Window
from .loss import Loss, Point, Range, Slice, Surface
from .sample import AskedPoint, HandRow, MatrixRow, Sample, abscissa
from .six_sums import SixSums
from .template.values import Values
from .template.working import Precision

if TYPE_CHECKING:
    from .landscape import Landscape


@dataclass(frozen=True)
class Scene:
    options: SceneOptions
    line: SixSums | None
    covariance: Covariance | None = None
    """The covariance of the fit, or None if there are only totals."""
    result: Result | None = None
    take_sample: Callable[[], Sample] | None = None
    take_check: Callable[[Sample], tuple[Check, list[HandRow]]] | None = None
    """Checks the fit, with the rows numbered as in a sample. For a line it also gives the sample's rows exactly."""
    take_matrix: Callable[[], list[MatrixRow]] | None = None
    take_landscape: "Callable[[], Landscape] | None" = None
    notes: Sequence[str] = ()
    asked: Sequence[AskedPoint] = ()

    def __post_init__(self) -> None:
        check_limits(self.options)
        if not self.line and any(self.options.get(name) is not None for name in ("guess", "symbols", "round_sums")):
            raise UsageError("--guess, --symbols and --round-sums are for a line, with one numeric predictor.")
        if self.asks_for_descent and not (self.line and self.line.has_intercept):
            raise UsageError("Gradient descent is shown for a line with an intercept.")
        _ = self.symbols, self.ranges, self.values, self.hypotheses

    @property
    def precision(self) -> Precision:
        return Precision.of(self.options.get("digits"))

    @property
    def level(self) -> Fraction:
        return Fraction(str(self.covariance.inference.level)) if self.covariance else Form.level

    @cached_property
    def hypotheses(self) -> list[Hypothesis]:
        texts = one_or_several(self.options.get("test") or None)
        if not (self.covariance and texts):
            return []
        names = self.covariance.estimate.names
        aliases: dict[str, str] = {}
        for symbol, name in zip(self.symbols, names[::-1] if self.line else (), strict=False):
            aliases |= dict.fromkeys(spellings_of(symbol), name)
        return [read_hypothesis(self.covariance, text, aliases) for text in texts]

    @cached_property
    def sample(self) -> Sample | None:
        return self.take_sample() if self.take_sample else None

    def points(self) -> Sample:
        if self.sample is None:
            raise UsageError(
                "This figure needs the rows, which totals or a loaded or merged fit do not have. Pass data=."
            )
        return self.sample

    @cached_property
    def abscissa(self) -> Expression | None:
        return abscissa(self.covariance.estimate.design) if self.covariance else None

    def name(self, axis: str) -> str:
        """Return the label of the axis "x" or "y", with its unit."""
        if given := self.options.get("x_label") if axis == "x" else self.options.get("y_label"):
            return printable(given)
        if self.covariance is None:
            return axis
        node = self.abscissa if axis == "x" else self.covariance.estimate.design.formula.response
        if node is None:
            return axis
        unit = "" if axis == "x" and self.x_is_date else self.covariance.estimate.design.unit(node)
        return printable(f"{label(node)} ({unit})" if unit else label(node))

    @property
    def x_is_date(self) -> bool:
        return bool(self.covariance and self.abscissa and self.covariance.estimate.design.is_date(self.abscissa))

    @property
    def days_per_x(self) -> Fraction:
        assert self.covariance
        assert self.abscissa
        unit = self.covariance.estimate.design.conversions.get(label(self.abscissa))
        return 1 / unit.scale if unit else Fraction(1)

    @property
    def title(self) -> str:
        return printable(self.options.get("title") or "") or f"{self.name('y')} against {self.name('x')}"

    @property
    def is_curve(self) -> bool:
        return bool(self.covariance and self.covariance.estimate.design.is_curve)

    @property
    def is_weighted(self) -> bool:
        return bool(self.covariance and self.covariance.estimate.design.weighting)

    @cached_property
    def symbols(self) -> tuple[str, str]:
        return read_symbols(self.options.get("symbols"))

    @cached_property
    def ranges(self) -> tuple[Range | None, Range | None]:
        slopes = read_range(self.options.get("slope_range"), "--slope-range")
        return slopes, read_range(self.options.get("intercept_range"), "--intercept-range")

    @cached_property
    def given_guess(self) -> Point | None:
        if (given := self.options.get("guess")) is None or not self.line:
            return None
        return read_guess(given, self.line.has_intercept)

    @cached_property
    def values(self) -> Values:
        """Works out the formulas of a line, from its sums and the user's choices."""
        if not (line := self.line):
            return Values({})
        inputs = {"n": line.n, "x": line.x, "y": line.y, "xx": line.xx, "xy": line.xy, "yy": line.yy}
        inputs |= dict(zip(("guess_slope", "guess_intercept"), self.given_guess or (), strict=False))
        inputs["rate"] = read_rate(self.options.get("learning_rate"))
        flags = {
            "x_is_noise": bool(line.determinant) and not self.has_slope,
            "has_plain_axes": self.ranges[1] is not None,
            "is_rescaled": self.options.get("descent") == "rescaled",
        }
        return Values({**inputs, **flags, "count": line.observations})

    @cached_property
    def window(self) -> Window:
        assert self.line
        return Window(Quantities(Form(has_intercept=self.line.has_intercept, is_weighted=self.is_weighted)))

    @property
    def guess(self) -> Point:
        """Return the user's guess, or else a round line that is plainly near the best and plainly not the best."""
        return self.values.of(self.window.guess[0]), self.values.of(self.window.guess[1])

    @property
    def asks_for_descent(self) -> bool:
        return bool(flags_given(self.options, DescentOptions))

    @cached_property
    def descent(self) -> Path:
        steps = self.options.get("steps") or USUAL_STEPS
        return follow(Descent(self.window).search, self.window, self.values, steps)

    @property
    def has_slope(self) -> bool:
        """Return whether the scene is a line whose x varies by more than its rounding, so that it has a slope."""
        return bool(
            self.line
            and self.line.determinant
            and (not self.covariance or self.covariance.estimate.exact[-1] is not None)
        )

    @property
    def has_bowl(self) -> bool:
        if self.line:
            return self.has_slope and self.line.has_intercept
        return bool(self.covariance and self.covariance.estimate.rank > 1 and not self.is_curve)

    @cached_property
    def chosen_terms(self) -> tuple[int, int]:
        """Return the positions, among the kept coefficients, of the two that the loss is drawn over."""
        assert self.covariance
        e = self.covariance.estimate
        if (given := self.options.get("terms")) is None:
            return (1, 0) if e.rank == 2 and e.centred else (int(e.centred), e.centred + 1)
        return read_terms(given, [e.names[column] for column in e.kept])

    def loss_over(self, terms: tuple[int, int] | None = None) -> Loss:
        """Return the loss over a line's slope and intercept, or over two coefficients with the rest at their best."""
        if not self.has_bowl:
            advice = " For this line's slope alone, try --kind slices." if self.has_slope else ""
            raise ModelError(f"The loss has a bowl only over two coefficients that are both defined.{advice}")
        if line := self.line:
            return Loss(line.best, (line.xx, line.x, line.n), Fraction(0) if line.yy is None else line.loss(*line.best))
        assert self.covariance
        e, (i, j) = self.covariance.estimate, terms or self.chosen_terms
        (a, b), c = map(e.bread_column(i).__getitem__, (i, j)), e.bread_column(j)[j]
        determinant = a * c - b * b
        best = Fraction(*e.coefficient(i)), Fraction(*e.coefficient(j))
        return Loss(best, (c / determinant, -b / determinant, a / determinant), Fraction(*e.rss))

    @property
    def loss_name(self) -> str:
        return "S above its minimum" if self.line and self.line.yy is None else "S"

    def coefficient_names(self, terms: tuple[int, int] | None = None) -> tuple[str, str]:
        if self.line:
            return f"slope {self.symbols[0]}", f"intercept {self.symbols[1]}"
        assert self.covariance
        e = self.covariance.estimate
        first, second = (printable(e.names[e.kept[k]]) for k in terms or self.chosen_terms)
        return first, second

    def rise(self, loss: Loss) -> Fraction:
        """Return how far above its floor the loss is shown."""
        if self.line:
            return self.values.of(self.window.rise)
        assert self.covariance
        e = self.covariance.estimate
        return max(loss.floor, (Fraction(*e.tss) or e.moments.total_weight) / 20)

    def surface(self, terms: tuple[int, int] | None = None) -> Surface:
        loss, (first, second) = self.loss_over(terms), self.coefficient_names(terms)
        pivot = Fraction(0) if self.ranges[1] else loss.pivot
        if pivot and self.line:
            second = f"height of the line at {self.x_text(pivot)}"
        elif pivot:
            second = f"{second} {'+' if pivot > 0 else '−'} {short_number(abs(pivot), 20)} × {first}"
        return Surface.of(loss, self.rise(loss), (first, second, self.loss_name), pivot, self.ranges)

    def x_text(self, x: Fraction) -> str:
        return short_date(nearest(x * self.days_per_x)) if self.x_is_date else f"x = {short_number(x, 20)}"

    def slices(self) -> list[tuple[Loss, Point, Slice]]:
        """Return each slice of the loss, after the loss itself and the point that the slice passes through."""
        line = self.line
        if line and not line.has_intercept and self.has_slope:
            loss, count = Loss(line.best, (line.xx, Fraction(0), Fraction(1)), line.loss(*line.best)), 1
        else:
            loss, count = self.loss_over(), 2
        through, names = self.guess if line else loss.best, self.coefficient_names()
        return [
            (loss, through, Slice.of(loss, k, through, self.rise(loss), (names[k], self.loss_name), self.ranges[k]))
            for k in range(count)
        ]

    @cached_property
    def x_range(self) -> Range:
        """Return the range of x for a line: that of the sample, or else where the sums put most of the rows."""
        line = self.line
        assert line
        low = high = mean = line.x / line.n
        if self.sample:
            low, high = Fraction(self.sample.columns["x"].min()), Fraction(self.sample.columns["x"].max())
        elif (variance := line.xx / line.n - mean**2) > 0:
            low, high = (mean + sign * 2 * square_root(variance) for sign in (-1, 1))
        return (low, high) if low < high else (low - (abs(low) / 10 or 1), high + (abs(low) / 10 or 1))

    def line_at(self, point: Point, x: Array) -> Array:
        """Return a line's height at each x, worked from the middle of the data so that no large intercept cancels."""
        middle = nearest((self.x_range[0] + self.x_range[1]) / 2)
        with np.errstate(all="ignore"):
            return nearest(point[0] * Fraction(middle) + point[1]) + nearest(point[0]) * (x - middle)

    @cached_property
    def band(self) -> Band | None:
        """Return the confidence band of the line, or None if there is no line or its errors are undefined."""
        return band_of(self.covariance) if self.covariance and self.has_slope else None

    @cached_property
    def curves(self) -> list[Curve]:
        line = self.line
        if not line:
            assert self.covariance
            return [curve.within(self.sample) if self.sample else curve for curve in curves(self.covariance)]
        x = np.linspace(nearest(self.x_range[0]), nearest(self.x_range[1]), 200)
        fit = self.line_at(line.best if self.has_slope else (Fraction(0), line.y / line.n * line.has_intercept), x)
        return [line_curve(x, fit, self.band)]
