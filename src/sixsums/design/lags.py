"""lag() and diff(). A lagged column is a column of its own, named as it is written, which `read/lagging.py` adds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from ..read.lagging import Lag, Lagging
from ..read.table import Table
from .expression import LAGGED_NAME, Call, Chain, Expression, Name, Number, Unary, rewritten
from .limits import MOST_LAGS


@dataclass(frozen=True)
class _Difference(Call):
    """x − lag(x), which keeps the spelling diff(x)."""

    spelling: str = field(default="", compare=False)

    def __str__(self) -> str:
        return self.spelling


def lagged(call: Call) -> Expression:
    """Return what lag() or diff() stands for. The lag of an expression is that expression in lagged columns."""
    keywords = dict(call.keywords)
    by = keywords.pop("by", None)
    match call.arguments, keywords, by:
        case (inner,), {}, None | Name() if not keywords and inner.names():
            rows = 1
        case (inner, Number(count)), {}, None | Name() if (
            not keywords and inner.names() and count in range(1, MOST_LAGS + 1)
        ):
            rows = int(count)
        case _:
            raise call.error(
                f"Write {call.function}(x); or {call.function}(x, 2, by=firm), with up to {MOST_LAGS:,} rows."
            )
    within = by.name if isinstance(by, Name) else None

    def earlier(node: Expression) -> Expression | None:
        if isinstance(node, _Difference):
            return rewritten(node.arguments[0], earlier)
        if not isinstance(node, Name):
            return None
        own = lag_named(node.name) or Lag(node.name, 0, within)
        if own.by != within:
            raise call.error("Lags within lags must have the same by=.")
        return Name(_name_of(own._replace(rows=own.rows + rows)), span=node.span)

    if call.function == "lag":
        result = rewritten(inner, earlier)
        # Left bare among the terms of a formula, lag(a) - lag(b) would remove a term, and not subtract.
        return Call("I", (result,), span=call.span) if isinstance(result, Chain | Unary) else result
    return _Difference(
        "as.numeric", (Chain((inner, rewritten(inner, earlier)), ("-",)),), spelling=str(call), span=call.span
    )


def _name_of(lag: Lag) -> str:
    rows, by = "" if lag.rows == 1 else f", {lag.rows}", "" if lag.by is None else f", by={Name(lag.by)}"
    return f"lag({Name(lag.column)}{rows}{by})"


def lag_named(name: str) -> Lag | None:
    found = re.fullmatch(LAGGED_NAME, name)
    return found and Lag(found[1].strip("`"), int(found[2] or 1), found[3] and found[3].strip("`"))


def with_lags(table: Table, names: Iterable[str], by: tuple[str, ...]) -> Table:
    """Return a table with those of some columns that it lacks and that are lags, taken within the groups of `by`."""
    lags = {name: lag for name in names if (lag := lag_named(name)) and name not in table.schema.names}
    return Lagging(table, lags, by) if lags else table


def has_lags(names: Iterable[str]) -> bool:
    """Return whether any of some columns is a lag of another."""
    return any(map(lag_named, names))
