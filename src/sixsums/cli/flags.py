"""The command's flags, made from declared options."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import click

from .. import UsageError
from ..options.declaring import Declared, declared

_TASKS = {
    "Weighting the rows": "weights sigma counts absolute_sigma deming sigma_x",
    "Reading an untidy file": "missing not_missing decimal date_order first_year totals sheet range header names "
    "comment quote floats",
    "Large data": "threads scheduler",
    "Errors and intervals": "level se lags cluster",
    "Testing and checking": "test anova anova_type against means pairs check",
    "Predicting and calibrating": "at back_transform calibrate unknown",
    "More on the coefficients": "exact vcov derive",
    "Gradient descent": "learning_rate steps descent",
}
"""The options that the help lists under a task of their own, in any command, and not under that of their group."""
_TASK_OF = {name: task for task, names in _TASKS.items() for name in names.split()}


class _Flag(click.Option):
    def __init__(self, heading: str, name: str, declaration: Declared) -> None:
        _, option, choices = declaration
        self.heading = _TASK_OF.get(name, heading)
        spellings = [f"-{option.letter}"] if option.letter else []
        spellings.append(f"--{'no-' if option.default is True else ''}{name.replace('_', '-')}")
        how: dict[str, Any]
        if option.typed_as is bool:
            how = {"is_flag": True, "flag_value": not option.default}
        elif option.typed_as == list[str]:
            how = {"multiple": True}
        else:
            how = {"type": click.Choice(choices) if choices else option.typed_as}
        super().__init__([*spellings, name], metavar=option.placeholder, help=option.help, **how)


def flags(*groups: tuple[str, type], but: tuple[str, ...] = ()) -> list[click.Parameter]:
    """Return the flags of some groups of options, each under the heading of the first group that has it."""
    found: dict[str, click.Parameter] = {}
    for heading, group in groups:
        for name, declaration in declared(group).items():
            if declaration.option.typed_as is not None and name not in (*but, *found):
                found[name] = _Flag(heading, name, declaration)
    return list(found.values())


def among(options: dict[str, Any], group: type) -> Any:
    """Return the keywords that belong to one group."""
    return {name: value for name, value in options.items() if name in declared(group)}


def examples(*lines: str) -> str:
    """Return the end of a command's help. The \\b keeps Click from rewrapping it."""
    return "\n".join(["\b\nExamples:", *(f"  sixsums {line}" for line in lines)])


class Command(click.Command):
    """A command whose function gets only the keywords that were given, as a call in Python would."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Refuse a second value for an option that takes one, where Click would keep the last."""
        given: Sequence[Any] = self.make_parser(ctx).parse_args(list(args))[2]
        for option, count in Counter(given).items():
            if count > 1 and not (option.multiple or option.is_flag or ctx.resilient_parsing):
                raise UsageError(f"{option.opts[-1]} was given {count} times, but takes one value.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        ctx.params = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in ctx.params.items()
            if ctx.get_parameter_source(name) is click.ParameterSource.COMMANDLINE
        }
        return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for flag in self.params:
            if isinstance(flag, _Flag) and (record := flag.get_help_record(ctx)):
                sections.setdefault(flag.heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)
