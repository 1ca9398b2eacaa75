"""The derivation says true things, in every format."""

import re
import shutil
import subprocess
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import sympy
from conftest import CARS, LESSON, require
from sympy.parsing.sympy_parser import T, implicit_multiplication, parse_expr, rationalize

import sixsums
from sixsums.report.document import Equations, Table
from sixsums.report.terminal import as_text
from sixsums.report.typeset import run_text

A, B = sympy.symbols("α β")
LEVELLED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")


def parsed(text):
    """As a reader would take the printed text."""
    text = re.sub(r"([\d.]+)×10([⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+)", lambda m: f"({m[1]}*10**({m[2].translate(LEVELLED)}))", text)
    text = re.sub(r"√([\d.]+)", r"√(\1)", text)
    for sign, spelled in {"−": "-", "×": "*", "²": "**2", "√": " sqrt", "α": " α ", "β": " β "}.items():
        text = text.replace(sign, spelled)
    return parse_expr(text.strip(), {"α": A, "β": B}, transformations=(*T[:5], implicit_multiplication, rationalize))


def test_the_worked_example(run):
    text = " ".join(run("explain", CARS, LESSON, "--guess", "0.74,-5", "--digits", 15).out.split())
    for expected in (
        "= 1057.90438192",
        "S(α, β) = Σ(y − αx − β)²",
        "S = (Σx²)α² + nβ² + 2(Σx)αβ − 2(Σxy)α − 2(Σy)β + Σy²",
        "n = 50 Σx = 1239.7 Σy = 655.0152 Σx² = 34288.2988 Σxy = 18884.194896 Σy² = 11603.86840512",
        "S = 34288.2988α² + 50β² + 2479.4αβ − 37768.389792α − 1310.0304β + 11603.86840512",
        "≈ 0.731523457675888",
        "= −5.247256",
        "½ ∂S/∂α = (Σx²)α + (Σx)β − Σxy = 0 ½ ∂S/∂β = (Σx)α + nβ − Σy = 0",
        "10262997/13785625 ≈ 0.744470925329827",
        "−57348501/10703125 ≈ −5.35810812262774",
        "≈ 1054.77662035071",
        "α = Sxy/Sxx",
        "1 6.44 0.6096 41.4736 3.925824 0.37161216",
    ):
        assert expected in text


@pytest.mark.parametrize(
    "source", [["--sums", "n=50,x=1240,y=655,xx=34288,xy=18884,yy=11604"], [CARS, LESSON, "--round-sums", "0"]]
)
def test_rounded_sums_give_the_lessons_own_figures(run, source):
    text = run("explain", *source, "--digits", 12).out
    assert "165/221" in text
    assert "−11969/2210" in text
    assert ("≈0.744470925330" in text) == ("--round-sums" in source)


SCENES = {
    "cars": lambda: sixsums.fit(CARS, LESSON),
    "negative": lambda: sixsums.fit(x=[-3, -1, -2.5, -8], y=[-1, -4, 2, 7]),
    "thirds": lambda: sixsums.fit({"x": [1, 2, 4, 7], "y": [1, 5, 2, 9]}, "I(y/7) ~ I(x/3)"),
    "binary": lambda: sixsums.fit(x=np.array([0.1, 0.2, 0.7]), y=np.array([0.3, 0.1, 0.9])),
    "timestamps": lambda: sixsums.fit(x=[1_800_000_000 + k for k in (0, 1, 3, 9)], y=[1, 3, 2, 8]),
    "dates": lambda: sixsums.fit(x=["2025-03-01 08:00", "2025-03-02", "2025-03-09"], y=[1, 2, 4]),
    "tiny": lambda: sixsums.fit(x=[1e-170, 2e-170, 4e-170], y=[3e-170, 1e-170, 8e-170]),
    "perfect": lambda: sixsums.fit(x=[1, 2, 3], y=[3, 5, 7]),
    "two points": lambda: sixsums.fit(x=[1, 3], y=[4, 10]),
    "one point": lambda: sixsums.fit(x=[0], y=[0]),
    "constant x": lambda: sixsums.fit(x=[2, 2, 2], y=[1, 2, 6]),
    "constant y": lambda: sixsums.fit(x=[1, 2, 4], y=[5, 5, 5]),
    "weighted": lambda: sixsums.fit(x=[1, 2, 3, 4], y=[1, 3, 2, 6], weights=[1, 1, 4, 0.5]),
    "known errors": lambda: sixsums.fit(x=[1, 2, 3], y=[1, 3, 2], sigma=[1, 2, 0.5], absolute_sigma=True),
    "robust": lambda: sixsums.fit(CARS, se="HC3"),
    "origin": lambda: sixsums.fit(CARS, intercept=False),
    "origin, x zero": lambda: sixsums.fit(x=[0, 0], y=[1, 2], intercept=False),
    "parabola": lambda: sixsums.fit(CARS, degree=2, weights="1/speed"),
    "wide": lambda: sixsums.fit(CARS, "dist ~ C(speed) + speed"),
    "two predictors": lambda: sixsums.fit(x=[[1, 2], [2, 1], [3, 5], [4, 4], [6, 1]], y=[1, 3, 2, 6, 4]),
    "growth": lambda: sixsums.fit({"t": [0, 1, 2, 4], "cells": [10, 21, 39, 170]}, "log(cells) ~ t"),
    "mean": lambda: sixsums.fit(CARS, "dist ~ 1"),
}


@pytest.mark.parametrize("name", ["cars", "negative", "timestamps", "perfect", "weighted"])
def test_sympy_solves_the_printed_equations_to_the_engines_answer(name):
    fit = SCENES[name]()
    text = fit.explain(digits=30).to_text(width=200)
    equations = [
        sympy.Eq(*map(parsed, sides)) for sides in re.findall(r"^ +\([12]\)  +(.*) = (.*)$", text, re.MULTILINE)
    ]
    loss = parsed(re.search(r"5\. Substitute.*?S = (.*?)\n\n", text, re.DOTALL)[1])
    intercept, slope = map(sympy.Rational, fit.exact.values())
    assert len(equations) == 2
    assert sympy.solve(equations) == sympy.solve([loss.diff(A), loss.diff(B)]) == {A: slope, B: intercept}
    assert loss.subs({A: slope, B: intercept}) == fit.exact_statistics()["rss"]


@pytest.mark.parametrize("round_sums", [None, 0, -2])
@pytest.mark.parametrize("name", SCENES)
def test_every_equals_sign_between_numbers_is_true_and_the_page_is_80_wide(name, round_sums):
    fit = SCENES[name]()
    explanation = fit.explain(round_sums=round_sums if hasattr(fit, "slope") else None, anova=True)
    assert max(map(len, explanation.to_text().splitlines())) <= 80
    chains = [chain for block in explanation._blocks if isinstance(block, Equations) for chain in block.chains]
    assert len(chains) > 5
    for chain in chains:
        first, *rest = re.split(" ([=≈]) ", run_text([*chain.left, *chain.rest]))
        for texts, sign in zip(pairwise([first, *rest[1::2]]), rest[::2], strict=True):
            if not re.search(r"[^\W\d²³¹⁰⁴⁵⁶⁷⁸⁹]|[½±]", "".join(texts)):
                values = [parsed(text) for text in texts]
                if sign == "=":
                    assert values[0] == values[1], texts
                elif round_sums is None:
                    assert abs(values[0] - values[1]) <= abs(values[1]) / 9000, texts


@pytest.mark.parametrize("digits", [None, 4])
@pytest.mark.parametrize("name", ["cars", "thirds", "binary", "timestamps", "tiny", "parabola", "growth"])
def test_no_number_is_too_long_to_read_and_a_column_has_one_style(name, digits):
    explanation = SCENES[name]().explain(digits=digits)
    worked = [block for block in explanation._blocks if isinstance(block, Equations | Table)]
    for number in re.findall(r"\d[\d.]*", as_text(worked)):
        assert len(number.replace(".", "").strip("0")) <= (digits or 10), number
    for table in (block for block in worked if isinstance(block, Table) and block.has_total):
        for column in list(zip(*table.rows, strict=True))[table.text_columns :]:
            styles = {re.sub(r"−?\d+(?=\.|×|$)", "", cell.text, count=1) for cell in column if cell.text not in "⋮"}
            assert len({re.sub(r"\d", "0", style) for style in styles}) <= 1, column


def test_what_is_said_of_special_cases():
    def said(name):
        return " ".join(str(SCENES[name]().explain()).split())

    assert 'floats="decimal"' in said("binary")
    assert "no single minimum" in said("constant x")
    assert "Σwxy" in said("weighted")
    assert "α = Σxy/Σx² = 38482/13228" in said("origin")
    assert "│ 5 16 13 │ │ b₀ │ │ 16 │" in said("two predictors")
    assert "⋱" in said("wide")
    assert f"{SCENES['cars']().std_error['speed*1.61']:.6g}" in said("cars")
    assert "floats=" not in str(sixsums.fit(x=np.array([1 / 3, 0.2]), y=np.array([0.3, 0.1])).explain()) + said("cars")


def test_other_symbols_and_totals_without_yy():
    text = str(sixsums.explain_sums({"n": 3, "x": 6, "y": "12.5", "xx": 14, "xy": Fraction(29)}, symbols="m,b"))
    assert "ŷ ≈ 2x + 0.166667" in text
    assert "14m + 6b = 29" in text
    assert "α" not in text


@pytest.mark.parametrize(
    ("sums", "code", "words"),
    [
        ("n=3,x=6,y=6,xx=11,xy=14", 1, "less than"),
        ("n=3,x=6,y=6,xx=14,xy=15,yy=14", 1, "correlation"),
        ("n=3,x=6,y=6,xx=12,xy=14", 1, "every x the same"),
        ("n=2.5,x=6,y=6,xx=20,xy=14", 1, "counts the points"),
        ("n=2,x=3,y=3,xx=5,xy=5,yy=9", 1, "two points"),
        ("n=9,xbar=1,ybar=1,sx=1,sy=2,r=1.1", 1, "correlation"),
        ("n=9,xbar=1,ybar=1,sx=-1,sy=2,r=0.5", 1, "greater than zero"),
        ("n=9,xbar=1,ybar=1,Sxx=-1,Sxy=2", 1, "cannot be negative"),
        ("n=9,xbar=1,y=9,sx=1,sy=2,r=0.5", 2, "mixes"),
        ("n=3,x=6,y=6", 2, "lacks xx and xy"),
        ("n=3,x=6,y=6,xx=14,xy=many", 2, "not a number"),
    ],
)
def test_impossible_totals_are_refused_with_the_reason(run, sums, code, words):
    outcome = run("explain", "--sums", sums)
    assert (outcome.code, words in outcome.err, outcome.out) == (code, True, "")


HOSTILE = ["50% of $x_1$ & {y} #1 \\input{/no} ~^ <b>", "[速度] ü *Ω* | `a`"]


def hostile_fit(**options):
    return sixsums.fit(dict(zip(HOSTILE, ([1, 2, 4, 5], [2, 3, 7, 7]), strict=True)), **options)


def test_markdown_has_its_figures_and_keeps_names_as_text(tmp_path):
    hostile_fit().explain().save(tmp_path / "my lesson.md")
    text = (tmp_path / "my lesson.md").read_text()
    figures = re.findall(r"!\[.*\]\((\S*)\)", text)
    assert len(figures) == 4
    assert all((tmp_path / figure).read_bytes().startswith(b"\x89PNG") for figure in figures)
    assert r"50% of \$x\_1\$ &amp; {y} \#1 \\input{/no} \~^ &lt;b&gt;" in text


@pytest.mark.parametrize(
    "name", ["cars", "tiny", "weighted", "wide", "origin", "hostile", "hostile parabola", "summary"]
)
def test_the_latex_compiles(tmp_path, name):
    require(shutil.which("pdflatex"), "pdflatex")
    path = Path(tmp_path, "a lesson.tex")
    if name == "summary":
        fragment = hostile_fit(degree=2).summary("latex", exact=True)
        path.write_text(f"\\documentclass{{article}}\\begin{{document}}\n{fragment}\n\\end{{document}}")
    else:
        fit = SCENES[name]() if name in SCENES else hostile_fit(degree=1 + ("parabola" in name))
        fit.explain(anova=True, digits=25 if name == "cars" else None).save(path)
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-interaction=batchmode", path.name], cwd=tmp_path, capture_output=True
    )
    log = path.with_suffix(".log").read_text(errors="replace")
    assert done.returncode == 0, log[-1500:]
    assert all(float(points) < 20 for points in re.findall(r"Overfull \\hbox \(([\d.]+)pt", log)) or name == "summary"


def test_a_pdf_is_made_where_there_is_pdflatex(run, monkeypatch):
    require(shutil.which("pdflatex"), "pdflatex")
    assert run("explain", CARS, "--short", "--at", 21, "-o", "solution.pdf").code == 0
    assert [path.read_bytes()[:4] for path in Path().iterdir()] == [b"%PDF"]
    monkeypatch.setenv("PATH", "")
    assert "needs the program pdflatex" in run("explain", CARS, "-o", "other.pdf").err


def test_quotes_point_the_right_way_in_latex():
    assert "``a b'' and `c' isn't" in sixsums.fit(CARS).explain(title="\"a b\" and 'c' isn't").to_latex()
