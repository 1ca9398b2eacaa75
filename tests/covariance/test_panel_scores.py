"""The kernel's sweep for the clustered scores of a panel, and the cases that it must hand back."""

import numpy as np
import pandas as pd
import pytest
from panels import assert_same_terms, both, close, panel

import sixsums
from sixsums.covariance import nested
from sixsums.exact.sums import engines
from sixsums.passes.revisit import gather

pytestmark = pytest.mark.filterwarnings("ignore::sixsums.DroppedTermWarning")


@pytest.fixture
def swept(monkeypatch):
    """Use the kernel whatever the size, and return a list that gains the number of rows of each sweep for scores."""
    from sixsums.exact.kernel import engine, panels

    sweeps, sweep = [], panels.cluster_scores
    monkeypatch.setattr(engines, "engine", lambda work: engine)
    monkeypatch.setattr(panels, "cluster_scores", lambda *given: sweeps.append(len(given[0][0])) or sweep(*given))
    return sweeps


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"counts": "k"}, {"floats": "decimal", "where": "z > 3"}])
@pytest.mark.parametrize("cluster", ["person", "firm:year", ["firm", "person"]])
def test_the_kernel_gives_the_clustered_errors_of_the_columns(swept, monkeypatch, options, cluster):
    monkeypatch.setattr(nested, "CELLS_AT_ONCE", 2400)
    data = panel(700, firms=30).round(4)
    data["person"] *= 3
    data["x"] = 1e-20 * (data.x + 100)
    lone = data[:2].assign(person=[1, 500], firm="lone", k=1, z=9)
    options = {**options, "cluster": cluster, "se": "HC0"}
    absorbed = sixsums.fit(pd.concat([lone, data]), "y ~ x + z + g | year + person", **options)
    assert len(swept) == 2
    assert absorbed.to_dict()["singletons"] == 2
    plain = sixsums.fit(data, "y ~ C(year) + C(person) + x + z + g", **options)
    if isinstance(cluster, str):
        assert_same_terms(absorbed, plain)
    else:
        # With two ways, the repair of negative variances depends on which columns there are.
        monkeypatch.setattr(nested._Gatherer, "_by_kernel", lambda *_: None)
        assert_same_terms(absorbed, sixsums.fit(data, "y ~ x + z + g | year + person", **options))


@pytest.mark.parametrize("column", ["x", "y"])
def test_the_kernel_is_not_trusted_with_columns_that_cancel(swept, column):
    data = panel()
    data[column] += 1e11 * np.cos(data.person)
    assert_same_terms(*both(data, "x + z", ["person", "year"], cluster="firm", se="HC0"))


def test_an_effect_that_is_nested_in_the_first_rows_only_takes_its_degrees_of_freedom(swept, monkeypatch):
    data = pd.concat([panel()[:1].assign(person=99), panel()], ignore_index=True).eval("team = person // 3")
    split = data.assign(team=np.r_[data.team[:-1], 50])
    expected = [sixsums.fit(each, "y ~ x | person", cluster="team") for each in (data[1:], split[1:])]
    monkeypatch.setattr(nested, "_FIRST_ROWS", 100)
    for each, fit in zip((data, split), expected, strict=True):
        assert_same_terms(sixsums.fit(each, "y ~ x | person", cluster="team"), fit)


def test_a_perfect_fit_has_no_residuals_and_no_errors(swept):
    data = panel().eval("y = 5 * z + 7 * person").eval("x = 3 * z")
    fit = sixsums.fit(data, "y ~ x | person", cluster="firm")
    assert not np.any(fit.residuals)
    assert not fit.std_error["x"]


def test_the_kernel_is_not_trusted_with_terms_that_nearly_cancel_each_other(swept):
    data = panel()
    data["y"] -= sixsums.fit(data, "y ~ x + z | person").coef["x"] * data.x
    data["near"] = data.z + 1e-9 * data.x
    sixsums.fit(data, "y ~ z + near | person", cluster="firm")
    assert not swept


def test_a_level_that_is_new_in_the_second_pass_is_not_passed_over(swept):
    fit = sixsums.fit(panel(), "y ~ x | person", cluster="firm")
    changed = sixsums.fit(panel().replace({"person": {7: 77}}), "y ~ x | person")._source
    gatherer = nested._Gatherer(fit._record.estimate(), fit._record.inference)
    with pytest.raises(sixsums.DataError, match="a level that the fit does not have"):
        gather(fit._record.design, fit._record.sums, changed, lambda _: gatherer)


def test_the_largest_columns_and_weights_have_scores_that_float64_holds(swept):
    data, scale = panel(), 2.0**180
    large = data.assign(y=data.y * scale, w=data.w * scale)
    fit, usual = (sixsums.fit(each, "y ~ x | person", weights="w", cluster="firm") for each in (large, data))
    close(fit.std_error["x"], usual.std_error["x"] * scale)


def test_scores_that_float64_cannot_hold_are_refused(swept):
    # But for its first value, y is orthogonal to x, so the slope is about 1e-301.
    data = {"x": [1, -1, 1, -1] * 2, "y": [1e-300, 0, 1, 1, 2, 2, 5, 5], "g": [0] * 4 + [1] * 4, "c": [0, 1, 2, 3] * 2}
    with pytest.raises(sixsums.DataError, match="differ too much in size"):
        sixsums.fit(data, "y ~ x | g", cluster="c")


def test_few_rows_of_many_clusters_take_a_short_table(swept, monkeypatch):
    data = panel().assign(team=np.arange(240) * 7 % 200)
    expected = sixsums.fit(data, "y ~ x + z | person", cluster="team")
    monkeypatch.setattr(nested, "CELLS_AT_ONCE", 300)
    assert_same_terms(sixsums.fit(data, "y ~ x + z | person", cluster="team"), expected)
