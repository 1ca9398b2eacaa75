"""From a kind of figure and its options to the drawing of one fit."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..design.expression import Name, label
from ..errors import UsageError
from ..files import PathLike
from ..lesson.figures import draw, draw_means, save, save_figure
from ..options.given import flags_given
from ..options.lesson import DescentOptions, SceneOptions, WorkingOptions
from .applicability import require_exact_x
from .keywords import several, sheet_options

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ..lesson.scene import Scene
    from .fit import Fit


def figure_of(fit: "Fit", kind: str, ax: "Axes | Sequence[Axes] | None", data: Any, options: SceneOptions) -> "Figure":
    if kind == "coefficients":
        from .model_table import plot_of_coefficients

        return plot_of_coefficients(fit, options, ax)
    if kind == "path" or (kind == "fit" and fit._record.design.spec.penalty is not None):
        return _figure_of_path(fit, ax, options)
    scene, asked = _scene_to_draw(fit, kind, data, options), several(options.get("means"))
    if kind != "means" and not (asked and kind == "fit"):
        return draw(scene, kind, ax)
    if len(asked) > 1:
        raise UsageError('A figure shows one --means. For two categories in it, write "a | b".')
    every = ":".join(str(Name(category.column)) for category in fit._record.estimate().design.categories)
    if (level := options.get("level")) is not None:
        fit = fit.at_level(level)
    return draw_means(scene, fit._marginal_means(asked[0] if asked else every, data), ax)


def _figure_of_path(fit: "Fit", ax: Any, options: SceneOptions) -> "Figure":
    from ..lesson.figures.path import draw_path
    from .penalties import penalised_estimate

    e, sheet = penalised_estimate(fit._record, 'A figure of the kind "path"'), sheet_options(options, "path")
    return draw_path(e, label(e.design.formula.response), sheet, ax)


def save_drawing(fit: "Fit", path: PathLike, kind: str, data: Any, options: SceneOptions) -> None:
    from ..lesson.figures import animation

    if kind in animation.KINDS:
        save(_scene_to_draw(fit, kind, data, options), kind, path, fit.inputs)
    else:
        save_figure(lambda: fit.plot(kind, data=data, **options), options, path, fit.inputs)


def _scene_to_draw(fit: "Fit", kind: str, data: Any, options: SceneOptions) -> "Scene":
    refused = [flag for flag in flags_given(options, WorkingOptions) if flag not in ("--level", "--round-sums")]
    if kind != "descent":
        refused += flags_given(options, DescentOptions)
    if refused:
        raise UsageError(f'A figure of the kind "{kind}" does not take {refused[0]}.')
    if kind != "fit":
        require_exact_x(fit._record.design, f'A figure of the kind "{kind}"')
    return fit._scene(data, options)
