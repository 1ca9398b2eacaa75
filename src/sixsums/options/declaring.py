"""How an option is declared, and how keywords are checked and shown in `help`."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin

from ..errors import UsageError

Function = TypeVar("Function", bound=Callable[..., Any])


class Option(NamedTuple):
    help: str
    placeholder: str | None = None
    typed_as: Any = str
    """How the command reads it: str, int, float, list[str] if it may be repeated, bool, or None if it has no flag."""
    default: Any = None
    least: int | None = None
    letter: str | None = None


def flag(text: str, default: bool = False) -> Option:
    return Option(text, None, bool, default)


Texts = str | Sequence[str]
Codes = str | float | Sequence[str | float]
Pair = str | Sequence[Any]
MANY = list[str]


def one_or_several(value: Any) -> list[Any]:
    """Return the values of a keyword that may be given once, as a list, or not at all."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | Mapping) else [value]


class Declared(NamedTuple):
    type: Any
    option: Option
    choices: tuple[str, ...]


@cache
def declared(group: type) -> dict[str, Declared]:
    """Return the options of a group, by keyword."""
    found = {}
    for name, annotation in group.__annotations__.items():
        kind, option = get_args(annotation)
        choices = (choice for part in get_args(kind) if get_origin(part) is Literal for choice in get_args(part))
        found[name] = Declared(kind, option, tuple(choices))
    return found


def check_keywords(given: Mapping[str, Any], group: type) -> None:
    """Raise TypeError for a keyword that the group lacks, and UsageError for a value that it does not take."""
    known = declared(group)
    for name, value in given.items():
        if name not in known:
            raise TypeError(f"There is no keyword {name!r}. There are {', '.join(sorted(known))}.")
        _, option, choices = known[name]
        if value is not None and choices and value not in choices:
            raise UsageError(f"--{name.replace('_', '-')} must be {' or '.join(map(repr, choices))}, not {value!r}.")
        if value is not None and option.least is not None and (not hasattr(value, "__index__") or value < option.least):
            raise UsageError(
                f"--{name.replace('_', '-')} must be a whole number of at least {option.least}, not {value!r}."
            )


def with_keywords(group: type) -> Callable[[Function], Function]:
    """Spell out a function's **options in its signature and its docstring, so that `help` shows each."""

    def decorate(function: Function) -> Function:
        signature, options = inspect.signature(function), declared(group)
        *own, _ = signature.parameters.values()
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option.default, annotation=kind)
            for name, (kind, option, _) in options.items()
        ]
        function.__signature__ = signature.replace(parameters=[*own, *keywords])  # type: ignore[attr-defined]
        described = "\n".join(f"    {name}: {entry.option.help}" for name, entry in options.items())
        function.__doc__ = f"{inspect.cleandoc(function.__doc__ or '')}\n\nKeywords:\n{described}"
        return function

    return decorate
