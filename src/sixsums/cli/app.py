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

from .. import __version__
from ..errors import SixsumsError, UsageError
from ..files import check_target, suffix_of
from ..fits import entry
from ..fits.fit import Fit
from ..fits.grouped import GroupedFits
from ..fits.options import check_keywords, reading_of
from ..model.scan import progress
from . import options as shared
from .console import ProgressBar, tell
from .options import Command, Data, Formula, among, taking
from .reporting import check_outputs, report

app = typer.Typer(
    no_args_is_help=True, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)


def _examples(*lines: str) -> str:
    return "\n\n".join(["Examples:", *(f"  sixsums {line}" for line in lines)])


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"sixsums {__version__}")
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
    return (GroupedFits if by else Fit)(*entry.fitted(data, formula, by or None, among(options, shared.FITTING), again))


def _from_sums(data: str | None, options: dict[str, Any]) -> Any:
    if data is not None or among(options, shared.FITTING):
        raise UsageError("--sums stands in for the data and the model, so it takes neither.")
    return entry.explain_sums(options["sums"], **among(options, shared.SCENE), round_sums=options.get("round_sums"))


@app.command(
    cls=Command,
    epilog=_examples(
        "fit examples/cars.csv --at 21",
        'fit cars.csv "dist ~ speed + I(speed^2)" --se HC3 --check',
        'fit "sales/*.parquet" -y revenue -x price --by store --format csv',
    ),
)
@taking(shared.FITTING, shared.TESTS, shared.REPORT, shared.LABELS)
def fit(
    data: Data = None,
    formula: Formula = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="Fit each group by itself.", rich_help_panel="Data")
    ] = None,
    **options: Any,
) -> None:
    """Fit a line or a linear model, and print its summary."""
    check_outputs({**options, "data": data}, is_grouped=bool(by))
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
@taking(shared.FITTING, shared.SUMS, shared.SCENE)
def explain(
    data: Data = None,
    formula: Formula = None,
    output: Annotated[
        str | None,
        typer.Option(
            "-o", "--output", metavar="FILE", help="Write .md, .tex, .txt, or .html for the interactive page."
        ),
    ] = None,
    round_sums: Annotated[
        int | None,
        typer.Option(metavar="DIGITS", help="Round the sums to this many decimal places, and show the cost."),
    ] = None,
    no_points: Annotated[bool, typer.Option("--no-points", help="Leave every row of the data out.")] = False,
    **options: Any,
) -> None:
    """Work through the derivation with your own numbers."""
    from ..fits.explanation import SUFFIXES

    if output is not None:
        check_target(output, [data] if data else [])
        suffix_of(output, SUFFIXES)
    if "sums" in options:
        explanation = _from_sums(data, {**options, "round_sums": round_sums})
    else:
        fitted = _fitted(data, formula, options, again=not no_points)
        explanation = fitted.explain(points=not no_points, round_sums=round_sums, **among(options, shared.SCENE))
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
@taking(shared.FITTING, shared.SUMS, shared.SCENE)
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
    residuals: Annotated[bool, typer.Option("--residuals", help="Draw each point's vertical error.")] = False,
    **options: Any,
) -> None:
    """Draw the fit, its loss, its diagnostics, or the search for it."""
    from ..render.figures import check_output, save

    if output is None:
        raise UsageError(
            f"Say where to write it, as in -o {'search.gif' if kind in ('sweep', 'descent') else 'figure.png'}."
        )
    check_target(output, [data] if data else [])
    check_output(kind, output)
    if "sums" in options:
        save(_from_sums(data, options)._scene, kind, output, ())
        return
    fitted = _fitted(data, formula, options, again=kind not in ("surface", "contour", "slices"))
    fitted.save_plot(output, kind, residuals=residuals, **among(options, shared.SCENE))
    tell("note", fitted.notes)
    tell("warning", fitted.warnings)


@app.command(
    cls=Command,
    epilog=_examples(
        "predict model.json new.csv -o predicted.csv",
        "predict standards.json samples.csv --inverse --replicates sample",
    ),
)
@taking(shared.READING, shared.LEVEL)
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
    from ..fits.frame import write, write_csv
    from ..fits.options import Source, check_layout
    from ..read.sources import open_table

    check_keywords(options, options)
    fitted, reading = entry.load(model)._at_level(options.get("level")), reading_of({"totals": "keep", **options})
    source = Source(open_table(data, reading), reading, options.get("threads"))
    check_layout(source)
    stream = fitted._new_rows(source, inverse, replicates)
    if output is None:
        write_csv(stream, sys.stdout.buffer)
    else:
        write(stream, output, [model, *source.table.inputs])
    sys.stdout.flush()
    tell("note", [*source.table.notes, *stream.notes])


@app.command(
    cls=Command, epilog=_examples("merge january.json february.json", "merge all.json march.json --save all.json")
)
@taking(shared.LEVEL, shared.REPORT, shared.LABELS)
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
    merged = entry.merge(map(entry.load, models), allow_repeats=allow_repeats)._at_level(options.get("level"))
    check_outputs({**options, "data": data}, isinstance(merged, GroupedFits))
    report(merged, options, data, models)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    tell("warning", [str(message)])


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    progress.set(ProgressBar() if sys.stderr.isatty() else None)
    try:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                # On Windows, Typer would expand *, ~ and %NAME% in every argument, quoted or not.
                app(arguments, prog_name="sixsums", windows_expand_args=False)
        finally:
            sys.stdout.flush()
    except SixsumsError as error:
        print(f"error: {error}", file=sys.stderr)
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
