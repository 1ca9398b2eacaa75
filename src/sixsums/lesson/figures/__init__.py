"""Figures and animations, drawn with Matplotlib's own objects so that no display or global state is involved."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any, cast

import matplotlib
from matplotlib.figure import Figure

from ...errors import UsageError
from ...files import PathLike, replacing, suffix_of
from ...wording import listed
from ..scene import Scene
from . import animation, diagnostics, fit, loss
from .style import lettering, new_figure

IMAGES = (".png", ".svg", ".pdf")
# For each kind: its size in inches, its panels' projections, and what draws on them.
_KINDS: dict[str, tuple[tuple[float, float], list[str | None], Callable[..., None]]] = {
    "fit": ((6.6, 4.6), [None], fit.draw_fit),
    "guess": ((6.6, 4.6), [None], fit.draw_guess),
    "surface": ((11, 4.9), ["3d", None], loss.draw_surface_and_contours),
    "contour": ((6.2, 5), [None], loss.draw_contours),
    "slices": ((10, 4.2), [None, None], loss.draw_slices),
    "diagnostics": ((9, 7), [None] * 4, diagnostics.draw_diagnostics),
}


def _check_kind(kind: str) -> None:
    if kind not in (*_KINDS, *animation.KINDS):
        raise UsageError(
            f"The kind of figure must be {listed([*_KINDS, *animation.KINDS], joiner='or')}, not {kind!r}."
        )


def check_output(kind: str, path: PathLike) -> str:
    _check_kind(kind)
    return suffix_of(path, animation.SUFFIXES if kind in animation.KINDS else IMAGES)


def draw(scene: Scene, kind: str, ax: Any = None) -> Figure:
    if kind in animation.KINDS:
        raise UsageError(f'"{kind}" is an animation. Write it with save_plot("{kind}.gif", "{kind}").')
    _check_kind(kind)
    size, projections, paint = _KINDS[kind]
    if kind == "slices" and scene.line and not scene.line.has_intercept:
        size, projections = _KINDS["fit"][:2]
    figure: Any
    if ax is None:
        figure = new_figure(size)
        rows = 2 if len(projections) == 4 else 1
        panels = [
            figure.add_subplot(rows, len(projections) // rows, k, projection=p) for k, p in enumerate(projections, 1)
        ]
    else:
        panels = list(getattr(ax, "flat", ax if isinstance(ax, Sequence) else [ax]))
        if kind == "surface" and len(panels) == 1:
            projections, paint = ["3d"], loss.draw_surface
        if [panel.name == "3d" for panel in panels] != [projection == "3d" for projection in projections]:
            raise UsageError(f'"{kind}" needs {len(projections)} axes{", the first in 3-D" * (kind == "surface")}.')
        figure = panels[0].get_figure(root=True)
    paint(scene, *panels)
    if len(panels) > 1 and scene.options.get("title"):
        figure.suptitle(**lettering(scene.title, "t"), fontsize=13)
    return cast(Figure, figure)


def image(scene: Scene, kind: str, suffix: str, dpi: int = 160) -> bytes:
    figure, content = draw(scene, kind), io.BytesIO()
    # With no date and fixed identifiers, the same data give the same file.
    metadata: Any = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(suffix)
    with matplotlib.rc_context({"svg.hashsalt": "sixsums", "pdf.fonttype": 42}), warnings.catch_warnings():
        # A letter that no installed font has shows as a box, which says so well enough.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(content, format=suffix[1:], dpi=dpi, metadata=metadata)
    return content.getvalue()


def save(scene: Scene, kind: str, path: PathLike, inputs: Sequence[str]) -> None:
    suffix = check_output(kind, path)
    content = animation.film(scene, kind, suffix) if kind in animation.KINDS else image(scene, kind, suffix)
    with replacing(path, inputs) as file:
        file.write(content)
