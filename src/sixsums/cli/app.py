"""The commands, and how the program ends."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from glob import glob
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

import sixsums

from .. import DroppedTermWarning, GroupedFits, SixsumsError, UsageError, check_output
from .. import options as declared
from .console import ProgressBar, tell
from .flags import Command, among, taking
from .reporting import OutputOptions, check_outputs, report

_READING = ("Data", declared.PredictOptions)
_FITTING = (
    ("Model", declared.ModelOptions),
    ("Data", declared.DataOptions),
    _READING,
    ("Inference", declared.ErrorOptions),
)
_REPORTING = ("Inference", declared.Questions), ("Output", OutputOptions)
_LEVEL = ("Inference", declared.LevelOptions)

Data = Annotated[
    str | None, typer.Argument(help="A file, a folder, a quoted glob, or - for standard input.", show_default=False)
]
Formula = Annotated[
    str | None, typer.Argument(help='Such as "dist ~ speed". A table of two columns needs none.', show_default=False)
]
Totals = Annotated[
    str | None,
    typer.Option(
        metavar="TOTALS",
        help="Totals in place of DATA: n=..,x=..,y=..,xx=..,xy=.. and perhaps yy=..",
        rich_help_panel="Data",
    ),
]

app = typer.Typer(
    no_args_is_help=True, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)


def _examples(*lines: str) -> str:
    return "\n\n".join(["Examples:", *(f"  sixsums {line}" for line in lines)])


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"sixsums {sixsums.__version__}")
        raise typer.Exit


@app.callback(
    epilog=_examples("fit examples/cars.csv", 'explain --points "1,2 2,4.5 3,6"', "plot examples/cars.csv -o cars.png")
)
def _sixsums(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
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
    epilog=_examples(
        "fit examples/cars.csv --at 21",
        'fit cars.csv "dist ~ speed + I(speed^2)" --se HC3 --check',
        'fit "sales/*.parquet" -y revenue -x price --by store --format csv',
    ),
)
@taking(*_FITTING, *_REPORTING)
def fit(
    data: Data = None,
    formula: Formula = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Fit each group by itself.", rich_help_panel="Data")
    ] = None,
    **options: Any,
) -> None:
    """Fit a line or a linear model, and print its summary."""
    check_outputs(options, data, is_grouped=bool(by))
    report(
        _fitted(data, formula, options, by, again=bool(options.keys() & {"rows", "plot", "check", "against"})), options
    )


@app.command(
    cls=Command,
    epilog=_examples(
        "explain examples/cars.csv --guess 4,-15",
        "explain examples/cars.csv -o lesson.html",
        "explain --sums n=50,x=1240,y=655,xx=34288,xy=18884 --symbols m,b",
    ),
)
@taking(*_FITTING, ("Lesson and figures", declared.LessonOptions))
def explain(
    data: Data = None,
    formula: Formula = None,
    output: Annotated[
        str | None,
        typer.Option(
            "-o", "--output", metavar="FILE", help="Write .md, .tex, .txt, or .html for the interactive page."
        ),
    ] = None,
    sums: Totals = None,
    no_points: Annotated[bool, typer.Option("--no-points", help="Leave every row of the data out.")] = False,
    **options: Any,
) -> None:
    """Work through the derivation with your own numbers."""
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
    epilog=_examples(
        "plot examples/cars.csv -o cars.png --residuals",
        "plot examples/cars.csv --kind surface --guess 4,-15 -o loss.pdf",
        "plot examples/cars.csv --kind sweep -o sweep.gif",
    ),
)
@taking(*_FITTING, ("Lesson and figures", declared.FigureOptions))
def plot(
    data: Data = None,
    formula: Formula = None,
    output: Annotated[
        str | None,
        typer.Option("-o", "--output", metavar="FILE", help="A .png, .svg or .pdf; for an animation, .gif or .mp4."),
    ] = None,
    kind: Annotated[
        str, typer.Option(help="fit, surface, contour, slices or diagnostics; or the animations sweep and descent.")
    ] = "fit",
    sums: Totals = None,
    **options: Any,
) -> None:
    """Draw the fit, its loss, its diagnostics, or the search for it."""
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
    epilog=_examples(
        "predict model.json new.csv -o predicted.csv",
        "predict standards.json samples.csv --inverse --replicates sample",
    ),
)
@taking(_READING, _LEVEL)
def predict(
    model: Annotated[str, typer.Argument(help="A model written by fit --save.")],
    data: Annotated[str, typer.Argument(help="New rows, in the original units.")],
    output: Annotated[
        str | None,
        typer.Option("-o", "--output", metavar="FILE", help="A .csv or .parquet; standard output by default."),
    ] = None,
    inverse: Annotated[bool, typer.Option("--inverse", help="Calibrate: find x from a measured y.")] = False,
    replicates: Annotated[
        str | None, typer.Option(metavar="COL", help="With --inverse, average the readings of each sample.")
    ] = None,
    **options: Any,
) -> None:
    """Add predictions and their intervals to new rows."""
    if output is not None:
        check_output(output, "rows", [model])
    fitted, keywords = _at_level(sixsums.load(model), options), among(options, declared.PredictOptions)
    notes = fitted.save_predictions(
        output or sys.stdout.buffer, data, inverse=inverse, replicates=replicates, **keywords
    )
    sys.stdout.flush()
    tell("note", notes)


@app.command(
    cls=Command, epilog=_examples("merge january.json february.json", "merge all.json march.json --save all.json")
)
@taking(_LEVEL, *_REPORTING, but=("against", "check"))
def merge(
    models: Annotated[list[str], typer.Argument(help="Models written by fit --save.")],
    allow_repeats: Annotated[
        bool, typer.Option("--allow-repeats", help="Take in a part that is already in the merge.")
    ] = False,
    data: Annotated[
        str | None, typer.Option(metavar="DATA", help="All the rows, which only --rows and --plot need.")
    ] = None,
    **options: Any,
) -> None:
    """Combine saved models into the fit of all their rows."""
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
                # On Windows, Typer would expand *, ~ and %NAME% in every argument, quoted or not.
                app(arguments, prog_name="sixsums", windows_expand_args=False)
        finally:
            sys.stdout.flush()
    except SixsumsError as error:
        print(f"error: {error.for_command}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        # Python flushes once more on its way out, and must find somewhere to write.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
    sys.exit(0)
