"""Where the search for a line starts, and how much of the loss is shown around its minimum."""

from fractions import Fraction

from ..loss import pivot_of
from ..template.formula import Formula, choose, first_defined, given, larger, lifted, nice, root
from .quantities import Quantities


class Window:
    """A guess in the inputs "guess_slope" and "guess_intercept" takes the place of the default."""

    def __init__(self, q: Quantities) -> None:
        self.q = q
        scatter = first_defined(q.syy, first_defined(q.explained, 0))
        self.spread = choose(scatter > 0, scatter, choose(q.y.equals(0), q.n, q.y**2 / q.n / 100))
        """Σ(y − ȳ)², or something of its size if that is zero or unknown."""
        self.guess = [
            q.like_a_sum(symbol, first_defined(given(key), default))
            for symbol, key, default in zip(
                q.form.symbols, ("guess_slope", "guess_intercept"), self._round_line(), strict=True
            )
        ]
        self.floor = first_defined(q.least, 0)
        self.rise = larger(larger(self.floor, self.spread / 3), 2 * self.excess(*self.guess))
        """How far above its floor the loss is shown."""
        self.pivot = choose(given("has_plain_axes"), 0, pivot_of(q.xx, q.x, q.n))
        """The x at which the height of the line is the second axis."""
        self.curvature = q.xx - 2 * q.x * self.pivot + q.n * self.pivot**2, q.x - q.n * self.pivot, q.n
        """Half the second derivatives of the loss, over the slope and the height at the pivot."""
        self.best = q.slope, q.height(q.slope, q.intercept, self.pivot)

    def _round_line(self) -> tuple[Formula, Formula]:
        """Return a line that is plainly near the best, and plainly not the best."""
        q = self.q
        deviation = root(self.spread / q.n)
        step = deviation / 4 / root(q.sxx / q.n)
        slope = first_defined(nice(choose(q.slope < 0, q.slope + step, q.slope - step), step / 2), 0)
        height = nice(q.mean_y - slope * q.mean_x + deviation / 4, deviation / 5)
        return slope, height if q.form.has_intercept else lifted(0)

    def excess(self, slope: Formula, intercept: Formula) -> Formula:
        """Return how far the loss of a line lies above the least."""
        q = self.q
        return q.loss(slope, intercept, with_yy=False) - q.loss(q.slope, q.intercept, with_yy=False)

    def sweep(self, axis: int) -> list[Formula]:
        """Return where a sweep from the inputs "slope" and "height" turns: at each side, and in the lowest point."""
        own, other = self.curvature[2 * axis], (given("height"), given("slope"))[axis]
        lowest = self.best[axis] - self.curvature[1] / own * (other - self.best[1 - axis])
        swing = Fraction(4, 5) * root(self.rise / own)
        return [lowest - swing, lowest + swing, lowest]
