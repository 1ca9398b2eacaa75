"""How people write numbers, dates and missing values. The patterns suit both Python's `re` and Arrow's."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial

from ..table import DAY, Column, Kind

MISSING = ("", "NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "-nan", "NULL", "null", "<NA>", "NaT")
SPREADSHEET_ERROR = re.compile(r"#(N/A|NV|[A-ZÄÖÜ/0_]+[!?])|Err:\d+|#{3,}")
SPACERS = " '’\u00a0\u202f\u2009"
SIGNS = "$€£¥₹%"
UNCALCULATED = "#UNCALCULATED!"
"""Stands for a formula that has no stored value."""


def matcher(pattern: str) -> Callable[[str], re.Match[str] | None]:
    """Return a test of whole cells that is compiled on first use, which data without text never wait for."""
    return partial(re.fullmatch, pattern)


def _number(point: str, separator: str) -> str:
    in_threes = rf"[1-9][0-9]{{0,2}}(?:[{separator}{SPACERS}][0-9]{{3}})+"
    in_lakhs = rf"[1-9][0-9]?(?:[{separator}][0-9]{{2}})+[{separator}][0-9]{{3}}"
    digits = rf"(?:(?:{in_threes}|{in_lakhs}|[0-9]+)(?:[{point}][0-9]*)?|[{point}][0-9]+)(?:[eE][-+−]?[0-9]+)?"
    return rf"[-+−]?(?:{digits}|[iI][nN][fF](?:inity)?)"


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}
"""The pattern of a number, by decimal mark."""
is_number = matcher("|".join(NUMBER.values()))
DURATION = (
    r"(?:(?P<days>-?[0-9]{1,5}) days?,? \+?|(?P<minus>-))?(?P<hour>[0-9]{1,6}):(?P<minute>[0-5][0-9])"
    r":(?P<second>[0-5][0-9])(?:[.,](?P<fraction>[0-9]{1,9}))?"
)
is_duration = matcher(DURATION)
FORTRAN = r"([-+]?[0-9]*\.[0-9]+)[dD]([-+][0-9]+)"
"""A number with D for its exponent, as in 1.5D+03."""
# Amounts, shares, detection limits and measurements with a unit are numbers, right or wrong, and never levels.
_DECORATED = matcher(
    rf"[-+−(]?[{SIGNS}<>≤≥~]\s*[-+(]?[\d.,]+\)?|[-+−]?\d[\d.,{SPACERS}]*[{SIGNS}]|\([\d.,]+\)|[\d.,]+-"
    r"|[-+]?[\d.,]+\s[^\s\d]{1,4}(/\S{1,4})?|[-+]?\d*[.,]\d+[^\s\d]{1,4}"
    rf"|{FORTRAN}"
)

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_DAY = "|".join(
    (
        r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}",
        r"[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{4}",
        r"[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}|[0-9]{2}[-.][0-3][0-9][-.][0-9]{2}",
        r"(?:0[1-9]|1[0-2])/[12][0-9]{3}",
        rf"[0-9]{{1,2}}(?:st|nd|rd|th|\.)?[- /]?{_MONTH}[-, /]*(?:[0-9]{{4}}|[0-9]{{2}})",
        rf"{_MONTH} [0-9]{{1,2}}(?:st|nd|rd|th)?,? [0-9]{{4}}",
        rf"[0-9]{{4}}[- ]{_MONTH}[- ][0-9]{{1,2}}",
        rf"{_MONTH}[- ][0-9]{{4}}",
        r"[12][0-9]{3}[-/](?:0[1-9]|1[0-2])",
    )
)
DATE = (
    rf"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?(?P<day>{_DAY})"
    r"(?:(?:T|,? +)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2})(?:[.,](?P<fraction>[0-9]{1,9}))?)?"
    r" ?(?P<half>[AaPp][Mm])? ?(?P<zone>(?:UTC|GMT)?[-+][0-9]{1,2}(?::?[0-9]{2})?|[A-Z]{1,5})?(?:\[[A-Za-z_/]+\])?)?"
)
is_date = matcher(DATE)
# Each could also be the name of a level, and 01:30 or Jan-24 has two readings as a time.
TIME_LIKE = {
    "times": (matcher(r"[0-9]{1,3}:[0-5][0-9](?:[.,][0-9]+)?(?: ?[AaPp][Mm])?"), "0:01:30"),
    "dates": (
        matcher(
            rf"{_MONTH}[-/ ]?'?[0-9]{{1,4}}|[0-9]{{1,4}}[-/ ]?{_MONTH}"
            r"|[12][0-9]{3}[-_ :]?[MmQqWw][0-9]{1,2}|[Qq][1-4][-/ ]?[12][0-9]{3}"
        ),
        "2024-03-01",
    ),
}
"""Spellings that are read as text though they may stand for a quantity, each with one that is read as that."""


def looks_numeric(cell: str) -> bool:
    return bool(is_number(cell) or _DECORATED(cell) or is_duration(cell))


def is_value(cell: str) -> bool:
    return looks_numeric(cell) or bool(is_date(cell))


def is_marked_number(cell: str) -> bool:
    return ("." in cell or "," in cell) and bool(is_number(cell.strip(f" \xa0(){SIGNS}")))


def without_mark(number: str) -> str:
    """Rewrite a number that a program wrote, as 1.25 to 125e-2, so that it reads the same by either decimal mark."""
    found = re.fullmatch(r"(-?\d+)\.(\d+)(?:[eE]([-+]?\d+))?", number)
    return f"{found[1]}{found[2]}e{int(found[3] or 0) - len(found[2])}" if found else number


def kind_of_counts(counts: Mapping[str, int]) -> Kind:
    """A column is numbers or dates if half its values are, counted either by row or by distinct value."""
    if not counts:
        return Kind.EMPTY
    for kind, test in ((Kind.NUMBER, looks_numeric), (Kind.DATE, is_date)):
        passing = [count for cell, count in counts.items() if test(cell)]
        if 2 * len(passing) >= len(counts) or 2 * sum(passing) >= sum(counts.values()):
            return kind
    return Kind.TEXT


def describe(name: str, cells: Iterable[str], missing: Collection[str]) -> Column:
    """Return the kind of a column of text and, if most of its numbers carry one sign, that sign as its unit."""
    counts = Counter(cell for cell in map(str.strip, cells) if cell not in missing)
    values = {cell: count for cell, count in counts.items() if not SPREADSHEET_ERROR.fullmatch(cell)}
    kind = kind_of_counts(values) if values or not counts else Kind.NUMBER
    signs = Counter(re.findall(f"[{SIGNS}]|:(?=..:)", "\n".join(values)) if kind is Kind.NUMBER else ())
    for sign, count in signs.most_common(1):
        if 2 * count >= len(values):
            return Column(name, kind, DAY if sign == ":" else sign, sign=sign)
    return Column(name, kind)


def level_name(value: float) -> str:
    """Spell a number as the name of a level, the same from every source."""
    return str(int(value)) if value == int(value) and abs(value) < 2**64 else repr(value)


def standard_level(name: str) -> str:
    """Spell truth values and moments as levels, the same from every source."""
    if name in ("True", "False", "true", "false"):
        return name.upper()
    moment = re.fullmatch(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:\.0+)?", name) if name[4:5] == "-" else None
    return f"{moment[1]} {moment[2]}".removesuffix(" 00:00:00") if moment else name
