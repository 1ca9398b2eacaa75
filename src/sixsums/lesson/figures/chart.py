"""What the figure of a fit shows, as numbers along its axes and as words."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...design.expression import label
from ...errors import ModelError
from ...exact.sums.plan import Array
from ...wording import counted, printable
from ..curves import Curve
from ..scene import Scene
from .view import View


class Points(NamedTuple):
    x: Array
    y: Array
    fitted: Array
    residual: Array
    """On the scale of the fit, as is `sigma`."""
    sigma: Array | None = None
    y_bars: Array | None = None
    """The two ends of each point's error bar, in two rows."""
    x_bars: Array | None = None

    def where(self, keep: Array) -> "Points":
        return Points._make(None if values is None else values[..., keep] for values in self)


class Series(NamedTuple):
    """Some points and their curve."""

    name: str
    points: Points | None
    curve: Curve | None
    equation: str = ""
    span: tuple[float, float] = (-math.inf, math.inf)
    """The stretch of the x axis that has data. Beyond it, the curve is an extrapolation."""


@dataclass(frozen=True)
class Chart:
    scene: Scene
    view: View
    series: list[Series]
    x_name: str
    title: str
    """Unless the user gives one."""
    headline: list[str]
    note: str = ""
    levels: list[str] | None = None
    """The names along the x axis, if that has categories."""
    band: tuple[str, str] | None = None
    """The two columns of each curve that bound its band."""
    off_axis: int = 0
    """How many points a logarithmic axis has no place for."""

    @property
    def footnote(self) -> str:
        if not self.off_axis:
            return self.note
        return f"{self.note} Fitted but not shown: {counted(self.off_axis, 'point')} at or below zero.".strip()

    @property
    def band_name(self) -> str:
        assert self.scene.covariance
        kind = self.scene.options.get("band") or "confidence"
        return f"{100 * self.scene.covariance.inference.level:g}% {kind} {'interval' if self.levels else 'band'}"

    @property
    def residual_name(self) -> str:
        if self.view.y_back and self.scene.covariance:
            return f"residual of\n{printable(label(self.scene.covariance.estimate.design.formula.response))}"
        return "residual"


def check_drawable(*columns: Array) -> None:
    sizes = [np.abs(column).max(initial=0) for column in columns]
    if not all(size == 0 or 1e-280 < size < 1e300 for size in sizes):
        raise ModelError("These values are too large or too small to draw. Rescale them, as in I(x/1e300).")
