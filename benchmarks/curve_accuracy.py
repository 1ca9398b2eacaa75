"""python -m benchmarks.curve_accuracy FOLDER prints the correct digits of each tool on NIST's nonlinear sets.

FOLDER holds a CSV file for each set, and certified.json with their formulas, starts and certified values.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

import sixsums
from sixsums.design.curves.curve import Curve
from sixsums.design.curves.operations import QUICK
from sixsums.design.formula import sides_of

CERTIFIED_DIGITS = 11
_SAME_MINIMUM = 4
"""A fit has found the minimum if its RSS has so many digits right, or if both are zero up to rounding."""


def digits(values, certified):
    """The fewest correct digits among the values, up to the 11 that are certified."""
    errors = np.abs(np.array(values, float) / np.array(certified, float) - 1)
    return float(np.clip(-np.log10(np.nan_to_num(errors, nan=1).max() + 1e-300), 0, CERTIFIED_DIGITS))


def _ours(path, case, start):
    fit = sixsums.fit_curve(path, case["formula"], start=start)
    return (
        [fit.coef[name] for name in case["parameters"]],
        [fit.std_error[name] for name in case["parameters"]],
        fit.rss,
    )


def _scipys(path, case, start):
    data, names = pd.read_csv(path, float_precision="round_trip", dtype=float), list(case["parameters"])
    curve = Curve(*sides_of(case["formula"], lambda name: name != "pi"), names)
    columns = [data[node.name].to_numpy() for node in curve.inputs]
    (y,) = curve.tape.run((curve.measured,), (), columns, QUICK)

    def function(_, *values):
        return curve.tape.run((curve.value,), values, columns, QUICK)[0]

    # Without a start, curve_fit sets each parameter to 1.
    values, covariance = curve_fit(function, None, y, [start[name] if start else 1.0 for name in names])
    return values, np.sqrt(np.diag(covariance)), np.sum((y - function(None, *values)) ** 2)


def _cells(fit, path, case):
    """The digits from each start, and whether the minimum is found with none."""
    cells = []
    for start in (*case["starts"], None):
        try:
            values, errors, rss = fit(path, case, start)
        except (RuntimeError, sixsums.SixsumsError):
            cells.append("fails" if start else "no")
            continue
        if start:
            rest = digits([*errors, rss], [*case["parameter_sd"].values(), case["rss"]])
            cells.append(f"{digits(values, list(case['parameters'].values())):.1f} / {rest:.1f}")
        else:
            is_found = digits([rss], [case["rss"]]) >= _SAME_MINIMUM or max(rss, float(case["rss"])) < 1e-20
            cells.append("yes" if is_found else "no")
    return cells


def main(folder):
    warnings.simplefilter("ignore")
    print("| set | start 1 | start 2 | no start | `curve_fit`, start 1 | start 2 | no start |")
    print("| --- | ---: | ---: | --- | ---: | ---: | --- |")
    rows = []
    for name, case in json.loads((folder / "certified.json").read_text()).items():
        rows.append([cell for fit in (_ours, _scipys) for cell in _cells(fit, folder / case["file"], case)])
        print(f"| {name} | {' | '.join(rows[-1])} |", flush=True)
    ours, theirs = (sum(row[k] == "yes" for row in rows) for k in (2, 5))
    print(f"| found, of {len(rows)} | | | {ours} | | | {theirs} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
