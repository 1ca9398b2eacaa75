"""What sixsums raises. Each message gives the place, the value found and the remedy."""

import re

_QUOTED = r""""[^"\n]*"|(?<!\w)'[^'\n]*'"""
# A flag's value is quoted, or starts with a digit, or is a range of cells, a list of names or one of a few words.
_WORDS = r"(?:keep|drop|[dmy]{3}|HAC|HC\d|[A-Z]+:[A-Z]+)\b"
_VALUE = rf"{_QUOTED}|-?\d(?:[\w.+-]*\w)?(?::\d*)?|[A-Z]+\d+:[A-Z]+\d*|\w+(?:,\w+)+|{_WORDS}"
_FLAG = re.compile(rf"{_QUOTED}|(?<![\w/.-])(?:--([a-z][a-z-]*)|-([xy])\b)(?: ({_VALUE}))?")


def _as_keyword(found: re.Match[str]) -> str:
    name, value = found[1] or found[2], found[3]
    if name is None:
        return found[0]
    if value is None:
        return {"at": "at()", "no-intercept": "intercept=False"}.get(name) or f"{name.replace('-', '_')}="
    is_literal = value[0] in "\"'" or re.fullmatch(r"-?[\d.]+(e[-+]?\d+)?", value)
    return name.replace("-", "_") + (f"={value}" if is_literal else f'="{value}"')


class SixsumsError(ValueError):
    """A fault that the user can mend. Its text names Python's keywords, and `for_command` the command's flags."""

    @property
    def for_command(self) -> str:
        """The message as the command prints it."""
        return super().__str__()

    def __str__(self) -> str:
        # What follows a blank line is the user's own formula, or a command to copy.
        sentences, gap, rest = self.for_command.partition("\n\n")
        return _FLAG.sub(_as_keyword, sentences) + gap + rest


class DataError(SixsumsError):
    """The data or a saved model cannot be read or used."""


class ModelError(SixsumsError):
    """The model is malformed, too large, or cannot give what was asked."""


class UsageError(SixsumsError):
    """The call itself is wrong, whatever the data."""


class DroppedTermWarning(UserWarning):
    """A term depends on earlier ones, so it has no coefficient."""
