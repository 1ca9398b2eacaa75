"""Every quantity of a line, as a formula in its six sums."""

from ..template.formula import (
    FALSE,
    Formula,
    Operand,
    call,
    choose,
    every,
    first_defined,
    given,
    is_defined,
    letter,
    lifted,
    named,
    root,
)
from .form import Form

X, Y = letter("x"), letter("y")
ROW_W, ROW_X, ROW_Y = given("row_w"), given("row_x"), given("row_y")
"""The inputs of each point that a table lists."""


def _sum(key: str, may_round: bool) -> Formula:
    return first_defined(call("rounded_at", given(key), given("places")), given(key)) if may_round else given(key)


class Quantities:
    """The inputs are the sums "n", "x", "y", "xx", "xy" and "yy", and "count", the number of observations.

    With `may_round`, the sums are rounded to the input "places", if there is one.
    """

    def __init__(self, form: Form, may_round: bool = False) -> None:
        self.form, self.w = form, "w" if form.is_weighted else ""
        self.unknowns = [letter(symbol) for symbol in form.symbols[: 2 if form.has_intercept else 1]]
        self.count = named("n", given("count"))
        self.n = self.like_a_sum("Σw", given("n")) if form.is_weighted else self.count
        spellings = {"x": "x", "y": "y", "xx": "x²", "xy": "xy", "yy": "y²"}
        sums = {key: self.like_a_sum(f"Σ{self.w}{text}", _sum(key, may_round)) for key, text in spellings.items()}
        self.x, self.y, self.xx, self.xy, self.yy = sums.values()
        used = {key: total for key, total in sums.items() if total in self.sums}
        self.is_rounded = ~every(*(total.equals(given(key)) for key, total in used.items())) if may_round else FALSE
        self._solve()
        self._assess()

    def like_a_sum(self, symbol: str, definition: Formula) -> Formula:
        """Return a quantity that keeps as many digits as a sum, since it will be subtracted from another."""
        return named(symbol, definition, self.form.precision.sums)

    @property
    def sums(self) -> list[Formula]:
        """The sums that the line needs and has."""
        needed = [self.n, self.x, self.y, self.xx, self.xy] if self.form.has_intercept else [self.xx, self.xy]
        return [*needed, self.yy] if self.form.knows_yy else needed

    def _solve(self) -> None:
        n, x, y, precision = self.n, self.x, self.y, self.form.precision
        if self.form.has_intercept:
            self.sxx = self.like_a_sum("S_xx", self.xx - x**2 / n)
            self.sxy = self.like_a_sum("S_xy", self.xy - x * y / n)
            self.syy = self.like_a_sum("S_yy", self.yy - y**2 / n)
        else:
            self.sxx, self.sxy, self.syy = self.xx, self.xy, self.yy
        # Far from zero, the slope and the intercept nearly cancel, and need more digits to give a prediction.
        digits = precision.to_tell_apart(x / n, root(self.sxx / n))
        y_digits = precision.to_tell_apart(y / n, root(self.syy / n))
        self.mean_x, self.mean_y = named("x̄", x / n, digits), named("ȳ", y / n, y_digits)
        self.slope = named(self.form.symbols[0], self.sxy / self.sxx, digits)
        through_means = self.mean_y - self.slope * self.mean_x if self.form.has_intercept else 0
        self.intercept = named(self.form.symbols[1], through_means, choose(digits < y_digits, y_digits, digits))
        self.coefficients = [self.slope, self.intercept][: len(self.unknowns)]
        self.has_slope = (self.sxx > 0) & ~given("x_is_noise")

    def _assess(self) -> None:
        from_sums = self.form.has_intercept and self.form.given_as == "sums"
        self.total = self.like_a_sum("SST", self.syy.parts[0] if from_sums else self.syy)
        self.explained = self.like_a_sum("SSR", self.sxy**2 / self.sxx)
        self.least = self.like_a_sum("SSE", self.total - self.explained)
        self.has_residuals = is_defined(self.least) & ~(self.least < 0)
        near_one = self.form.precision.to_tell_apart(self.total, self.least, spare=3)
        self.r2 = named("R²", self.explained / self.total, near_one)
        self.r = named("r", self.sxy / root(self.sxx.times(self.total)), near_one)
        self.df_resid = self.count - len(self.unknowns)
        self.variance = named("s²", lifted(1) if self.form.knows_sigma else self.least / self.df_resid)
        self.s = named("s", root(self.variance))
        self.is_robust = is_defined(given("error_df")) & ~self.is_rounded
        self.df = lifted(-1) if self.form.knows_sigma else choose(self.is_robust, given("error_df"), self.df_resid)
        self.errors = [
            named(f"SE({unknown.name})", root(self.variance_of(*weights)))
            for unknown, weights in zip(self.unknowns, ((1, 0), (0, 1)), strict=False)
        ]

    def variance_of(self, of_slope: Operand, of_intercept: Operand) -> Formula:
        """Return the variance of a combination of the coefficients, from the inputs if the errors are robust."""
        a, b = lifted(of_slope), lifted(of_intercept)
        if not self.form.has_intercept:
            return a**2 * choose(self.is_robust, given("var_slope"), self.variance / self.xx)
        robust = a**2 * given("var_slope") + 2 * a * b * given("covariance") + b**2 * given("var_intercept")
        return choose(self.is_robust, robust, self.variance * ((a - b * self.mean_x) ** 2 / self.sxx + b**2 / self.n))

    def height(self, slope: Formula, intercept: Formula, x: Formula) -> Formula:
        """Return a line's value at x, written in the order that goes with the symbols."""
        if not self.form.has_intercept:
            return slope * x
        return intercept + slope * x if self.form.intercept_first else slope * x + intercept

    def loss(self, slope: Formula, intercept: Formula, with_yy: bool = True) -> Formula:
        """Return S of any line. Without Σy², it is less by that constant."""
        a, b = slope, intercept
        if self.form.has_intercept:
            part = self.xx * a**2 + self.n * b**2 + 2 * self.x * a * b - 2 * self.xy * a - 2 * self.y * b
        else:
            part = self.xx * a**2 - 2 * self.xy * a
        return part + self.yy if with_yy else part

    def half_gradient(self, slope: Formula, intercept: Formula) -> list[Formula]:
        if not self.form.has_intercept:
            return [self.xx * slope - self.xy]
        return [self.xx * slope + self.x * intercept - self.xy, self.x * slope + self.n * intercept - self.y]
