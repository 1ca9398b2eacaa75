"""The look that all figures share. The colours stay distinct for colour-blind readers and in grey."""

import io
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

INK, MUTED, GRID = "#1f2933", "#5c6773", "#e6e9ed"
POINTS, BEST, GUESS = "#33414e", "#0b63b6", "#d95f02"
CATEGORIES = (BEST, GUESS, "#008a66", "#b5529c", "#b8860b", "#3fa2d9", "#6b4fbb", "#7a5230", "#c4314b", MUTED)
HEIGHTS = LinearSegmentedColormap.from_list("heights", ["#fdf6d8", "#cfe8d5", "#8cc7cf", "#4f93c2", "#35589b"])

_OTHER_SCRIPTS = (
    "Noto Sans CJK JP",
    "Noto Sans",
    "Microsoft YaHei",
    "Malgun Gothic",
    "PingFang SC",
    "Arial Unicode MS",
)


class Picture(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format="png")
        return content.getvalue()


def new_figure(size: tuple[float, float]) -> Picture:
    return Picture(size, dpi=100, layout="constrained", facecolor="white")


@cache
def _families() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _OTHER_SCRIPTS if name in installed)]


def as_written(text: str) -> str:
    """Return a label cut to length, with dollar signs escaped so that Matplotlib does not set it as maths."""
    return (text if len(text) <= 130 else text[:129] + "…").replace("$", r"\$")


def lettering(text: str, keyword: str) -> dict[str, Any]:
    return {keyword: as_written(text), "fontfamily": _families(), "color": INK, "usetex": False}


def dress(ax: Any, x: str, y: str, title: str = "", subtitle: str = "", grid: bool = True) -> None:
    ax.set_xlabel(**lettering(x, "xlabel"))
    ax.set_ylabel(**lettering(y, "ylabel"))
    ax.set_title(
        **lettering(title, "label"), loc="left", fontsize=12 if len(title) < 64 else 9, pad=22 if subtitle else 8
    )
    if subtitle:
        text = lettering(subtitle, "text") | {"color": MUTED}
        size = min(10, 700 / len(subtitle[:130]))
        ax.annotate(
            **text, xy=(0, 1), xycoords="axes fraction", xytext=(0, 7), textcoords="offset points", fontsize=size
        )
    ax.tick_params(colors=MUTED, labelcolor=INK, labelsize=9, length=3)
    if ax.name != "3d":
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set_color(MUTED)
        ax.set_axisbelow(True)
        if grid:
            ax.grid(color=GRID, linewidth=0.7)


def key(ax: Any, entries: list[tuple[Any, str]], **options: Any) -> None:
    # Labels are set afterwards, since Matplotlib hides one that starts with an underscore.
    settings = {"prop": {"family": _families(), "size": 9}, "framealpha": 0.92, "edgecolor": GRID, "labelcolor": INK}
    legend = ax.legend([artist for artist, _ in entries], ["-"] * len(entries), **settings, **options)
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set_text(as_written(label))


def footnote(ax: Any, text: str) -> None:
    if text:
        place = {
            "xy": (0, 0),
            "xycoords": ("axes fraction", ax.xaxis.label),
            "xytext": (0, -6),
            "textcoords": "offset points",
        }
        ax.annotate(as_written(text), **place, va="top", fontsize=8, color=MUTED)


def dots(ax: Any, x: Any, y: Any, colour: Any = POINTS, **options: Any) -> Any:
    """Draw points as dots, which are smaller and fainter the more there are."""
    size, alpha = (26, 0.85) if len(x) <= 150 else (13, 0.55) if len(x) <= 700 else (7, 0.4)
    return ax.scatter(x, y, **{"s": size, "color": colour, "alpha": alpha, "linewidths": 0, "zorder": 3, **options})
