"""One fitted model."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Unpack

from ..files import PathLike
from ..stats.report import Report
from .base import Fitted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..explain.choices import SceneOptions
    from ..explain.document import Block
    from ..explain.scene import Scene
    from ..stats.calibration import DetectionLimits
    from .explanation import Explanation, Page
    from .frame import Frame


class Fit(Fitted):
    """The exact least-squares fit of a model. It holds sums and a reference to its source, never the rows.

    A value that is undefined is None, and `warnings` says why.
    """

    @property
    def _report(self) -> Report:
        return self._record.report()

    def _by_term(self, field: str) -> Mapping[str, float | None]:
        return MappingProxyType({row.term: getattr(row, field) for row in self._report.summary.terms})

    @property
    def coef(self) -> Mapping[str, float | None]:
        return self._by_term("estimate")

    @property
    def std_error(self) -> Mapping[str, float | None]:
        return self._by_term("std_error")

    @property
    def t(self) -> Mapping[str, float | None]:
        return self._by_term("t")

    @property
    def p(self) -> Mapping[str, float | None]:
        return self._by_term("p")

    @property
    def ci(self) -> Mapping[str, tuple[float | None, float | None]]:
        return MappingProxyType({row.term: (row.ci_low, row.ci_high) for row in self._report.summary.terms})

    @property
    def exact(self) -> Mapping[str, Fraction | None]:
        """The coefficients before rounding."""
        estimates = self._report.estimates
        return MappingProxyType(dict(zip(estimates.design.names, estimates.exact, strict=True)))

    def exact_statistics(self) -> dict[str, Any]:
        """As fractions: "rss", "r2", "f", sigma² as "variance", and the coefficients' classical "variances"."""
        e = self._report.estimates
        ratios = {name: getattr(e, name) for name in ("rss", "r2", "f", "variance")}
        variances = {e.design.names[column]: e.exact_variance(k) for k, column in enumerate(e.solution.kept)}
        return {name: Fraction(*ratio) if ratio[1] else None for name, ratio in ratios.items()} | {
            "variances": variances
        }

    @property
    def slope(self) -> float | None:
        if not self._record.model.line:
            raise AttributeError(f"{self.formula} is not a line, so it has no one slope. Use .coef.")
        return self._report.summary.terms[-1].estimate

    @property
    def intercept(self) -> float | None:
        """0 for a fit through the origin."""
        return self._report.summary.terms[0].estimate if self._record.model.formula.intercept else 0.0

    @property
    def n(self) -> int:
        return self._report.summary.n

    @property
    def dropped(self) -> int:
        return int(self.to_dict()["dropped"])

    @property
    def r(self) -> float | None:
        return self._report.summary.r

    @property
    def r2(self) -> float | None:
        return self._report.summary.r2

    @property
    def rss(self) -> float | None:
        return self._report.summary.rss

    @property
    def sigma(self) -> float | None:
        return self._report.summary.sigma

    @property
    def warnings(self) -> list[str]:
        return self._report.warnings

    def to_dict(self, exact: bool = False) -> dict[str, Any]:
        """What `sixsums fit --format json` prints."""
        return self._report.to_dict(exact)

    def _blocks(self) -> "list[Block]":
        from ..render.summary import summary_blocks

        return summary_blocks(self._report, self.to_dict(), [*self.notes, *self.warnings])

    def summary(self, format: str = "text", *, exact: bool = False) -> str:
        """As "text", "json", "csv", "markdown" or "latex"."""
        from ..render.formats import formatted_fit

        return formatted_fit(self._report, self.to_dict(exact), format, [*self.notes, *self.warnings])

    def at(self, values: Any) -> dict[str, Any]:
        """Predict at one value or a list of them, each a number, a date, a dict, or text like "wt=3, hp=110"."""
        from .queries import predictions_at

        return predictions_at(self._record, values)

    def anova(self) -> "Frame":
        """The sequential analysis of variance: what each term adds to those before it."""
        import pyarrow as pa

        from .frame import Frame

        return Frame(pa.Table.from_pylist(self._anova_rows()))

    def _anova_rows(self) -> list[dict[str, Any]]:
        from ..stats.anova import sequential_anova

        return [row._asdict() for row in sequential_anova(self._report.estimates)]

    def compare(self, smaller: "Fit | str") -> dict[str, Any]:
        """The F test against a model nested in this one: a fit of the same rows, or a formula."""
        from .queries import compared

        return compared(self._record, self._source, smaller if isinstance(smaller, str) else smaller._record)

    def vif(self, by_term: bool = False) -> dict[str, float | None]:
        """Variance inflation factors, for each coefficient; or the generalised ones, for each term."""
        from ..stats.anova import generalised_inflation, inflation_factors

        return (generalised_inflation if by_term else inflation_factors)(self._report.estimates)

    def check(self, data: Any = None) -> dict[str, Any]:
        """Tests on the residuals, and under "findings", what looks wrong in plain words."""
        from .queries import checked

        return checked(self._record, self._rows_source(data))

    def detection_limits(self) -> "DetectionLimits":
        """Of a calibration line: 3.3 σ and 10 σ over the slope, and which σ that is."""
        from ..stats.calibration import Calibrator

        return Calibrator(self._report.estimates, self._record.inference.level).limits()

    def _scene(self, data: Any, options: "SceneOptions", points: bool = True) -> "Scene":
        from ..explain.choices import SceneOptions
        from ..explain.scene import Scene
        from ..explain.six_sums import SixSums
        from .options import check_keywords
        from .sampling import sample

        check_keywords(options, SceneOptions.__optional_keys__)
        line = SixSums.of(self._report.estimates) if self._record.model.line else None
        if not points or (data is None and self._source is None):
            return Scene(options, line, self._report)
        source = self._rows_source(data)
        return Scene(
            options,
            line,
            self._report,
            lambda: sample(self._record, source),
            lambda: self.check(source.table),
            self.notes,
        )

    def explain(self, *, data: Any = None, points: bool = True, **options: "Unpack[SceneOptions]") -> "Explanation":
        """The worked derivation with this fit's own numbers. Print it, or `.save()` it as .md, .tex or .html."""
        from .explanation import Explanation

        return Explanation(self._scene(data, options, points), self._inputs())

    def page(self, *, data: Any = None, points: bool = True, **options: "Unpack[SceneOptions]") -> "Page":
        """The interactive lesson as one HTML file. With `points=False` it holds no row of the data."""
        from .explanation import Page

        return Page(self._scene(data, options, points), self._inputs())

    def plot(
        self,
        kind: str = "fit",
        *,
        ax: "Axes | Sequence[Axes] | None" = None,
        data: Any = None,
        **options: "Unpack[SceneOptions]",
    ) -> "Figure":
        """A Matplotlib figure: "fit", "surface", "contour", "slices" or "diagnostics"."""
        from ..render.figures import draw

        return draw(self._scene(data, options), kind, ax)

    def save_plot(
        self, path: PathLike, kind: str = "fit", *, data: Any = None, **options: "Unpack[SceneOptions]"
    ) -> None:
        """Write a figure as .png, .svg or .pdf, or the animation "sweep" or "descent" as .gif or .mp4."""
        from ..render.figures import save

        save(self._scene(data, options), kind, path, self._inputs())
