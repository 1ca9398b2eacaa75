"""Second passes work on all groups at once, and give each group what it gets alone."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from oracle import Oracle

import sixsums
from sixsums.api import record
from sixsums.estimators.rowwise.forms import RowForms

GROUPS = 80
ROW_COLUMNS = ("fitted", "residual", "leverage", "standardized", "studentized", "cooks_distance")
PREDICTED = ("fit", "ci_low", "ci_high", "pi_low", "pi_high")


def grouped(kind="ordinary", rows=12):
    """Groups of unequal size, shuffled together."""
    random, n = np.random.default_rng(15), GROUPS * rows
    g = random.permutation(np.r_[np.arange(n // 2) % GROUPS, random.integers(0, GROUPS, n // 2)])
    x, z, noise = random.normal(size=(3, n))
    x, y = {
        "ordinary": (x, g + x + noise),
        "seconds": (1.7e9 + 30 * x, 1e6 + x + noise),
        "tight": (x, g + 3 * x + 1e-9 * noise),
        "scaled": (x * 1e-12, (x + noise) * 10.0 ** (g % 20)),
        "whole": (np.rint(9 * x), np.rint(9 * (x + noise))),
    }[kind]
    labels = {"kind": random.choice(["a", "b", "c"], n), "site": random.integers(0, 6, n)}
    return pd.DataFrame(
        {"g": g, "x": x, "z": z, "y": y, "w": random.uniform(0.1, 9, n), "k": 1 + g % 2 + (z > 0), **labels}
    )


@pytest.fixture
def set_up_alone(monkeypatch):
    """Gains an entry each time that one group is set up or summarised by itself."""
    calls = []

    def counting(call):
        return lambda *arguments, **options: calls.append(call) or call(*arguments, **options)

    monkeypatch.setattr(RowForms, "__init__", counting(RowForms.__init__))
    monkeypatch.setattr(record, "summarise", counting(record.summarise))
    return calls


def as_row(result):
    row = {name: result[name] for name in ("n", "rss", "sigma", "r2", "f", "f_p")}
    for term in result["terms"]:
        fields = {field: value for field, value in term.items() if field not in ("term", "note")}
        row |= {term["term"] + ("" if field == "estimate" else f"_{field}"): value for field, value in fields.items()}
    return row


def assert_groups_are_single_fits(data, model, fits, keys):
    table = fits.to_dicts()
    for key in keys:
        own, alone = as_row(fits[key].to_dict()), as_row(sixsums.fit(data[data.g == key], **model).to_dict())
        assert {name: table[key][name] for name in own} == own
        if model.get("se") == "HAC":
            # Alone, these errors are summed in float64.
            alone = {name: value and pytest.approx(value, rel=1e-10, abs=0) for name, value in alone.items()}
        assert own == alone


def assert_alike(found, expected, names):
    for name in names:
        scale = np.abs(expected["fit" if name in PREDICTED[1:] else name])
        if name not in ("fit", "fitted", "leverage"):
            scale = np.nanmax([*scale[np.isfinite(scale)], 0]) / 10
        with np.errstate(invalid="ignore"):
            is_close = np.abs(found[name] - expected[name]) <= 1e-10 * np.fmax(scale, np.abs(expected[name]))
        is_same = (found[name] == expected[name]) | (np.isnan(found[name]) & np.isnan(expected[name]))
        assert (is_close | is_same).all(), name


MODELS = [
    *({"formula": "y ~ x", "se": se} for se in ("HC0", "HC1", "HC2", "HC3", "HAC")),
    {"formula": "y ~ x + z", "se": "HC3", "weights": "w", "level": 0.8},
    {"formula": "y ~ x + z", "se": "HC1", "counts": "k"},
    {"formula": "y ~ 0 + x + log(w)", "se": "HC2", "sigma": "w"},
    {"formula": "y ~ 1", "se": "HC1"},
    {"formula": "y ~ x + kind", "se": "HC1"},
    {"formula": "y ~ x + C(kind, Sum)", "se": "HC3"},
    {"formula": "y ~ x + offset(z)", "se": "HC1", "unit": "y: degF -> degC", "floats": "decimal"},
    {"formula": "y ~ x", "cluster": "site"},
    {"formula": "y ~ x + kind", "cluster": "site", "se": "HC0", "counts": "k"},
    {"formula": "y ~ x + kind", "se": "HAC", "lags": 3, "weights": "w"},
    {"formula": "y ~ x + kind", "weights": "w"},
    {"formula": "y ~ x", "sigma": "w", "absolute_sigma": True},
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: " ".join(map(str, model.values())))
def test_each_group_gets_what_it_gets_alone(model, set_up_alone, tmp_path):
    data = grouped()
    fits = sixsums.fit_groups(data, by="g", **model)
    new = data.assign(x=2 * data.x)
    table, predicted, rows = fits.to_dicts(), fits.predict(new), fits.rows()
    # A group goes alone if its set of levels is rare, or if its mean lies just between two floats.
    most_alone = 30 if "kind" in model["formula"] else 3 if model["formula"] == "y ~ 1" else 0
    assert len(set_up_alone) <= most_alone
    keys = range(0, GROUPS, 16)
    assert_groups_are_single_fits(data, model, fits, keys)
    for key in keys:
        own = np.flatnonzero(data.g == key)
        assert_alike({name: predicted[name][own] for name in PREDICTED}, fits[key].predict(new.iloc[own]), PREDICTED)
        assert_alike({name: rows[name][own] for name in ROW_COLUMNS}, fits[key].rows(), ROW_COLUMNS)
    fits.save(tmp_path / "model.json")
    set_up_alone.clear()
    for copy in (sixsums.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fits))):
        assert copy.to_dicts() == table
        assert_alike(copy.predict(new), predicted, PREDICTED)
    assert len(set_up_alone) <= 2 * most_alone


@pytest.mark.parametrize("kind", ["seconds", "tight", "scaled", "whole"])
def test_hard_data_stay_in_arrays_and_match_fractions(kind, set_up_alone):
    data = grouped(kind)
    fits = sixsums.fit_groups(data, "y ~ x", by="g", se="HC3", weights="k")
    table, rows, predicted = fits.to_dicts(), fits.rows(), fits.predict(data)
    others = [sixsums.fit_groups(data, "y ~ x", by="g", **errors) for errors in ({"se": "HAC"}, {"cluster": "site"})]
    assert [each.to_arrow().num_rows for each in others] == [GROUPS, GROUPS]
    assert len(set_up_alone) <= 4
    for key in range(0, GROUPS, 9):
        own = np.flatnonzero(data.g == key)
        x, y, w = ([*map(Fraction, data[name][own])] for name in "xyk")
        exact = Oracle([[Fraction(1)] * len(own), x], y, w)
        errors = [table[key]["Intercept_std_error"], table[key]["x_std_error"]]
        assert errors == pytest.approx(exact.robust_errors(2), rel=1e-13, abs=0)
        assert rows["leverage"][own] == pytest.approx(np.array(exact.leverages(), float), rel=1e-13, abs=0)
        assert rows["residual"][own] == pytest.approx(np.array(exact.residuals, float), rel=1e-11, abs=0)
        fitted = [float(value - residual) for value, residual in zip(y, exact.residuals, strict=True)]
        assert predicted["fit"][own] == pytest.approx(fitted, rel=1e-11, abs=0)
    for each, errors in zip(others, ({"se": "HAC"}, {"cluster": "site"}), strict=True):
        for key in (3, 40):
            alone = sixsums.fit(data[data.g == key], "y ~ x", **errors)
            assert each[key].std_error == pytest.approx(alone.std_error, rel=1e-10, abs=0)


@pytest.mark.parametrize("kind", ["seconds", "tight", "outlier", "collinear"])
def test_long_groups_take_floats_only_where_those_will_do(kind, set_up_alone):
    data, formula = grouped(kind if kind in ("seconds", "tight") else "ordinary", rows=45), "y ~ x + z"
    data = data.assign(g=data.g % 5, y=data.y - data.g * (kind != "seconds"))
    if kind == "outlier":
        data.loc[7, "z"] = 1e6
    if kind == "collinear":
        data.z = data.x + 1e-4 * data.z
    fits = sixsums.fit_groups(data, formula, by="g", se="HC3")
    table, rows, predicted = fits.to_dicts(), fits.rows(), fits.predict(data)
    assert not set_up_alone
    for key in {0, int(data.g[7])}:
        own = np.flatnonzero(data.g == key)
        alone = sixsums.fit(data.iloc[own], formula, se="HC3")
        assert table[key]["x_std_error"] == pytest.approx(alone.std_error["x"], rel=1e-10, abs=0)
        assert_alike({name: rows[name][own] for name in ROW_COLUMNS}, alone.rows(), ROW_COLUMNS)
        assert_alike({name: predicted[name][own] for name in PREDICTED}, alone.predict(data.iloc[own]), PREDICTED)


def test_zeros_among_whole_numbers_are_proved_in_arrays(set_up_alone):
    data = grouped().assign(x=lambda frame: frame.site, y=lambda frame: 1 * (frame.z > 1.2))
    fits = sixsums.fit_groups(data, "y ~ x", by="g", se="HC2")
    rows, predicted = fits.rows(), fits.predict(data)
    assert not set_up_alone
    is_varied = data.groupby("g").y.transform("max") == 1
    is_special = is_varied & ((predicted["fit"] == 0) | np.isinf(rows["studentized"]))
    assert ((is_varied & (predicted["fit"] == 0)).any(), np.isinf(rows["studentized"]).any()) == (True, True)
    for key in set(data.g[is_special]):
        own = np.flatnonzero(data.g == key)
        assert_alike({name: rows[name][own] for name in ROW_COLUMNS}, fits[key].rows(), ROW_COLUMNS)
    # Between the whole numbers, a fitted value may be as small as it likes.
    line = sixsums.fit_groups(data.assign(y=data.x), "y ~ x", by="g")
    assert line.predict(data.assign(x=1e-40))["fit"].tolist() == [1e-40] * len(data)


@pytest.mark.parametrize("errors", [{"se": "HC3"}, {"se": "HAC"}, {"cluster": "site"}], ids=str)
def test_a_polynomial_too_collinear_for_double_doubles_goes_alone(errors):
    data, model = grouped(rows=20), {"formula": "y ~ x + I(x^2) + I(x^3) + I(x^4)", **errors}
    data = data[data.g < 5].assign(x=lambda frame: 1_700_000_000 + np.rint(9 * frame.x).astype(int))
    fits = sixsums.fit_groups(data, by="g", **model)
    assert_groups_are_single_fits(data, model, fits, [2])
    own = np.flatnonzero(data.g == 2)
    assert_alike(
        {name: fits.predict(data)[name][own] for name in PREDICTED}, fits[2].predict(data.iloc[own]), PREDICTED
    )


def with_odd_groups():
    odd = [
        ([1], [2]),
        ([1, 2], [2, 5]),
        ([3, 3, 3, 3], [1, 2, 4, 8]),
        ([1, 2, 3, 4], [3, 5, 7, 9]),
        ([1, 2, 3, 4], [7, 7, 7, 7]),
        ([0, 0, 0, 1], [1, 2, 4, 9]),
        ([1, 2, 3, 5, 1e17], [1, 2, 4, 3, 9]),
        ([1, 2, 3, 4, 5], [2, 4, 6, 8, 1e15]),
        ([1e-200, 2e-200, 4e-200, 5e-200], [1e200, 3e200, 2e200, 7e200]),
        ([-1, 0, 1, 1e-300], [-2, 0, 2, 2e-300]),
        ([-3, 0, 3, 0], [-1, 1, 1, -1]),
        ([1, 2, 4], [1, 3, 2]),
    ]
    frames = (
        pd.DataFrame({"g": GROUPS + k, "x": x, "y": y, "site": np.arange(len(x)) % (1 + k % 3)}, dtype=float)
        # The solver leaves a kind of which there are very few to single fits.
        for k, (x, y) in enumerate(odd * 4)
    )
    return pd.concat([grouped()[["g", "x", "y", "site"]], *frames], ignore_index=True).astype({"g": int})


@pytest.mark.parametrize(
    "errors", [{}, {"se": "HC1"}, {"se": "HC3"}, {"se": "HAC", "lags": 3}, {"cluster": "site"}], ids=str
)
@pytest.mark.parametrize("is_compiled", [False, True], ids=["Python", "kernel"])
def test_odd_groups_among_ordinary_ones(errors, is_compiled, monkeypatch):
    monkeypatch.setattr("sixsums.estimators.batch_solver.is_compiled", lambda *_: is_compiled)
    data, model = with_odd_groups(), {"formula": "y ~ x", **errors}
    fits = sixsums.fit_groups(data, by="g", **model)
    keys, rows, predicted = range(GROUPS - 1, GROUPS + (len(fits) - GROUPS) // 4), fits.rows(), fits.predict(data)
    assert_groups_are_single_fits(data, model, fits, keys)
    for key in keys:
        own = np.flatnonzero(data.g == key)
        alone = sixsums.fit(data.iloc[own], **model)
        assert fits[key].warnings == alone.warnings
        assert_alike({name: predicted[name][own] for name in PREDICTED}, fits[key].predict(data.iloc[own]), PREDICTED)
        assert_alike({name: rows[name][own] for name in ROW_COLUMNS}, alone.rows(), ROW_COLUMNS)


@pytest.mark.parametrize("errors", [{"se": "HC3"}, {"se": "HAC", "lags": 4}, {"cluster": "site"}], ids=str)
def test_chunks_change_nothing(errors, write, small_chunks):
    data = grouped().round(3)
    streamed = sixsums.fit_groups(write(data.to_csv(index=False)), "y ~ x + kind", by="g", **errors).to_pandas()
    whole = sixsums.fit_groups(data, "y ~ x + kind", by="g", floats="decimal", **errors).to_pandas()
    pd.testing.assert_frame_equal(streamed, whole, rtol=1e-11, atol=0)


def test_predictions_say_what_they_said_one_by_one():
    data = grouped()
    data.loc[data.g < 10, "kind"] = data.kind.replace("c", "a")
    fits = sixsums.fit_groups(data, "log(w) ~ x + kind", by="g")
    new = data.assign(x=2 * data.x)
    ranges = data.groupby("g").x
    outside = (new.x < ranges.transform("min")) | (new.x > ranges.transform("max"))
    predicted = fits.predict(new, back_transform=True)
    assert f"Extrapolation in {outside.sum()} rows: x lies outside the fitted range of its group." in predicted.notes
    assert predicted["pi_low"] == pytest.approx(np.exp(fits.predict(new)["pi_low"]))
    with pytest.raises(sixsums.DataError, match='has not seen the level "d"'):
        fits.predict(data.assign(kind="d"))
    with pytest.raises(sixsums.DataError, match='"g" = "99"'):
        fits.predict(data.assign(g=99))
    is_lacking = (data.g < 10) | (data.g == 20)
    fits = sixsums.fit_groups(data.assign(w=data.w.where(data.g != 20)), "log(w) ~ x + kind", by="g")
    partly = fits.predict(data.assign(kind="c"))
    assert np.isnan(partly["fit"]).tolist() == is_lacking.tolist()
    assert any(note.startswith(f"No prediction in {is_lacking.sum()} rows: the group has no") for note in partly.notes)


@pytest.mark.parametrize("count", [2, 200], ids=["one by one", "together"])
def test_a_prediction_from_a_group_that_dropped_a_term_says_so(count):
    random, g = np.random.default_rng(3), np.arange(6 * count) // 6
    a, b, y = random.normal(size=(3, len(g)))
    data = pd.DataFrame({"g": g, "a": a, "b": np.where(g, b, 2 * a), "y": y})
    fits = sixsums.fit_groups(data, "y ~ a + b", by="g")
    assert any(note.startswith("Dropped terms count as zero") for note in fits.predict(data).notes)
    assert not fits.predict(data[g > 0]).notes


@pytest.mark.parametrize("count", [3, 200], ids=["few", "many"])
def test_what_is_amiss_with_the_errors_of_groups_is_said_of_them_all(count, tmp_path):
    random, row = np.random.default_rng(4), np.arange(8 * count)
    data = pd.DataFrame({"g": row // 8, "site": np.where(row < 8, 0, row % 4), "y": random.normal(size=len(row))})
    data["x"] = np.where(row < 8, row == 0, random.normal(size=len(row)))
    clustered = sixsums.fit_groups(data, "y ~ x", by="g", cluster="site")
    few, single = clustered.warnings
    assert few.startswith(f"There are only 4 clusters in {count - 1} groups.")
    assert single.endswith(f'in 1 group, whose own warnings say why. In "0": {clustered[0].warnings[0]}')
    assert "clustered by site within each group" in clustered.summary()
    clustered.save(tmp_path / "model.json")
    assert sixsums.load(tmp_path / "model.json").warnings == clustered.warnings
    robust = sixsums.fit_groups(data, "y ~ x", by="g", se="HC3")
    assert "A row has leverage 1" in robust.warnings[0]
    assert "which a merge does not have" in (robust + robust).warnings[0]
    assert not sixsums.fit_groups(data[row >= 8], "y ~ x", by="g", se="HC3").warnings


@pytest.mark.parametrize("errors", [{}, {"se": "HC2"}, {"se": "HAC", "lags": 2}, {"cluster": "site"}], ids=str)
def test_groups_of_one_row_or_with_a_constant_term_stay_in_arrays(errors, set_up_alone, tmp_path):
    data, model = grouped(), {"formula": "y ~ z + x", **errors}
    data = data[(data.g >= 20) | (data.groupby("g").cumcount() <= data.g // 10)]
    data = data.assign(z=np.where(data.g < 30, 1, data.z))
    fits = sixsums.fit_groups(data, by="g", **model)
    new = data.assign(z=data.z + 1)
    rows, predicted = fits.rows(), fits.predict(new)
    assert not set_up_alone
    table = fits.to_dicts()
    assert_groups_are_single_fits(data, model, fits, [9, 19, 29, 39])
    for key in (9, 19, 29):
        own = np.flatnonzero(data.g == key)
        assert table[key]["status"] == fits[key].warnings[0]
        assert fits[key].warnings == sixsums.fit(data.iloc[own], **model).warnings
        assert_alike({name: predicted[name][own] for name in PREDICTED}, fits[key].predict(new.iloc[own]), PREDICTED)
        assert_alike({name: rows[name][own] for name in ROW_COLUMNS}, fits[key].rows(), ROW_COLUMNS)
    fits.save(tmp_path / "model.json")
    loaded = sixsums.load(tmp_path / "model.json")
    assert loaded.to_dicts() == table
    assert_alike(loaded.predict(new), predicted, PREDICTED)


def test_f_is_undefined_where_two_levels_are_a_cluster_each():
    data, model = grouped(rows=4), {"formula": "y ~ I(site == 0) + I(site == 1)", "cluster": "site"}
    data = data.assign(g=data.g % 4)
    fits = sixsums.fit_groups(data, by="g", **model)
    assert [row["f"] for row in fits.to_dicts()] == [None] * 4
    assert_groups_are_single_fits(data, model, fits, [1])


def test_a_level_of_one_row_leaves_no_f_under_hac_errors_together_or_alone():
    data, model = grouped("scaled", rows=8), {"formula": "y ~ 0 + kind + x", "se": "HAC"}
    assert (data[data.g == 58].kind == "a").sum() == 1
    fits = sixsums.fit_groups(data, by="g", **model)
    assert fits.to_dicts()[58]["f"] is None
    assert_groups_are_single_fits(data, model, fits, [58])


def test_a_weight_too_faint_for_float64_keeps_its_digits():
    data = grouped().assign(x=lambda frame: frame.x * np.where(frame.index == 0, 1e15, 1))
    data.loc[0, "w"] = 1.234e-320
    fits = sixsums.fit_groups(data, "y ~ x", by="g", weights="w", floats="decimal")
    assert fits.rows()["leverage"][0] == pytest.approx(fits[data.g[0]].rows()["leverage"][0], rel=1e-10, abs=0)


def test_nothing_underflows_or_overflows_unnoticed():
    data, model = grouped(), {"formula": "y ~ 0 + x", "se": "HC1", "weights": "w"}
    data = data[data.g < 5]
    fits, new = sixsums.fit_groups(data, by="g", **model), {"g": [2], "x": [1e-200], "w": [1]}
    assert fits.predict(new)["ci_low"] == pytest.approx(fits[2].predict(new)["ci_low"], rel=1e-10, abs=0)
    for scale in (1e-90, 1e85):
        scaled = data.assign(y=scale * data.y, w=scale * data.w)
        assert_groups_are_single_fits(scaled, model, sixsums.fit_groups(scaled, by="g", **model), [2])


def test_a_level_of_one_row_leaves_hc3_undefined(set_up_alone):
    data = grouped().assign(first=lambda frame: frame.groupby("g").cumcount() == 0)
    fits = sixsums.fit_groups(data, "y ~ x + C(first)", by="g", se="HC3")
    assert {row["x_std_error"] for row in fits.to_dicts()} == {None}
    assert not set_up_alone
    assert "leverage 1" in fits[0].warnings[0]


def test_a_cell_that_a_group_lacks_has_no_prediction():
    data = grouped(rows=30).assign(kind=lambda frame: frame.kind == "a")
    fitted = data.assign(x=np.where(data.kind, 2, data.x))
    predicted = sixsums.fit_groups(fitted, "y ~ x * C(kind)", by="g").predict(data)
    assert np.isnan(predicted["fit"]).tolist() == data.kind.tolist()


def test_a_merge_of_groups_has_no_robust_errors(set_up_alone):
    data = grouped()
    merged = sum(sixsums.fit_groups(data[k::2], "y ~ x", by="g", se="HC1") for k in (0, 1))
    set_up_alone.clear()
    table, predicted = merged.to_pandas(), merged.predict(data)
    assert not set_up_alone
    assert table[["x_std_error", "x_p", "f", "f_p"]].isna().all(axis=None)
    assert (table.x.notna().all(), np.isfinite(predicted["fit"]).all()) == (True, True)
    assert np.isnan(predicted["ci_low"]).all()
