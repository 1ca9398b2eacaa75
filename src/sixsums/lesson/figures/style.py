"""The look that all figures share. The colours stay distinct for colour-blind readers and in grey."""

import io
import re
import textwrap
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from .ticks import WholeValues

INK, MUTED, GRID = "#1f2933", "#5c6773", "#e6e9ed"
POINTS, BEST, GUESS = "#33414e", "#0b63b6", "#d95f02"
CATEGORIES = (BEST, GUESS, "#008a66", "#b5529c", "#b8860b", "#3fa2d9", "#6b4fbb", "#7a5230", "#c4314b", MUTED)
MARKERS = "os^Dv<>PXh"
REFERENCE = {"color": MUTED, "linewidth": 0.9, "linestyle": (0, (4, 3))}
HEIGHTS = LinearSegmentedColormap.from_list("heights", ["#fdf6d8", "#cfe8d5", "#8cc7cf", "#4f93c2", "#35589b"])

_OTHER_SCRIPTS = (
    "Noto Sans CJK JP",
    "Noto Sans",
    "Microsoft YaHei",
    "Malgun Gothic",
    "PingFang SC",
    "Arial Unicode MS",
)
# With fixed identifiers the same data give the same SVG, and journals want TrueType fonts in a PDF.
_SETTINGS = {"svg.hashsalt": "sixsums", "pdf.fonttype": 42}
_SETTINGS_IN_USE = threading.RLock()
LONGEST_LABEL, _LONGEST_WRAPPED = 130, 300
_LETTER_WIDTH = 0.55
"""The mean width of a sign, as a share of the font's size."""


@contextmanager
def own_settings() -> Iterator[None]:
    """Within this block, Matplotlib has its defaults in place of the host program's settings."""
    defaults: Any = {name: matplotlib.rcParamsDefault[name] for name in matplotlib.rcParamsDefault if name != "backend"}
    # The settings are shared by all threads, of which each would put back what it had found.
    with _SETTINGS_IN_USE, matplotlib.rc_context(defaults | _SETTINGS):
        yield


class Picture(Figure):
    """A figure that is saved alike in any program, and that a notebook shows even if pyplot was never imported."""

    scale = 1.0
    """A factor on the size of its letters, lines and dots."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with own_settings():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format="png")
        return content.getvalue()


def new_figure(size: tuple[float, float], dpi: int = 100, scale: float = 1.0) -> Picture:
    figure = Picture(size, dpi=dpi, layout="constrained", facecolor="white")
    figure.scale = scale
    return figure


def scale_of(ax: Any) -> float:
    return ax.figure.scale if isinstance(ax.figure, Picture) else 1.0


def width_of(ax: Any) -> float:
    """Return about how many points wide some axes will be, before the figure is laid out."""
    return float(ax.bbox.width / ax.figure.dpi * 72)


def letters_across(ax: Any) -> float:
    """Return about how many digits of a tick's size fit along the x axis."""
    return width_of(ax) / (5.7 * scale_of(ax))


@cache
def families() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed)]


def as_written(text: str, most: int = LONGEST_LABEL) -> str:
    """Return a label cut to length, with dollar signs escaped so that Matplotlib does not set it as maths."""
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def lettering(text: str, keyword: str) -> dict[str, Any]:
    return {keyword: as_written(text), "fontfamily": families(), "color": INK, "usetex": False}


def wrapped(text: str, ax: Any, size: float) -> str:
    """Break text to the width of some axes, never next to a × or an =, nor after a sign."""
    if "$" in text:
        return text
    glued = re.sub(r" [×=] |[+−] ", lambda found: found[0].replace(" ", "\xa0"), text)
    room = max(12, int(width_of(ax) / size / _LETTER_WIDTH))
    return "\n".join(textwrap.wrap(glued, room, break_on_hyphens=False, break_long_words=False)).replace("\xa0", " ")


def _wrapped_lettering(text: str, keyword: str, ax: Any, size: float) -> dict[str, Any]:
    return lettering(text, keyword) | {keyword: wrapped(as_written(text, _LONGEST_WRAPPED), ax, size), "fontsize": size}


def dress(ax: Any, x: str, y: str, title: str = "", subtitle: str = "", grid: bool = True, headroom: float = 0) -> None:
    """Label some axes. `headroom` is the height in points of anything else that stands below the title."""
    scale = scale_of(ax)
    ax.set_xlabel(**lettering(x, "xlabel"), fontsize=10 * scale)
    ax.set_ylabel(**lettering(y, "ylabel"), fontsize=10 * scale)
    if subtitle:
        text = _wrapped_lettering(subtitle, "text", ax, 9.5 * scale) | {"color": MUTED}
        ax.annotate(**text, xy=(0, 1), xycoords="axes fraction", xytext=(0, 7 * scale), textcoords="offset points")
        headroom += (2 + 12 * (text["text"].count("\n") + 1)) * scale
    size = (12 if len(title) < 64 else 9) * scale
    ax.set_title(**_wrapped_lettering(title, "label", ax, size), loc="left", pad=8 * scale + headroom)
    ax.tick_params(which="both", colors=MUTED, labelcolor=INK, labelsize=9 * scale)
    ax.tick_params(length=3 * scale, pad=3.5 * scale)
    if ax.name == "3d":
        ax.zaxis.label.set_fontsize(10 * scale)
        ax.zaxis.labelpad = 4 if scale == 1 else -2
        return
    if ax.get_yscale() == "linear":
        ax.yaxis.set_major_formatter(WholeValues())
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.set_axisbelow(True)
    if grid:
        ax.grid(color=GRID, linewidth=0.7 * scale)


def key(ax: Any, entries: list[tuple[Any, str]], **options: Any) -> Any:
    font = {"family": families(), "size": 9 * scale_of(ax)}
    settings = {"prop": font, "title_fontproperties": font, "framealpha": 0.92, "edgecolor": GRID, "labelcolor": INK}
    # Labels are set afterwards, since Matplotlib hides one that starts with an underscore.
    legend = ax.legend([artist for artist, _ in entries], ["-"] * len(entries), **settings, **options)
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(as_written(label, _LONGEST_WRAPPED))
    return legend


def key_above(ax: Any, entries: list[tuple[Any, str]]) -> float:
    """Put a key over the axes, where long entries hide no points. Returns its height in points."""
    place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0, "borderpad": 0.3}
    gap = 4 * scale_of(ax)
    place["bbox_transform"] = ax.transAxes + ScaledTranslation(0, gap / 72, ax.figure.dpi_scale_trans)
    columns = max(1, int(letters_across(ax) / (max(len(label) for _, label in entries) + 4)))
    legend = key(
        ax,
        entries,
        **place,
        ncols=columns,
        columnspacing=1,
        frameon=False,
        labelspacing=0.3,
        handlelength=1.6,
        handletextpad=0.5,
    )
    for text in legend.get_texts():
        text.set_text(wrapped(text.get_text(), ax, text.get_fontsize()))
    return float(legend.get_window_extent().height / ax.figure.dpi * 72) + gap


def footnote(ax: Any, text: str) -> None:
    if text:
        place = {
            "xy": (0, 0),
            "xycoords": ("axes fraction", ax.xaxis.label),
            "xytext": (0, -6),
            "textcoords": "offset points",
        }
        size = max(6, 8 * scale_of(ax))
        ax.annotate(
            wrapped(as_written(text, _LONGEST_WRAPPED), ax, size), **place, va="top", fontsize=size, color=MUTED
        )


def dots(ax: Any, x: Any, y: Any, colour: Any = POINTS, **options: Any) -> Any:
    """Draw points as dots, which are smaller and fainter the more there are."""
    size, alpha = (26, 0.85) if len(x) <= 150 else (13, 0.55) if len(x) <= 700 else (7, 0.4)
    look = {"s": size * scale_of(ax) ** 3, "color": colour, "alpha": alpha, "linewidths": 0, "zorder": 3}
    return ax.scatter(x, y, **look | options)
