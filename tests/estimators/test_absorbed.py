"""Absorbed effects against the same model with a column for each level, and against fixest."""

import json
import pickle
from fractions import Fraction
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from panels import assert_same_terms, both, close, panel

import sixsums
from sixsums.estimators.absorbed import combinations
from sixsums.exact.sums import engines
from sixsums.exact.sums.digits import Digits
from sixsums.exact.sums.dot_products import dot_products
from sixsums.moments.effects import elimination, solver, stored, sums

pytestmark = pytest.mark.filterwarnings("ignore::sixsums.DroppedTermWarning")


@pytest.fixture
def iterated(monkeypatch):
    monkeypatch.setattr(elimination, "MOST_SMALL_LEVELS", -1)


@pytest.mark.parametrize("engine", ["sums.plain", "kernel.engine"])
def test_digits_are_exact(monkeypatch, engine):
    monkeypatch.setattr(engines, "engine", lambda work: import_module(f"sixsums.exact.{engine}"))
    random = np.random.default_rng(0)
    floats = np.r_[random.normal(size=30) * 10.0 ** random.integers(-300, 300, 30), 5e-324, -1.7e308, 0]
    integers, codes = random.integers(-(2**63), 2**63, 33), random.integers(0, 4, 33)
    a, b = Digits.of_floats(floats).times(Fraction(3, 7)), Digits.of_integers(integers)
    p, q = np.array([Fraction(value) * 3 / 7 for value in floats]), integers.astype(object)
    assert list((a * b - a + b).fractions()) == list(p * q - p + q)
    assert list((a * b).summed_by(codes, 4).fractions()) == [sum((p * q)[codes == k]) for k in range(4)]
    assert dot_products([a, b], [b]).tolist() == [[p @ q], [q @ q]]
    assert list(Digits.overlaid([a, b], [np.arange(33), 33 - np.arange(33)], 34).fractions()) == list(
        np.r_[p, 0] + np.r_[0, q[::-1]]
    )
    close((a + b - a).floats()[np.abs(floats) < 1e200], integers[np.abs(floats) < 1e200], 1e-15)
    for bits in (18, 19, 20, 38, 39, 40, 52):
        full = Digits({-1: np.array([2.0**bits - 1]), 0: np.array([2.0**bits - 1])}, 2**bits - 1)
        assert dot_products([full], [-full]).tolist() == [[-(full.total() ** 2)]]


@pytest.mark.parametrize("spread", [0, 300])
def test_the_kernel_sums_within_levels_exactly(spread):
    from sixsums.exact.kernel import engine

    random = np.random.default_rng(0)
    values = random.normal(size=500) * 10.0 ** random.integers(-spread, spread + 1, 500)
    values[:4] = [0, -0.0, 5e-324, -1.7e308] if spread else 0
    codes = random.integers(0, 7, 500)
    lowest, planes = engine.sum_by_code(values, codes, 8)
    found = Digits({2 * k: plane for k, plane in enumerate(planes, lowest)}, 2**40).fractions()
    assert list(found) == [sum(map(Fraction, values[codes == k])) for k in range(8)]


@pytest.mark.parametrize("effects", [["person"], ["year", "person"], ["person", "firm", "year"]])
@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"counts": "k"}, {"floats": "decimal"}])
def test_one_large_effect_gives_the_very_fractions_of_its_columns(effects, options):
    absorbed, plain = both(panel(), "x*g + I((z - 3)^2)", effects, **options)
    assert dict(absorbed.exact) == {name: plain.exact[name] for name in absorbed.coef}
    assert dict(absorbed.std_error) == {name: plain.std_error[name] for name in absorbed.coef}
    for field in ("n", "df_resid", "rss", "r2", "adj_r2", "aic"):
        assert getattr(absorbed, field) == getattr(plain, field)


@pytest.mark.parametrize("effects", [["person"], ["firm", "person", "year"]])
@pytest.mark.parametrize("se", ["HC0", "HC1", "HC2", "HC3", "HAC"])
def test_robust_errors_and_tests_are_those_of_the_columns(effects, se):
    absorbed, plain = both(panel(), "x + z + C(g, Sum)", effects, se=se, weights="w")
    assert_same_terms(absorbed, plain)
    close(absorbed.test("x = 2, z = 0").f, plain.test("x = 2, z = 0").f)


@pytest.mark.parametrize("effects", [["person"], ["firm", "person"]])
def test_rows_and_predictions_are_those_of_the_columns(monkeypatch, effects):
    monkeypatch.setattr(combinations, "CELLS_AT_ONCE", 400)
    data = panel()
    absorbed, plain = both(data, "x + g + offset(z)", effects, weights="w")
    for name in ("fitted", "residual", "leverage", "standardized", "studentized", "cooks_distance"):
        close(absorbed.rows()[name], plain.rows()[name], 1e-8)
    new = data.drop(columns="y").assign(x=data.x + 1, firm=data.firm[::-1].to_numpy())
    for name in ("fit", "ci_low", "pi_high"):
        close(absorbed.predict(new)[name], plain.predict(new)[name])


@pytest.mark.usefixtures("iterated")
@pytest.mark.parametrize("effects", [["person"], ["person", "firm", "year"]])
@pytest.mark.parametrize("se", [None, "HC1"])
def test_an_iteration_keeps_its_digits_where_the_effects_explain_nearly_everything(effects, se):
    data = panel()
    data["x"] += 1e9 + 1e7 * data.person + 1e6 * data.year * (len(effects) > 1)
    data["y"] += 1e8 * np.cos(data.person)
    data["near"] = data.z + 1e-6 * np.sin(np.arange(len(data)))
    data["w"] = np.exp(np.random.default_rng(0).normal(0, 3, len(data)))
    absorbed, plain = both(data, "x + z + near", effects, weights="w", se=se)
    assert_same_terms(absorbed, plain)
    close(absorbed.rss, plain.rss)
    with pytest.raises(sixsums.UsageError):
        absorbed.exact  # noqa: B018


def chain(links, seed=0):
    """Return people who each work for two neighbouring firms, twice."""
    random, person = np.random.default_rng(seed), np.arange(links).repeat(4)
    firm = person + np.tile([0, 0, 1, 1], links)
    x = random.normal(size=len(person)) + firm
    return pd.DataFrame({"person": person, "firm": firm, "x": x, "y": x + firm**2 + random.normal(size=len(x))})


def test_a_long_chain_of_firms_converges():
    data = chain(50 * solver._PATIENCE)
    # The links make a tree, so the two effects span those of their cells.
    cells, chained = sixsums.fit(data, "y ~ x | person:firm"), sixsums.fit(data, "y ~ x | person + firm")
    assert_same_terms(chained, cells)
    np.testing.assert_allclose(chained.residuals, cells.residuals, atol=1e-9)


@pytest.mark.usefixtures("iterated")
@pytest.mark.parametrize("is_sparse", [False, True])
def test_either_way_on_from_a_slow_start(monkeypatch, is_sparse):
    monkeypatch.setattr(solver, "_PATIENCE", 2)
    monkeypatch.setattr(solver.Solver, "_is_sparse", lambda _: is_sparse)
    assert_same_terms(*both(panel(), "x + z", ["person", "firm", "year"], se="HC1"))


@pytest.mark.usefixtures("iterated")
def test_an_iteration_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(solver, "_PATIENCE", 0)
    monkeypatch.setattr(solver, "_RIDGE", 100)
    with pytest.raises(sixsums.ModelError, match="did not converge"):
        sixsums.fit(panel(), "y ~ x | person + firm")


def test_leverage_is_refused_past_its_limit():
    with pytest.raises(sixsums.ModelError, match="at most 2,000 levels"):
        sixsums.fit(chain(2100), "y ~ x | person + firm", se="HC3")


@pytest.mark.parametrize("is_iterated", [False, True])
def test_a_term_that_the_effects_explain_is_dropped_and_named(request, is_iterated):
    if is_iterated:
        request.getfixturevalue("iterated")
    data = panel().eval("age = year - 1950 - person").eval("rounded = age / 7").eval("twice = 2*x + age")
    fit = sixsums.fit(data, "y ~ age + x + rounded + twice | person + year")
    assert [name for name, value in fit.coef.items() if value is None] == ["age", "rounded", "twice"]
    assert all(any(name in warning for warning in fit.warnings) for name in ("age", "rounded", "twice"))
    assert_same_terms(sixsums.fit(data, "y ~ x | person + year"), fit)


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"cluster": "person"}, {"se": "HAC"}, {"se": "HC3"}])
def test_singletons_are_left_out_in_turn(options):
    data = panel()
    # Firm t2 has one row. Without it, person 101 has one, and then firm t1, and then person 100.
    tail = data[:4].assign(person=[100, 100, 101, 101], firm=["f0", "t1", "t1", "t2"])
    fit = sixsums.fit(pd.concat([tail, data], ignore_index=True), "y ~ x | person + firm", **options)
    without = sixsums.fit(data, "y ~ x | person + firm", **options)
    assert_same_terms(fit, without)
    assert (fit.n, fit.r2, fit.df_resid) == (without.n, without.r2, without.df_resid)
    close(fit.aic, without.aic)
    assert fit.to_dict()["singletons"] == 4
    assert np.flatnonzero(np.isnan(fit.residuals)).tolist() == [0, 1, 2, 3]


def test_nothing_but_singletons_is_refused():
    with pytest.raises(sixsums.DataError, match="each is a singleton"):
        sixsums.fit(panel().assign(row=range(240)), "y ~ x | row")


@pytest.mark.parametrize(("cluster", "freed"), [("person", 39), ("team", 39), ("firm", 0), (["team", "year"], 42)])
def test_an_effect_nested_in_the_clusters_takes_no_degrees_of_freedom(cluster, freed):
    data = panel().eval("team = person // 3")
    absorbed, plain = both(data, "x", ["person", "year"], cluster=cluster, se="HC1")
    expected = (plain.df_resid / (plain.df_resid + freed)) ** 0.5
    ours, unadjusted = absorbed.std_error["x"], both(data, "x", ["person", "year"], cluster=cluster, se="HC0")[0]
    close(ours, unadjusted.std_error["x"] * ((plain.n - 1) / plain.df_resid) ** 0.5 * expected)
    if isinstance(cluster, str):
        close(ours, plain.std_error["x"] * expected)


def test_nesting_is_judged_on_all_the_batches_together(tmp_path):
    data = panel().eval("team = person // 3")
    for name, half in (("nested", data[120:]), ("split", data[120:].eval("team = team + 1"))):
        (tmp_path / name).mkdir()
        data[:120].to_parquet(tmp_path / name / "a.parquet")
        half.to_parquet(tmp_path / name / "b.parquet")
        whole = sixsums.fit(pd.concat([data[:120], half]), "y ~ x | person", cluster="team")
        assert_same_terms(sixsums.fit(tmp_path / name, "y ~ x | person", cluster="team"), whole)


@pytest.mark.parametrize("effects", ["person", "person + firm:year"])
@pytest.mark.parametrize("loose", [0, 1000])
def test_parts_add_up_to_the_whole_and_survive_saving(tmp_path, monkeypatch, effects, loose):
    monkeypatch.setattr(sums, "_LOOSE_CELLS", loose)
    data, formula = panel().round(3), f"y ~ x + g | {effects}"
    whole = sixsums.fit(data, formula, weights="w", floats="decimal")
    data[:100].to_csv(tmp_path / "first.csv", index=False)
    sixsums.fit(tmp_path / "first.csv", formula, weights="w", floats="decimal").save(tmp_path / "first.json")
    parts = [sixsums.fit(part, formula, weights="w", floats="decimal") for part in (data[170:], data[100:170])]
    merged = sixsums.merge([parts[0], sixsums.load(tmp_path / "first.json"), pickle.loads(pickle.dumps(parts[1]))])
    assert merged == whole
    assert merged != sixsums.fit(data.assign(person=data.person + 1), formula, weights="w", floats="decimal")
    assert merged.to_dict() == whole.to_dict()
    close(merged.predict(data)["fit"], whole.fitted)


def test_a_dask_frame_gives_the_same_fit():
    import dask.dataframe as dd

    data, formula = panel(), "y ~ x | person + firm"
    assert sixsums.fit(dd.from_pandas(data, npartitions=3), formula).exact == sixsums.fit(data, formula).exact


def test_each_group_has_its_own_effects():
    data = panel()
    data.loc[:1, ["g", "person"]] = [["lone", 1], ["lone", 2]]
    fits = sixsums.fit_groups(data, "y ~ x | person", by="g", cluster="firm")
    assert_same_terms(fits["a"], sixsums.fit(data[data.g == "a"], "y ~ x | person", cluster="firm"))
    assert [group["n"] for group in fits.to_dicts()] == [fits[key].n for key in fits]
    assert fits["lone"].n == 0


def test_the_effects_are_the_coefficients_of_their_columns():
    absorbed, plain = both(panel(), "x", ["person", "year"])
    for row in absorbed.effects().to_dicts():
        expected = plain.coef.get(f"{row['effect']}[{row['level']}]", 0)
        if row["effect"] == "person":
            expected += plain.coef["Intercept"]
        assert row["estimate"] == pytest.approx(expected, abs=1e-10)


def test_no_prediction_for_a_new_level_or_across_unconnected_sets():
    data = panel()
    data["firm"] += np.where(data.person < 20, "a", "b")
    fit = sixsums.fit(data, "y ~ x | person + firm")
    predicted = fit.predict({"x": [1, 1, 1], "person": [0, 0, 99], "firm": ["f1a", "f1b", "f1a"]})
    assert np.isnan(predicted["fit"]).tolist() == [False, True, True]
    assert any("No prediction in 2 rows" in note for note in predicted.notes)


def test_a_lag_that_would_cross_levels_is_refused():
    with pytest.raises(sixsums.ModelError, match="from one level of person into the next"):
        sixsums.fit(panel(), "y ~ lag(x) | person")
    made = panel().assign(before=lambda data: data.groupby("person").x.shift())
    assert sixsums.fit(panel(), "y ~ lag(x, by=person) | person").rss == sixsums.fit(made, "y ~ before | person").rss


def test_too_many_levels_for_columns_show_the_bar():
    data = {"y": np.arange(6000.0), "x": np.arange(6000) % 7, "firm": np.arange(6000) // 2}
    with pytest.raises(sixsums.ModelError, match=r'"y ~ x \| firm"'):
        sixsums.fit(data, "y ~ x + C(firm)")


@pytest.mark.parametrize("name", ["one absorbed effect", "two absorbed effects, clustered"])
def test_fixest(reference, run, name):
    case = next(case for case in json.loads((reference / "family/cases.json").read_text()) if case["name"] == name)
    result = run("fit", reference / "family" / case["data"], *case["args"], "--format", "json").json
    for path, expected in case["expect"].items():
        key, _, field = path.partition(".")
        found = {row["term"]: row[field] for row in result[key]} if field else result[key]
        assert found == pytest.approx(expected, rel=1e-10, abs=0)


def test_a_base_level_far_from_the_others_costs_no_digits():
    data = panel()
    data["w"] = np.where(data.year == 2023, 1e-24, 1)
    data["y"] += np.where(data.year == 2023, 1e12, 0)
    absorbed, plain = both(data, "x", ["person", "year"], weights="w", cluster="firm", se="HC0")
    assert_same_terms(absorbed, plain)


@pytest.mark.parametrize("step", [2, 10**15])
def test_numbered_levels_are_found_whether_close_or_far_apart(step):
    data = panel().eval(f"person = (person - 5) * {step}")
    fit = sixsums.fit(data, "y ~ x | person")
    wanted = [-6 * step, -5 * step, 1, 34 * step, 35 * step]
    assert np.isnan(fit.predict({"x": [0] * 5, "person": wanted})["fit"]).tolist() == [True, False, True, False, True]


def test_a_pair_of_levels_may_have_more_rows_than_a_byte_counts():
    data = panel(3000, people=5)
    data["year"] %= 2
    absorbed, plain = both(data, "x", ["person", "year"])
    assert absorbed.exact["x"] == plain.exact["x"]


def is_exact(fit):
    return fit._record.estimate().is_exact


@pytest.mark.parametrize("limit", ["_MOST_CROSSED", "_MOST_WEIGHTS", "_MOST_BITS"])
def test_an_elimination_that_would_be_too_long_is_iterated(monkeypatch, limit):
    exact = sixsums.fit(panel(), "y ~ x | person + year")
    monkeypatch.setattr(elimination, limit, 3)
    fit = sixsums.fit(panel(), "y ~ x | person + year")
    assert (is_exact(exact), is_exact(fit)) == (True, False)
    assert_same_terms(fit, exact)


@pytest.mark.parametrize("weights", [[1, 1, 1, 2.0**-70, 1, 2.0**-71], [1, 2, 1, 65538, 5, 65534]])
def test_levels_whose_weights_only_look_alike_are_told_apart(weights):
    absorbed, plain = both(panel()[:6].assign(person=[0, 0, 1, 1, 2, 2], w=weights), "x", ["person"], weights="w")
    assert absorbed.exact["x"] == plain.exact["x"]


def test_decimal_weights_give_the_residuals_of_the_columns():
    data = panel().eval("w = k / 10")
    absorbed, plain = both(data, "x", ["person", "year"], weights="w", floats="decimal")
    close(absorbed.residuals, plain.residuals, 1e-8)


@pytest.mark.parametrize(("limit", "most"), [("MOST_LEVELS", 39), ("MOST_LEVEL_SUMS", 119)])
def test_too_many_levels_are_refused_also_in_a_merge(monkeypatch, limit, most):
    data = panel()
    monkeypatch.setattr(sums, limit, most)
    parts = [sixsums.fit(part, "y ~ x | person") for _, part in data.groupby(data.person < 20)]
    with pytest.raises(sixsums.ModelError, match="limit"):
        sixsums.merge(parts)
    with pytest.raises(sixsums.ModelError, match="limit"):
        sixsums.fit(data, "y ~ x | person")


@pytest.mark.parametrize("size", [1e-70, 1e70])
@pytest.mark.parametrize("is_iterated", [False, True])
def test_float64_is_not_given_columns_of_an_extreme_size(request, size, is_iterated):
    if is_iterated:
        request.getfixturevalue("iterated")
    with pytest.raises(sixsums.DataError, match="from 1e-60 to 1e60"):
        sixsums.fit(panel().assign(x=panel().x * size), "y ~ x | person", se=None if is_iterated else "HC1")


def test_an_iteration_that_overflows_is_an_error(iterated, monkeypatch):
    monkeypatch.setattr(solver.Solver, "solve", lambda _, sums: sums * np.nan)
    with pytest.raises(sixsums.ModelError, match="did not converge"):
        sixsums.fit(panel(), "y ~ x | person + firm")


def test_an_iteration_takes_what_it_cannot_resolve_for_nothing(iterated):
    data = panel().eval("age = 3 * year - person").eval("more = z + age")
    fit = sixsums.fit(data, "y ~ age + z + more | person + year", keep_all=True)
    assert fit.coef["age"] is None
    fit = sixsums.fit(data, "y ~ z + more | person + year")
    assert fit.coef["more"] is None
    assert sixsums.fit(data, "age ~ x | person + year").rss == 0


def test_a_saved_effect_with_too_few_sums_is_refused():
    document = stored.stored(sixsums.fit(panel(), "y ~ x | person")._record.sums.effects[()])
    entry = document["effects"][0]["sums"][1]
    entry["numerators"] = entry["numerators"].partition(" ")[2]
    with pytest.raises(ValueError, match="do not suit its levels"):
        stored.restored(document)


def test_levels_are_told_apart_by_their_parts_and_numbers_by_their_value(write):
    data = panel()[:8].assign(a=["p:q", "p"] * 4, b=["r", "q:r"] * 4)
    parts = [sixsums.fit(part, "y ~ x | a:b") for _, part in data.groupby("a")]
    assert sixsums.merge(parts).to_dict()["absorbed"] == {"a:b": 2}
    path = write("x,y,g\n1,2,1.5\n2,1,1.50\n3,5,2\n5,4,2.0\n4,4,2.00\n")
    assert sixsums.fit(path, "y ~ x | g").to_dict()["absorbed"] == {"g": 2}


def test_a_row_that_counts_twice_is_no_singleton():
    data = pd.concat([panel(), panel()[:2].assign(person=[98, 99], k=[1, 2])])
    assert sixsums.fit(data, "y ~ x | person", counts="k").to_dict()["singletons"] == 1


def test_a_column_whose_products_cancel_keeps_its_digits():
    data = panel().eval("z = z + 1000000000")
    absorbed, plain = both(data, "x + I((z - 1000000020)^2)", ["person"], se="HC0")
    assert_same_terms(absorbed, plain)


def test_a_row_that_a_term_fits_by_itself_has_no_hc3_errors():
    for row in range(4):
        data = panel().assign(only=lambda data, row=row: (data.index == row) * 0.7)
        assert sixsums.fit(data, "y ~ x + only | person + year", se="HC3").std_error["x"] is None


def test_rows_that_were_left_out_stay_out_of_the_second_pass():
    data = panel()
    data.loc[:5, "x"] = np.nan
    fit = sixsums.fit(data, "y ~ x | year", cluster="person", where="z > 9")
    assert_same_terms(fit, sixsums.fit(data.dropna().query("z > 9"), "y ~ x | year", cluster="person"))


def test_overlaid_digits_are_carried_before_they_could_round():
    full = Digits({0: np.array([2.0**52 - 1])}, 2**52)
    assert Digits.overlaid([full] * 3, [np.zeros(1, int)] * 3, 1).total() == 3 * (2**52 - 1)


def test_an_event_study_is_measured_from_its_base_or_says_that_it_is_not():
    unit, period = np.divmod(np.arange(60), 4)
    data = {"unit": unit, "period": period, "treat": unit % 2, "y": np.sin(unit) + (unit % 2) * period**2}
    fit = sixsums.fit(data, "y ~ C(period, base=1):treat + treat | unit + period")
    assert [fit.coef[f"period[{k}]:treat"] for k in (0, 2, 3)] == pytest.approx([-1, 3, 8])
    assert not any("is not the base" in warning for warning in fit.warnings)
    unanchored = sixsums.fit(data, "y ~ C(period, base=1):treat | unit + period")
    assert any('"1" is not the base of period' in warning for warning in unanchored.warnings)


@pytest.mark.parametrize(("effects", "categories"), [("g", "C(g)"), ("g + t", "C(g) + C(t)")])
@pytest.mark.parametrize("seed", range(4))
def test_arbitrary_weights_on_one_large_effect_give_the_bits_of_the_exact_fit(effects, categories, seed):
    random, g = np.random.default_rng(seed), np.arange(3000) % 600
    x, z, noise = random.normal(size=(3, len(g)))
    data = {"g": g, "t": random.integers(0, 5, len(g)), "x": x + np.sin(g), "z": z, "w": random.random(len(g)) + 0.1}
    data["y"] = data["x"] + np.cos(g) + noise
    absorbed = sixsums.fit(data, f"y ~ x + z | {effects}", weights="w")
    exact = sixsums.fit(data, f"y ~ x + z + {categories}", weights="w")
    assert not is_exact(absorbed)
    assert absorbed.rss == exact.rss
    for term in "xz":
        assert (absorbed.coef[term], absorbed.std_error[term]) == (exact.coef[term], exact.std_error[term])
