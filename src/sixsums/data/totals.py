"""Rows under a table that are not data: totals and footnotes."""

import math
import re
from collections.abc import Iterable, Sequence

from ..errors import DataError
from .dialect import Record
from .spelling import is_date, looks_numeric
from .table import Column, Footing, Kind

_LABEL = re.compile(
    r"(grand |sub-?|overall )?(totals?|sums?|summe|gesamt|gesamtsumme|totale?s|totale|totaal|suma|somme|Σ|"
    r"合計|合计|总计|mean|average|avg|mittelwert|moyenne|median|std\.? ?dev\.?|stdev|sd|count|min|max)"
    r"\s*([:(=].*)?|total .{1,20}",
    re.IGNORECASE,
).fullmatch
# With fewer rows above it, a last row is too often their sum by chance: 1, 2, 3.
_ROWS_TO_WARN, _ROWS_TO_REFUSE = 3, 5


def footer(
    records: Sequence[Record], columns: Sequence[Column], is_common: "set[str] | frozenset[str]", keep_totals: bool
) -> list[tuple[Record, str]]:
    """The last records that are totals or notes, with which of the two. A common label is a level, not a total."""
    found = []
    for k in range(len(records) - 1, 0, -1):
        cells = [cell.strip() for cell in records[k].cells]
        filled = [cell for cell in cells if cell]
        set_apart = records[k].line > records[k - 1].line + 1
        is_words = not looks_numeric(filled[0]) and not is_date(filled[0]) and re.search(r"[^\W\d]{2}", filled[0])
        if not keep_totals and any(_LABEL(cell) and cell not in is_common for cell in filled):
            found.append((records[k], "totals"))
        elif (
            len(filled) == 1
            and cells[0]
            and is_words
            and len(columns) > 1
            and (set_apart or " " in filled[0])
            and (columns[0].kind is not Kind.TEXT or len(cells) < len(columns))
        ):
            found.append((records[k], "a note"))
        else:
            break
    return found[::-1]


def check_last_rows(footings: Iterable[Footing]) -> list[str]:
    """Warn of, or refuse, an unlabelled last row that is the sum of those above it in every column used."""
    warnings = []
    running: dict[str, tuple[int, list[float]]] = {}
    for source, rows, totals, last_row in footings:
        before, earlier = running.get(source, (0, [0.0] * len(totals)))
        running[source] = rows, totals = before + rows, [a + b for a, b in zip(earlier, totals, strict=True)]
        if last_row is None or rows <= _ROWS_TO_WARN:
            continue
        place, values = last_row
        # A sheet's total may be shown with fewer digits than it has.
        if values and all(
            value and math.isclose(total, 2 * value, rel_tol=1e-7) for total, value in zip(totals, values, strict=True)
        ):
            finding = f"{place}: the last row equals the sum of the rows above it"
            if rows > _ROWS_TO_REFUSE:
                raise DataError(f"{finding}. If it holds totals, say --totals drop; if it is data, --totals keep.")
            warnings.append(f"{finding}, and was kept. If it holds totals, say --totals drop.")
    return warnings
