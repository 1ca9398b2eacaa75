"""Mathematics as terminal text or LaTeX, and broken into rows that fit."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from .document import Atom, Brackets, Chain, Math, Numeral, Operator, Over, Raised, Root, Run, Tag
from .tex import math_latex


def run_text(run: Run) -> str:
    text = ""
    for before, atom, after in zip([None, *run], run, [*run[1:], None], strict=False):
        own = _atom_text(atom)
        if isinstance(atom, Over):
            is_first = before is None or (isinstance(before, Operator) and before.is_relation)
            is_last = after is None or after == Math(", ") or (isinstance(after, Operator) and after.sign != "×")
            if not is_last or (own.startswith("−") and not is_first):
                own = f"({own})"
            elif isinstance(before, Math) and before.text != "−":
                own = f" {own}"
        text += own
    return text


def _bracketed_unless(is_bare: bool, run: Run) -> str:
    return run_text(run) if is_bare else f"({run_text(run)})"


def _is_single(run: Run) -> bool:
    return len(run) == 1 and not isinstance(run[0], Over) and not {"−", "×"} & set(run_text(run))


def _atom_text(atom: Atom) -> str:
    match atom:
        case Math(text):
            return text.replace("_", "")
        case Numeral(text) | Tag(text):
            return text
        case Operator(sign):
            return f" {sign} "
        case Over(top, bottom):
            is_term = not any(isinstance(a, Over) or (isinstance(a, Operator) and a.sign != "×") for a in top)
            is_bare = _is_single(bottom) or (len(bottom) == 1 and isinstance(bottom[0], Root))
            return f"{_bracketed_unless(is_term, top)}/{_bracketed_unless(is_bare, bottom)}"
        case Raised(base, exponent):
            power = "²" if run_text(exponent) == "2" else f"^{_bracketed_unless(_is_single(exponent), exponent)}"
            return run_text(base) + power
        case Root(inside):
            return f"√{_bracketed_unless(_is_single(inside), inside)}"
        case Brackets(inside):
            return f"({run_text(inside)})"


def run_latex(run: Run) -> str:
    return "".join(map(atom_latex, run))


def atom_latex(atom: Atom) -> str:
    match atom:
        case Math(text):
            latex = r"\sum" if text == "Σ" else math_latex(text)
            # A command's name must not run on into the next letter.
            return f"{latex} " if "\\" in latex and latex[-1].isalpha() else latex
        case Numeral(text):
            return math_latex(text)
        case Tag(text):
            return text
        case Operator(sign):
            return f" {math_latex(sign)} "
        case Over(top, bottom):
            return rf"\frac{{{run_latex(top)}}}{{{run_latex(bottom)}}}"
        case Raised(base, exponent):
            return f"{{{run_latex(base)}}}^{{{run_latex(exponent)}}}"
        case Root(inside):
            return rf"\sqrt{{{run_latex(inside)}}}"
        case Brackets(inside):
            return rf"\left({run_latex(inside)}\right)"


class Row(NamedTuple):
    """A line of a broken equation. The lines are aligned where `rest` starts."""

    left: Run
    rest: Run
    label: str = ""

    @property
    def continues_a_side(self) -> bool:
        return not (isinstance(self.rest[0], Operator) and self.rest[0].is_relation)


def _split(run: Run, starts: Callable[[Operator], bool]) -> list[list[Atom]]:
    pieces: list[list[Atom]] = []
    for atom in run:
        if not pieces or (isinstance(atom, Operator) and starts(atom)):
            pieces.append([])
        pieces[-1].append(atom)
    return pieces


def _packed(pieces: list[list[Atom]], width: int) -> Iterator[list[Atom]]:
    line: list[Atom] = []
    for piece in pieces:
        if line and len(run_text(line + piece)) > width:
            yield line
            line = []
        line = line + piece
    yield line


def _terms(run: Run) -> list[list[Atom]]:
    return _split(run, lambda operator: operator.sign != "×")


def rows_of(chain: Chain, width: int) -> list[Row]:
    """Break a chain to `width` characters: before its relations, and only within a side that is too long."""
    lead = len(run_text(chain.left))
    if lead + len(run_text(chain.rest)) <= width:
        return [Row(*chain)]
    is_short = lead <= width // 3
    room = width - 2 - (lead if is_short else 0)
    lines = [] if is_short else list(_packed(_terms(chain.left), room))
    for sides in _packed(_split(chain.rest, lambda operator: operator.is_relation), room):
        lines += _packed(_terms(sides), room)
    return [Row(chain.left if is_short else [], lines[0], chain.label), *(Row([], line) for line in lines[1:])]
