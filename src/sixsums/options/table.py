"""The options of a table of several fits."""

from collections.abc import Mapping
from typing import Annotated, TypedDict

from .declaring import MANY, Option, Texts, flag


class TableOptions(TypedDict, total=False):
    name: Annotated[Texts | None, Option("The heading of each fit's column, in turn.", "TEXT", MANY)]
    keep: Annotated[Texts | None, Option("Show only these terms, in this order.", "TERM", MANY)]
    omit: Annotated[Texts | None, Option("Leave out a term, or all the levels of a category.", "TERM", MANY)]
    rename: Annotated[
        Texts | Mapping[str, str] | None,
        Option('Call a term or a response by other words: "hp=Power".', "OLD=NEW", MANY),
    ]
    stars: Annotated[bool, flag("Mark p < 0.05 with *, 0.01 with ** and 0.001 with ***.")]
    digits: Annotated[int, Option("The significant digits of each error; 3 by default.", "N", int, 3, least=1)]
