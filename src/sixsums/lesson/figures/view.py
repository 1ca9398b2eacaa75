"""Which quantity runs along each axis of a fit's figure, and where its values lie there."""

from typing import Any

import numpy as np
from matplotlib import dates

from ...design.expression import Expression, Name, label
from ...errors import UsageError
from ...exact.algebra.rounding import nearest
from ...exact.sums.plan import Array
from ...inference.undoing import Undoing, back_transformation, undoing
from ...wording import printable
from ..curves import Curve
from ..meaning import name_and_unit
from ..scene import Scene
from .choices import Limits, read_limits


def _epoch() -> float:
    return float(dates.date2num(np.datetime64("1970-01-01")))


def across(scene: Scene, x: Array) -> Array:
    """Return where values of x lie on the horizontal axis, with dates as Matplotlib counts them."""
    return x * nearest(scene.days_per_x) + _epoch() if scene.x_is_date else x


def _undone(node: Expression | None, is_asked: bool, is_log: bool) -> Undoing | None:
    """Return the way to a variable's own column, if that is to be drawn. A logarithmic axis stands in for a log()."""
    way = None if node is None else undoing(node)
    if way is None or way.is_linear:
        return None
    return way if is_asked or (is_log and way.is_logarithm) else None


class View:
    def __init__(self, scene: Scene) -> None:
        options, self._scene = scene.options, scene
        design = scene.covariance.estimate.design if scene.covariance else None
        self.log_x, self.log_y = bool(options.get("log_x")), bool(options.get("log_y"))
        is_asked = bool(options.get("back_transform"))
        self.x_back = _undone(scene.abscissa, is_asked, self.log_x)
        self.y_back = _undone(design.formula.response if design else None, is_asked, self.log_y)
        if is_asked and not (self.x_back or self.y_back):
            if design is None:
                raise UsageError("--back-transform needs a formula, which totals do not have.")
            self.y_back = back_transformation(design)
        if self.log_x and scene.x_is_date:
            raise UsageError("Dates have no logarithm, so --log-x cannot be used.")
        self.y_limits = read_limits(options.get("y_range"), "--y-range", self.log_y)
        low, high = read_limits(options.get("x_range"), "--x-range", self.log_x, scene.x_is_date)
        shift = _epoch() if scene.x_is_date else 0.0
        self.x_limits: Limits = None if low is None else low + shift, None if high is None else high + shift

    def x(self, values: Array) -> Array:
        """Return where values of the fit's abscissa lie on the axis."""
        return self.x_back(values) if self.x_back else across(self._scene, values)

    def y(self, values: Any) -> Any:
        """Return where values of the fit's response lie on the axis."""
        return self.y_back(values) if self.y_back else values

    def curve(self, curve: Curve) -> Curve:
        x = self.x(curve.x)
        columns = self.y_back.of_predictions(curve.columns) if self.y_back else curve.columns
        order = np.argsort(x)
        return Curve(curve.cell, x[order], {name: values[order] for name, values in columns.items()})

    def column_at(self, places: Array) -> Array:
        """Return the values, as the data have them, of the column behind some places on the x axis."""
        scene = self._scene
        assert scene.covariance
        assert scene.abscissa
        if scene.x_is_date:
            return places - _epoch()
        way = undoing(
            self.x_back.column if self.x_back else scene.abscissa, scene.covariance.estimate.design.conversions
        )
        assert way
        return way(places)

    def name(self, axis: str) -> str:
        """Return the label of the axis "x" or "y". One that was given as "" is left out."""
        scene, back = self._scene, self.x_back if axis == "x" else self.y_back
        given = scene.options.get("x_label") if axis == "x" else scene.options.get("y_label")
        if given is not None:
            return printable(given)
        if back is None or scene.covariance is None:
            return scene.name(axis)
        unit = scene.covariance.estimate.design.unit(back.column)
        return printable(f"{label(back.column)} ({unit})" if unit else label(back.column))

    @property
    def called(self) -> dict[Expression, str]:
        """The names that the axes' labels give to expressions such as dist*0.3048, where those are what is drawn."""
        scene = self._scene
        response = scene.covariance.estimate.design.formula.response if scene.covariance else None
        axes = (
            (scene.abscissa, scene.options.get("x_label"), self.x_back),
            (response, scene.options.get("y_label"), self.y_back),
        )
        return {
            node: name_and_unit(given)[0]
            for node, given, is_undone in axes
            if node and given and not is_undone and not isinstance(node, Name)
        }

    def name_in_title(self, axis: str) -> str:
        return self.name(axis) or self._scene.name(axis)
