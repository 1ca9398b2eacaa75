"""The command `sixsums curve`."""

from typing import Any

import click

from ...options.fitting import ColumnOptions, CurveOptions
from ..flags import Command, examples, flags
from ..reporting import REPORTING, check_outputs, report
from .arguments import DATA_AND_ERRORS, DATA_AND_FORMULA, GroupOptions, fit_given

_MODEL = ("Model", CurveOptions), ("Model", GroupOptions), ("Model", ColumnOptions)


@click.command(
    cls=Command,
    params=[*DATA_AND_FORMULA, *flags(*_MODEL, *DATA_AND_ERRORS, *REPORTING, but=("scheduler", "sums", "exact"))],
    epilog=examples(
        'curve enzyme.csv "rate ~ Vm*conc/(K + conc)"',
        "curve counts.csv --shape decay --plot decay.pdf",
        'curve plate.csv "signal ~ dose" --shape 4pl --by compound --format csv',
    ),
)
def curve(data: str | None = None, formula: str | None = None, by: list[str] | None = None, **options: Any) -> None:
    """Fit a curve, which needs no starting values, and print its summary.

    DATA is a file, a folder, a quoted glob, or - for standard input. In FORMULA, each name that is not a column is a
    parameter. With --shape it only names the columns, as in "counts ~ time", and a table of two columns needs none.
    """
    check_outputs(options, data, is_grouped=bool(by))
    report(fit_given(data, formula, {**options, "curve": True}, by), options)
