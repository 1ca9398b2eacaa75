"""A calibration, as part of a document."""

from .answers import Calibration, LackOfFit, Unknown
from .document import Block, Heading, Paragraph, Table
from .phrases import UNDEFINED, f_test, interval, interval_digits, limits_sentence, number_text, said

_MOST_ROWS = 100


def calibration_blocks(found: Calibration) -> list[Block]:
    x = f"{found.column} ({found.unit})" if found.unit else found.column
    blocks: list[Block] = [Heading("Calibration")]
    if found.standards:
        rows = [
            [number_text(row.nominal, 10), number_text(row.reading, 10), number_text(row.x, 4), _percent(row.recovery)]
            for row in found.standards
        ]
        blocks += _first_rows([x, found.response, "found", "recovery"], rows, "standards")
    if any(level.n > 1 for level in found.levels):
        rows = [
            [number_text(row.nominal, 10), str(row.n), number_text(row.x, 4), _percent(row.recovery), _percent(row.cv)]
            for row in found.levels
        ]
        blocks += _first_rows([x, "n", "mean found", "recovery", "CV"], rows, "levels")
    if found.standards:
        blocks.append(_verdict(found.lack_of_fit))
    blocks.append(said(limits_sentence(found.detection, found.quantification, found.sigma, found.basis)))
    if found.unknowns:
        header = [found.response, x, f"{100 * found.level:.6g}% interval", "status"]
        blocks += [Heading("Unknowns"), Table(header, [_unknown_cells(row) for row in found.unknowns])]
    return blocks


def _first_rows(header: list[str], rows: list[list[str]], noun: str) -> list[Block]:
    table = Table(header, rows[:_MOST_ROWS], text_columns=0)
    if len(rows) <= _MOST_ROWS:
        return [table]
    return [table, said(f"The first {_MOST_ROWS} of {len(rows):,} {noun}. The JSON has them all.")]


def _percent(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.1f}%"


def _verdict(test: LackOfFit | None) -> Paragraph:
    if test is None:
        return said("Lack of fit is not tested: that needs replicates, more levels than coefficients, and an exact x.")
    if test.p is None:
        return said("Lack of fit is not tested: the replicates are all alike, so they show no scatter.")
    verdict = (
        "The levels stray from the fit by more than their replicates scatter, so the model's shape does not suit them."
        if test.p < 0.05
        else "The levels stray from the fit no more than their replicates' scatter explains."
    )
    return said("Lack of fit:", f_test(test.df, test.df_resid, test.f, test.p), verdict)


def _unknown_cells(row: Unknown) -> list[str]:
    readings = " ".join(number_text(reading, 15) for reading in row.readings)
    return [readings, number_text(row.x, interval_digits(row.x_low, row.x_high)), _interval_text(row), row.status]


def _interval_text(row: Unknown) -> str:
    low, high = interval(row.x_low, row.x_high)
    if row.x_low is None:
        return UNDEFINED if row.x_high is None else f"below {high}"
    return f"above {low}" if row.x_high is None else f"{low} to {high}"
