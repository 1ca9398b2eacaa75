"""What a line's coefficients mean, in words and on the response's own scale."""

import re
from fractions import Fraction
from typing import NamedTuple

from ..design.design import Design
from ..design.expression import Call, Expression, label
from ..wording import printable
from .template.formula import Formula, call, given, lifted, named
from .template.slots import Facts, Number, Template, Text, when, words

_BASES = {"log": None, "log10": 10, "log2": 2}
_NAME_AND_UNIT = re.compile(r"(.*\S)\s+\(([^()]+)\)")


def slope_words(slope: Formula) -> Template:
    """Return the sentence on a slope. `naming` supplies its facts."""
    parts = {"x": Text("x_name"), "y": Text("y_name"), "unit": Text("x_unit")}
    size = Number(call("significant", abs(slope), 4), lifted(4), 4)
    amount = [size, *when(given("has_y_unit"), [" ", Text("y_unit")])]
    by_date = words("per {unit}. The intercept is its value on 1970-01-01.", **parts)
    each = when(given("has_x_unit"), words("1 {unit}", **parts), ["unit"])
    per = when(given("is_date"), by_date, words("for each {each} that {x} rises.", each=each, **parts))
    change = words("{moves} by {amount} {per}", moves=when(slope < 0, ["falls"], ["rises"]), amount=amount, per=per)
    level = words("does not change with {x}.", **parts)
    return words("On average, {y} {does}", does=when(slope.equals(0), level, change), **parts)


def name_and_unit(text: str) -> tuple[str, str]:
    """Split a label such as "speed (km/h)". The unit is "" if there is none."""
    found = _NAME_AND_UNIT.fullmatch(text)
    return (found[1], found[2]) if found else (text, "")


def naming(design: Design | None, x_label: str | None = None, y_label: str | None = None) -> Facts:
    """Return the names and units of a line's two axes. A label such as "speed (km/h)" gives both."""
    nodes = (design.line, design.formula.response) if design else (None, None)
    is_date = bool(design and design.line and design.is_date(design.line))
    texts: dict[str, str] = {}
    for axis, node, chosen in zip("xy", nodes, (x_label, y_label), strict=True):
        name, unit = (label(node), design.unit(node)) if design and node else (axis, "")
        if chosen:
            name, own_unit = (chosen, "") if axis == "x" and is_date else name_and_unit(chosen)
            unit = own_unit or unit
        texts |= {f"{axis}_name": printable(name), f"{axis}_unit": printable(unit)}
    if is_date and len(texts["x_unit"]) > 3:
        texts["x_unit"] = texts["x_unit"].removesuffix("s")
    return Facts({"is_date": is_date, "has_x_unit": bool(texts["x_unit"]), "has_y_unit": bool(texts["y_unit"])}, texts)


class Logarithms(NamedTuple):
    """A line whose y is a logarithm, and whose x may be one."""

    y_inside: str
    x_inside: str
    y_base: int | None
    """None for e."""
    x_base: int | None
    is_power: bool

    @classmethod
    def of(cls, design: Design) -> "Logarithms | None":
        y, x = (node and _logarithm(node) for node in (design.formula.response, design.line))
        if not y or not design.line:
            return None
        x_inside, x_base = x or (printable(label(design.line)), None)
        return cls(y[0], x_inside, y[1], x_base, is_power=bool(x))

    def coefficients(self, slope: Formula, intercept: Formula) -> tuple[Formula, Formula]:
        """Return a and b of y = a·e^(bx), or of y = a·x^b."""
        to_natural = _natural_log(self.y_base)
        if self.is_power and self.x_base == self.y_base:
            exponent = slope
        else:
            exponent = slope * to_natural / _natural_log(self.x_base)
        return named("a", call("exp", intercept * to_natural)), named("b", exponent, slope.digits)


def _logarithm(node: Expression) -> tuple[str, int | None] | None:
    if isinstance(node, Call) and node.function in _BASES and len(node.arguments) == 1:
        return printable(label(node.arguments[0])), _BASES[node.function]
    return None


def _natural_log(base: int | None) -> Formula:
    return lifted(Fraction(1)) if base is None else call("log", base)
