"""A table of several fits says the same as each of them, in every format."""

import csv
import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, refused, require

import sixsums
from sixsums import ModelError, UsageError
from sixsums.report.model_table import _rounded

SEEDLINGS = ROOT / "examples" / "seedlings.csv"
HOSTILE = r"=[<b>&$\x_%|"


@pytest.fixture(scope="module")
def fits():
    return [
        sixsums.fit(SEEDLINGS, "height ~ feed"),
        sixsums.fit(SEEDLINGS, "height ~ feed + variety + I(light^2)", se="HC3", weights="1/light"),
        sixsums.fit(SEEDLINGS, "log(height) ~ 0 + light", cluster="feed:variety"),
    ]


def rows_of(table):
    return [line.split() for line in table.formatted().splitlines()]


def test_estimates_stand_over_their_errors_with_the_facts_of_each_fit(fits):
    table = sixsums.table(fits, stars=True)
    rows = rows_of(table)
    at = [row[:1] for row in rows].index(["feed[none]"])
    assert (rows[at][1], rows[at + 1][0]) == ("-4.81**", "(1.39)")
    assert 0.001 < fits[0].p["feed[none]"] < 0.01
    assert ["Errors", "classical", "HC3", "clustered", "by", "feed:variety"] in rows
    assert ["Weights", "1/light"] in rows
    assert ["R²", *(f"{fit.r2:.3f}" for fit in fits)] in rows
    assert "uncentred in (3)" in " ".join(table.formatted().split())
    assert table.warnings[0].startswith("(3): There are only 6 clusters")
    assert "*" not in sixsums.table(fits).formatted()


@pytest.mark.parametrize(
    ("estimate", "error", "texts"),
    [
        (1234.5678, 0.012345, ("1234.5678", "0.0123")),
        (-0.0001, 0.9996, ("0.00", "1.00")),
        (123456.7, 23456.7, ("123457", "23457")),
        (2.5381e-14, 4.271e-15, ("2.538e-14", "4.27e-15")),
        (-3e300, 1.5e299, ("-3.000e300", "1.50e299")),
        (0.1, 1e-30, ("1.00000000000000e-1", "1e-30")),
        (2.0, 0.0, ("2.00", "0")),
        (2.0, None, ("2.00", "NA")),
    ],
)
def test_an_estimate_is_rounded_where_its_error_is(estimate, error, texts):
    assert _rounded(estimate, error, 3) == texts


def test_terms_are_chosen_ordered_and_renamed(fits):
    rename = ["I(light**2)=Light", "light = Light", "height=Height"]
    found = sixsums.table(fits, keep=["I(light^2)", "light", "feed"], omit="feed[none]", rename=rename).to_dict()
    assert found["terms"] == ["Light", "feed[mineral]"]
    assert [model["response"] for model in found["models"]] == ["Height", "Height", "log(height)"]
    assert [row["estimate"] for row in found["models"][2]["terms"]] == [fits[2].slope]


def test_csv_has_every_digit_and_nothing_that_a_spreadsheet_would_misread(fits):
    rows = list(csv.reader(io.StringIO(sixsums.table(fits, rename={"light": HOSTILE}).formatted("csv"))))
    assert rows[0] == ["term", "statistic", "1", "2", "3"]
    assert [f"'{HOSTILE}", "std_error", "", "", repr(fits[2].std_error["light"])] in rows


def test_names_stay_text_and_the_tabular_needs_no_package(fits, tmp_path):
    table = sixsums.table(fits, name=["*a", HOSTILE, "c"], rename={"Intercept": HOSTILE[1:]}, stars=True)
    assert "<b>" not in table.formatted("html") + table.formatted("markdown")
    assert table.formatted("latex").startswith(r"\begin{tabular}")
    require(shutil.which("pdflatex"), "pdfLaTeX")
    table.save(tmp_path / "table.tex")
    (tmp_path / "paper.tex").write_text(r"\documentclass{article}\begin{document}\input{table}\end{document}")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-800:]


def test_dropped_and_unidentified_terms_are_marked():
    rows = rows_of(sixsums.table(sixsums.fit(SEEDLINGS, "height ~ light + I(2*light)"), stars=True))
    assert ["2*light", "NA"] in rows
    assert next(row for row in rows if row[:1] == ["light"])[1].endswith("(!)")


def test_the_plot_has_each_fits_intervals(fits):
    ax = sixsums.table(fits[:2], omit="variety").plot().axes[0]
    terms = [label.get_text() for label in ax.get_yticklabels()]
    assert terms == ["feed[mineral]", "feed[none]", "light^2"]
    bars = np.array(ax.containers[1].lines[2][0].get_segments())
    assert bars[:, :, 0] == pytest.approx(np.array([fits[1].ci[term] for term in terms]))
    assert len(fits[0].plot("coefficients").axes[0].containers) == 1


def test_the_command_takes_saved_models_and_their_groups(run):
    run("fit", SEEDLINGS, "height ~ light", "--save", "all.json")
    run("fit", SEEDLINGS, "height ~ light", "--by", "variety", "--save", "each.json")
    models = run("table", "all.json", "each.json", "--format", "json", "--level", "0.9").json["models"]
    assert [(model["name"], model["n"], model["level"]) for model in models] == [
        ("(1)", 32, 0.9),
        ("Alba", 16, 0.9),
        ("Bruna", 16, 0.9),
    ]
    assert run("table", "*.json", "-o", "table.html", "--plot", "plot.svg", "--size", "85x50mm").code == 0
    assert "<table>" in Path("table.html").read_text(encoding="utf-8")
    assert Path("plot.svg").exists()
    assert "is an input" in run("table", "all.json", "-o", "all.json").err
    assert "Add --plot" in run("table", "all.json", "--dpi", "90").err


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda fits: sixsums.table([]), UsageError, "made of fits"),
        (lambda fits: sixsums.table(["model.json"]), UsageError, "made of fits"),
        (lambda fits: sixsums.table(fits * 34), UsageError, "up to 100"),
        (lambda fits: sixsums.table(fits, name="a"), UsageError, "1 time, for 3 fits"),
        (lambda fits: sixsums.table(fits, name=[*"aab"]), UsageError, "same heading"),
        (lambda fits: sixsums.table(fits, keep="lite"), ModelError, 'No fit has a term "lite"'),
        (lambda fits: sixsums.table(fits, rename="light"), UsageError, "new name"),
        (lambda fits: sixsums.table(fits, rename="feed=Feed"), UsageError, "several levels"),
        (lambda fits: sixsums.table(fits, rename="feed[none]=Intercept"), UsageError, "two terms of"),
        (lambda fits: sixsums.table(fits).formatted("word"), UsageError, "format must be"),
        (lambda fits: fits[0].plot("coefficients", log_x=True), UsageError, "does not take --log-x"),
    ],
)
def test_what_makes_no_table_is_refused(fits, call, kind, words):
    with refused(kind, words):
        call(fits)


@pytest.mark.parametrize(("omit", "first"), [("ns(light,2)", "feed[mineral]"), ("feed", "ns(light, 2)[1]")])
def test_a_spline_or_a_category_is_left_out_whole(omit, first):
    terms = sixsums.table([sixsums.fit(SEEDLINGS, "height ~ ns(light, 2) + feed")], omit=omit).to_dict()["terms"]
    assert (len(terms), terms[1]) == (3, first)


def test_effects_and_first_stages_have_rows_of_their_own():
    formulas = ["wage ~ school", "wage ~ school | region", "wage ~ 1 | region + union | school ~ fees"]
    fits = [sixsums.fit(ROOT / "examples" / "wages.csv", formula) for formula in formulas]
    table = sixsums.table(fits, rename={"region": "Region"})
    lines = [" ".join(line.split()) for line in table.formatted().splitlines()]
    within, strength = [fit.r2_within for fit in fits], fits[2].first_stage["school"]["f"]
    assert {"Region effects no yes yes", "union effects no no yes"} <= set(lines)
    assert {f"Within R² {within[1]:.3f} {within[2]:.3f}", f"First-stage F, school {strength:.1f}"} <= set(lines)
    assert f"school,first_stage_f,,,{strength}" in table.formatted("csv")
    assert [model["r2_within"] for model in table.to_dict()["models"]] == within


def test_one_term_or_effect_in_two_orders_has_one_row_and_a_wide_table_is_not_broken():
    random = np.random.default_rng(0)
    data = {name: random.normal(size=90) for name in "aby"} | {name: random.integers(0, 3, 90) for name in "gh"}
    fits = [sixsums.fit(data, formula, cluster="g^h") for formula in ("y ~ a:b | g^h", "y ~ b:a | h:g")]
    table = sixsums.table(fits * 3)
    assert table.to_dict()["terms"] == ["a:b"]
    assert [model["absorbed"] for model in table.to_dict()["models"]] == [["g:h"]] * 6
    assert table.formatted().count("Response") == 1
