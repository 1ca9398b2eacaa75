"""The sheet that any figure is drawn on: its size, its title and its maths, and the file that it becomes."""

import io
import warnings
from collections.abc import Callable, Sequence
from typing import Any, cast

from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text

from ...errors import UsageError
from ...options.figures import SheetOptions
from ...wording import printable, quoted
from .choices import read_dpi, read_size
from .style import LONGEST_LABEL, as_written, lettering, new_figure, own_settings, scale_of

_SMALLEST_SCALE = 0.78
"""At this, ticks have letters of 7 points, which journals accept."""


def drawn(
    options: SheetOptions,
    usual_size: tuple[float, float],
    add_axes: Callable[[Figure], list[Any]],
    paint: Callable[..., None],
    ax: Any = None,
    scale: float = 1.0,
) -> Figure:
    """Paint on the given axes, in their program's style; or else on those that `add_axes` gives a new figure."""
    if ax is not None:
        if options.get("size") is not None or options.get("dpi") is not None:
            raise UsageError("--size and --dpi are those of the figure that the given axes belong to.")
        return _painted(options, given_axes(ax), paint)
    size = usual_size
    if options.get("size") is not None:
        size = read_size(options["size"])
        share = min(own / usual for own, usual in zip(size, usual_size, strict=True))
        scale = min(1.0, max(_SMALLEST_SCALE, scale * share**0.5))
    dpi = read_dpi(options, size)
    with own_settings():
        is_for_screen = options.get("size") is None and options.get("dpi") is None
        return _painted(options, add_axes(new_figure(size, 100 if is_for_screen else dpi, scale)), paint)


def given_axes(ax: Any) -> list[Any]:
    return list(getattr(ax, "flat", ax if isinstance(ax, Sequence) else [ax]))


def _painted(options: SheetOptions, axes: list[Any], paint: Callable[..., None]) -> Figure:
    paint(*axes)
    figure = axes[0].get_figure(root=True)
    if options.get("math"):
        _set_maths(options, [*figure.texts, *(text for own in axes for text in own.findobj(Text))])
    return cast(Figure, figure)


def entitle(ax: Any, title: str | None) -> None:
    """Put a title over all the panels of a figure."""
    if title:
        ax.get_figure(root=True).suptitle(**lettering(printable(title), "t"), fontsize=13 * scale_of(ax))


def _set_maths(options: SheetOptions, texts: Sequence[Text]) -> None:
    """Unescape the user's own labels wherever they stand. Names from the data stay text."""
    given = (options.get("title"), options.get("x_label"), options.get("y_label"))
    for label in (printable(text) for text in given if text and "$" in text):
        if len(label) > LONGEST_LABEL:
            raise UsageError(
                f"A label with maths has up to {LONGEST_LABEL} signs, and {quoted(label)} has {len(label)}."
            )
        try:
            MathTextParser("path").parse(label)
        except (ValueError, RecursionError) as error:
            reason = str(error).strip().splitlines()[-1].partition(": ")[2].partition("  (at")[0]
            raise UsageError(f"The maths in {quoted(label)} cannot be set. {reason}".strip()) from None
        for text in texts:
            text.set_text(text.get_text().replace(as_written(label), label))


def file_content(figure: Figure, options: SheetOptions, suffix: str) -> bytes:
    width, height = figure.get_size_inches()
    content = io.BytesIO()
    # With no date, the same data give the same file.
    metadata: Any = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}.get(suffix)
    with warnings.catch_warnings():
        # A letter that no installed font has shows as a box, which says so well enough.
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        if options.get("size") is not None:
            warnings.filterwarnings("error", "constrained_layout not applied")
        try:
            figure.savefig(content, format=suffix[1:], dpi=read_dpi(options, (width, height)), metadata=metadata)
        except UserWarning as error:
            if "constrained_layout" not in str(error):
                raise
            raise UsageError("The labels leave no room for the axes. Choose a larger --size, or fewer words.") from None
    return content.getvalue()
