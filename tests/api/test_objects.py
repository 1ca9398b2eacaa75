"""The objects that users hold behave as Python's and pandas' own do."""

import datetime
import inspect
import json
import pickle
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pytest
from conftest import CARS

import sixsums
from sixsums import SixsumsError
from sixsums.options.fitting import FitOptions

FRAME = pd.read_csv(CARS).set_axis([f"car {k}" for k in range(50)])


def test_help_shows_every_keyword_with_its_type_and_meaning():
    parameters = inspect.signature(sixsums.fit).parameters
    assert FitOptions.__optional_keys__ <= parameters.keys()
    assert (parameters["lags"].annotation, parameters["level"].default) == (int | None, 0.95)
    assert [key for key in FitOptions.__optional_keys__ if key not in sixsums.fit.__doc__] == []
    with pytest.raises(TypeError, match="'weight'"):
        sixsums.fit(CARS, weight="speed")


def test_the_statistics_and_tables_are_those_of_the_json():
    fit = sixsums.fit(FRAME, "dist ~ speed + I(speed^2)")
    expected = fit.to_dict()
    assert all(getattr(fit, key) == expected[key] for key in ("adj_r2", "f", "f_p", "aic", "bic", "df_resid"))
    tables = fit.to_dicts(), fit.to_pandas().to_dict("records"), fit.to_arrow().to_pylist(), fit.to_polars().to_dicts()
    assert all(table == expected["terms"] for table in tables)


def test_coefficients_are_a_dict_that_knows_the_formula():
    fit = sixsums.fit(FRAME.assign(g=np.arange(50) % 2), "dist ~ I(speed**2) + np.log(speed) + C(g)")
    assert json.loads(json.dumps(fit.coef)) == pickle.loads(pickle.dumps(fit.coef)) == fit.coef
    assert [fit.coef[name] for name in ("Intercept", "I(speed**2)", "np.log(speed)", "C(g)[1]")] == [*fit.coef.values()]
    with pytest.raises(KeyError):
        fit.coef["speed"]


def test_answers_have_attributes_and_keys_and_print_as_text():
    fit = sixsums.fit(CARS)
    for answer in (fit.check(), fit.compare("dist ~ 1"), fit.test("speed = 3"), fit.derive("1/speed"), fit.at(21)):
        assert all(answer[key] is getattr(answer, key) for key in answer)
        assert ("{" not in repr(answer), "<" in answer._repr_html_()) == (True, True)
        assert json.loads(json.dumps(answer.to_dict())) == pickle.loads(pickle.dumps(answer)).to_dict()


def test_tables_of_rows_keep_the_index():
    frame = FRAME.assign(dist=FRAME.dist.where(FRAME.index != "car 3"), g=np.arange(50) % 2)
    fit = sixsums.fit(frame, "dist ~ speed")
    pd.testing.assert_series_equal(fit.fitted + fit.residuals, frame.dist, check_names=False)
    assert fit.rows().to_pandas().index.equals(frame.index)
    assert fit.predict(frame[7:9]).to_pandas().index.tolist() == ["car 7", "car 8"]
    assert ("fit" in fit.predict([1]), "fat" in fit.predict([1])) == (True, False)
    assert sixsums.fit(x=frame.speed, y=frame.dist).residuals.index.equals(frame.index)
    assert sixsums.fit_groups(frame, "dist ~ speed", by="g")[1].residuals.index.equals(frame.index[1::2])
    assert isinstance(sixsums.fit(CARS).residuals, np.ndarray)


@pytest.mark.parametrize(
    "keys",
    [
        [1, 2],
        [1.0, 2.0],
        [0.5, 2.0],
        ["1", "2"],
        ["01", "1"],
        [False, True],
        [datetime.date(2026, 1, 1), datetime.date(2026, 2, 1)],
        [datetime.datetime(2026, 1, 1), datetime.datetime(2026, 1, 2)],
        [datetime.datetime(2026, 1, 1), datetime.datetime(2026, 1, 1, 12)],
    ],
    ids=str,
)
def test_group_keys_keep_their_type(tmp_path, keys):
    fits = sixsums.fit_groups(FRAME.assign(g=keys * 25), "dist ~ speed", by="g")
    fits.save(tmp_path / "fits.json")
    for each in (fits, sixsums.load(tmp_path / "fits.json")):
        assert [(key, type(key)) for key in each] == [(key, type(key)) for key in keys]
        assert each.to_pandas()["g"].tolist() == keys
        assert each[keys[1]].coef == sixsums.fit(FRAME[1::2]).coef


def test_intervals_read_as_pandas_prints_them():
    fit = sixsums.fit(FRAME.assign(band=pd.cut(FRAME.speed, [0, 9, 15.5, 25])), "dist ~ band")
    assert [*fit.coef] == ["Intercept", "band[(9, 15.5]]", "band[(15.5, 25]]"]


def test_a_group_can_do_all_that_a_fit_can(tmp_path):
    fits = sixsums.fit_groups(FRAME.assign(g=["a", "b"] * 25), "dist ~ speed", by="g", se="HC3")
    member, alone = fits["b"], sixsums.fit(FRAME[1::2], "dist ~ speed", se="HC3")
    assert isinstance(fits, Mapping)
    assert (dict(fits).keys(), fits.get("c")) == ({"a", "b"}, None)
    assert member.check().press == alone.check().press
    assert member.compare("dist ~ 1") == alone.compare("dist ~ 1")
    assert member.rows()["leverage"].tolist() == alone.rows()["leverage"].tolist()
    assert len(member.plot().axes[0].collections) == len(alone.plot().axes[0].collections)
    member.save(tmp_path / "b.json")
    assert sixsums.load(tmp_path / "b.json").to_dict() == alone.to_dict()


@pytest.mark.parametrize(
    ("call", "keyword", "flag"),
    [
        (lambda path: sixsums.fit(path("x;y\n1,234;2\n2,345;3\n")), "decimal=", "--decimal"),
        (lambda path: sixsums.fit(path("x,y\n1,2\nn.d.,3\n4,5\n"), "y ~ log(x)"), 'missing="n.d."', "--missing"),
        (lambda path: sixsums.fit(CARS, lags=2), 'se="HAC"', "--se HAC"),
    ],
)
def test_an_error_names_the_keyword(write, call, keyword, flag):
    with pytest.raises(SixsumsError) as caught:
        call(write)
    assert (keyword in str(caught.value), "--" in str(caught.value)) == (True, False), caught.value
    assert flag in caught.value.for_command


def test_a_dropped_term_warns_at_the_callers_line():
    with pytest.warns(sixsums.DroppedTermWarning, match="double") as caught:
        sixsums.fit(FRAME.assign(double=2 * FRAME.speed), "dist ~ speed + double")
    assert caught[0].filename == __file__


def test_a_frame_as_the_response_gets_a_message():
    with pytest.raises(SixsumsError, match="y"):
        sixsums.fit(x=FRAME[["speed"]], y=FRAME)


def test_a_keyword_at_its_default_changes_nothing():
    labels, parameters = list("abcde") * 10, inspect.signature(sixsums.fit).parameters
    defaults = {key: parameters[key].default for key in FitOptions.__optional_keys__ - {"cluster"}}
    expected = sixsums.fit(FRAME, cluster=labels).to_dict()
    assert sixsums.fit(FRAME, cluster=labels, **defaults).to_dict() == expected


def test_labels_word_the_sentence_on_the_slope(run):
    assert "Pace" in run("fit", CARS, "--x-label", "Pace", "--plot", "fit.svg").out
    assert "Length" in sixsums.fit(CARS).summary(y_label="Length")


def test_totals_refuse_what_needs_rows_without_advice_that_fit_cannot_take(run):
    assert "which --sums do not give" in run("fit", "--sums", "n=3,x=6,y=6,xx=14,xy=13,yy=14", "--check").err


def test_the_report_of_absorbed_effects_counts_singletons_and_lists_the_levels(run, write):
    data = write("y,x,g\n1,0,a\n3,1,a\n6,0,b\n8,1,b\n11,2,b\n9,5,c\n")
    text = " ".join(run("fit", data, "y ~ x | g", "--effects").out.split())
    assert "5 rows used, 1 alone in a level of an effect. The effects of g (2 levels) are absorbed." in text
    effects = run("fit", data, "y ~ x | g", "--effects", "--format", "json").json["effects"]
    assert {row["level"]: row["estimate"] for row in effects} == pytest.approx({"a": 2 - 1.2, "b": 25 / 3 - 2.4})
