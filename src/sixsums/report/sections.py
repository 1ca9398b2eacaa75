"""The answers to further questions, as parts of a document."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..exact.sums.plan import Array
from ..wording import counted, listed
from .answers import Answer, Calibration, Check, Comparison, Estimated, Finding, JointTest, Predictions
from .calibration import calibration_blocks
from .document import Block, Heading, Table
from .phrases import estimate_cells, f_test, interval, interval_digits, number_text, p_text, said

_ANOVA_TYPES = {
    1: "each term after those above it",
    2: "type II: each term after all that do not contain it",
    3: "type III: each term averaged over the others",
}


def vcov_blocks(matrix: Sequence[Sequence[float | None]], names: Sequence[str]) -> list[Block]:
    rows = [[name, *(number_text(value, 4) for value in row)] for name, row in zip(names, matrix, strict=True)]
    return [Heading("Covariance of the coefficients"), Table(["term", *names], rows)]


def test_blocks(tests: Sequence[JointTest]) -> list[Block]:
    return [Heading("Tests"), *(said(f"{t.hypothesis}:", f_test(t.df, t.df_resid, t.f, t.p)) for t in tests)]


def instrument_blocks(model: Mapping[str, Any]) -> list[Block]:
    def f_row(name: str, test: Mapping[str, Any]) -> list[str]:
        return [name, f"F({test['df']}, {test['df_resid']})", number_text(test["f"], 4), p_text(test["p"])]

    rows = []
    for stage in model["first_stage"]:
        rows.append(f_row(f"first stage of {stage['term']}", stage))
        if "conditional_f" in stage:
            rows.append([f"{stage['term']}, given the others", "F", number_text(stage["conditional_f"], 4), ""])
    if model["wu_hausman"]:
        rows.append(f_row("Wu-Hausman: no need of instruments", model["wu_hausman"]))
    if sargan := model["sargan"]:
        name = "Sargan: the instruments agree"
        rows.append([name, f"χ²({sargan['df']})", number_text(sargan["chi2"], 4), p_text(sargan["p"])])
    blocks: list[Block] = [Heading("Instruments"), Table(["test", "statistic", "value", "p"], rows)]
    if model["se"] != "classical" and len(rows) > len(model["first_stage"]):
        blocks.append(said("Only the test of a first stage uses the robust errors. The others are classical."))
    return blocks


def effect_blocks(rows: Sequence[Mapping[str, Any]]) -> list[Block]:
    cells = [[row["effect"], str(row["level"]), number_text(row["estimate"])] for row in rows]
    return [Heading("Absorbed effects"), Table(["effect", "level", "estimate"], cells)]


def estimate_table(rows: Sequence[Mapping[str, Any]], header: Sequence[str]) -> Table:
    return Table(
        header, [[row["term"], number_text(row["estimate"]), *estimate_cells(row)] for row in rows], together=2
    )


def prediction_blocks(found: Predictions, with_intervals: bool = True) -> list[Block]:
    level, rows = f"{100 * found.level:.6g}%", []
    for entry in found.predictions:
        values = (
            f"{name} = {number_text(v, 15)} {entry.units.get(name, '')}".strip() for name, v in entry.values.items()
        )
        of_mean, of_new = interval(entry.ci_low, entry.ci_high), interval(entry.pi_low, entry.pi_high)
        fit = number_text(entry.fit, max(6, interval_digits(entry.ci_low, entry.ci_high) + 1))
        rows.append([", ".join(values), fit, " to ".join(of_mean), " to ".join(of_new)])
    header = ["at", "fit", f"{level} for the mean", f"{level} for a new row"][: 4 if with_intervals else 2]
    return [Heading("Predictions"), Table(header, [row[: len(header)] for row in rows])]


def anova_blocks(rows: Sequence[Mapping[str, Any]], kind: int) -> list[Block]:
    cells = [[row["term"], str(row["df"]), number_text(row["ss"]), number_text(row["ms"])] for row in rows]
    for own, row in zip(cells, rows, strict=True):
        own += ["", ""] if row is rows[-1] else [number_text(row["f"], 4), p_text(row["p"])]
    return [
        Heading(f"Analysis of variance, {_ANOVA_TYPES[kind]}"),
        Table(["term", "df", "sum of squares", "mean square", "F", "p"], cells),
    ]


def comparison_blocks(test: Comparison) -> list[Block]:
    fall = f"by {number_text(test.ss)} from {number_text(test.rss)}"
    gain = f"With {counted(test.df, 'more coefficient')}, the residual sum of squares falls {fall}:"
    return [Heading(f"Against {test.formula}"), said(gain, f_test(test.df, test.df_error, test.f, test.p))]


def finding_blocks(check: Check) -> list[Block]:
    blocks: list[Block] = [said(finding.message) for finding in check.findings]
    if check.unchecked:
        return [*blocks, said(f"Could not be checked: {'; '.join(check.unchecked)}.")]
    kinds = ["curve", "outlier", "dominant point", "unequal spread", "serial pattern"]
    return blocks or [said(f"Nothing looks wrong: the residuals show no {listed(kinds, joiner='or')}.")]


def check_blocks(check: Check) -> list[Block]:
    tests = {"Breusch-Pagan": check.breusch_pagan, "curvature (F)": check.curvature}
    if number_text(check.breusch_pagan_lmtest.statistic, 4) != number_text(check.breusch_pagan.statistic, 4):
        tests["Breusch-Pagan, as in lmtest"] = check.breusch_pagan_lmtest
    rows = [["PRESS", number_text(check.press), ""]]
    rows += [["Durbin-Watson", number_text(check.durbin_watson, 4), p_text(check.durbin_watson_p)]]
    rows += [[name, number_text(test.statistic, 4), p_text(test.p)] for name, test in tests.items()]
    if len(check.gvif) > 1:
        rows += [[f"VIF of {name}", number_text(value, 4), ""] for name, value in check.gvif.items()]
    return [Heading("Check"), *finding_blocks(check), Table(["statistic", "value", "p"], rows)]


def influence_blocks(columns: Mapping[str, Array], dates: Sequence[str] | None = None) -> list[Block]:
    """Return the table of the rows that move the fit most, from a sample's columns and its x as `dates`."""
    order = np.lexsort((-columns["leverage"], -np.nan_to_num(columns["cooks_distance"], nan=np.inf)))[:5]
    names = [name for name in ("x", "y", "residual", "leverage", "cooks_distance") if name in columns]

    def cell(name: str, k: int) -> str:
        if name == "x" and dates is not None:
            return dates[k]
        return number_text(float(columns[name][k]), 10 if name in ("x", "y") else 3)

    rows = [[f"{columns['row'][k]:,}", *(cell(name, k) for name in names)] for k in order]
    header = ["row", *(name.replace("cooks_distance", "Cook's distance") for name in names)]
    return [said("Of the points drawn, these move the fit most:"), Table(header, rows)]


_ALONE: dict[type, Callable[[Any], list[Block]]] = {
    Estimated: lambda row: [estimate_table([row], ["term", "estimate", "std. error", "t", "p", "low", "high"])],
    JointTest: lambda test: test_blocks([test])[1:],
    Predictions: lambda found: [*prediction_blocks(found)[1:], *(said("Note:", note) for note in found.notes)],
    Calibration: lambda found: [*calibration_blocks(found)[1:], *(said("Note:", note) for note in found.notes)],
    Comparison: comparison_blocks,
    Check: check_blocks,
    Finding: lambda finding: [said(finding.message)],
}


def blocks_of(answer: Answer) -> list[Block]:
    """Return an answer as it is shown by itself."""
    if type(answer) in _ALONE:
        return _ALONE[type(answer)](answer)
    return [said(", ".join(f"{key} = {number_text(value)}" for key, value in answer.items()))]
