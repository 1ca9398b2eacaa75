"""The commands, and how the program ends."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from glob import glob
from pathlib import Path
from typing import Any, NoReturn

import click

import sixsums

from .. import DroppedTermWarning, GroupedFits, SixsumsError, UsageError, check_output
from .. import options as declared
from . import own_options as own
from .console import ProgressBar, tell
from .flags import Command, among, examples, flags
from .reporting import check_outputs, report

_MODEL = ("Model", declared.ModelOptions)
_READING = ("Data", declared.PredictOptions)
_FITTING = _MODEL, ("Data", declared.DataOptions), _READING, ("Inference", declared.ErrorOptions)
_REPORTING = ("Inference", declared.Questions), ("Output", own.OutputOptions)
_LEVEL = ("Inference", declared.LevelOptions)
_FILE = click.Path(readable=False)
_DATA_AND_FORMULA = [click.Argument(["data"], type=_FILE, required=False), click.Argument(["formula"], required=False)]


def _install_completion(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from .completion import install_completion

        print(f"Completion will work in a new terminal. It is loaded by {install_completion(ctx.command)}.")
        ctx.exit()


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    epilog=examples("fit examples/cars.csv", 'explain --points "1,2 2,4.5 3,6"', "plot examples/cars.csv -o cars.png"),
)
@click.version_option(sixsums.__version__, message="sixsums %(version)s", help="Print the version.")
@click.option(
    "--install-completion", is_flag=True, expose_value=False, callback=_install_completion, help="Set up your shell."
)
def app() -> None:
    """Least-squares regression that is exact, fast, and shows its work."""


def _fitted(data: str | None, formula: str | None, options: dict[str, Any], by: Any = None, again: bool = True) -> Any:
    if "points" in options and formula is None and data is not None and "~" in data:
        data, formula = None, data
    if data is None and "points" not in options:
        raise UsageError('Give a data file, or points as in --points "1,2 2,4.5 3,6".')
    keywords = {**among(options, declared.FitOptions), "keep_rows": again}
    return sixsums.fit_groups(data, formula, by=by, **keywords) if by else sixsums.fit(data, formula, **keywords)


def _at_level(fitted: Any, options: dict[str, Any]) -> Any:
    return fitted.at_level(options["level"]) if "level" in options else fitted


def _from_sums(sums: str, data: str | None, options: dict[str, Any]) -> Any:
    if data is not None or among(options, declared.FitOptions):
        raise UsageError("--sums stands in for the data and the model, so it takes neither.")
    return sixsums.explain_sums(sums, **among(options, declared.SceneOptions))


@app.command(
    cls=Command,
    params=[*_DATA_AND_FORMULA, *flags(("Model", own.GroupOptions), *_FITTING, *_REPORTING)],
    epilog=examples(
        "fit examples/cars.csv --at 21",
        'fit cars.csv "dist ~ speed + I(speed^2)" --se HC3 --check',
        'fit "sales/*.parquet" -y revenue -x price --by store --format csv',
    ),
)
def fit(data: str | None = None, formula: str | None = None, by: list[str] | None = None, **options: Any) -> None:
    """Fit a line or a linear model, and print its summary.

    DATA is a file, a folder, a quoted glob, or - for standard input. FORMULA is like "dist ~ speed"; a table of two
    columns needs none.
    """
    check_outputs(options, data, is_grouped=bool(by))
    report(
        _fitted(data, formula, options, by, again=bool(options.keys() & {"rows", "plot", "check", "against"})), options
    )


@app.command(
    cls=Command,
    params=[*_DATA_AND_FORMULA, *flags(("Lesson", own.ExplainOptions), ("Lesson", declared.LessonOptions), *_FITTING)],
    epilog=examples(
        "explain examples/cars.csv --guess 4,-15",
        "explain examples/cars.csv -o lesson.html",
        "explain --sums n=50,x=1240,y=655,xx=34288,xy=18884 --symbols m,b",
    ),
)
def explain(
    data: str | None = None,
    formula: str | None = None,
    output: str | None = None,
    sums: str | None = None,
    no_points: bool = False,
    **options: Any,
) -> None:
    """Work through the derivation with your own numbers.

    DATA is a file, a folder, a quoted glob, or - for standard input. FORMULA is like "dist ~ speed"; a table of two
    columns needs none.
    """
    if output is not None:
        check_output(output, "explanation", [data] if data else [])
    if sums is not None:
        explanation = _from_sums(sums, data, options)
    else:
        fitted = _fitted(data, formula, options, again=not no_points)
        explanation = fitted.explain(points=not no_points, **among(options, declared.SceneOptions))
    if output is None:
        print(explanation.to_text())
    else:
        explanation.save(output)


@app.command(
    cls=Command,
    params=[*_DATA_AND_FORMULA, *flags(("Figure", own.PlotOptions), ("Figure", declared.FigureOptions), *_FITTING)],
    epilog=examples(
        "plot examples/cars.csv -o cars.png --residuals",
        "plot examples/cars.csv --kind surface --guess 4,-15 -o loss.pdf",
        "plot examples/cars.csv --kind sweep -o sweep.gif",
    ),
)
def plot(
    data: str | None = None,
    formula: str | None = None,
    output: str | None = None,
    kind: str = "fit",
    sums: str | None = None,
    **options: Any,
) -> None:
    """Draw the fit, its loss, its diagnostics, or the search for it.

    DATA is a file, a folder, a quoted glob, or - for standard input. FORMULA is like "dist ~ speed"; a table of two
    columns needs none.
    """
    if output is None:
        raise UsageError(
            f"Say where to write it, as in -o {'search.gif' if kind in ('sweep', 'descent') else 'figure.png'}."
        )
    check_output(output, kind, [data] if data else [])
    if sums is not None:
        _from_sums(sums, data, options).save_plot(output, kind)
        return
    fitted = _fitted(data, formula, options, again=kind not in ("surface", "contour", "slices"))
    fitted.save_plot(output, kind, **among(options, declared.SceneOptions))
    tell("note", fitted.notes)
    tell("warning", fitted.warnings)


@app.command(
    cls=Command,
    params=[
        click.Argument(["model"], type=_FILE),
        click.Argument(["data"], type=_FILE),
        *flags(("Prediction", own.PredictionOptions), _READING, _LEVEL),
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
    **options: Any,
) -> None:
    """Add predictions and their intervals to new rows.

    MODEL was written by fit --save. DATA has the new rows, in the original units.
    """
    if output is not None:
        check_output(output, "rows", [model])
    fitted, keywords = _at_level(sixsums.load(model), options), among(options, declared.PredictOptions)
    notes = fitted.save_predictions(
        output or sys.stdout.buffer, data, inverse=inverse, replicates=replicates, **keywords
    )
    sys.stdout.flush()
    tell("note", notes)


@app.command(
    cls=Command,
    params=[
        click.Argument(["models"], type=_FILE, nargs=-1, required=True),
        *flags(("Merging", own.MergeOptions), _LEVEL, *_REPORTING, but=("against", "check")),
    ],
    epilog=examples("merge january.json february.json", "merge all.json march.json --save all.json"),
)
def merge(models: list[str], allow_repeats: bool = False, data: str | None = None, **options: Any) -> None:
    """Combine saved models into the fit of all their rows.

    The MODELS were written by fit --save.
    """
    # Windows' shells leave a pattern such as *.json to the program.
    models = [path for name in models for path in ([name] if Path(name).exists() else sorted(glob(name)) or [name])]  # noqa: PTH207
    merged = _at_level(sixsums.merge(map(sixsums.load, models), allow_repeats=allow_repeats), options)
    check_outputs(options, data, isinstance(merged, GroupedFits))
    report(merged, options, data, models)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    tell("warning", [str(message)])


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            with warnings.catch_warnings(), sixsums.progress_to(ProgressBar() if sys.stderr.isatty() else None):
                # The summary has these among its own warnings.
                warnings.simplefilter("ignore", DroppedTermWarning)
                warnings.showwarning = _show_warning
                # On Windows, Click would expand *, ~ and %NAME% in every argument, quoted or not.
                app.main(arguments, prog_name="sixsums", windows_expand_args=False, standalone_mode=False)
        finally:
            sys.stdout.flush()
    except SixsumsError as error:
        print(f"error: {error.for_command}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (KeyboardInterrupt, click.Abort):
        sys.exit(130)
    except OSError as error:
        # Python flushes once more on its way out, and must find somewhere to write.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
    sys.exit(0)
