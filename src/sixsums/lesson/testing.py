"""Tests, intervals and the analysis of variance, as every lesson works them."""

from fractions import Fraction

from ..report.document import Brackets, Chain, Equations, Math, Numeral, Operator, Paragraph, Statement, Table
from ..report.numerals import number_text
from ..report.phrases import f_test
from .hypothesis import Hypothesis
from .template.formula import Formula, call, choose, is_defined, lifted, named
from .template.slots import Number, Template, tell, when, words
from .template.working import Side, Working, chain, symbols

_SMALLEST_CHANCE = Fraction(1, 10**300)


def percent(share: Fraction) -> str:
    return f"{number_text(100 * share, 6, 6)}%"


class Testing:
    """`df` is negative where σ is known, so that the statistic is z."""

    def __init__(self, working: Working, level: Fraction, df: Formula) -> None:
        self.working, self.level, self.df = working, level, df
        self.letter = "z" if df.constant is not None and df.constant < 0 else "t"
        self.critical = named(f"{self.letter}*", call("t_quantile", level, df))

    @property
    def degrees(self) -> Template:
        if self.letter == "z":
            return ["the normal distribution"]
        return [self.working.number(self.df), *when(self.df.equals(1), [" degree"], [" degrees"]), " of freedom"]

    def chance(self, p: Formula) -> Template:
        tiny = Statement([Math("p"), Operator("<"), Numeral(number_text(_SMALLEST_CHANCE, 1, 1))])
        return when(p < _SMALLEST_CHANCE, [tiny], [self.working.stated(named("p", p, self.working.precision.chances))])

    def test(self, hypothesis: Hypothesis, estimate: Formula, error: Formula, subject: str) -> Template:
        """Return the t test of one hypothesis about an estimate. `subject` is what to call that in a sentence."""
        working, side, value = self.working, hypothesis.side, lifted(hypothesis.value)
        statistic = named(self.letter, (estimate - value) / error)
        both_tails = call("t_tail", statistic, self.df)
        critical, size, p = self.critical, abs(statistic), both_tails
        if side:
            critical = named(critical.name, call("t_quantile", 2 * self.level - 1, self.df))
            size = side * statistic
            p = choose(size > 0, both_tails / 2, 1 - both_tails / 2)
        compared = {0: f"|{self.letter}|", 1: self.letter, -1: f"−{self.letter}"}[side]
        parts = {
            "subject": subject,
            "value": working.number(value),
            "other": {0: "differs from", 1: "is greater than", -1: "is less than"}[side],
            "size": compared,
            "critical": critical.name,
            "p": self.chance(p),
        }
        reject = words(
            "Since ${size} > {critical}$, reject $H₀$: the data show that {subject} {other} {value}, with {p}.", **parts
        )
        keep = words(
            "Since ${size} ≤ {critical}$, do not reject $H₀$: the data do not show that {subject} {other} "
            "{value}, with {p}.",
            **parts,
        )
        verdict = tell(
            "With {degrees}, the {sided} critical value at {risk} is {stated}. {conclusion}",
            degrees=self.degrees,
            sided="one-sided" if side else "two-sided",
            risk=percent(1 - self.level),
            stated=working.stated(critical),
            conclusion=when(size > critical, reject, keep),
        )
        return [
            tell("$H₀$: {subject} is {value}. $H₁$: it {other} {value}.", **parts),
            *when(
                is_defined(statistic),
                [Equations([working.worked(statistic)]), verdict],
                [tell("The standard error is zero, so there is nothing to measure the difference against.")],
            ),
        ]

    def reach(self) -> Paragraph:
        return tell(
            "With {degrees}, {level} of such intervals hold the true value if they reach {critical} standard errors "
            "to each side.",
            degrees=self.degrees,
            level=percent(self.level),
            critical=self.working.stated(self.critical),
        )

    def chance_cell(self, p: Formula) -> Number:
        shown = named("", choose(p < _SMALLEST_CHANCE, _SMALLEST_CHANCE, p), self.working.precision.chances)
        return self.working.number(shown, "cell")

    def ends(self, estimate: Formula, error: Formula) -> list[Formula]:
        half = self.critical * error
        digits = self.working.precision.to_tell_apart(estimate, half, spare=2)
        return [named("", end, digits) for end in (estimate - half, estimate + half)]

    def interval(self, estimate: Formula, error: Formula) -> Chain:
        low, high = (self.working.decimal(end) for end in self.ends(estimate, error))
        around = call("±", estimate, self.critical.times(error))
        ends = Side([Brackets([*low.atoms, Math(", "), *high.atoms])], low.is_exact)
        return chain(symbols(around), self.working.numbers(around), ends)

    def anova(self, explained: Formula, least: Formula, dfs: tuple[Formula, Formula], f: Formula) -> Table:
        """Return the textbook's table. `dfs` are the degrees of freedom of the regression and of the residuals."""

        def cells(*values: Formula) -> Template:
            return [self.working.number(named("", value), "cell") for value in values]

        chance = self.chance_cell(call("f_tail", f, dfs[0], self.df))
        rows: Template = [
            ["regression", *cells(dfs[0], explained, explained / dfs[0], f), chance],
            ["residual", *cells(dfs[1], least, least / dfs[1]), "", ""],
            ["total", *cells(dfs[0] + dfs[1], explained + least), "", "", ""],
        ]
        header: Template = ["source", "df", "sum of squares", "mean square", Math("F"), Math("p")]
        return Table(header, rows, has_total=True, together=2)


def joint_test_step(hypothesis: Hypothesis, level: Fraction) -> Paragraph:
    test = hypothesis.joint
    assert test
    if test.p is None:
        return tell("The test of {text} is undefined for these data.", text=hypothesis.text)
    return tell(
        "$H₀$: {text}. These are tested together: {result} At {risk}, {verdict} $H₀$.",
        text=hypothesis.text,
        result=f_test(test.df, test.df_resid, test.f, test.p),
        risk=percent(1 - level),
        verdict="reject" if test.p < 1 - level else "do not reject",
    )
