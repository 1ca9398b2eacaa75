"""The command's flags, made from the library's declared options."""

import inspect
from collections import Counter
from collections.abc import Callable
from enum import Enum
from functools import wraps
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from .. import UsageError
from ..options import declared


def _parameters(panel: str, group: type) -> list[inspect.Parameter]:
    parameters = []
    for name, (_, option, choices) in declared(group).items():
        if option.typed_as is None:
            continue
        flags = [f"--{'no-' if option.default is True else ''}{name.replace('_', '-')}"]
        flags = [f"-{option.letter}", *flags] if option.letter else flags
        described = typer.Option(
            *flags, metavar=option.placeholder, help=option.help, rich_help_panel=panel, show_default=False
        )
        kind: Any = Enum("Choice", {choice: choice for choice in choices}, type=str) if choices else option.typed_as
        annotation: Any = Annotated[kind if kind is bool else kind | None, described]
        default = False if kind is bool else None
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        )
    return parameters


def taking(
    *groups: tuple[str, type], but: tuple[str, ...] = ()
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the flags of some groups, each under a heading. Its **options gets the keywords of those used."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        *own, _ = inspect.signature(command).parameters.values()
        added = [parameter for group in groups for parameter in _parameters(*group) if parameter.name not in but]
        defaults = {name: entry.option.default for _, group in groups for name, entry in declared(group).items()}

        @wraps(command)
        def with_options(**given: Any) -> None:
            values = {name: value.value if isinstance(value, Enum) else value for name, value in given.items()}
            used = {
                name: value
                for name, value in values.items()
                if name in defaults and value is not None and value is not False
            }
            keywords = {name: False if defaults[name] is True else value for name, value in used.items()}
            command(**{parameter.name: values[parameter.name] for parameter in own}, **keywords)

        with_options.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        with_options.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
        return with_options

    return decorate


def among(options: dict[str, Any], group: type) -> Any:
    """Return the keywords that belong to one group."""
    return {name: value for name, value in options.items() if name in declared(group)}


class Command(TyperCommand):
    """A command that refuses a second value for an option that takes one, where Click would keep the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                raise UsageError(f"{option.opts[-1]} was given {count} times, but takes one value.")
        return super().parse_args(ctx, args)
