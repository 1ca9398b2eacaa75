"""Several fits side by side, in each format."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from ..errors import UsageError
from ..wording import listed, share, short_number, to_decimal
from .document import Block, Table
from .formats import as_csv, as_json, set_blocks
from .phrases import UNDEFINED, said, to_place
from .tex import text_latex

FORMATS = {".txt": "text", ".md": "markdown", ".html": "html", ".csv": "csv", ".tex": "latex", ".json": "json"}
_STARS = {"*": 0.05, "**": 0.01, "***": 0.001}
_MARK = "(!)"


class Column(NamedTuple):
    """One fit in a table."""

    name: str
    response: str
    terms: dict[str, Mapping[str, Any]]
    """Its rows of estimates, by their names in the table."""
    errors: str
    weights: str
    absorbed: list[str]
    first_stage: dict[str, float | None]
    """The first stage's F of each instrumented term."""
    n: int
    r2: float | None
    r2_within: float | None
    centred: bool
    level: float
    penalty: str | None = None
    lasso_share: float | None = None
    strength: float | None = None
    folds: int | None = None
    cv_rmse: float | None = None


class SideBySide(NamedTuple):
    terms: list[str]
    columns: list[Column]
    stars: bool
    digits: int


class _Cell(NamedTuple):
    text: str
    is_number: bool = False
    stars: str = ""


def _rounded(estimate: float, error: float | None, digits: int) -> tuple[str, str]:
    """Write an error to some significant digits, and its estimate to the same decimal place."""
    place = to_decimal(error or estimate, digits).adjusted() - digits + 1
    if estimate:
        # Beyond 15 digits, an estimate would show the binary rounding of its float.
        place = max(place, to_decimal(estimate, 15).adjusted() - 14)
    is_plain = -9 < place < 7
    if is_plain:
        place = min(place, 0)
    shown = _written(to_place(estimate, place), is_plain)
    if error is None:
        return shown, UNDEFINED
    return shown, _written(to_place(error, place), is_plain) if to_place(error, place) else short_number(error, digits)


def _written(number: Decimal, is_plain: bool) -> str:
    return f"{number:f}" if is_plain else f"{number:e}".replace("e+", "e") if number else "0"


def _stars(p: float | None) -> str:
    return max((stars for stars, bound in _STARS.items() if p is not None and p < bound), key=len, default="")


def _term_cells(column: Column, term: str, table: SideBySide) -> tuple[_Cell, _Cell]:
    row = column.terms.get(term)
    if row is None:
        return _Cell(""), _Cell("")
    if row["estimate"] is None:
        return _Cell(UNDEFINED), _Cell("")
    estimate, error = _rounded(row["estimate"], row["std_error"], table.digits)
    if column.penalty:
        return _Cell(estimate if row["estimate"] else "0", True), _Cell("")
    mark = _MARK if row.get("note") else _stars(row["p"]) if table.stars else ""
    return _Cell(estimate, True, mark), _Cell(f"({error})", row["std_error"] is not None)


def _sections(table: SideBySide) -> tuple[list[list[_Cell]], list[list[_Cell]], list[list[_Cell]]]:
    """Return the rows of the head, of the terms and of the foot."""
    columns, body = table.columns, []

    def row(name: str, texts: Sequence[str]) -> list[_Cell]:
        return [_Cell(name), *map(_Cell, texts)]

    for term in table.terms:
        estimates, errors = zip(*(_term_cells(column, term, table) for column in columns), strict=True)
        body.append([_Cell(term), *estimates])
        if _has_errors(table):
            body.append([_Cell(""), *errors])
    foot = [
        row(f"{effect} effects", ["yes" if effect in column.absorbed else "no" for column in columns])
        for effect in _effects(table)
    ]
    foot.append(row("Errors", [column.errors for column in columns]))
    if any(column.penalty for column in columns):
        foot.append(row("Penalty", [_penalty_text(column) for column in columns]))
        foot.append([_Cell("Strength"), *(_number_cell(c.strength, 4) if c.penalty else _Cell("") for c in columns)])
    if any(column.weights for column in columns):
        foot.append(row("Weights", [column.weights for column in columns]))
    foot.append(row("n", [f"{column.n:,}" for column in columns]))
    foot.append([_Cell("R²"), *(_r2_cell(column.r2) for column in columns)])
    if _effects(table):
        foot.append([_Cell("Within R²"), *(_r2_cell(c.r2_within) if c.absorbed else _Cell("") for c in columns)])
    if any(column.folds for column in columns):
        errors_of_folds = (_number_cell(c.cv_rmse, table.digits + 1) if c.folds else _Cell("") for c in columns)
        foot += [[_Cell("Cross-validated RMSE"), *errors_of_folds], row("Folds", [f"{c.folds or ''}" for c in columns])]
    for term in _instrumented(table):
        foot.append([_Cell(f"First-stage F, {term}"), *(_strength_cell(column, term) for column in columns)])
    return [row("", [c.name for c in columns]), row("Response", [c.response for c in columns])], body, foot


def _has_errors(table: SideBySide) -> bool:
    return not all(column.penalty for column in table.columns)


def _penalty_text(column: Column) -> str:
    return f"{short_number(100 * part)}% lasso" if 0 < (part := column.lasso_share or 0) < 1 else column.penalty or ""


def _number_cell(value: float | None, digits: int) -> _Cell:
    return _Cell(UNDEFINED) if value is None else _Cell(_rounded(value, None, digits)[0], True)


def _effects(table: SideBySide) -> list[str]:
    return list(dict.fromkeys(effect for column in table.columns for effect in column.absorbed))


def _instrumented(table: SideBySide) -> list[str]:
    return list(dict.fromkeys(term for column in table.columns for term in column.first_stage))


def _r2_cell(r2: float | None) -> _Cell:
    if r2 is None:
        return _Cell(UNDEFINED)
    return _Cell(share(r2, 3) if 0.9995 <= r2 < 1 else f"{r2:.3f}", True)


def _strength_cell(column: Column, term: str) -> _Cell:
    if term not in column.first_stage:
        return _Cell("")
    f = column.first_stage[term]
    return _Cell(UNDEFINED) if f is None else _Cell(f"{f:.1f}", True)


def _notes(table: SideBySide) -> list[str]:
    notes = ["Standard errors are in parentheses."] if _has_errors(table) else []
    if any(column.penalty for column in table.columns):
        notes.append("Penalised fits have no standard errors or p-values.")
    if table.stars:
        notes.append(", ".join(f"{stars} p < {bound}" for stars, bound in _STARS.items()) + ".")
    if uncentred := [column.name for column in table.columns if not column.centred]:
        notes.append(f"R² is uncentred in {listed(uncentred)}.")
    if any(row.get("note") for column in table.columns for row in column.terms.values()):
        notes.append(f"{_MARK} Not identified apart from a dropped term.")
    return notes


def table_blocks(table: SideBySide) -> list[Block]:
    head, body, foot = _sections(table)
    gap = [[_Cell("")] * len(head[0])]
    rows = [*head, *body, *gap, *foot]
    # Digits stand over digits if every cell leaves room for the longest mark.
    room = max(len(cell.stars) for row in rows for cell in row) or 1

    def text(cell: _Cell) -> str:
        if cell.is_number and cell.text.endswith(")"):
            return cell.text + " " * (room - 1)
        return cell.text + cell.stars.ljust(room)

    header, *others = ([row[0].text, *map(text, row[1:])] for row in rows)
    return [Table(header, others, together=len(table.columns)), said(*_notes(table))]


def _latex_cell(cell: _Cell) -> str:
    if not cell.is_number:
        return text_latex(cell.text)
    mantissa, _, exponent = cell.text.strip("()").partition("e")
    number = rf"{mantissa} \times 10^{{{exponent}}}" if exponent else mantissa
    mark = rf"\rlap{{$^{{{cell.stars}}}$}}" if cell.stars else ""
    return f"$({number})$" if cell.text.endswith(")") else f"${number}${mark}"


def _as_tabular(table: SideBySide) -> str:
    """Return a bare tabular that needs no package."""
    count = len(table.columns)
    # Stars take no width, so that numbers stay centred. The gap after each column makes room for them.
    gap = r"@{\hspace{2em}}"
    lines = [rf"\begin{{tabular}}{{l{f'c{gap}' * count if table.stars else 'c' * count}}}", r"\hline"]
    for section in _sections(table):
        lines += [" & ".join(map(_latex_cell, row)) + r" \\" for row in section] + [r"\hline"]
    lines += [rf"\multicolumn{{{count + 1}}}{{l}}{{\footnotesize {text_latex(note)}}} \\" for note in _notes(table)]
    return "\n".join([*lines, r"\end{tabular}"])


def _as_rows(table: SideBySide) -> list[list[Any]]:
    """Return the table with every number in full, since a spreadsheet would read (0.12) as negative."""
    names = (re.sub(r"^\((\d+)\)$", r"\1", column.name) for column in table.columns)
    rows: list[list[Any]] = [["term", "statistic", *names]]
    for term in table.terms:
        found = [column.terms.get(term, {}) for column in table.columns]
        rows += [[term, field, *(row.get(field) for row in found)] for field in ("estimate", "std_error", "p")]
        if table.stars:
            rows.append([term, "stars", *(_stars(row.get("p")) for row in found)])
        if any(row.get("note") for row in found):
            rows.append([term, "note", *(row.get("note") for row in found)])
    for field in ("response", "errors", "weights", "n", "r2", "centred"):
        rows.append(["", field, *(getattr(column, field) for column in table.columns)])
    for field in ("penalty", "lasso_share", "strength", "folds", "cv_rmse"):
        if any(getattr(column, field) is not None for column in table.columns):
            rows.append(["", field, *(getattr(column, field) for column in table.columns)])
    for effect in _effects(table):
        rows.append([effect, "absorbed", *(effect in column.absorbed for column in table.columns)])
    if _effects(table):
        rows.append(["", "r2_within", *(column.r2_within for column in table.columns)])
    for term in _instrumented(table):
        rows.append([term, "first_stage_f", *(column.first_stage.get(term) for column in table.columns)])
    return rows


def table_dict(table: SideBySide) -> dict[str, Any]:
    models = [
        column._asdict() | {"terms": [{**row, "term": term} for term, row in column.terms.items()]}
        for column in table.columns
    ]
    return {"terms": table.terms, "models": models}


def formatted_table(table: SideBySide, format: str) -> str:
    if format == "latex":
        return _as_tabular(table)
    if format == "csv":
        return as_csv(_as_rows(table))
    if format == "json":
        return as_json(table_dict(table))
    if format == "html":
        from .html import as_html

        return as_html(table_blocks(table))
    if format not in FORMATS.values():
        raise UsageError(f"The format must be {listed(list(FORMATS.values()), joiner='or')}, not {format!r}.")
    return set_blocks(table_blocks(table), format)
