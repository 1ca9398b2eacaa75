"""The places in a document that depend on the data, and how they are filled."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal, NamedTuple, TypeAlias

from ...report.document import Block, Math, Numeral, Paragraph
from ...report.numerals import column_texts, number_text, significant
from .formula import Formula
from .values import Values

Template: TypeAlias = list[Any]
"""Blocks, parts of a sentence or atoms, with slots at any depth."""


@dataclass(frozen=True)
class Choice:
    condition: Formula
    then: Template
    otherwise: Template


@dataclass(frozen=True)
class Number:
    value: Formula
    digits: Formula
    full: int
    """The most significant digits with which it is printed whole."""
    place: Literal["first", "later", "base", "cell"] = "first"
    """After an operator or under a power it may need brackets, and in a cell a ≈."""


@dataclass(frozen=True)
class Text:
    """A user's text, such as the name of a column."""

    key: str


@dataclass(frozen=True)
class Listing:
    """The rows of a table, one for each row of a source."""

    source: str
    labels: int
    """How many of a row's labels stand before its numbers."""
    columns: Sequence[Formula]
    digits: int
    full: int
    totals: Sequence[Formula | None] = ()
    """With totals, each column has one style. Without, each number is rounded by itself."""

    def last_row(self, totals: Sequence[Numeral]) -> list[Any]:
        return ["sum", *[""] * (self.labels - 1), *totals]


Slot: TypeAlias = Choice | Number | Text | Listing


class ListedRow(NamedTuple):
    labels: Sequence[str]
    inputs: Mapping[str, Fraction]


@dataclass(frozen=True)
class Facts:
    """All that a template needs of the data."""

    inputs: Mapping[str, Fraction | int | None] = field(default_factory=dict)
    texts: Mapping[str, str] = field(default_factory=dict)
    sources: Mapping[str, Sequence[ListedRow | None]] = field(default_factory=dict)
    """None stands for rows that are left out."""


def when(condition: Formula, then: Iterable[Any], otherwise: Iterable[Any] = ()) -> Template:
    if condition.constant is not None:
        return list(then if condition.constant else otherwise)
    return [Choice(condition, list(then), list(otherwise))]


def words(template: str, **parts: Any) -> Template:
    """Build text with $symbols$ and {names}. A name stands for text, a slot, or a list of those."""
    found: Template = []
    for position, piece in enumerate(template.split("$")):
        if position % 2:
            found.append(Math(piece.format(**parts)))
            continue
        for k, text in enumerate(re.split(r"\{(\w+)\}", piece)):
            part = parts[text] if k % 2 else text
            found += part if isinstance(part, list) else [part]
    return [part for part in found if part != ""]


def tell(template: str, **parts: Any) -> Paragraph:
    return Paragraph(words(template, **parts))


def with_slots_replaced(items: Iterable[Any], replacement: Callable[[Slot], Iterable[Any]]) -> Iterator[Any]:
    for item in items:
        if isinstance(item, Slot):
            yield from replacement(item)
        elif isinstance(item, tuple):
            yield type(item)(*with_slots_replaced(item, replacement))
        elif isinstance(item, list):
            yield list(with_slots_replaced(item, replacement))
        else:
            yield item


def filled(template: Template, facts: Facts) -> list[Any]:
    values = Values(facts.inputs)

    def content(slot: Slot) -> Iterable[Any]:
        match slot:
            case Choice(condition, then, otherwise):
                return with_slots_replaced(then if values(condition) else otherwise, content)
            case Number():
                return [Numeral(_placed(slot, values))]
            case Text(key):
                return [facts.texts[key]]
            case Listing():
                return _listed(slot, facts.sources[slot.source], values)

    blocks: list[Block] = list(with_slots_replaced(template, content))
    return blocks


def _placed(number: Number, values: Values) -> str:
    if (value := values(number.value)) is None:
        return ""
    text = number_text(value, int(values.of(number.digits)), number.full)
    if number.place == "cell":
        return text if significant(value, number.full) == value else f"≈{text}"
    needs_brackets = (value < 0 and number.place != "first") or (number.place == "base" and "×" in text)
    return f"({text})" if needs_brackets else text


def _listed(listing: Listing, rows: Sequence[ListedRow | None], values: Values) -> Iterator[list[Any]]:
    scopes = [Values({**values.inputs, **row.inputs}) for row in rows if row]
    columns = []
    for k, formula in enumerate(listing.columns):
        if listing.totals:
            total = listing.totals[k]
            numbers = [*(scope(formula) for scope in scopes), None if total is None else values(total)]
            columns.append(column_texts(numbers, listing.digits, listing.full))
        else:
            rounded = (significant(scope.of(formula), listing.digits) for scope in scopes)
            columns.append([number_text(value, listing.digits, listing.digits) for value in rounded])
    cells = (list(map(Numeral, texts)) for texts in zip(*columns, strict=True))
    for row in rows:
        labels = row.labels[: listing.labels] if row else ["⋮"] * listing.labels
        yield [*labels, *(next(cells) if row else [Numeral("⋮")] * len(columns))]
    if listing.totals:
        yield listing.last_row(next(cells))
