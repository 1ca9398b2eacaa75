"""A fit with sum contrasts is the fit of their columns written out by hand."""

import numpy as np
import pytest

import sixsums

RANDOM = np.random.default_rng(8)
DATA = {
    "g": RANDOM.choice([*"abc"], 60),
    "h": RANDOM.choice([*"uvw"], 60),
    "x": RANDOM.integers(0, 9, 60),
    "y": RANDOM.integers(0, 99, 60),
    "w": RANDOM.integers(1, 4, 60),
    "firm": np.arange(60) % 20,
}
DATA |= {level: (DATA["g"] == level) * 1 - (DATA["g"] == "c") for level in "ab"}
DATA |= {level: (DATA["h"] == level) * 1 - (DATA["h"] == "w") for level in "uv"}
BY_HAND = "y ~ a + b + u + v + x + a:u + b:u + a:v + b:v + a:x + b:x"
CODED = "y ~ C(g, Sum) * C(h, contr.sum) + C(g, Sum) * x"


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"se": "HC3"}, {"se": "HAC"}, {"cluster": "firm"}])
def test_all_results_are_those_of_the_columns_by_hand(options, tmp_path):
    coded, plain = (sixsums.fit(DATA, formula, **options) for formula in (CODED, BY_HAND))
    assert [*coded.exact.values()] == [*plain.exact.values()]
    assert coded.vcov == pytest.approx(plain.vcov, rel=1e-9)
    assert coded.rows()["cooks_distance"] == pytest.approx(plain.rows()["cooks_distance"], rel=1e-9)
    assert coded.check().breusch_pagan.p == pytest.approx(plain.check().breusch_pagan.p, rel=1e-9)
    assert coded.compare("y ~ h + C(g, Sum)").f == pytest.approx(plain.compare("y ~ u + v + a + b").f, rel=1e-9)
    coded.save(tmp_path / "model.json")
    loaded = sixsums.load(tmp_path / "model.json")
    assert loaded.predict(DATA)["ci_low"] == pytest.approx(plain.predict(DATA)["ci_low"], rel=1e-9)


def test_the_names_and_the_meaning():
    fit = sixsums.fit({"g": [*"aabbc"], "y": [1, 3, 4, 6, 11]}, "y ~ C(g, Sum)")
    assert fit.exact == {"Intercept": 6, "g[S.a]": -4, "g[S.b]": -1}
    assert fit.coef["C(g, Sum)[S.b]"] == -1
    assert fit.derive("-g[S.a] - g[S.b]").estimate == 5
    assert [*sixsums.fit(DATA, "y ~ 0 + C(g, Sum)").coef] == ["g[a]", "g[b]", "g[c]"]


def test_an_empty_cell_has_no_prediction():
    fit = sixsums.fit(DATA, "y ~ C(g, Sum) * C(h, Sum)", where="not (g == 'c' and h == 'u')")
    found = fit.predict({"g": ["c", "c"], "h": ["u", "v"]})["fit"]
    assert np.isnan(found[0])
    assert found[1] == pytest.approx(DATA["y"][(DATA["g"] == "c") & (DATA["h"] == "v")].mean())
