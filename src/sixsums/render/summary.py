"""The summary of a fit, as a document."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..exact.plan import Array
from ..explain.document import Block, Heading, Paragraph, Table, Verbatim
from ..explain.equation import coefficient_texts, equation, slope_sentence
from ..model.model import Model
from ..stats.report import Report
from ..wording import counted, share, short_number

_UNDEFINED = "NA"
_WEIGHTINGS = {
    "weights": "The weights, {}, are inverse variances.",
    "sigma": "Each row is weighted by 1/σ², with its standard deviation σ = {}.",
    "counts": "Each row is repeated as often as its count, {}, says.",
}
_FLOATS = {
    "decimal": "Numbers were read as typed: 0.1 is one tenth.",
    "binary": "Floats were read as their binary values.",
    "mixed": "Some numbers were read as typed decimals, and some floats as their binary values.",
}


def number_text(value: Any, digits: int = 6) -> str:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return _UNDEFINED if value is None or value != value else str(value)
    return short_number(value, digits, zeros=True) if isinstance(value, float) else str(value)


def _p(value: float | None) -> str:
    return _UNDEFINED if value is None else f"{value:.3g}" if value > 1e-300 else "<1e-300"


def _share(value: float | None) -> str:
    return _UNDEFINED if value is None else share(value, 4)


def _interval(low: float | None, high: float | None) -> list[str]:
    """With digits enough to tell the ends apart."""
    digits = 4
    if low is not None and high is not None and 0 < high - low < math.inf:
        digits = min(17, max(4, 3 + math.ceil(math.log10(max(abs(low), abs(high)) / (high - low)))))
    return [number_text(low, digits), number_text(high, digits)]


def said(*sentences: str | None) -> Paragraph:
    return Paragraph([" ".join(filter(None, sentences))])


def summary_blocks(report: Report, result: Mapping[str, Any], notes: Sequence[str]) -> list[Block]:
    """`result` is the fit's JSON, with whatever further parts were asked for."""
    e = report.estimates
    blocks: list[Block] = [Heading(result["formula"], 1)]
    if text := equation(e):
        blocks.append(Verbatim(text))
    blocks.append(_coefficients(report, result))
    blocks += [Verbatim(f"{term['term']} = {term['exact']}") for term in result["terms"] if term.get("exact")]
    blocks += [_statistics(result), said(*_conditions(report, result))]
    if sentence := slope_sentence(e):
        blocks.append(said(sentence))
    for key, part in (("at", _at), ("anova", _anova), ("against", _against), ("check", _check)):
        if key in result:
            blocks += part(result[key], result)
    return blocks + [said("Note:", note) for note in notes]


def _coefficients(report: Report, result: Mapping[str, Any]) -> Table:
    tail = 50 * (1 - result["level"])
    estimates = dict(zip(report.estimates.solution.kept, coefficient_texts(report.estimates), strict=True))
    header = [
        "term",
        "estimate",
        "std. error",
        "z" if result.get("absolute_sigma") else "t",
        "p",
        f"{tail:.6g}%",
        f"{100 - tail:.6g}%",
    ]
    rows = [
        [
            row.term,
            estimates.get(k, _UNDEFINED),
            number_text(row.std_error, 4),
            number_text(row.t, 4),
            _p(row.p),
            *_interval(row.ci_low, row.ci_high),
        ]
        for k, row in enumerate(report.summary.terms)
    ]
    return Table(header, rows)


def _f_test(df: int, df_resid: int, f: float | None, p: float | None) -> str:
    return f"F({df}, {df_resid}) = {number_text(f, 4)}, p = {_p(p)}.".replace("= <", "< ")


def _statistics(result: Mapping[str, Any]) -> Paragraph:
    r = "" if result["r"] is None else f"r = {_share(result['r'])}, "
    name = "R²" if result["centred"] else "Uncentred R²"
    shares = f"{r}{name} = {_share(result['r2'])}, adjusted {_share(result['adj_r2'])}."
    spread = (
        f"Residual standard deviation {number_text(result['sigma'], 4)} on {result['df_resid']:,} degrees of freedom."
    )
    test = None if result["f"] is None else _f_test(result["df_model"], result["df_resid"], result["f"], result["f_p"])
    chi = f"χ²/df = {number_text(result['chi2_per_df'], 4)}." if "chi2_per_df" in result else None
    return said(shares, spread, test, chi)


def _conditions(report: Report, result: Mapping[str, Any]) -> Iterator[str]:
    e, model = report.estimates, report.estimates.model
    used = f"{counted(e.sums.totals[()][()][0], 'row')} used"
    if model.weighting == "counts":
        used += f" for {counted(result['n'], 'observation')}"
    counts = [used, f"{result['dropped'] - result['zero_weight']:,} dropped for a missing value"]
    counts += [
        f"{result[key]:,} {why}"
        for key, why in (("zero_weight", "of zero weight"), ("excluded", "excluded by --where"))
        if result[key]
    ]
    yield ", ".join(counts) + "."
    yield from model_conditions(model)
    if "absolute_sigma" in result:
        yield (
            "The errors take σ as given."
            if result["absolute_sigma"]
            else "The errors are rescaled by √(χ²/df), as in R."
        )
    if report.clusters:
        how = f"{counted(report.clusters, 'cluster')}, {report.inference.se}"
        yield f"The errors are clustered by {model.spec.cluster} ({how}); F is the classical one."
    elif report.inference.se:
        yield f"The errors are robust ({report.inference.se}); F is the classical one."
    yield _FLOATS[result["floats"]]


def model_conditions(model: Model) -> Iterator[str]:
    if model.spec.weighting:
        yield _WEIGHTINGS[model.spec.weighting[0]].format(model.spec.weighting[1])
    for name, unit in model.conversions.items():
        yield f"{name} was converted from {unit.source} to {unit.target}."


def _at(predictions: Sequence[Mapping[str, Any]], result: Mapping[str, Any]) -> list[Block]:
    level = f"{100 * result['level']:.6g}%"
    rows = [
        [
            ", ".join(
                f"{name} = {number_text(value, 15)} {entry['units'].get(name, '')}".strip()
                for name, value in entry["values"].items()
            ),
            number_text(entry["fit"], max(6, *(len(end) for end in _interval(entry["ci_low"], entry["ci_high"])))),
            *(" to ".join(_interval(entry[f"{kind}_low"], entry[f"{kind}_high"])) for kind in ("ci", "pi")),
        ]
        for entry in predictions
    ]
    return [Heading("Predictions"), Table(["at", "fit", f"{level} for the mean", f"{level} for a new row"], rows)]


def _anova(rows: Sequence[Mapping[str, Any]], _: Mapping[str, Any]) -> list[Block]:
    cells = [
        [
            row["term"],
            str(row["df"]),
            number_text(row["ss"]),
            number_text(row["ms"]),
            *([number_text(row["f"], 4), _p(row["p"])] if row is not rows[-1] else ["", ""]),
        ]
        for row in rows
    ]
    return [
        Heading("Analysis of variance, each term after those above it"),
        Table(["term", "df", "sum of squares", "mean square", "F", "p"], cells),
    ]


def _against(test: Mapping[str, Any], result: Mapping[str, Any]) -> list[Block]:
    fall = f"from {number_text(test['rss'])} to {number_text(result['rss'])}"
    gain = f"With {counted(test['df'], 'more coefficient')}, the residual sum of squares falls {fall}:"
    return [
        Heading(f"Against {test['formula']}"),
        said(gain, _f_test(test["df"], result["df_resid"], test["f"], test["p"])),
    ]


def finding_blocks(check: Mapping[str, Any]) -> list[Block]:
    nothing = (
        "Nothing looks wrong: the residuals show no curve, outlier, dominant point, unequal spread or serial pattern."
    )
    return [said(finding["message"]) for finding in check["findings"]] or [said(nothing)]


def influence_blocks(columns: Mapping[str, Array]) -> list[Block]:
    """From a sample's columns."""
    order = np.lexsort((-columns["leverage"], -np.nan_to_num(columns["cooks_distance"], nan=np.inf)))[:5]
    names = [name for name in ("x", "y", "residual", "leverage", "cooks_distance") if name in columns]
    rows = [
        [f"{columns['row'][k]:,}", *(number_text(float(columns[name][k]), 10 if name in "xy" else 3) for name in names)]
        for k in order
    ]
    header = ["row", *(name.replace("cooks_distance", "Cook's distance") for name in names)]
    return [said("Of the points drawn, these move the fit most:"), Table(header, rows)]


def _check(check: Mapping[str, Any], _: Mapping[str, Any]) -> list[Block]:
    tests = {"Breusch-Pagan": check["breusch_pagan"], "curvature (F)": check["curvature"]}
    rows = [["PRESS", number_text(check["press"]), ""], ["Durbin-Watson", number_text(check["durbin_watson"], 4), ""]]
    rows += [[name, number_text(test["statistic"], 4), _p(test["p"])] for name, test in tests.items()]
    rows += [
        [f"VIF of {name}", number_text(value, 4), ""] for name, value in check["gvif"].items() if len(check["gvif"]) > 1
    ]
    return [Heading("Check"), *finding_blocks(check), Table(["statistic", "value", "p"], rows)]
