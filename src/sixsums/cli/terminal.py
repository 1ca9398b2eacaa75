"""What is added for a person at a terminal, and never for a pipe or a file: some colour, and a small plot."""

import os
import re
from contextlib import suppress
from typing import Any

import click

from .. import Fit, SixsumsError

_MOST_ROWS_READ_AGAIN = 200_000
"""The plot takes a second pass, which nobody should have to wait for."""
_RULE = re.compile(r"[-=]+(  -+)*")
_PLOT_ROW = re.compile(r"(.* │)(.*)")


def for_terminal(fit: Any, result: Any, summary: str) -> str:
    """Return a summary in colour, with the plot after its equation."""
    paragraphs = summary.split("\n\n")
    if isinstance(fit, Fit) and fit.n + fit.dropped + result.model["excluded"] <= _MOST_ROWS_READ_AGAIN:
        # A pipe cannot be read again, and the summary stands without a plot.
        with suppress(SixsumsError):
            if sketch := fit.explain().sketch():
                paragraphs.insert(2 if paragraphs[1].startswith(" ") else 1, sketch)
    return coloured("\n\n".join(paragraphs))


def coloured(text: str) -> str:
    """Make headings bold, rules faint and a plot's line blue, unless the user or the terminal declines colour."""
    is_old_console = os.name == "nt" and "WT_SESSION" not in os.environ
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or is_old_console:
        return text
    lines = text.split("\n")
    return "\n".join(map(_coloured_line, ["", *lines], lines, [*lines[1:], ""]))


def _coloured_line(before: str, line: str, after: str) -> str:
    if _RULE.fullmatch(line) or line.lstrip().startswith("└"):
        return click.style(line, dim=True)
    if _RULE.fullmatch(after) and not before:
        return click.style(line, bold=True)
    if row := _PLOT_ROW.fullmatch(line):
        return click.style(row[1], dim=True) + re.sub("·+", lambda dots: click.style(dots[0], fg="blue"), row[2])
    return line
