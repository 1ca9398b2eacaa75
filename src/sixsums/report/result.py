"""All that is reported of a fit, as tidy tables. The formats see nothing else."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from .answers import Predictions, Printable, plain
from .group_table import GroupTable

if TYPE_CHECKING:
    from .document import Block


class Wording(NamedTuple):
    """What is said of a fit in sentences."""

    equation: str | None
    estimates: dict[str, str]
    """Each kept coefficient, with digits enough to predict from."""
    conditions: list[str]
    meaning: str | None
    has_labels: bool = False
    """Whether the meaning speaks of x and y by their labels."""


@dataclass(frozen=True, repr=False)
class Result(Printable):
    """A fit's table of terms, its row of statistics, and the answers to any further questions."""

    terms: list[dict[str, Any]]
    model: dict[str, Any]
    answers: dict[str, Any] = field(default_factory=dict)
    """By their keys in the JSON."""
    notes: list[str] = field(default_factory=list)
    """What was assumed in reading the data and answering."""
    wording: Wording | None = None

    @property
    def warnings(self) -> list[str]:
        """Why something is undefined, dropped or not to be trusted."""
        return list(self.model["warnings"])

    def to_dict(self) -> dict[str, Any]:
        """Return what `sixsums fit --format json` prints."""
        answers = {k: plain(a.predictions if isinstance(a, Predictions) else a) for k, a in self.answers.items()}
        return {**self.model, "terms": self.terms, **answers}

    def formatted(self, format: str = "text", *, warnings: bool = True) -> str:
        """Return it as "text", "json", "csv", "markdown" or "latex"."""
        from .formats import formatted_fit

        return formatted_fit(self, format, self.notes + self.warnings if warnings else self.notes)

    def _blocks(self) -> "list[Block]":
        from .summary import summary_blocks

        return summary_blocks(self, self.notes + self.warnings)


@dataclass(frozen=True, repr=False)
class GroupedResult(Printable):
    """The results of each group, which are worked out in the shape that a format needs."""

    title: str
    entries: Callable[[], list[dict[str, Any]]]
    table: Callable[[], GroupTable]
    conditions: list[str]
    notes: list[str]
    warnings: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Return what `sixsums fit --by ... --format json` prints."""
        return {"groups": self.entries(), "warnings": self.warnings}

    def formatted(self, format: str = "text", *, warnings: bool = True) -> str:
        """Return it as "text", "json", "csv", "markdown" or "latex"."""
        from .formats import formatted_groups

        return formatted_groups(self, format, self.notes + self.warnings if warnings else self.notes)

    def _blocks(self) -> "list[Block]":
        from .tables import group_blocks

        return group_blocks(self, self.notes + self.warnings, most=20)
