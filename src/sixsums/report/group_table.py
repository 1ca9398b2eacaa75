"""The results of grouped fits, with a row for each group."""

from typing import Any, NamedTuple

from ..exact.sums.plan import Array

STATISTICS = ("n", "dropped", "rss", "sigma", "r2", "adj_r2", "f", "f_p")


class GroupTable(NamedTuple):
    levels: dict[str, list[Any]]
    status: list[str]
    statistics: dict[str, Array]
    terms: dict[str, dict[str, Array]]
    """For each term, its fields."""

    def name(self, term: str | None, field: str) -> str:
        """Return the name of a column. It gives way to a column of --by, and a term's to a statistic."""
        if term is not None:
            field = term if field == "estimate" and term not in (*STATISTICS, "status") else f"{term}_{field}"
        return field + "_" * (field in self.levels)

    def columns(self) -> dict[str, Any]:
        owners: dict[str | None, dict[str, Any]] = {None: {"status": self.status, **self.statistics}}
        owners.update(self.terms.items())
        return self.levels | {
            self.name(term, field): values for term, fields in owners.items() for field, values in fields.items()
        }
