"""The output of `fit` and `merge`."""

import sys
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from .. import Fit, GroupedFits, UsageError, check_output
from ..options.declaring import Option
from ..options.figures import LabelOptions
from ..options.questions import CoefficientQuestions, Questions
from .console import for_output, tell
from .flags import among

_KINDS = {"rows": "rows", "plot": "fit", "save": "model"}


class OutputOptions(LabelOptions, total=False):
    format: Annotated[Literal["text", "json", "csv", "markdown", "latex"] | None, Option("How to print the result.")]
    save: Annotated[str, Option("Save the model and its sums.", "MODEL.json")]
    rows: Annotated[str, Option("Write each row's residual, leverage and more to .csv or .parquet.", "FILE")]
    plot: Annotated[str, Option("Draw the fit to .png, .svg or .pdf.", "FILE")]


REPORTING = ("Inference", Questions), ("Output", OutputOptions)


def needs_rows(options: dict[str, Any]) -> bool:
    """Return whether the output will read the rows again, so that a pipe must be kept."""
    return bool(options.keys() & {"rows", "plot", "check", "against", "calibrate"})


def check_outputs(options: dict[str, Any], data: str | None, is_grouped: bool) -> None:
    """Refuse what cannot be written before the data are read, which may take long."""
    for name in options.keys() & _KINDS:
        check_output(options[name], _KINDS[name], [data] if data else [])
    for name in sorted(
        among(options, Questions).keys() - among(options, CoefficientQuestions).keys() | options.keys() & {"plot"}
    ):
        if is_grouped:
            raise UsageError(f"--{name} is for one fit, not for --by. Choose a group with --where.")
        if name != "plot" and options.get("format") == "csv":
            raise UsageError(f"--format csv holds the coefficients only. Use --format json with --{name}.")


def report(fit: Fit | GroupedFits, options: dict[str, Any], data: Any = None, models: Sequence[str] = ()) -> None:
    """Write the files and print the result. All is worked out first, so that a failure prints nothing."""
    format = options.get("format", "text")
    for name in options.keys() & _KINDS:
        check_output(options[name], _KINDS[name], [*fit.inputs, *(models if name != "save" else ())])
    result = fit.report(**among(options, Questions), **({"data": data} if data and isinstance(fit, Fit) else {}))
    text = for_output(fit, result, format)
    if "plot" in options and isinstance(fit, Fit):
        fit.save_plot(options["plot"], data=data, **among(options, LabelOptions))
    if "rows" in options:
        fit.save_rows(options["rows"], data)
    if "save" in options:
        fit.save(options["save"])
    print(text)
    sys.stdout.flush()
    tell("note", result.notes if format in ("json", "csv") else [])
    tell("warning", result.warnings)
