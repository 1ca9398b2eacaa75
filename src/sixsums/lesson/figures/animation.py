"""The search for the best line as a film: the line and its errors, beside the point that moves over the loss."""

import io
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from ...errors import DataError
from ...exact.algebra.rounding import nearest
from ...wording import short_number
from ..loss import Axis
from ..scene import Scene
from ..search import Frame, frames
from .fit import across, check_drawable, frame
from .loss import BEST_MARK, GUESS_MARK, paint_contours
from .style import GUESS, INK, dots, dress, new_figure

KINDS = ("sweep", "descent")
SUFFIXES = (".gif", ".mp4")
_FRAMES_A_SECOND = 20
_PAUSE_SECONDS = 1.5


def readout(scene: Scene, shown: Frame) -> str:
    values = (*zip(scene.symbols, shown.point, strict=True), ("S", shown.loss))
    return "    ".join(f"{name} = {short_number(value, 6, zeros=True):<10}" for name, value in values).replace("-", "−")


class _Parabolas:
    """The loss along the coefficient that is being swept, drawn only as far as the sweep has come."""

    def __init__(self, scene: Scene, ax: Any, shots: list[Frame]) -> None:
        self._surface, self._shots, self.ax = scene.surface(), shots, ax
        self._height = Axis.spanning(scene.loss_name, min(s.loss for s in shots), max(s.loss for s in shots))
        (self._curve,), (self._mark,) = ax.plot([], [], color=INK, linewidth=1.8), ax.plot([], [], **GUESS_MARK)
        self.moving = self._curve, self._mark

    def frame(self, axis: int) -> None:
        along, height = self._surface.axes[axis], self._height
        margin = 0.08 * (height.high - height.low)
        passed = [self._surface.place(shot.point)[axis] for shot in self._shots if shot.axis == axis]
        spare = 0.15 * np.ptp(passed) or 0.1 * (along.high - along.low)
        self.ax.set(xlim=(min(passed) - spare, max(passed) + spare), ylim=(height.low - margin, height.high + margin))
        dress(self.ax, along.label, height.label, "")
        name = "slope" if not axis else "height" if self._surface.pivot else "intercept"
        self.ax.set_title(f"S along the {name}", loc="left", pad=22, color=INK)

    def show(self, count: int, axis: int) -> None:
        passed = [
            (self._surface.place(shot.point)[axis], self._height.place(shot.loss))
            for shot in self._shots[:count]
            if shot.axis == axis
        ]
        self._curve.set_data(*np.transpose(sorted(passed)))
        self._mark.set_data(*np.transpose(passed[-1:]))


def _pictures(scene: Scene, shots: list[Frame]) -> Iterator[Image.Image]:
    """Yield a picture for each frame, drawing what stands still once and only what moves over it."""
    x, y = (scene.points().columns[name] for name in "xy")
    check_drawable(x, y)
    is_sweep, surface = shots[0].axis is not None, scene.surface()
    figure = new_figure((13.2, 4.4) if is_sweep else (10.4, 4.6))
    canvas, (left, *middle, right) = FigureCanvasAgg(figure), figure.subplots(1, 3 if is_sweep else 2)
    parabolas = _Parabolas(scene, middle[0], shots) if is_sweep else None
    points, ends = dots(left, across(scene, x), y), np.array([nearest(end) for end in scene.x_range])
    left.margins(0.04, 0.18)
    left.set(xlim=left.get_xlim(), ylim=left.get_ylim())
    frame(scene, left, " ")
    paint_contours(right, surface, "The loss S", labelled=False)
    right.set_title("The loss S", loc="left", pad=22, color=INK)
    right.plot(*surface.best, **BEST_MARK)
    right.set_autoscale_on(False)
    (errors,) = left.plot([], [], color=GUESS, linewidth=0.9 if len(x) <= 150 else 0.3, alpha=0.6)
    (line,), (trail,) = left.plot([], [], color=GUESS, linewidth=2), right.plot([], [], color=GUESS, linewidth=1.2)
    (mark,) = right.plot([], [], **GUESS_MARK)
    numbers = left.text(0, 1.025, "", transform=left.transAxes, color=INK, fontfamily="monospace", fontsize=9.5)
    caption = right.text(0, 1.025, "", transform=right.transAxes, color=INK)
    moving = errors, points, line, trail, mark, numbers, caption, *(parabolas.moving if parabolas else ())
    for artist in moving:
        artist.set(animated=True, in_layout=False)
    places = np.array([surface.place(shot.point) for shot in shots])
    for count, (before, shot) in enumerate(zip([None, *shots], shots, strict=False), 1):
        if before is None or shot.axis != before.axis:
            if parabolas and shot.axis is not None:
                parabolas.frame(shot.axis)
            canvas.draw()
            # The panels stay where they are when the second sweep relabels an axis.
            figure.set_layout_engine("none")
            background = canvas.copy_from_bbox(figure.bbox)
        line.set_data(across(scene, ends), scene.line_at(shot.point, ends))
        errors.set_data(
            np.repeat(across(scene, x), 3), np.c_[y, scene.line_at(shot.point, x), np.full(len(x), np.nan)].ravel()
        )
        trail.set_data(*places[:count].T)
        mark.set_data(*places[count - 1 : count].T)
        if parabolas and shot.axis is not None:
            parabolas.show(count, shot.axis)
        numbers.set_text(readout(scene, shot))
        caption.set_text(shot.caption)
        canvas.restore_region(background)
        for artist in moving:
            figure.draw_artist(artist)
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def film(scene: Scene, kind: str, suffix: str) -> bytes:
    if suffix == ".mp4" and not shutil.which("ffmpeg"):
        raise DataError("An MP4 needs the program ffmpeg, which was not found. Install it, or write a .gif.")
    return (_gif if suffix == ".gif" else _mp4)(_pictures(scene, frames(scene, kind)))


def _gif(pictures: Iterator[Image.Image]) -> bytes:
    first = next(pictures).quantize(255, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    palette = np.reshape(first.getpalette() or [], (-1, 3))
    # Pillow matches colours only roughly, and could take a near white for the paper.
    first.putpalette(np.where(palette.min(axis=1, keepdims=True) > 244, 255, palette).ravel().tolist())
    # With one palette for all, what stands still does not flicker.
    rest, content = [picture.quantize(palette=first, dither=Image.Dither.NONE) for picture in pictures], io.BytesIO()
    durations = [1000 / _FRAMES_A_SECOND] * len(rest) + [1000 * _PAUSE_SECONDS]
    first.save(content, "GIF", save_all=True, append_images=rest, duration=durations, loop=0, optimize=False)
    return content.getvalue()


def _mp4(pictures: Iterator[Image.Image]) -> bytes:
    shown = list(pictures)
    shown += shown[-1:] * int(_PAUSE_SECONDS * _FRAMES_A_SECOND)
    source = f"-f rawvideo -pix_fmt rgb24 -s {shown[0].width}x{shown[0].height} -r {_FRAMES_A_SECOND} -i -"
    with tempfile.TemporaryDirectory() as folder:
        target = Path(folder) / "film.mp4"
        command = [
            "ffmpeg",
            "-loglevel",
            "error",
            *source.split(),
            "-vf",
            "pad=ceil(iw/2)*2:ceil(ih/2)*2",
            "-pix_fmt",
            "yuv420p",
            str(target),
        ]
        done = subprocess.run(
            command, input=b"".join(picture.tobytes() for picture in shown), capture_output=True, check=False
        )
        if done.returncode:
            raise DataError(f"ffmpeg failed: {done.stderr.decode(errors='replace').strip()}")
        return target.read_bytes()
