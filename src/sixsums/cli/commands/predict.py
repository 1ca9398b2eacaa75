"""The command `sixsums predict`."""

import sys
from typing import Annotated, Any

import click

import sixsums

from ... import check_output
from ...options.declaring import Option
from ...options.figures import ScaleOptions
from ...options.fitting import PredictOptions
from ..console import tell
from ..flags import Command, among, examples, flags
from .arguments import FILE, LEVEL, READING, at_level


class PredictionOptions(ScaleOptions, total=False):
    output: Annotated[str, Option("A .csv or .parquet; standard output by default.", "FILE", letter="o")]
    inverse: Annotated[bool, Option("Calibrate: find x from a measured y.", None, bool)]
    replicates: Annotated[str, Option("With --inverse, average the readings of each sample.", "COL")]


@click.command(
    cls=Command,
    params=[
        click.Argument(["model"], type=FILE),
        click.Argument(["data"], type=FILE),
        *flags(("Prediction", PredictionOptions), READING, LEVEL),
    ],
    epilog=examples(
        "predict model.json new.csv -o predicted.csv",
        "predict standards.json samples.csv --inverse --replicates sample",
    ),
)
def predict(
    model: str,
    data: str,
    output: str | None = None,
    inverse: bool = False,
    replicates: str | None = None,
    back_transform: bool = False,
    **options: Any,
) -> None:
    """Add predictions and their intervals to new rows.

    MODEL was written by fit --save. DATA has the new rows, in the original units.
    """
    if output is not None:
        check_output(output, "rows", [model])
    fitted, keywords = at_level(sixsums.load(model), options), among(options, PredictOptions)
    notes = fitted.save_predictions(
        output or sys.stdout.buffer,
        data,
        inverse=inverse,
        replicates=replicates,
        back_transform=back_transform,
        **keywords,
    )
    sys.stdout.flush()
    tell("note", notes)
