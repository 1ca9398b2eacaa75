"""The search for the best line as a film: the line and its errors, beside the point that moves over the loss."""

import io
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from ...errors import DataError
from ...exact.algebra.rounding import nearest
from ...wording import short_number
from ..scene import Scene
from ..search import Frame, frames
from .fit import across, check_drawable, frame
from .loss import BEST_MARK, GUESS_MARK, paint_contours
from .style import GUESS, INK, dots, new_figure

KINDS = ("sweep", "descent")
SUFFIXES = (".gif", ".mp4")
_FRAMES_A_SECOND = 20
_PAUSE_SECONDS = 1.5


def readout(scene: Scene, shown: Frame) -> str:
    values = (*zip(scene.symbols, shown.point, strict=True), ("S", shown.loss))
    return "    ".join(f"{name} = {short_number(value, 6, zeros=True):<10}" for name, value in values).replace("-", "−")


def _pictures(scene: Scene, shots: list[Frame]) -> Iterator[Image.Image]:
    """Yield a picture for each frame, drawing what stands still once and only what moves over it."""
    x, y = (scene.points().columns[name] for name in "xy")
    check_drawable(x, y)
    figure, surface = new_figure((10.4, 4.6)), scene.surface()
    canvas, (left, right) = FigureCanvasAgg(figure), figure.subplots(1, 2)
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
    moving = errors, points, line, trail, mark, numbers, caption
    for artist in moving:
        artist.set(animated=True, in_layout=False)
    canvas.draw()
    background, places = canvas.copy_from_bbox(figure.bbox), np.array([surface.place(shot.point) for shot in shots])
    for count, shot in enumerate(shots, 1):
        line.set_data(across(scene, ends), scene.line_at(shot.point, ends))
        errors.set_data(
            np.repeat(across(scene, x), 3), np.c_[y, scene.line_at(shot.point, x), np.full(len(x), np.nan)].ravel()
        )
        trail.set_data(*places[:count].T)
        mark.set_data(*places[count - 1 : count].T)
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
