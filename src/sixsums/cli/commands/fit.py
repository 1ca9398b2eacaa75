"""The command `sixsums fit`."""

from typing import Any

import click

from ... import UsageError
from ...options.given import flags_given
from ...options.questions import Questions
from ..flags import Command, examples, flags
from ..reporting import REPORTING, check_outputs, needs_rows, report
from .arguments import DATA_AND_FORMULA, FITTING, PENALTY, GroupOptions, fit_given


@click.command(
    cls=Command,
    params=[*DATA_AND_FORMULA, *flags(("Model", GroupOptions), *FITTING, PENALTY, *REPORTING)],
    epilog=examples(
        "fit examples/cars.csv --at 21",
        'fit cars.csv "dist ~ speed + I(speed^2)" --se HC3 --check',
        'fit "sales/*.parquet" -y revenue -x price --by store --format csv',
        'fit houses.csv "price ~ ." --penalty lasso --plot path.png',
    ),
)
def fit(data: str | None = None, formula: str | None = None, by: list[str] | None = None, **options: Any) -> None:
    """Fit a line or a linear model, and print its summary.

    DATA is a file, a folder, a quoted glob, or - for standard input. FORMULA is like "dist ~ speed"; a table of two
    columns needs none.
    """
    if "sums" in options and (refused := sorted(options.keys() & {"check", "rows", "calibrate", "against"})):
        raise UsageError(f"--{refused[0]} needs the rows, which --sums do not give.")
    asked = [flag for flag in flags_given(options, Questions) if flag not in ("--at", "--back-transform", "--exact")]
    if "penalty" in options and asked:
        raise UsageError(f"{asked[0]} is not for penalised fits, which have no standard errors. Leave out --penalty.")
    check_outputs(options, data, is_grouped=bool(by))
    report(fit_given(data, formula, options, by, again=needs_rows(options)), options)
