"""Analyses of variance of types II and III, marginal means and their differences, against R's car and emmeans."""

import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, refused
from scipy.stats import studentized_range

import sixsums
from sixsums import ModelError, UsageError
from sixsums.inference.distributions import two_sided_p
from sixsums.inference.tukey import tukey_p, tukey_quantile

SEEDLINGS = ROOT / "examples" / "seedlings.csv"
CROSSED = "height ~ variety * feed"
WEIGHTED = {"formula": f"{CROSSED} + log(light)", "weights": "1/light"}
EMPTIED = "not (variety == 'Alba' and feed == 'none')"


@pytest.mark.parametrize("name", ["unbalanced type 2", "unbalanced type 3", "marginal means"])
def test_the_reference_cases(reference, run, name):
    case = next(case for case in json.loads((reference / "family/cases.json").read_text()) if case["name"] == name)
    result = run("fit", reference / "family" / case["data"], *case["args"], "--format", "json").json
    for path, expected in case["expect"].items():
        key, _, field = path.partition(".")
        found = {row["term"]: row[field] for row in result[key] if row["term"] != "Residuals"}
        assert (found if isinstance(expected, dict) else [*found.values()]) == pytest.approx(expected, rel=case["tol"])


@pytest.mark.parametrize(
    ("kind", "se", "expected"),
    [
        (2, None, [22.9505668964238, 25.4539364140323, 31.5229878632331, 5.53613798069949]),
        (2, "HC3", [13.7214451177901, 25.7503821116067, 23.3664376681035, 4.8418908943253]),
        (3, None, [18.0322740401027, 19.2446573282239, 31.5229878632331, 5.53613798069949]),
        (3, "HC3", [12.9313190740874, 17.6659074278187, 23.3664376681035, 4.8418908943253]),
    ],
)
def test_weighted_and_robust_tables_are_cars(kind, se, expected):
    assert sixsums.fit(SEEDLINGS, **WEIGHTED, se=se).anova(kind)["f"][:-1] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("where", [None, EMPTIED])
@pytest.mark.parametrize("se", [None, "HC1"])
@pytest.mark.parametrize("kind", [2, 3])
def test_neither_the_coding_nor_the_order_matters(kind, se, where):
    def table(formula):
        rows = sixsums.fit(SEEDLINGS, formula, se=se, where=where).anova(kind).to_dicts()
        return {frozenset(row["term"].split(":")): (row["df"], row["ss"], pytest.approx(row["f"])) for row in rows}

    plain = table(f"{CROSSED} + light")
    assert table("height ~ light + C(feed, Sum) * C(variety, Sum)") == plain
    assert table("height ~ C(feed, 'mineral') * C(variety, 'Bruna') + light") == plain


def test_type_three_is_the_test_of_the_coefficients_under_sum_contrasts():
    found = sixsums.fit(SEEDLINGS, "height ~ feed * light").anova(3)
    coded = sixsums.fit(SEEDLINGS, "height ~ C(feed, Sum) * light")
    assert found["f"][:2] == pytest.approx([coded.test("feed[S.compost], feed[S.mineral]").f, coded.t["light"] ** 2])
    assert found.notes == ["Type III tests feed where the numbers that it interacts with are zero."]


def test_an_empty_cell_is_named_with_what_it_costs():
    fit = sixsums.fit(SEEDLINGS, CROSSED, where=EMPTIED)
    second, third = fit.anova(2), fit.anova(3)
    assert second["ss"][:-1] == pytest.approx([35.9657654511, 91.1254472693, 24.5057670164], rel=1e-10)
    assert third["ss"][:-1] == pytest.approx([0, 1.3789873554, 24.5057670164], rel=1e-10)
    assert (second["df"].tolist(), third["df"].tolist()) == ([1, 2, 1, 23], [0, 1, 1, 23])
    assert third.notes[0].startswith("variety cannot be tested: no row has variety[Alba]:feed[none]")
    assert third.notes[1].startswith("feed is tested on 1 of its 2 degrees of freedom")
    means, pairs = fit.means("feed"), fit.pairs("feed")
    assert (np.isnan(means["estimate"]).tolist(), np.isnan(pairs["p"]).tolist()) == ([0, 0, 1], [0, 1, 1])
    assert "no row has variety[Alba]:feed[none]" in means.notes[-1]
    assert pairs["p"][0] == pytest.approx(third["p"][1])


def test_means_and_pairs_are_those_of_emmeans():
    fit = sixsums.fit(SEEDLINGS, **WEIGHTED)
    means, pairs = fit.means("feed | variety"), fit.pairs("feed | variety")
    assert means["term"][:2].tolist() == ["feed[compost]:variety[Alba]", "feed[mineral]:variety[Alba]"]
    assert means["estimate"][[0, 5]] == pytest.approx([31.7667541135193, 32.2179063878149], rel=1e-12)
    assert means["std_error"][[0, 5]] == pytest.approx([0.880726392664752, 0.722801059308379], rel=1e-12)
    # R finds the studentized range to fewer digits.
    assert pairs["p"][[0, 3, 4]] == pytest.approx([0.0127782444798065, 0.333490909507597, 0.00050781600642], rel=1e-6)
    assert pairs["ci_low"][[0, 4]] == pytest.approx([-6.36116295727299, 1.97307010094834], rel=1e-6)


@pytest.mark.parametrize(
    "options", [{"se": "HC3", "unit": "light: ft -> m"}, {"sigma": "light", "absolute_sigma": True}]
)
def test_the_mean_of_a_cell_is_its_prediction(options):
    fit = sixsums.fit(SEEDLINGS, f"{CROSSED} + log(light) + I(light^2)", **options)
    mean = fit.means("variety:feed, light=8").to_dicts()[3]
    (at,) = fit.at("variety=Bruna, feed=mineral, light=8").predictions
    assert (mean["estimate"], mean["ci_low"]) == pytest.approx((at.fit, at.ci_low), rel=1e-12)


def test_a_saved_model_has_its_means_or_asks_for_what_they_need(run):
    asked = "--anova-type", "3", "--means", "feed", "--pairs", "feed", "--format", "json"
    for name, model in (("plain.json", [f"{CROSSED} + light"]), ("log.json", [f"{CROSSED} + log(light)"])):
        fresh = run("fit", SEEDLINGS, *model, *asked, "--save", name).json
        assert run("merge", name, *asked, *(["--data", SEEDLINGS] if "log" in name else [])).json == fresh
    assert "choose a value" in run("merge", "log.json", *asked).err
    assert "feed[compost] - feed[none]," in run("merge", "log.json", "--pairs", "feed, light=9", "--format", "csv").out


@pytest.mark.parametrize("df", [1, 4, 60, math.inf])
def test_the_studentized_range(df):
    for t, count in ((0.4, 3), (2.5, 8), (5, 60)):
        assert tukey_p(t, count, df) == pytest.approx(studentized_range.sf(t * 2**0.5, count, df), abs=1e-10)
    assert tukey_p(tukey_quantile(0.99, 5, df), 5, df) == pytest.approx(0.01, rel=1e-10)


def test_far_in_the_tail_tukeys_adjustment_is_bonferronis():
    assert tukey_p(25, 4, 3000) / two_sided_p(25, 3000) == pytest.approx(6, rel=1e-10)


def test_a_curve_has_no_analysis_of_variance():
    with refused(ModelError, "for linear models"):
        sixsums.fit_curve(SEEDLINGS, "height ~ a * light^b").anova(2)


def test_two_rows_never_share_a_name():
    data = {"conc": [1, 1, 2, 2, 4, 4], "Residuals": [1, 0, 0, 0, 0, 3], "y": [1, 2, 4, 3, 5, 7]}
    fit = sixsums.fit(data, "y ~ conc + C(conc) + Residuals")
    for kind in (1, 2, 3):
        assert fit.anova(kind)["term"].tolist() == ["conc", "C(conc)", "`Residuals`", "Residuals"]
    assert len(fit.vif(by_term=True)) == 3
    assert sixsums.fit(data, "y ~ conc").derive("conc = 2*conc").term == "conc = 2*conc"


def test_the_plot_shows_the_means_and_their_intervals(run):
    fit = sixsums.fit(SEEDLINGS, f"{CROSSED} + light")
    means, ax = fit.means("feed | variety"), fit.plot(means="feed | variety").axes[0]
    bars = np.concatenate([series.lines[2][0].get_segments() for series in ax.containers])
    assert np.concatenate([line.get_ydata() for line in ax.lines]).tolist() == means["estimate"].tolist()
    assert bars[:, :, 1] == pytest.approx(np.c_[means["ci_low"], means["ci_high"]])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["compost", "mineral", "none"]
    assert len(fit.plot("means").axes[0].containers) == 3
    assert run("fit", SEEDLINGS, CROSSED, "--means", "feed", "--plot", "means.svg").code == 0


@pytest.mark.parametrize(
    ("formula", "call", "kind", "words"),
    [
        (CROSSED, lambda fit: fit.anova(4), UsageError, "1, 2 or 3"),
        (CROSSED, lambda fit: fit.means("food"), ModelError, '"variety" and "feed"'),
        (CROSSED, lambda fit: fit.pairs("feed | feed"), UsageError, "each category once"),
        (CROSSED, lambda fit: fit.plot("means", residuals=True), UsageError, "does not take --residuals"),
        ("height ~ light", lambda fit: fit.means("light"), ModelError, r"in C\(\)"),
        ("height ~ light + C(light)", lambda fit: fit.means("light"), ModelError, "in another term"),
        ("height ~ feed + log(light)", lambda fit: fit.means("feed, light=0"), ModelError, "undefined"),
        ("height ~ feed + light", lambda fit: fit.means("feed, light=dim"), UsageError, "not a number"),
        ("height ~ feed + C(light) + variety", lambda fit: fit.pairs("feed:light:variety"), ModelError, "5,000"),
    ],
)
def test_what_has_no_answer_is_refused(formula, call, kind, words):
    with refused(kind, words):
        call(sixsums.fit(SEEDLINGS, formula))


@pytest.mark.parametrize(
    ("formula", "weights", "mean", "error"),
    [
        ("strength ~ glue * surface + primed", None, 19.02294438422, 0.6100160343183),
        ("strength ~ glue * log(dose)", None, 20.17333333333, 0.9274642208476),
        ("strength ~ glue * dose", "1 + primed", 20.17333333333, 0.8010971913299),
    ],
)
def test_a_column_of_two_values_is_averaged_over_them_as_in_emmeans(formula, weights, mean, error):
    bonds = pd.read_csv(ROOT / "examples" / "bonds.csv")
    fit = sixsums.fit(bonds.assign(dose=np.where(bonds.primed, 0.4, 0.1)), formula, weights=weights, floats="decimal")
    means = fit.means("glue")
    assert (means["estimate"][0], means["std_error"][0]) == pytest.approx((mean, error), rel=1e-11)
    assert "equal weight to each level of" in means.notes[0]


def test_two_typed_values_are_seen_in_the_sums_alone():
    data = {"y": [1, 4, 2, 7, 3, 9], "g": list("aaabbb"), "x": [0.1, 0.1, 0.7, 0.1, 0.1, 0.7]}
    fit = sixsums.fit(data, "y ~ g + x", floats="decimal")
    assert pickle.loads(pickle.dumps(fit)).means("g").to_dicts() == fit.means("g, x=0.4").to_dicts()
    with refused(ModelError, r"write C\(x\) in the formula"):
        fit.pairs("x")


def test_a_number_is_held_at_one_value():
    fit = sixsums.fit({"g": list("aabb"), "x": [1, 2, 3, 5], "y": [1, 3, 2, 7]}, "y ~ g + x")
    with pytest.raises(sixsums.UsageError, match="at two values"):
        fit.means("g, x=1, x=2")


@pytest.mark.parametrize("category", ["C(light>11)", "cut(light,2)", "C(light >= 11 | light == 0)"])
def test_a_computed_category_is_named_in_any_spacing_and_its_column_is_not_held(category):
    fit = sixsums.fit(SEEDLINGS, f"height ~ feed + {category}")
    name = list(fit.coef)[-1].rpartition(")[")[0] + ")"
    means = fit.means(f"{name.replace(' ', '')} | feed")
    assert means.to_dicts() == fit.means(f"`{name}` | feed").to_dicts()
    assert not any("are at" in note for note in means.notes)
    with pytest.raises(ModelError, match="only through"):
        fit.means("feed, light=10")
