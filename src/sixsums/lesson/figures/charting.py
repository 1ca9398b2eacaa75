"""From a fit to its chart."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...design.evaluate import Scope
from ...errors import ModelError, UsageError
from ...exact.algebra.rounding import nearest
from ...exact.sums.numbers import Numbers
from ...exact.sums.plan import Array
from ...inference.new_rows import column_range
from ...inference.undoing import undoing
from ...wording import printable
from ..curves import MOST_CURVES, Curve, curves_over, line_curve
from ..sample import MOST_POINTS, Sample
from ..scene import Scene
from .captions import cell_equation, fit_equation, goodness
from .chart import Chart, Points, Series, check_drawable
from .view import View

_GRID_POINTS = 300
_BANDS = {"confidence": ("ci_low", "ci_high"), "prediction": ("pi_low", "pi_high")}


def chart_of(scene: Scene) -> Chart:
    view = View(scene)
    if scene.options.get("residual_strip"):
        scene.points()
    if scene.abscissa is not None or scene.covariance is None:
        chart = _with_band(_along_x(scene, view))
    elif scene.covariance.estimate.design.categories and not scene.covariance.estimate.design.numeric:
        chart = _with_band(_along_levels(scene, view))
    else:
        chart = _against_fitted(scene, view)
    return _without_points_off_the_axes(chart)


def overlaid(charts: Mapping[str, Chart]) -> Chart:
    """Return one chart with the series of several groups."""
    first = next(iter(charts.values()))
    if first.scene.abscissa is None:
        raise ModelError("--overlay needs a model with one numeric predictor.")
    series = [
        each._replace(
            name=", ".join(filter(None, [group, each.name])),
            equation=each.equation if each.name else ", ".join(chart.headline),
        )
        for group, chart in charts.items()
        for each in chart.series
    ]
    if len(series) > MOST_CURVES:
        raise ModelError(f"--overlay would draw {len(series):,} lines, and its limit is {MOST_CURVES}. Leave it out.")
    band = next((chart.band for chart in charts.values() if chart.band), None)
    is_sampled = any(chart.scene.sample and chart.scene.sample.note for chart in charts.values())
    note = f"Each group shows a random sample of up to {MOST_POINTS:,} rows; the fits use all." if is_sampled else ""
    off_axis = sum(chart.off_axis for chart in charts.values())
    return replace(first, series=series, headline=[], note=note, band=band, off_axis=off_axis)


def _headline(scene: Scene, view: View, has_one_equation: bool) -> list[str]:
    is_back_transformed = view.y_back is not None
    equation = fit_equation(scene, view) if has_one_equation else ""
    return [text for text in (equation, goodness(scene, is_back_transformed)) if text]


def _points(sample: Sample, view: View, x: Array) -> Points:
    columns, sides = sample.columns, np.array([[-1], [1]])
    points = Points(x, view.y(columns["y"]), view.y(columns["fitted"]), columns["residual"])
    check_drawable(points.x[np.isfinite(points.x)], points.y)
    if "sigma" in columns:
        points = points._replace(sigma=columns["sigma"], y_bars=view.y(columns["y"] + sides * columns["sigma"]))
    if "sigma_x" in columns:
        points = points._replace(x_bars=view.x(columns["x"] + sides * columns["sigma_x"]))
    return points


def _along_x(scene: Scene, view: View) -> Chart:
    sample, e = scene.sample, scene.covariance.estimate if scene.covariance else None
    points = _points(sample, view, view.x(sample.columns["x"])) if sample else None
    members = {cell: np.array([own == cell for own in sample.cells]) for cell in set(sample.cells)} if sample else {}
    series, whole = [], _data_span(scene, view)
    spans = {cell: (points.x[own].min(), points.x[own].max()) for cell, own in members.items() if cell and points}
    for curve in _curves(scene, view, whole, [end for span in spans.values() for end in span]):
        check_drawable(curve.x)
        own, span = members.pop(curve.cell, None), spans.get(curve.cell, whole)
        is_whole = np.isfinite(curve.columns["fit"]).all()
        series.append(
            Series(
                printable(", ".join(curve.cell)),
                points.where(own) if points and own is not None else None,
                curve,
                cell_equation(e, curve.cell, view.called) if e and curve.cell and is_whole else "",
                span if span[0] < span[1] else whole,
            )
        )
    notes = [sample.note] if sample else []
    if points and members:
        series.append(Series("", points.where(np.any(list(members.values()), axis=0)), None))
    if e and e.design.categories and math.prod(map(len, e.columns.levels)) > MOST_CURVES:
        notes.append(f"Only the first {MOST_CURVES} levels have their lines.")
    headline = _headline(scene, view, has_one_equation=not series[0].name)
    title = f"{view.name_in_title('y')} against {view.name_in_title('x')}"
    return Chart(scene, view, series, view.name("x"), title, headline, " ".join(filter(None, notes)))


def _follows_column(scene: Scene) -> bool:
    """Return whether each place on the x axis stands for one value of one column, at which the fit can predict."""
    is_flat = bool(scene.line) and not scene.has_slope
    return scene.abscissa is not None and undoing(scene.abscissa) is not None and not is_flat


def _data_span(scene: Scene, view: View) -> tuple[float, float]:
    if not _follows_column(scene):
        return (nearest(scene.x_range[0]), nearest(scene.x_range[1])) if scene.has_slope else (-math.inf, math.inf)
    assert scene.covariance
    assert scene.abscissa
    e, (name,) = scene.covariance.estimate, scene.abscissa.names()
    scope = Scope(e.design.schema, {name: Numbers(np.array(column_range(e, name)))}, {}, e.design.conversions)
    ends = view.x(scope.number(scene.abscissa))
    return ends.min(), ends.max()


def _curves(scene: Scene, view: View, span: tuple[float, float], marks: list[float]) -> list[Curve]:
    """Return the curves, evenly spaced along the axis, as far as the data or the chosen range go, and at the marks."""
    if not (_follows_column(scene) or scene.has_slope):
        return [view.curve(curve) for curve in scene.curves]
    low, high = (end if limit is None else limit for end, limit in zip(span, view.x_limits, strict=True))
    check_drawable(np.array(span))
    if view.log_x and low <= 0:
        x = view.x(scene.sample.columns["x"]) if scene.sample else np.array([high / 1000])
        low = x[x > 0].min(initial=high)
    if view.log_x and high <= 0:
        raise ModelError("No x is above zero, so --log-x has nothing to show.")
    places = np.unique([*(np.geomspace if view.log_x else np.linspace)(low, high, _GRID_POINTS), *span, *marks])
    places = places[(places >= low) & (places <= high)]
    if scene.line and not _follows_column(scene):
        return [view.curve(line_curve(places, scene.line_at(scene.line.best, places), scene.band))]
    assert scene.covariance
    assert scene.abscissa
    grid = {scene.abscissa.names()[0]: view.column_at(places)}
    return [view.curve(curve) for curve in curves_over(scene.covariance, grid)]


def _along_levels(scene: Scene, view: View) -> Chart:
    assert scene.covariance
    if view.log_x or view.x_limits != (None, None):
        raise ModelError("The x axis has categories, so it takes neither --log-x nor --x-range.")
    places, sample, points = {curve.cell: place for place, curve in enumerate(scene.curves)}, scene.sample, None
    if sample:
        jitter = np.random.default_rng(0).uniform(-0.16, 0.16, len(sample))
        points = _points(sample, view, np.array([places.get(cell, np.nan) for cell in sample.cells]) + jitter)
    columns = {name: np.concatenate([c.columns[name] for c in scene.curves]) for name in scene.curves[0].columns}
    series = Series("", points, view.curve(Curve((), np.arange(len(places)), columns)))
    names = ", ".join(category.column for category in scene.covariance.estimate.design.categories)
    x = printable(names) if scene.options.get("x_label") is None else view.name("x")
    headline = _headline(scene, view, has_one_equation=False)
    levels = [printable(", ".join(cell)) for cell in places]
    title = f"{view.name_in_title('y')} by {x or printable(names)}"
    return Chart(scene, view, [series], x, title, headline, sample.note if sample else "", levels)


def _against_fitted(scene: Scene, view: View) -> Chart:
    if scene.options.get("band") in _BANDS:
        raise ModelError("--band needs a model with one numeric predictor, along which a band can be drawn.")
    sample = scene.points()
    points = _points(sample, view, view.y(sample.columns["fitted"]))
    diagonal = np.unique(points.x)
    series = Series("observed = fitted", points, Curve((), diagonal, {"fit": diagonal}))
    x = "fitted value" if scene.options.get("x_label") is None else view.name("x")
    headline = _headline(scene, view, has_one_equation=True)
    return Chart(scene, view, [series], x, f"{view.name_in_title('y')}: observed against fitted", headline, sample.note)


def _with_band(chart: Chart) -> Chart:
    asked = chart.scene.options.get("band")
    if asked == "none":
        return chart

    def has(column: str) -> bool:
        return any(each.curve and np.isfinite(each.curve.columns[column]).any() for each in chart.series)

    band = _BANDS[asked or "confidence"]
    if has(band[0]):
        return replace(chart, band=band)
    if has("ci_low"):
        raise ModelError(
            "A prediction band needs the weight of a new point at every x, and these weights are no function of x "
            "alone. Leave out --band."
        )
    if asked and chart.scene.covariance is None:
        raise UsageError("--band needs the errors of the fit, which these totals do not give.")
    return chart


def _without_points_off_the_axes(chart: Chart) -> Chart:
    """Leave out the points that a logarithmic axis has no place for."""
    view, series, lost, kept = chart.view, [], 0, 0
    for each in chart.series:
        if each.points:
            is_lost = (view.log_x & (each.points.x <= 0)) | (view.log_y & (each.points.y <= 0))
            lost, kept = lost + int(is_lost.sum()), kept + int((~is_lost).sum())
            each = each._replace(points=each.points.where(~is_lost))
        series.append(each)
    if not lost:
        return chart
    if not kept:
        raise ModelError("No point is above zero, so a logarithmic axis has nothing to show.")
    return replace(chart, series=series, off_axis=lost)
