"""Unicode as LaTeX: our own symbols as maths, and anyone's text as text."""

import re

from ..wording import printable

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma sigma tau upsilon "
    "phi chi psi omega"
)
_SIGNS = {chr(ord("α") + k): f"\\{name}" for k, name in enumerate(_GREEK.split()) if name != "-"}
_SIGNS |= {"Σ": r"\Sigma", "Δ": r"\Delta", "Ω": r"\Omega", "∂": r"\partial", "×": r"\times", "≈": r"\approx", "−": "-"}
_SIGNS |= {
    "⋯": r"\cdots",
    "⋮": r"\vdots",
    "⋱": r"\ddots",
    "≤": r"\leq",
    "≥": r"\geq",
    "√": r"\surd",
    "→": r"\rightarrow",
    "←": r"\leftarrow",
    "≠": r"\neq",
}
_RAISED, _LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻ᵀ", "₀₁₂₃₄₅₆₇₈₉"
_LEVELLED = str.maketrans(_RAISED + _LOWERED, "0123456789-T0123456789")
_SCRIPTS = re.compile(f"([{_RAISED}]+)|([{_LOWERED}]+)")
_WORDS = {"x̄": r"\bar{x}", "ȳ": r"\bar{y}", "ŷ": r"\hat{y}", "½": r"\tfrac{1}{2}", "*": "^{*}", "±": r"\pm "}
_ABBREVIATIONS = re.compile(r"SS[TRE]|SE")
_ESCAPES = {sign: f"\\{sign}" for sign in "#$%&_{}"} | {"[": "{[}", "]": "{]}", "*": "{*}", "-": "{-}", "`": r"\`{}"}
_ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\ensuremath{\sim}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", '"': "''", "“": "``", "‘": "`"}
_ESCAPES |= {sign: rf"\ensuremath{{{command}}}" for sign, command in _SIGNS.items()}


_LATIN = "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿČčĚěŁłŃńŐőŒœŘřŚśŞşŠšŰűŹźŻżŽž°µ£€±·–—‘’“”"
_FOREIGN = re.compile(f"[^ -~{_LATIN}{_RAISED}{_LOWERED}]+")
_OPENING_QUOTE = re.compile(r"""(?<![^\s(\[=])["'](?=\S)""")


def _where_possible(found: re.Match[str]) -> str:
    """pdfLaTeX would stop at letters that its fonts lack, so there they are given by number."""
    numbers = " ".join(f"U+{ord(letter):04X}" for letter in found[0])
    return rf"\ifdefined\Umathcode{{{found[0]}}}\else{{[{numbers}]}}\fi{{}}"


def _script(found: re.Match[str]) -> str:
    return f"{'^' if found[1] else '_'}{{{found[0].translate(_LEVELLED)}}}"


def math_latex(text: str) -> str:
    text = re.sub(r"_([a-z]{3,})", r"_{\\mathrm{\1}}", re.sub(r"_([a-z]{2})\b", r"_{\1}", text))
    text = _ABBREVIATIONS.sub(r"\\mathrm{\g<0>}", text)
    for word, command in _WORDS.items():
        text = text.replace(word, command)
    text = _SCRIPTS.sub(_script, text).replace("−", "-")
    text = "".join(f"{_SIGNS[sign]} " if sign in _SIGNS else sign for sign in text)
    return text.strip()


def text_latex(text: str) -> str:
    curled = _OPENING_QUOTE.sub(lambda quote: "“" if quote[0] == '"' else "‘", printable(text))
    escaped = "".join(_ESCAPES.get(character, character) for character in curled)
    # A hyphen is braced only where two would join into a dash.
    escaped = re.sub(r"(?<!\})\{-\}(?!\{-)", "-", _FOREIGN.sub(_where_possible, escaped))
    return _SCRIPTS.sub(lambda found: rf"\ensuremath{{{{}}{_script(found)}}}", escaped)


def text_alphabet() -> dict[str, str]:
    """Return the LaTeX of each character that pdfLaTeX can set in text."""
    characters = (*map(chr, range(ord(" "), ord("~") + 1)), *_LATIN, *_RAISED, *_LOWERED, *_SIGNS)
    return {character: text_latex(character) for character in characters}
