"""The output options of `fit` and `merge`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..errors import UsageError
from ..files import check_target, suffix_of
from ..fits.fit import Fit
from ..fits.grouped import GroupedFits
from ..render.formats import formatted_fit
from .console import tell
from .options import LABELS, among

_SUFFIXES = {"rows": (".csv", ".parquet"), "plot": (".png", ".svg", ".pdf"), "save": (".json",)}
_FOR_ONE_FIT = ("at", "anova", "against", "check", "plot")


def check_outputs(options: dict[str, Any], is_grouped: bool) -> None:
    """Before the data are read, which may take long."""
    for name, allowed in _SUFFIXES.items():
        if name in options:
            check_target(options[name], [options["data"]] if options.get("data") else [])
            suffix_of(options[name], allowed)
    for name in _FOR_ONE_FIT:
        if name in options and is_grouped:
            raise UsageError(f"--{name} is for one fit, not for --by. Choose a group with --where.")
        if name in options and name != "plot" and options.get("format") == "csv":
            raise UsageError(f"--format csv holds the coefficients only. Use --format json with --{name}.")


def report(fit: Fit | GroupedFits, options: dict[str, Any], data: Any = None, inputs: Sequence[str] = ()) -> None:
    """Everything is worked out and written before anything is printed, so a failure prints nothing."""
    format, exact, notes = options.get("format", "text"), "exact" in options, fit.notes
    for name in options.keys() & _SUFFIXES:
        check_target(options[name], [*fit._inputs(), *(inputs if name != "save" else ())])
    if isinstance(fit, GroupedFits):
        text = fit.summary(format, exact=exact, warnings=False)
    else:
        result = fit.to_dict(exact)
        if "at" in options:
            found = fit.at(options["at"])
            result["at"], notes = found["predictions"], notes + found["notes"]
        if "anova" in options:
            result["anova"] = fit._anova_rows()
        if "against" in options:
            result["against"] = fit.compare(options["against"])
        if "check" in options:
            result["check"] = fit.check(data)
        text = formatted_fit(fit._report, result, format, notes)
        if "plot" in options:
            fit.save_plot(options["plot"], data=data, **among(options, LABELS))
    if "rows" in options:
        fit.save_rows(options["rows"], data)
    if "save" in options:
        fit.save(Path(options["save"]))
    print(text)
    sys.stdout.flush()
    tell("note", notes if format in ("json", "csv") else [])
    tell("warning", fit.warnings)
