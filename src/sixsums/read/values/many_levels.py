"""The rules for the names of levels, for thousands at a time. Python looks only at those that are out of the common."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...exact.sums.cells import Labels
from ...exact.sums.names import TextNames, WholeNames, as_text, names_at, packed
from ...exact.sums.plan import Array
from ..buffers import as_arrow, nulls_of, true_rows, values_of
from ..table import loosely

_TRUTHS = ("True", "False", "true", "false")
_DAY, _TIME = r"\p{Nd}{4}-\p{Nd}{2}-\p{Nd}{2}", r"\p{Nd}{2}:\p{Nd}{2}:\p{Nd}{2}"
_UNTIDY = r"^[^!-~]|[^!-~]$|^#|^-?[0-9]+[.,][0-9]+$"
"""With what is not ASCII, this matches all typed text that reading may change or refuse."""

Tidy = Callable[[Sequence[str | None], Sequence[int]], Sequence[str | None]]
"""Given some names and their codes, returns the names as they are read."""


def many_labels(codes: Array, distinct: Any, missing: Collection[str], tidy: Tidy | None) -> Labels:
    """Return labels under their standard names, without those that mean missing. Typed text is tidied first."""
    text = distinct.cast(pa.large_string())
    if tidy:
        # IDs are the most common case, and need no tidying.
        if not text.null_count and isinstance(wholes := packed(TextNames(text)), WholeNames):
            return Labels(codes, wholes).without_names(list(missing))
        text = _changed(text, _matching(text, _UNTIDY), lambda names, rows: tidy(names, rows.tolist()))
    text = _replaced(text, pc.is_in(text, value_set=as_text(list(missing))), pa.nulls(1, text.type)[0])
    encoded = standard_levels(text).dictionary_encode()
    names = TextNames(encoded.dictionary)
    if len(names) < len(distinct):
        new_codes, nulls = values_of(encoded.indices), nulls_of(encoded.indices)
        codes = np.append(new_codes if nulls is None else np.where(nulls, -1, new_codes), -1).astype(np.int32)[codes]
    return Labels(codes, packed(names) if tidy else names)


def standard_levels(text: Any) -> Any:
    """Return what `standard_level` makes of each name."""
    if len(true_rows(is_truth := pc.is_in(text, value_set=as_text(_TRUTHS)))):
        text = pc.if_else(is_truth, pc.ascii_upper(text), text)
    if b":" not in (text.buffers()[2] or pa.py_buffer(b"")).to_pybytes():
        return text
    text = pc.replace_substring_regex(text, rf"^({_DAY})[ T]({_TIME})(?:\.0+)?$", r"\1 \2", max_replacements=1)
    return _replaced(text, pc.match_substring_regex(text, f"^{_DAY} 00:00:00$"), pc.utf8_slice_codeunits(text, 0, 10))


def as_moments(text: Any, may_be_days: bool) -> Any:
    """Return levels in order as days or moments, if Python's own would be spelled just so. Otherwise return None."""
    is_day = may_be_days and pc.max(pc.binary_length(text)).as_py() == 10
    try:
        moments = text.cast(pa.date32() if is_day else pa.timestamp("us"))
    except pa.ArrowInvalid:
        return None
    is_same = standard_levels(moments.cast(text.type)).equals(text)
    return moments if is_same and pc.min(text).as_py() >= "0001" else None


def possible_twins(text: Any) -> list[str]:
    """Return the names that are like another but for case, spacing, or punctuation at the end."""
    loose = _changed(
        pc.ascii_lower(text),
        _matching(text, r"^ | $|  |[^ -~]"),
        lambda names, _: list(map(loosely, names)),
    )
    codes = values_of(pc.ascii_rtrim(loose, ".,;").dictionary_encode().indices)
    return list(names_at(TextNames(text), np.flatnonzero(np.bincount(codes)[codes] > 1)))


def _matching(text: Any, pattern: str) -> Array:
    """Return the rows that match a pattern or are not ASCII."""
    return true_rows(pc.or_(pc.match_substring_regex(text, pattern), pc.invert(pc.string_is_ascii(text))))


def _replaced(text: Any, is_replaced: Any, replacement: Any) -> Any:
    return pc.if_else(is_replaced, replacement, text) if len(true_rows(is_replaced)) else text


def _changed(text: Any, rows: Array, change: Callable[[list[str], Array], Sequence[str | None]]) -> Any:
    """Return text in which some rows, none of them null, are changed by Python."""
    if not len(rows):
        return text
    changed = [name or "" for name in change(text.take(as_arrow(rows)).to_pylist(), rows)]
    places = np.arange(len(text))
    places[rows] = len(text) + np.arange(len(rows))
    return pa.concat_arrays([text, as_text(changed)]).take(as_arrow(places))
