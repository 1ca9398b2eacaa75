"""The command `sixsums merge`."""

from glob import glob
from pathlib import Path
from typing import Annotated, Any, TypedDict

import click

import sixsums

from ... import GroupedFits
from ...options.declaring import Option
from ..flags import Command, examples, flags
from ..reporting import REPORTING, check_outputs, report
from .arguments import FILE, LEVEL, at_level


class MergeOptions(TypedDict, total=False):
    allow_repeats: Annotated[bool, Option("Take in a part that is already in the merge.", None, bool)]
    data: Annotated[str, Option("All the rows, for --rows, --plot, --calibrate and some --means.", "DATA")]


def expanded(names: list[str]) -> list[str]:
    """Return the paths that some names stand for. Windows' shells leave a pattern such as *.json to the program."""
    return [path for name in names for path in ([name] if Path(name).exists() else sorted(glob(name)) or [name])]  # noqa: PTH207


@click.command(
    cls=Command,
    params=[
        click.Argument(["models"], type=FILE, nargs=-1, required=True),
        *flags(("Merging", MergeOptions), LEVEL, *REPORTING, but=("against", "check")),
    ],
    epilog=examples("merge january.json february.json", "merge all.json march.json --save all.json"),
)
def merge(models: list[str], allow_repeats: bool = False, data: str | None = None, **options: Any) -> None:
    """Combine saved models into the fit of all their rows.

    The MODELS were written by fit --save.
    """
    models = expanded(models)
    merged = at_level(sixsums.merge(map(sixsums.load, models), allow_repeats=allow_repeats), options)
    check_outputs(options, data, isinstance(merged, GroupedFits))
    report(merged, options, data, models)
