"""Conditions compare by a column's type, and options do what they say or are refused."""

import math
import re

import pandas as pd
import pytest

import sixsums
from sixsums import DataError, ModelError

FRAME = pd.DataFrame(
    {
        "y": [1, 2, 4, 8],
        "dose": pd.Categorical([1, 10, 2, 20]),
        "g": pd.Categorical(["low", "high", "mid", None], ["low", "mid", "high"], ordered=True),
        "flag": pd.array([True, False, None, True], "boolean"),
        "note": ["bad", None, "ok", ""],
        "a": [1, None, 0, None],
        "b": [None, 1, None, 0],
        "day": pd.to_datetime(["2019-06-01", "2020-06-01", "2021-06-01", None]),
    }
)


@pytest.mark.parametrize(
    ("where", "kept", "dropped"),
    [
        ("dose < 5", 1 + 4, 0),
        ("5 > dose", 1 + 4, 0),
        ("dose in [10.0, 20]", 2 + 8, 0),
        ("dose > y", 2 + 8, 0),
        ("g >= 'mid'", 2 + 4, 1),
        ("flag == 'True'", 1 + 8, 0),
        ("flag == True", 1 + 8, 1),
        ("flag == 1", 1 + 8, 1),
        ("flag", 1 + 8, 1),
        ("not flag", 2, 1),
        ("flag & y > 1", 8, 1),
        ("note != 'bad'", 2 + 4 + 8, 0),
        ("note not in ['bad', 'ok']", 2 + 8, 0),
        ("note == ''", 2 + 8, 0),
        ("a == 1 | b == 1", 1 + 2, 2),
        ("!(a == 1 & b == 1)", 4 + 8, 2),
        ("is.na(a)", 2 + 8, 0),
        ("!is.na(note) & !is.na(day)", 1 + 4, 0),
        ("day > '2020-01-01'", 2 + 4, 1),
        (["y > 1", "a == 0 | b == 1"], 2 + 4, 1),
    ],
)
def test_a_condition_keeps_the_rows_that_r_keeps(where, kept, dropped):
    fit = sixsums.fit(FRAME, "y ~ 1", where=where)
    assert (fit.exact["Intercept"] * fit.n, fit.dropped) == (kept, dropped)


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("day > 2020", "in quotes"),
        ("2020 < day", "in quotes"),
        ("day in [2020, 2021]", "in quotes"),
        ("note < 5", "no number"),
        ("g > 'medium'", "no place in the order"),
        ("is.na(a + 1)", "name of a column"),
    ],
)
def test_a_condition_without_a_meaning_is_refused(where, words):
    with pytest.raises(ModelError, match=words):
        sixsums.fit(FRAME, "y ~ 1", where=where)


def test_is_na_in_a_formula():
    fit = sixsums.fit(FRAME, "y ~ is.na(a)")
    assert (fit.n, fit.slope, fit.predict(FRAME)["fit"].tolist()) == (4, 2.5, [2.5, 5, 2.5, 5])


def test_one_value_to_predict_at():
    fit = sixsums.fit(x=[1, 2], y=[2, 4])
    for value in ("21", 21, {"x": 21}, "x=21", [21]):
        assert [each["fit"] for each in fit.at(value)["predictions"]] == [42]


@pytest.mark.parametrize(
    ("units", "factor"),
    [
        ("rpm -> Hz", 1 / 60),
        ("kHz -> rpm", 60_000),
        ("rpm -> 1/s", 1 / 60),
        ("rpm -> rad/s", math.pi / 30),
        ("Hz -> rad/s", 2 * math.pi),
        ("Hz -> 1/min", 60),
        ("degree -> radian", math.pi / 180),
        ("degC -> K", 1),
    ],
)
def test_a_revolution_is_a_cycle(units, factor):
    assert sixsums.fit(x=[0, 1], y=[0, 1], unit=f"x: {units}").slope == pytest.approx(1 / factor, rel=1e-15)


@pytest.mark.parametrize("formula", ["y ~ a + y", "y ~ y + a", "y ~ a + Y"])
def test_the_response_is_no_predictor(formula):
    fit = sixsums.fit(FRAME, formula)
    assert (list(fit.coef), "left out" in fit.notes[-1]) == (["Intercept", "a"], True)


@pytest.mark.parametrize(("response", "slope"), [("log", lambda n: 1 / n), ("sqrt", lambda n: 0.5 / math.sqrt(n))])
def test_a_sigma_must_be_on_the_scale_of_the_response(response, slope):
    data = {"t": [0, 1, 2, 3], "N": [900, 410, 190, 100], "s": [30, 20, 14, 10]}
    formula = f"{response}(N) ~ t"
    with pytest.raises(ModelError) as caught:
        sixsums.fit(data, formula, sigma="s")
    carried, as_given = re.findall(r'say --sigma "(.*?)"', caught.value.for_command)
    right = {**data, "s": [s * slope(n) for s, n in zip(data["s"], data["N"], strict=True)]}
    expected = sixsums.fit(right, formula, sigma=as_given, absolute_sigma=True)
    assert dict(sixsums.fit(data, formula, sigma=carried, absolute_sigma=True).std_error) == pytest.approx(
        dict(expected.std_error)
    )
    with pytest.raises(ModelError):
        sixsums.fit(data, "log(N) ~ t", sigma="sqrt(N)")
    assert sixsums.fit(data, "I(N - t) ~ t", sigma="s").n == 4


@pytest.mark.parametrize("absent", ["a1", "b2"])
def test_a_cell_that_the_data_never_had_has_no_prediction(absent):
    cells = [cell for cell in ("a1", "a2", "b1", "b2") if cell != absent] * 2
    data = {"g": [c[0] for c in cells], "h": [f"k{c[1]}" for c in cells], "y": [1, 2, 4, 3, 4, 6]}
    fit = sixsums.fit(data, "y ~ g*h")
    new = fit.predict({"g": [absent[0], *data["g"][:3]], "h": [f"k{absent[1]}", *data["h"][:3]]})
    assert [row["fit"] for row in new.to_dicts()] == [None, 2, 3, 5]
    assert (math.isnan(new["ci_low"][0]), "no such combination" in new.notes[0]) == (True, True)
    assert fit.at({"g": absent[0], "h": f"k{absent[1]}"})["predictions"][0]["fit"] is None


def test_a_level_with_one_x_predicts_only_there():
    fit = sixsums.fit({"g": list("aaabb"), "x": [1, 2, 3, 0.7, 0.7], "y": [1, 2, 4, 5, 7]}, "y ~ g*x")
    assert [row["fit"] for row in fit.predict({"g": ["b", "b"], "x": [0.7, 1]}).to_dicts()] == [6, None]


def test_too_large_a_count_names_its_limit():
    with pytest.raises(DataError, match="limit of 1,000,000,000,000"):
        sixsums.fit(x=[1, 2], y=[1, 2], counts=[1, 10**13])


def test_a_level_that_no_row_has_is_pointed_out(tmp_path, small_chunks):
    path = tmp_path / "sites.csv"
    path.write_text("site,x,y\n" + "".join(f"north,{k},{k % 7}\n" for k in range(3000)) + "south,1,2\n")
    assert not sixsums.fit(path, "y ~ x", where="site != 'south'").notes
    for where in ("site != 'sotuh'", "not 'sotuh' == site and x > 1", "site not in ['south', 'sotuh']"):
        (note,) = sixsums.fit(path, "y ~ x", where=where).notes
        assert note.endswith('names "sotuh", which no row has in site. Check the spelling.')
    with pytest.raises(sixsums.DataError, match=r'no rows to fit.*"nroth", which no row has'):
        sixsums.fit(path, "y ~ x", where="site == 'nroth'")
