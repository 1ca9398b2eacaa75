"""One fitted model."""

import warnings
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from ..caching import cached_property
from ..covariance.base import Covariance
from ..covariance.classical import Classical
from ..errors import ModelError, UsageError
from ..exact.sums.plan import Array
from ..files import PathLike
from ..options.declaring import check_keywords, with_keywords
from ..options.figures import PaperOptions
from ..options.given import flags_given
from ..options.lesson import SceneOptions
from ..options.questions import Questions
from ..passes.revisit import Source
from ..report.answers import ByTerm, Calibration, Check, Comparison, Estimated, ExactStatistics, JointTest, Predictions
from ..report.result import Result
from .applicability import require_exact_x, require_no_bar, require_no_instruments, require_no_penalty
from .base import Fitted
from .results import check_exact, result_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..inference.calibration import DetectionLimits
    from ..inference.functions import Coefficients
    from ..inference.means import MarginalMeans
    from ..lesson.scene import Scene
    from ..report.document import Block
    from .explanation import Explanation, Page
    from .frames import Frame


Value = TypeVar("Value")


class Fit(Fitted):
    """The exact least-squares fit of a model. It holds sums and a reference to its source, never the rows.

    A value that is undefined is None, and `warnings` says why. Every error, test and interval uses the one kind of
    covariance that the fit was made with.
    """

    @cached_property
    def _coefficients(self) -> "Coefficients":
        from ..inference.functions import Coefficients

        return Coefficients(self._record.estimate())

    def _covariance(self, what: str) -> Covariance:
        require_no_penalty(self._record.design, what)
        return self._record.covariance()

    def _by_term(self, values: Any) -> ByTerm[Any]:
        found = ByTerm(zip(self._record.estimate().names, values, strict=True))
        found.name_of = lambda text: self._coefficients.name_of(text)
        return found

    def _field(self, name: str) -> ByTerm[float | None]:
        return self._by_term(row[name] for row in self._record.summary().terms)

    def _statistic(self, name: str) -> Any:
        return self._record.summary().statistics[name]

    def _number(self, name: str) -> float | None:
        value: float | None = self._statistic(name)
        return value

    @property
    def coef(self) -> ByTerm[float | None]:
        """The coefficients, by term."""
        return self._field("estimate")

    @property
    def std_error(self) -> ByTerm[float | None]:
        """The standard errors of the coefficients."""
        return self._field("std_error")

    @property
    def t(self) -> ByTerm[float | None]:
        """Each coefficient over its standard error."""
        return self._field("t")

    @property
    def p(self) -> ByTerm[float | None]:
        """The two-sided p-value of each coefficient against zero."""
        return self._field("p")

    @property
    def ci(self) -> ByTerm[tuple[float | None, float | None]]:
        """The confidence interval of each coefficient."""
        return self._by_term((row["ci_low"], row["ci_high"]) for row in self._record.summary().terms)

    @property
    def exact(self) -> ByTerm[Fraction | None]:
        """The coefficients before rounding."""
        check_exact(self._record.estimate())
        return self._by_term(self._record.estimate().exact)

    @property
    def vcov(self) -> Array:
        """The covariance matrix of the coefficients, in term order, with NaN for a term that has no error."""
        from ..inference.hypotheses import covariance_matrix

        return covariance_matrix(self._covariance("--vcov"))

    @property
    def slope(self) -> float | None:
        """The slope of a line."""
        if not self._record.design.line:
            raise AttributeError(f"{self.formula} is not a line, so it has no one slope. Use .coef.")
        slope: float | None = self._record.summary().terms[-1]["estimate"]
        return slope

    @property
    def intercept(self) -> float | None:
        """The intercept, which is 0 for a fit through the origin."""
        if self._record.design.is_curve:
            raise AttributeError(f"{self.formula} is a curve, so it has no intercept. Use .coef.")
        if self._record.design.formula.absorbed:
            raise AttributeError(f"{self.formula} has effects in place of an intercept. Use .effects().")
        return self._record.summary().terms[0]["estimate"] if self._record.design.formula.intercept else 0.0

    @property
    def n(self) -> int:
        """The number of observations used."""
        return int(self._statistic("n"))

    @property
    def dropped(self) -> int:
        """The number of rows with a missing value or a weight of zero."""
        return int(self._statistic("dropped"))

    @property
    def df_resid(self) -> int:
        """The residual degrees of freedom, n − p."""
        if self._record.design.spec.penalty is not None:
            raise AttributeError("A penalised fit has no residual degrees of freedom.")
        return int(self._statistic("df_resid"))

    @property
    def r(self) -> float | None:
        """The correlation, for a line with an intercept."""
        return self._number("r")

    @property
    def r2(self) -> float | None:
        """R², which is uncentred if there is no intercept."""
        return self._number("r2")

    @property
    def adj_r2(self) -> float | None:
        """R² adjusted for the number of coefficients."""
        return self._number("adj_r2")

    @property
    def r2_within(self) -> float | None:
        """With absorbed effects, the share of what they leave that the terms explain."""
        value: float | None = self._record.summary().statistics.get("r2_within")
        return value

    @property
    def first_stage(self) -> ByTerm[dict[str, Any]]:
        """With instruments, the test of their strength for each instrumented term."""
        return ByTerm((row["term"], dict(row)) for row in self._record.summary().statistics.get("first_stage", ()))

    @property
    def sargan(self) -> dict[str, Any] | None:
        """With more instruments than are needed, the test that they agree."""
        return self._record.summary().statistics.get("sargan")

    @property
    def wu_hausman(self) -> dict[str, Any] | None:
        """With instruments, the test that the ordinary fit would have done."""
        return self._record.summary().statistics.get("wu_hausman")

    @property
    def cv_rmse(self) -> float | None:
        """With folds, the root of the weighted mean square of all the held-out errors."""
        value: float | None = self._record.summary().statistics.get("cv_rmse")
        return value

    @property
    def strength(self) -> float | None:
        """With a penalty, its strength λ, as given or as the folds chose it."""
        value: float | None = self._record.summary().statistics.get("penalty", {}).get("strength")
        return value

    def path(self) -> "Frame":
        """Return a penalised fit's coefficients and cross-validated errors, with a row for each strength."""
        from .penalties import path_frame

        return path_frame(self._record)

    @property
    def rss(self) -> float | None:
        """The weighted residual sum of squares."""
        return self._number("rss")

    @property
    def sigma(self) -> float | None:
        """The residual standard deviation."""
        return self._number("sigma")

    @property
    def f(self) -> float | None:
        """F for the hypothesis that all coefficients but the intercept are zero."""
        return self._number("f")

    @property
    def f_p(self) -> float | None:
        """The p-value of `f`."""
        return self._number("f_p")

    @property
    def aic(self) -> float | None:
        """Akaike's criterion, with sigma counted as a parameter."""
        return self._number("aic")

    @property
    def bic(self) -> float | None:
        """Schwarz's criterion, with sigma counted as a parameter."""
        return self._number("bic")

    @property
    def warnings(self) -> list[str]:
        """Why something is undefined, dropped or not to be trusted."""
        return [*self._record.warnings, *self._record.summary().warnings]

    @property
    def residuals(self) -> Any:
        """The residual of each input row, NaN if it was left out: a Series for pandas data, and otherwise an array."""
        return self._of_rows("residual")

    @property
    def fitted(self) -> Any:
        """The fitted value of each input row, NaN if it was left out: a Series for pandas data, or else an array."""
        return self._of_rows("fitted")

    def _of_rows(self, name: str) -> Any:
        from .per_row import column_of_rows

        return column_of_rows(self._record, self._rows_source(None), name)

    def exact_statistics(self) -> ExactStatistics:
        """Return RSS, R², and the classical F, σ² and variances of the coefficients, as fractions."""
        e = self._record.estimate()
        check_exact(e)
        classical = Classical(e, self._record.inference, self._covariance("exact_statistics()").meat)
        units = ([Fraction(i == k) for i in range(e.rank)] for k in range(e.rank))
        variances = [classical.quadratic_form(unit, unit) if classical.is_defined else None for unit in units]
        rss, r2, f, variance = (Fraction(*value) if value[1] else None for value in (e.rss, e.r2, e.f, e.variance))
        return ExactStatistics(rss, r2, f, variance, dict(zip(e.kept_moments.names, variances, strict=True)))

    def test(self, hypotheses: str) -> JointTest:
        """Return the joint test of linear hypotheses about the coefficients, such as "a = b, 2*c = 1"."""
        from ..inference.hypotheses import joint_test

        return _with_reason(*joint_test(self._covariance("--test"), hypotheses))

    def derive(self, function: str) -> Estimated:
        """Return a function of the coefficients, such as "Ea = -8.314*slope", with its error and interval."""
        from ..inference.hypotheses import derived

        return _with_reason(*derived(self._covariance("--derive"), function))

    def at(self, values: Any, *, back_transform: bool = False) -> Predictions:
        """Predict at one value or a list of them, each a number, a date, a dict, or text like "wt=3, hp=110"."""
        from .queries import predictions_at

        return predictions_at(self._record, values, back_transform)

    def effects(self) -> "Frame":
        """Return the estimate of each level of each absorbed effect."""
        from .effects import effects_frame

        return effects_frame(self._record)

    def anova(self, type: int = 1) -> "Frame":
        """Return the analysis of variance: of type 1, what each term adds to those before it; or of type 2 or 3."""
        from .experiments import anova
        from .frames import Frame

        return Frame.of_rows(*anova(self._record, type))

    def means(self, categories: str, *, data: Any = None) -> "Frame":
        """Return the marginal mean of each level of a category, or of each cell of "a:b". "a, x=3" holds x at 3."""
        from .frames import Frame

        found = self._marginal_means(categories, data)
        return Frame.of_rows([row.to_dict() for row in found.means()], found.notes)

    def pairs(self, categories: str, *, data: Any = None) -> "Frame":
        """Return the differences of the marginal means with Tukey's adjustment; for "a | b", within each level of b."""
        from .frames import Frame

        found = self._marginal_means(categories, data)
        return Frame.of_rows([row.to_dict() for row in found.pairs()], found.notes)

    def _marginal_means(self, categories: str, data: Any) -> "MarginalMeans":
        from .experiments import marginal_means

        require_no_penalty(self._record.design, "A marginal mean")
        return marginal_means(self._record, self._optional_source(data), categories)

    def _optional_source(self, data: Any) -> Source | None:
        return self._source if data is None else self._rows_source(data)

    def compare(self, smaller: "Fit | str") -> Comparison:
        """Return the test against a model nested in this one: a fit of the same rows, or a formula."""
        return _with_reason(*self._compared(smaller))

    def _compared(self, smaller: "Fit | str") -> tuple[Comparison, str]:
        from .comparison import compared

        return compared(self._record, self._source, smaller if isinstance(smaller, str) else smaller._record)

    def vif(self, by_term: bool = False) -> ByTerm[float | None]:
        """Return the variance inflation factor of each coefficient; or the generalised one of each term."""
        from ..inference.inflation import generalised_inflation, inflation_factors

        require_no_penalty(self._record.design, "Variance inflation")
        require_exact_x(self._record.design, "Variance inflation")
        require_no_instruments(self._record.design, "Variance inflation")
        return ByTerm((generalised_inflation if by_term else inflation_factors)(self._record.estimate()))

    def check(self, data: Any = None) -> Check:
        """Return tests on the residuals, what looks wrong in plain words, and what could not be checked."""
        from .queries import checked

        require_exact_x(self._record.design, "--check")
        require_no_bar(self._record.design, "--check")
        return checked(self._record, self._rows_source(data))

    def detection_limits(self) -> "DetectionLimits":
        """Return the x at which the fit lies 3.3 σ and 10 σ from the blank, and which σ that is."""
        from ..inference.calibration import Calibrator

        require_no_bar(self._record.design, "Calibration")
        return Calibrator(self._record.covariance()).limits

    def calibrate(self, unknown: Any = None, *, data: Any = None) -> Calibration:
        """Return the standards read back, the lack of fit and the limits; and the x of each `unknown` reading.

        An unknown may be a list of one sample's readings. A fit without its rows gives the unknowns and limits only.
        """
        from .calibrating import calibration

        source = self._rows_source(data) if unknown is None else self._optional_source(data)
        return calibration(self._record, source, unknown)

    @with_keywords(Questions)
    def report(
        self,
        *,
        data: Any = None,
        x_label: str | None = None,
        y_label: str | None = None,
        **questions: Unpack[Questions],
    ) -> Result:
        """Return the summary with the answers to further questions, ready to be written in any format.

        The labels are what the sentence on a line's slope calls x and y.
        """
        from .answering import report_of

        check_keywords(questions, Questions)
        return report_of(self, data, questions, x_label, y_label)

    def to_dict(self, exact: bool = False) -> dict[str, Any]:
        """Return what `sixsums fit --format json` prints."""
        return result_of(self._record, (), {"exact": exact}).to_dict()

    @with_keywords(Questions)
    def summary(
        self,
        format: str = "text",
        *,
        x_label: str | None = None,
        y_label: str | None = None,
        **questions: Unpack[Questions],
    ) -> str:
        """Return the summary as "text", "json", "csv", "markdown" or "latex"."""
        return self.report(x_label=x_label, y_label=y_label, **questions).formatted(format)

    def _blocks(self) -> "list[Block]":
        return self.report()._blocks()

    def _table(self) -> "Frame":
        from .frames import Frame

        return Frame.of_rows(self._record.summary().terms)

    def _scene(self, data: Any, options: SceneOptions, points: bool = True) -> "Scene":
        from .scenes import scene_of

        if self._record.design.spec.penalty is not None:
            raise ModelError(
                'Lessons and most figures are not for penalised fits. Draw the kind "coefficients", or the "path" of '
                "one fit. Among groups, choose one with --where."
            )
        require_no_bar(self._record.design, 'A lesson, or a figure of any kind but "coefficients",')
        return scene_of(self, data, options, points)

    def _lesson_scene(self, data: Any, options: SceneOptions, points: bool) -> "Scene":
        if refused := flags_given(options, PaperOptions):
            raise UsageError(f"{refused[0]} is for a figure, not for a lesson.")
        return self._scene(data, options, points)

    @with_keywords(SceneOptions)
    def explain(self, *, data: Any = None, points: bool = True, **options: Unpack[SceneOptions]) -> "Explanation":
        """Return the worked derivation with this fit's own numbers. Print it, or `.save()` it."""
        from .explanation import Explanation

        return Explanation(self._lesson_scene(data, options, points), self.inputs)

    @with_keywords(SceneOptions)
    def page(self, *, data: Any = None, points: bool = True, **options: Unpack[SceneOptions]) -> "Page":
        """Return the interactive lesson as one HTML file. With `points=False` it holds no row of the data."""
        from .explanation import Page

        return Page(self._lesson_scene(data, options, points), self.inputs)

    @with_keywords(SceneOptions)
    def plot(
        self,
        kind: str = "fit",
        *,
        ax: "Axes | Sequence[Axes] | None" = None,
        data: Any = None,
        **options: Unpack[SceneOptions],
    ) -> "Figure":
        """Return a figure: "fit", "means", "coefficients", "diagnostics", "surface", "contour" or "slices".

        The figure of a penalised fit is its "path".
        """
        from .drawing import figure_of

        return figure_of(self, kind, ax, data, options)

    @with_keywords(SceneOptions)
    def save_plot(
        self, path: PathLike, kind: str = "fit", *, data: Any = None, **options: Unpack[SceneOptions]
    ) -> None:
        """Write a figure as .png, .svg or .pdf, or the animation "sweep" or "descent" as .gif or .mp4."""
        from .drawing import save_drawing

        save_drawing(self, path, kind, data, options)


def _with_reason(answer: Value, reason: str) -> Value:
    """Return an answer, after warning of why any of it is undefined."""
    if reason:
        warnings.warn(reason, stacklevel=3)
    return answer
