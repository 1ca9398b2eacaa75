"""A summary in each of its formats."""

import csv
import io
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..errors import UsageError
from ..read.values.spelling import is_number
from .document import Block
from .result import GroupedResult, Result
from .summary import summary_blocks
from .tables import group_blocks

FORMATS = ("text", "json", "csv", "markdown", "latex")
_ESTIMATES = ("derived", "means", "pairs")


def as_json(result: Mapping[str, Any]) -> str:
    # Indenting is done in Python, and would take seconds for many groups.
    is_long = len(result.get("groups", ())) > 200
    return json.dumps(result, indent=None if is_long else 2, allow_nan=False)


def spreadsheet_cell(value: Any) -> Any:
    """Mark as text what a spreadsheet would run as a formula."""
    if isinstance(value, str):
        is_fraction = value.lstrip("-").replace("/", "", 1).isdigit()
        is_formula = value.lstrip()[:1] in ("=", "+", "-", "@") or value[:1] in ("\t", "\r")
        return f"'{value}" if is_formula and not (is_fraction or is_number(value)) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(spreadsheet_cell, row) for row in rows)
    return text.getvalue().removesuffix("\n")


def set_blocks(blocks: Sequence[Block], format: str) -> str:
    if format == "text":
        from .terminal import as_text

        return as_text(blocks)
    if format == "markdown":
        from .markdown import as_markdown

        return as_markdown(blocks, {}).rstrip()
    if format == "latex":
        from .latex import as_latex

        return as_latex(blocks)
    raise UsageError(f"The format must be one of {', '.join(FORMATS)}, not {format!r}.")


def formatted_fit(result: Result, format: str, notes: Sequence[str]) -> str:
    if format == "json":
        return as_json(result.to_dict())
    if format != "csv":
        return set_blocks(summary_blocks(result, notes), format)
    if others := [key for key in result.answers if key not in ("vcov", "tests", *_ESTIMATES)]:
        raise UsageError(f'CSV holds one table, of the coefficients. Use another format for "{others[0]}".')
    rows, names = list(map(dict, result.terms)), [f"cov_{row['term']}" for row in result.terms]
    for row, covariances in zip(rows, result.answers.get("vcov", ()), strict=False):
        row.update(zip(names, covariances, strict=True))
    for row in rows:
        row.update({"strength": result.model["penalty"]["strength"]} if "penalty" in result.model else {})
        row.update({"cv_rmse": result.model["cv_rmse"]} if "cv_rmse" in result.model else {})
    rows += [dict(row) for key in _ESTIMATES for row in result.answers.get(key, ())]
    rows += [
        {"term" if key == "hypothesis" else key: test[key] for key in test} for test in result.answers.get("tests", ())
    ]
    header = list(dict.fromkeys(key for row in rows for key in row))
    return as_csv([header, *(map(row.get, header) for row in rows)])


def formatted_groups(result: GroupedResult, format: str, notes: Sequence[str]) -> str:
    if format == "json":
        return as_json(result.to_dict())
    if format != "csv":
        return set_blocks(group_blocks(result, notes), format)
    from .group_csv import groups_as_csv

    return groups_as_csv(result.table())
