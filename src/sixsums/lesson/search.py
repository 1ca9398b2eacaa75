"""The lines that an animation passes through, each with its true loss."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..errors import ModelError
from .line.searches import ARRIVED, DIVERGED, RAN_OUT, SWEEP_FRAMES
from .loss import Point
from .scene import Scene
from .template.values import Values

_DESCENT_FRAMES = 80
_ENDINGS = {ARRIVED: "the best line", RAN_OUT: "out of steps", DIVERGED: "it diverges"}


class Frame(NamedTuple):
    point: Point
    loss: Fraction
    caption: str
    axis: int | None = None
    """The coefficient that a sweep is moving."""


def _sweep(scene: Scene) -> list[Frame]:
    """Return a path that swings to both sides and rests at the lowest point, along each axis in turn."""
    surface, loss, found = scene.surface(), scene.loss_over(), []
    place = [scene.guess[0], scene.guess[1] + surface.pivot * scene.guess[0]]
    for k, name in enumerate(("slope", "height" if surface.pivot else "intercept")):
        values, axis = Values({**scene.values.inputs, "slope": place[0], "height": place[1]}), surface.axes[k]
        left, right, lowest = map(values.of, scene.window.sweep(k))
        stops = [place[k], max(left, axis.value(axis.low)), min(right, axis.value(axis.high)), lowest]
        for start, stop, count in zip(stops, stops[1:], SWEEP_FRAMES, strict=False):
            for share in (1 - np.cos(np.linspace(0, np.pi, count + 1)[1:])) / 2:
                place[k] = start + (stop - start) * Fraction(share)
                point = place[0], place[1] - surface.pivot * place[0]
                found.append(Frame(point, loss(point), f"Sweeping the {name}", k))
    return found


def _descent(scene: Scene) -> list[Frame]:
    path, loss = scene.descent, scene.loss_over()
    name = "Rescaled descent" if scene.options.get("descent") == "rescaled" else "Gradient descent"
    steps = list(path.lines)
    # The first steps are long and the last are short, so time runs ever faster. A short path is shown slowly.
    times = np.geomspace(1, steps[-1] + 1, _DESCENT_FRAMES) - 1
    shown = [steps[k] for k in np.searchsorted(steps, np.rint(times)).clip(max=len(steps) - 1)]
    found = [Frame(path.lines[step], loss(path.lines[step]), f"{name}, step {step:,}") for step in shown]
    return [*found[:-1], found[-1]._replace(caption=f"{found[-1].caption}: {_ENDINGS[path.outcome]}")]


def frames(scene: Scene, kind: str) -> list[Frame]:
    if not (scene.line and scene.has_bowl):
        raise ModelError("An animation needs a line with a slope and an intercept.")
    return _sweep(scene) if kind == "sweep" else _descent(scene)
