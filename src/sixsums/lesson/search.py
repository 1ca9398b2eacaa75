"""The lines that an animation passes through, each with its true loss."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ..errors import ModelError
from .loss import Point
from .scene import Scene

_SWEEP_FRAMES = 48
_DESCENT_FRAMES = 80


class Frame(NamedTuple):
    point: Point
    loss: Fraction
    caption: str


def _sweep(scene: Scene) -> list[tuple[tuple[float, float], str]]:
    """Return a captioned path that swings to both sides and rests at the lowest point, along each axis in turn."""
    surface = scene.surface()
    place, path = list(surface.place(scene.guess)), []
    for k, name in enumerate(("slope", "height" if surface.pivot else "intercept")):
        own, cross = surface.curvature[2 * k], surface.curvature[1]
        lowest = surface.best[k] - cross / own * (place[1 - k] - surface.best[1 - k])
        half, axis = 0.8 * np.sqrt(surface.rise / own), surface.axes[k]
        stops = [place[k], max(lowest - half, axis.low), min(lowest + half, axis.high), lowest]
        for start, stop, count in zip(stops, stops[1:], np.array([1, 2, 1]) * _SWEEP_FRAMES // 4, strict=False):
            for share in (1 - np.cos(np.linspace(0, np.pi, count + 1)[1:])) / 2:
                place[k] = start + (stop - start) * share
                path.append(((place[0], place[1]), f"Sweeping the {name}"))
    return path


def _descent(scene: Scene) -> list[tuple[tuple[float, float], str]]:
    surface = scene.surface()
    start = surface.place(scene.guess)
    if not scene.given_guess:
        start = tuple(side[0, 1] for side in surface.rings(np.array([0.9]), 9))
    path = surface.descent(start, 4000)
    heights = surface(*path.T) - surface.floor
    steps = max(int(np.argmax(heights <= 1e-7 * heights[0])) or len(path) - 1, 20)
    # The first steps are long and the last are short, so time runs ever faster.
    times = np.geomspace(1, steps + 1, _DESCENT_FRAMES) - 1
    places = zip(*(np.interp(times, np.arange(len(path)), side) for side in path.T), strict=True)
    return [(place, f"Gradient descent, step {round(time)}") for place, time in zip(places, times, strict=True)]


def frames(scene: Scene, kind: str) -> list[Frame]:
    if not (scene.line and scene.has_bowl):
        raise ModelError("An animation needs a line with a slope and an intercept.")
    surface, loss = scene.surface(), scene.loss_over()
    points = ((surface.point(place), caption) for place, caption in (_sweep if kind == "sweep" else _descent)(scene))
    return [Frame(point, loss(point), caption) for point, caption in points]
