"""The summary of a fit, as a document."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..wording import share
from . import sections
from .calibration import calibration_blocks
from .document import Block, Heading, Paragraph, Table, Verbatim
from .penalties import folds_sentence, penalised_blocks
from .phrases import UNDEFINED, estimate_cells, f_test, number_text, said
from .result import Result

_MARK = "(!)"


def summary_blocks(result: Result, notes: Sequence[str]) -> list[Block]:
    model, wording = result.model, result.wording
    assert wording
    tail = 50 * (1 - (model["level"] or 0))
    header = ["term", "estimate", "std. error", "z" if model.get("absolute_sigma") else "t", "p"]
    header += [f"{tail:.6g}%", f"{100 - tail:.6g}%"]
    blocks: list[Block] = [Heading(model["formula"], 1), *([Verbatim(wording.equation)] if wording.equation else [])]
    table, statistics = (
        penalised_blocks(result) if "penalty" in model else (_term_blocks(result, header), _statistics(model))
    )
    blocks += table
    blocks += [Verbatim(f"{term['term']} = {term['exact']}") for term in result.terms if term.get("exact")]
    blocks += [statistics, said(*wording.conditions), *([said(wording.meaning)] if wording.meaning else [])]
    if "first_stage" in model:
        blocks += sections.instrument_blocks(model)
    parts: dict[str, Callable[[Any], list[Block]]] = {
        "vcov": lambda matrix: sections.vcov_blocks(matrix, [row["term"] for row in result.terms]),
        "tests": sections.test_blocks,
        "derived": lambda rows: [Heading("Derived values"), sections.estimate_table(rows, header)],
        "at": lambda found: sections.prediction_blocks(found, with_intervals="penalty" not in model),
        "anova": lambda rows: sections.anova_blocks(rows, model.get("anova_type", 1)),
        "means": lambda rows: [Heading("Marginal means"), sections.estimate_table(rows, header)],
        "pairs": lambda rows: [Heading("Differences, with Tukey's adjustment"), sections.estimate_table(rows, header)],
        "against": sections.comparison_blocks,
        "calibration": calibration_blocks,
        "effects": sections.effect_blocks,
        "check": sections.check_blocks,
    }
    blocks += [block for key, answer in result.answers.items() for block in parts[key](answer)]
    return blocks + [said("Note:", note) for note in notes]


def _term_blocks(result: Result, header: list[str]) -> list[Block]:
    assert result.wording
    blocks: list[Block] = []
    rows = [
        [
            f"{row['term']} {_MARK}" if row.get("note") else row["term"],
            result.wording.estimates.get(row["term"], UNDEFINED),
            *estimate_cells(row),
        ]
        for row in result.terms
    ]
    if rows:
        blocks.append(Table(header, rows, together=2))
    if any(row.get("note") for row in result.terms):
        blocks.append(
            said(
                f"{_MARK} Not identified: the data cannot tell this term from one that was dropped, so its estimate "
                "and its test would change with the order of the terms."
            )
        )
    return blocks


def _share(value: float | None) -> str:
    return UNDEFINED if value is None else share(value, 4)


def _statistics(model: Mapping[str, Any]) -> Paragraph:
    r = "" if model["r"] is None else f"r = {_share(model['r'])}, "
    name = "R²" if model["centred"] else "Uncentred R²"
    shares = f"{r}{name} = {_share(model['r2'])}, adjusted {_share(model['adj_r2'])}."
    if "r2_within" in model:
        shares = f"{shares.removesuffix('.')}, within {_share(model['r2_within'])}."
    spread = (
        f"Residual standard deviation {number_text(model['sigma'], 4)} on {model['df_resid']:,} degrees of freedom."
    )
    test = None if model["f"] is None else f_test(model["df_model"], model["df_error"], model["f"], model["f_p"])
    chi = f"χ²/df = {number_text(model['chi2_per_df'], 4)}." if "chi2_per_df" in model else None
    return said(shares, spread, test, chi, folds_sentence(model))
