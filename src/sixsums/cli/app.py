"""The program: its commands, and how it ends."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import click

import sixsums

from .. import DroppedTermWarning, SixsumsError, UsageError
from .commands.curve import curve
from .commands.explain import explain
from .commands.fit import fit
from .commands.merge import merge
from .commands.plot import plot
from .commands.predict import predict
from .commands.roll import roll
from .commands.table import table
from .console import ProgressBar, tell
from .flags import examples


def _install_completion(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        from .completion import install_completion

        print(f"Completion will work in a new terminal. It is loaded by {install_completion(ctx.command)}.")
        ctx.exit()


@click.group(
    commands=[fit, curve, roll, explain, plot, predict, merge, table],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    epilog=examples("fit examples/cars.csv", 'explain --points "1,2 2,4.5 3,6"', "plot examples/cars.csv -o cars.png"),
)
@click.version_option(sixsums.__version__, message="sixsums %(version)s", help="Print the version.")
@click.option(
    "--install-completion", is_flag=True, expose_value=False, callback=_install_completion, help="Set up your shell."
)
def app() -> None:
    """Least-squares regression that is exact, fast, and shows its work."""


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
