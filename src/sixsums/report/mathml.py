"""Mathematics as native MathML, in pieces between which a browser may break the line."""

import re
from functools import lru_cache
from html import escape

from .document import Atom, Brackets, Chain, Math, Matrix, Numeral, Operator, Over, Raised, Root, Run, Tag
from .typeset import atom_latex

_OPEN = '<math displaystyle="true">'


@lru_cache(maxsize=4096)
def _symbols(text: str) -> str:
    from latex2mathml.converter import convert

    markup = re.sub(r"&#x(\w+);", lambda entity: escape(chr(int(entity[1], 16))), convert(atom_latex(Math(text))))
    markup = re.sub(r"^<math[^>]*><mrow>|</mrow></math>$", "", markup)
    # A minus at the start, or after a bracket or a relation, is a sign and takes no space around it.
    markup = re.sub(r"(^|[(=≈]</mo>)<mo>−", r'\1<mo form="prefix">−', markup)
    markup = re.sub(r"<mo[^>]*>\|", '<mo lspace="0" rspace="0" stretchy="false">|', markup)
    markup = markup.replace("<mover>", '<mover accent="true">').replace(">^</mo>", ">ˆ</mo>")
    return markup.replace("<mi>Σ", '<mi mathvariant="normal">Σ')


def _row(run: Run) -> str:
    return f"<mrow>{''.join(map(_element, run))}</mrow>"


def _element(atom: Atom | Matrix) -> str:
    match atom:
        case Math(text):
            return _symbols(text)
        case Numeral(text):
            return f"<mn>{text}</mn>"
        case Tag(text):
            return text
        case Operator(sign):
            return f'<mo form="infix">{escape(sign)}</mo>'
        case Over(top, bottom):
            return f"<mfrac>{_row(top)}{_row(bottom)}</mfrac>"
        case Raised(base, exponent):
            return f"<msup>{_row(base)}{_row(exponent)}</msup>"
        case Root(inside):
            return f"<msqrt>{_row(inside)}</msqrt>"
        case Brackets(inside):
            fence = "<mo>" if any(isinstance(part, Over) for part in inside) else '<mo stretchy="false">'
            return f"<mrow>{fence}(</mo>{_row(inside)}{fence})</mo></mrow>"
        case Matrix(rows):
            cells = ("".join(f"<mtd>{_element(entry)}</mtd>" for entry in row) for row in rows)
            return f"<mrow><mo>[</mo><mtable>{''.join(f'<mtr>{row}</mtr>' for row in cells)}</mtable><mo>]</mo></mrow>"


def inline_mathml(run: Run) -> str:
    # Firefox would break the line between any two children of the math element.
    return f"<math>{_row(run)}</math>"


def alone(part: Atom | Matrix) -> str:
    return f"{_OPEN}{_element(part)}</math>"


def _breakable(atom: Atom) -> str:
    """Start a new side at a relation and a new piece at a term, so that a side breaks only if it is too long alone."""
    if not isinstance(atom, Operator) or atom.sign == "×":
        return _element(atom)
    return f"</math>{'</span><span>' if atom.is_relation else ''}{_OPEN}{_element(atom)}"


def chain_mathml(chain: Chain) -> str:
    label = f"<small>{escape(chain.label)}</small>" if chain.label else ""
    return f"<div><span>{_OPEN}{''.join(map(_breakable, (*chain.left, *chain.rest)))}</math></span>{label}</div>"
