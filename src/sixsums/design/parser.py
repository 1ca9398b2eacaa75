"""Text to syntax tree, in R's and in Python's spelling. Nothing is ever evaluated as code."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from ..errors import ModelError
from ..exact.sums.numbers import typed_number
from .expression import PLAIN_NAME, PRECEDENCE, Call, Chain, Dot, Expression, Name, Number, Text, Unary, marked_error
from .lags import lagged

LONGEST_FORMULA = 50_000
DEEPEST_NESTING = 40

_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<operator>not\s+in\b|(?:and|or|not|in)(?![\w.])|%in%|%%|\*\*|[=!<>]=|&&|\|\||[-−+*/:^~<>=!&|(),\[\]])"
    rf"|(?P<name>{PLAIN_NAME})|`(?P<quoted>[^`]*)`"
    r"""|(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?P<space>\s+)|(?P<other>.)""",
    re.DOTALL,
)
_SYNONYMS = {"**": "^", "%in%": "in", "&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "−": "-"}
_FUNCTION_SYNONYMS = {"ln": "log", "factor": "C", "as.factor": "C", "absolute": "abs", "contr.treatment": "Treatment"}
_FUNCTION_SYNONYMS |= {"float": "as.numeric", "isna": "is.na", "isnan": "is.na", "pd.isna": "is.na"}
_FUNCTION_SYNONYMS |= {"arcsinh": "asinh", "where": "ifelse", "arctan": "atan", "maximum": "pmax", "minimum": "pmin"}
_TRUTH = {"TRUE": 1, "True": 1, "FALSE": 0, "False": 0}


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    stop: int


def parse(text: str, is_name: Callable[[str], object] = lambda _: True) -> Expression:
    """Return the syntax tree of a text. A bare pi is the number, unless `is_name` says that something is called so."""
    if len(text) > LONGEST_FORMULA:
        raise ModelError(f"The formula has {len(text):,} characters; the limit is {LONGEST_FORMULA:,}.")
    parser = _Parser(text, is_name)
    tree = parser.expression(0)
    parser.expect("")
    return tree


class _Parser:
    def __init__(self, text: str, is_name: Callable[[str], object]) -> None:
        self._text, self._is_name, self._depth = text, is_name, 0
        self._tokens = [_Token("operator", "", len(text), len(text))]
        for found in reversed(list(_TOKEN.finditer(text))):
            kind = found.lastgroup or ""
            word = " ".join(found[kind].split()) if kind == "operator" else found[kind]
            if kind != "space":
                self._tokens.append(
                    _Token(kind, _SYNONYMS.get(word, word) if kind == "operator" else word, *found.span())
                )

    def _error(self, token: _Token, message: str) -> ModelError:
        if token.kind == "other" and token.text in "`'\"":
            message = "This quote is not closed."
        return marked_error(message, self._text, token.start, token.stop)

    def _operator(self) -> str | None:
        return self._tokens[-1].text if self._tokens[-1].kind == "operator" else None

    def _accept(self, operator: str) -> bool:
        return self._operator() == operator and bool(self._tokens.pop())

    def expect(self, operator: str) -> None:
        token = self._tokens[-1]
        if self._accept(operator):
            return
        if self._operator() == "=":
            raise self._error(token, "Write ~ between the response and the predictors, and == to compare.")
        if self._operator() is None:
            raise self._error(token, "An operator is missing here. Put a name that has spaces or signs in `backticks`.")
        raise self._error(token, f'Expected "{operator}" here.' if operator else "This was not expected here.")

    def expression(self, least: int) -> Expression:
        self._depth += 1
        if self._depth > DEEPEST_NESTING:
            raise self._error(self._tokens[-1], f"This is nested more than {DEEPEST_NESTING} deep.")
        start, left = self._tokens[-1].start, self._operand()
        while (level := self._level()) > least:
            operands, operators, marks = [left], [], []
            while self._level() == level:
                token = self._tokens.pop()
                operators.append(token.text)
                marks.append(Expression(span=(self._text, token.start, token.stop)))
                # A power binds to the right.
                operands.append(self.expression(PRECEDENCE["sign"] if token.text == "^" else level))
            span = (self._text, start, len(self._text[: self._tokens[-1].start].rstrip()))
            left = Chain(tuple(operands), tuple(operators), tuple(marks), span=span)
        self._depth -= 1
        return left

    def _level(self) -> int:
        return 0 if self._operator() == "not" else PRECEDENCE.get(self._operator() or "", 0)

    def _operand(self) -> Expression:
        token = self._tokens.pop()
        span = (self._text, token.start, token.stop)
        match token.kind, token.text:
            case "number", text:
                if math.isinf(float(text)):
                    raise self._error(token, "This number is beyond the range of float64.")
                return Number(typed_number(text), text, span=span)
            case "text", text:
                return Text(re.sub(r"""\\(["'\\])""", r"\1", text[1:-1]), span=span)
            case "name", text if self._accept("("):
                return self._call(text, span)
            case "name", ".":
                return Dot(span=span)
            case "name", text if text in _TRUTH:
                return Number(Fraction(_TRUTH[text]), text.upper(), span=span)
            case "name", "np.pi" | "math.pi":
                return Number(Fraction(math.pi), "np.pi", span=span)
            case "name", "pi" if not self._is_name("pi"):
                return Number(Fraction(math.pi), "pi", span=span)
            case "name" | "quoted", text:
                return Name(text, span=span)
            case "operator", "+" | "-" | "not" as operator:
                return Unary(operator, self.expression(PRECEDENCE["not" if operator == "not" else "%%"]), span=span)
            case "operator", "[":
                return Call("c", *self._arguments("]"), span=span)
            case "operator", "(":
                items, keywords = self._arguments(")")
                return items[0] if len(items) == 1 and not keywords else Call("c", items, keywords, span=span)
        raise self._error(token, "Expected a column or a number here.")

    def _call(self, function: str, span: tuple[str, int, int]) -> Expression:
        arguments, keywords = self._arguments(")")
        function = re.sub(r"^(np|numpy|math)\.", "", function)
        if function == "Q" and len(arguments) == 1 and isinstance(arguments[0], Text):
            return Name(arguments[0].value, span=arguments[0].span)
        if function in ("lag", "diff"):
            return lagged(Call(function, arguments, keywords, span=span))
        return Call(_FUNCTION_SYNONYMS.get(function, function), arguments, keywords, span=span)

    def _arguments(self, closer: str) -> tuple[tuple[Expression, ...], tuple[tuple[str, Expression], ...]]:
        arguments, keywords = [], []
        while self._operator() != closer:
            argument = self.expression(0)
            if isinstance(argument, Name) and self._accept("="):
                keywords.append((argument.name, self.expression(0)))
            else:
                arguments.append(argument)
            if not self._accept(","):
                break
        self.expect(closer)
        return tuple(arguments), tuple(keywords)
