"""The output of `fit` and `merge`."""

import sys
from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypedDict

from .. import Fit, GroupedFits, UsageError, check_output
from ..options.declaring import Option
from ..options.figures import FigureOptions, LabelOptions
from ..options.given import flags_given
from ..options.questions import CoefficientQuestions, Questions
from .console import for_output, tell
from .flags import among

_KINDS = {"rows": "rows", "plot": "fit", "save": "model"}


class OutputOptions(TypedDict, total=False):
    format: Annotated[Literal["text", "json", "csv", "markdown", "latex"] | None, Option("How to print the result.")]
    save: Annotated[str, Option("Save the model and its sums.", "MODEL.json")]
    rows: Annotated[str, Option("Write each row's residual, leverage and more to .csv or .parquet.", "FILE")]
    plot: Annotated[str, Option("Draw the fit to .png, .svg or .pdf.", "FILE")]


REPORTING = ("Inference", Questions), ("Output", OutputOptions), ("Figure, with --plot", FigureOptions)


def needs_rows(options: dict[str, Any]) -> bool:
    """Return whether the output will read the rows again, so that a pipe must be kept."""
    return bool(options.keys() & {"rows", "plot", "check", "against", "calibrate", "means", "pairs"})


def check_outputs(options: dict[str, Any], data: str | None, is_grouped: bool) -> None:
    """Refuse what cannot be written before the data are read, which may take long."""
    for name in options.keys() & _KINDS:
        check_output(options[name], _KINDS[name], [data] if data else [])
    questions = _questions(options)
    if "plot" not in options:
        for flag in flags_given(options, FigureOptions):
            if flag not in (*flags_given(questions, Questions), *flags_given(options, LabelOptions)):
                raise UsageError(f"{flag} is for the figure. Add --plot FILE.")
    for flag in flags_given(questions, Questions):
        if flag in flags_given(questions, CoefficientQuestions):
            continue
        if is_grouped:
            raise UsageError(f"{flag} is for one fit, not for --by. Choose a group with --where.")
        if options.get("format") == "csv" and flag not in ("--means", "--pairs"):
            raise UsageError(f"--format csv holds the coefficients only. Use --format json with {flag}.")


def _questions(options: dict[str, Any]) -> Any:
    """Return the options that the report answers. With a figure and no prediction, --back-transform is the figure's."""
    questions = among(options, Questions)
    if "plot" in options and "at" not in options:
        questions.pop("back_transform", None)
    return questions


def report(fit: Fit | GroupedFits, options: dict[str, Any], data: Any = None, models: Sequence[str] = ()) -> None:
    """Write the files and print the result. All is worked out first, so that a failure prints nothing."""
    format = options.get("format", "text")
    for name in options.keys() & _KINDS:
        check_output(options[name], _KINDS[name], [*fit.inputs, *(models if name != "save" else ())])
    if isinstance(fit, Fit):
        labels: dict[str, Any] = {name: options.get(name) for name in ("x_label", "y_label")}
        result: Any = fit.report(data=data or None, **labels, **_questions(options))
    else:
        result = fit.report(**_questions(options))
    text = for_output(fit, result, format)
    if "plot" in options:
        fit.save_plot(options["plot"], data=data, **among(options, FigureOptions))
    if "rows" in options:
        fit.save_rows(options["rows"], data)
    if "save" in options:
        fit.save(options["save"])
    print(text)
    sys.stdout.flush()
    tell("note", result.notes if format in ("json", "csv") else [])
    tell("warning", [*result.warnings, *_idle_labels(options, result, format)])


def _idle_labels(options: dict[str, Any], result: Any, format: str) -> list[str]:
    """Warn of words that nothing shows. Without a figure, only the sentence on a line's slope has the axes' labels."""
    wording = getattr(result, "wording", None)
    has_labels = wording and wording.has_labels and format not in ("json", "csv")
    idle = [flag for flag in flags_given(options, LabelOptions) if flag == "--title" or not has_labels]
    return [] if "plot" in options else [f"{flag} is for the figure, and there is no --plot." for flag in idle]
