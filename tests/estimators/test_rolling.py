"""Each window has the bits of a fit of its rows."""

import io
import json
from datetime import timedelta
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from conftest import refused
from hypothesis import given, settings
from hypothesis import strategies as st
from windows import PREDICTORS, RESPONSES, assert_same_bits, dated, hard_data, single_fit

import sixsums
from sixsums import DataError, DroppedTermWarning, ModelError, UsageError, fit_rolling
from sixsums.inference import rolling

pytestmark = [
    pytest.mark.usefixtures("kernel"),
    pytest.mark.filterwarnings("ignore::sixsums.DroppedTermWarning"),
    pytest.mark.filterwarnings("ignore:.*means missing"),
]
MODELS = [
    {"formula": "y ~ x"},
    {"formula": "y ~ 0 + x"},
    {"formula": "y ~ 1"},
    {"formula": "y ~ x + z", "weights": "w"},
    {"formula": "y ~ x + I(z^2) + log(w)", "level": 0.9},
    {"formula": "y ~ x", "counts": "k"},
    {"formula": "y ~ I(x - 3) + offset(z)", "sigma": "w", "absolute_sigma": True},
    {"formula": "y ~ c + x"},
    {"formula": "y ~ C(c, Sum) * x", "unit": "x: mph -> km/h"},
    {"formula": "y ~ x", "floats": "decimal"},
    {"formula": "y ~ x + I(x/3)"},
]


def check(fits, data, windows, model):
    """Compare each of some rows with the single fit of the rows that a mapping gives for it."""
    table = fits.to_pandas()
    names = list(table.columns[list(table.columns).index("status") + 1 :])
    for row, rows in windows.items():
        assert table["status"].iloc[row] != "too few rows"
        assert_same_bits(table.iloc[row], single_fit(data.iloc[rows], **model), names)


@settings(max_examples=120)
@given(
    st.sampled_from(sorted(PREDICTORS)),
    st.sampled_from(sorted(RESPONSES)),
    st.sampled_from(MODELS),
    st.sampled_from([7, 16, 50, "expanding"]),
    st.integers(0, 10**6),
)
def test_a_window_has_the_bits_of_a_fit_of_its_rows(predictor, response, model, window, seed):
    data = hard_data(seed, 140, predictor, response)
    fits = fit_rolling(data, window=window, **model)
    fitted = np.flatnonzero(fits["status"] != "too few rows")
    rows = np.random.default_rng(seed).choice(fitted, min(5, len(fitted)), replace=False)
    check(fits, data, {row: slice(0 if window == "expanding" else row + 1 - window, row + 1) for row in rows}, model)


@pytest.mark.parametrize("window", [20, 700, "expanding"])
def test_nothing_drifts_over_many_blocks_and_threads_or_after_an_outlier(window, monkeypatch):
    monkeypatch.setattr(rolling, "_WINDOWS_AT_ONCE", 5000)
    data = hard_data(1, 12_000, "outlier")
    fits = fit_rolling(data, "y ~ x + z", window=window)
    length = len(data) if window == "expanding" else window
    rows = [2999, 3000, 3001, 3019, 3020, 3699, 3700, 3701, 4999, 5000, 5001, 9000, 11_999]
    check(fits, data, {row: slice(max(0, row + 1 - length), row + 1) for row in rows}, {"formula": "y ~ x + z"})
    assert fits.to_arrow() == fit_rolling(data, "y ~ x + z", window=window, threads=1).to_arrow()


@pytest.mark.parametrize("predictor", ["normal", "seconds", "nanoseconds", "walk", "whole", "stale", "outlier"])
@pytest.mark.parametrize("response", ["loose", "tight", "perfect", "whole"])
def test_every_window_is_the_same_without_the_kernel(predictor, response, without_kernel):
    data = hard_data(2, 1500, predictor, response)
    compiled = fit_rolling(data, "y ~ x", window=9).to_arrow()
    with without_kernel():
        assert fit_rolling(data, "y ~ x", window=9).to_arrow() == compiled


@pytest.mark.parametrize(
    ("predictor", "response", "most_in_doubt"),
    [
        *((predictor, "noise", 3) for predictor in ("normal", "seconds", "walk", "single")),
        ("nanoseconds", "noise", 25),
        ("whole", "whole", 300),
        ("walk", "perfect", 25),
        ("normal", "constant", 25),
        ("stale", "tight", 5000),
    ],
)
def test_hard_data_are_not_fitted_one_window_at_a_time(predictor, response, most_in_doubt, monkeypatch):
    doubts, singles, totals, singly = [], [], rolling.window_totals, rolling.WindowFitter._fit_singly
    monkeypatch.setattr(rolling, "window_totals", lambda *given: doubts.append(len(given[2])) or totals(*given))
    monkeypatch.setattr(rolling.WindowFitter, "_fit_singly", lambda *given: singles.append(1) or singly(*given))
    fit_rolling(hard_data(3, 5000, predictor, response), "y ~ x", window=10 if predictor == "stale" else 100)
    assert sum(doubts) <= most_in_doubt
    assert len(singles) <= 6


def with_exact_stretches(rows=3000):
    """Stretches of a stale x, a stale y, both, a perfect line, and a copy of x; some shorter than a window."""
    data = hard_data(8, rows)
    for start, length in enumerate([200, 35, 130, 260, 15, 90, 170, 45, 240, 110]):
        some = slice(300 * start, 300 * start + length)
        for name, values in [{"x": 1.5}, {"y": 0.3}, {"x": 0.0, "y": 7.0}, {"y": 2 * data.x}, {"z": data.x}][
            start % 5
        ].items():
            data.loc[some, name] = values
    data.loc[1000:1040, "x"], data.loc[1000:1040, "y"] = 0.5, 1.0
    steps = np.repeat(np.arange(1, 21) / 7, 5)
    data.loc[2850:2949, "x"], data.loc[2850:2949, "y"] = steps, 2 * steps
    return data


@pytest.mark.parametrize(
    "model",
    [
        *MODELS[:7],
        {"formula": "y ~ x + z"},
        {"formula": "y ~ x", "keep_all": True},
        {"formula": "y ~ x", "sigma": "w", "absolute_sigma": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("window", [2, 3, 20])
def test_runs_of_windows_with_an_exact_relation_equal_their_own_fits(model, window, monkeypatch):
    data = with_exact_stretches()
    monkeypatch.setattr(rolling, "LONGEST_RUNS", (64, 8))
    by_runs = fit_rolling(data, window=window, min_rows=2, **model).to_arrow()
    monkeypatch.setattr(rolling, "LONGEST_RUNS", ())
    assert by_runs == fit_rolling(data, window=window, min_rows=2, **model).to_arrow()


def test_windows_of_stale_values_are_settled_by_their_runs(monkeypatch):
    doubts, totals = [], rolling.window_totals
    monkeypatch.setattr(rolling, "window_totals", lambda *given: doubts.append(len(given[2])) or totals(*given))
    data = with_exact_stretches()
    fits = fit_rolling(data, "y ~ x", window=20)
    assert sum(doubts) < (fits["rss"] == 0).sum() / 2
    check(fits, data, {row: slice(row - 19, row + 1) for row in (100, 330, 700, 980, 1030, 1600)}, {"formula": "y ~ x"})


def test_without_errors_there_are_the_same_coefficients_and_no_more():
    data = hard_data(4, 300)
    bare, full = (fit_rolling(data, "y ~ x + c", window=30, errors=errors).to_pandas() for errors in (False, True))
    assert list(bare) == ["status", "n", "dropped", "Intercept", "x", "c[b]", "c[c]"]
    assert bare.equals(full[list(bare)])
    grouped = sixsums.fit_groups(data, "y ~ x + c", by="k").to_pandas()
    assert list(full) == list(grouped)[1:]


def test_a_window_is_fitted_once_it_is_full_or_has_the_rows_asked_for():
    data = {"x": [1, 2, 3, None, None, 6, 7], "y": [2, 4, 7, 9, 9, 11, 20]}
    fits = fit_rolling(data, window=3)
    assert fits["n"].tolist() == [1, 2, 3, 2, 1, 1, 2]
    assert fits["dropped"].tolist() == [0, 0, 0, 1, 2, 2, 1]
    np.testing.assert_array_equal(fits["x"], [np.nan, np.nan, 2.5, 3, np.nan, np.nan, 9])
    assert fit_rolling(data, window=3, min_rows=2)["x"][1] == 2
    assert list(fit_rolling(data, window=3, min_rows=3)["status"] == "ok") == [False, False, True, *[False] * 4]
    assert fit_rolling(data, window=3, min_rows=1)["status"][0] == "no estimate of x"


@pytest.mark.parametrize("by", [None, "firm", ["firm", "c"]])
@pytest.mark.parametrize(
    ("window", "earlier"),
    [
        ("30 days", pd.Timedelta(days=30)),
        ("600h", pd.Timedelta(hours=600)),
        (timedelta(weeks=4), pd.Timedelta(weeks=4)),
        (pd.Timedelta(days=29.5), pd.Timedelta(days=29.5)),
        ("2 months", pd.DateOffset(months=2)),
    ],
)
def test_a_span_holds_the_rows_of_its_group_since_then_in_any_order(window, earlier, by):
    data = dated().sample(frac=1, random_state=1)
    fits = fit_rolling(data, "y ~ x", window=window, on="when", by=by)
    assert fits.to_pandas().index.equals(data.index)
    assert (fits.to_pandas()["when"] == data["when"]).all()

    def rows_of(row):
        own, times = data.iloc[row], data["when"]
        is_before = (times < own["when"]) | ((times == own["when"]) & (np.arange(len(data)) <= row))
        is_alike = (data[np.atleast_1d(by)] == own[np.atleast_1d(by)]).all(axis=1) if by else True
        return np.flatnonzero(is_before & (times > own["when"] - earlier) & is_alike)

    rows = np.flatnonzero((fits["status"] == "ok") & (data["when"].dt.day < 29))[:6]
    assert len(rows) == 6
    check(fits, data, {row: rows_of(row) for row in rows}, {"formula": "y ~ x"})


def test_a_month_before_the_31st_is_the_end_of_a_shorter_one():
    days = pd.date_range("2023-01-01", "2023-04-30")
    fits = fit_rolling({"day": days, "y": np.arange(len(days))}, "y ~ 1", window="1 month", on="day")
    lengths = dict(zip(days.strftime("%m-%d"), fits["n"], strict=True))
    assert [lengths[day] for day in ("01-31", "02-28", "03-01", "03-28", "03-31", "04-30")] == [31, 31, 28, 28, 31, 31]


@pytest.mark.parametrize(("floats", "lengths"), [("decimal", {3}), ("binary", {3, 4})])
def test_a_span_of_numbers_is_measured_exactly(floats, lengths):
    data = {"depth": np.arange(60) / 10, "y": np.arange(60.0) ** 2}
    fits = fit_rolling(data, "y ~ depth", window="0.3 units", on="depth", floats=floats)
    assert set(fits["n"][3:]) == lengths
    if floats == "binary":
        depths = list(map(Fraction, data["depth"]))
        assert fits["n"].tolist() == [sum(0 <= d - other < Fraction(3, 10) for other in depths) for d in depths]


def test_rows_that_are_excluded_or_have_no_place_are_in_no_window():
    data = dated(120)
    data.loc[[5, 50], "firm"], data.loc[[7, 60], "when"] = None, pd.NaT
    fits = fit_rolling(data, "y ~ x", window=12, by="firm", on="when", where="k > 0")
    is_placed = (data["k"] > 0) & data["firm"].notna() & data["when"].notna()
    alone = fit_rolling(data[is_placed], "y ~ x", window=12, by="firm", on="when")
    assert fits.to_pandas()[is_placed].equals(alone.to_pandas())
    expected = np.where(data["k"] > 0, "no value of firm or when", "excluded by --where")
    assert (fits["status"] == expected)[~is_placed].all()
    assert np.isnan(fits["x"][~is_placed]).all()


def test_lags_and_given_knots_and_the_implied_model():
    data = dated(90).dropna()
    lagged = data.assign(before=data.groupby("firm")["y"].shift())
    fits = fit_rolling(data, "y ~ lag(y)", window=15, by="firm")
    np.testing.assert_array_equal(fits["lag(y)"], fit_rolling(lagged, "y ~ before", window=15, by="firm")["before"])
    spline = {"formula": "y ~ ns(w, knots=c(0.5), Boundary.knots=c(0, 1))"}
    check(fit_rolling(data, window=25, **spline), data, {40: slice(16, 41)}, spline)
    assert fit_rolling(data[["when", "x", "y"]], window=9, on="when", errors=False).columns[-1] == "x"
    assert "when" not in fit_rolling(data[["when", "x", "z", "y"]], "y ~ .", window=9, on="when").columns[1:]


@pytest.mark.parametrize(
    "options",
    [
        ["--window", "25"],
        ["--window", "300", "--min-rows", "5", "--no-errors"],
        ["--window", "expanding", "--by", "firm"],
        ["--window", "20 days", "--on", "when", "--by", "firm", "--where", "k > 0"],
        ["--window", "1.5 units", "--on", "depth", "--weights", "w"],
    ],
)
def test_a_stream_of_many_chunks_gives_the_table_of_the_whole(options, run, write, request):
    data = dated(500).round({"y": 3})
    # Some chunks read as integers, and others as decimals.
    data["z"] = [f"{value:.2f}" if row % 150 > 100 else str(round(9 * value)) for row, value in enumerate(data["z"])]
    path = write(data.to_csv(index=False))
    whole = run("roll", path, "y ~ x + z + c", *options, "--format", "json").json
    request.getfixturevalue("small_chunks")
    assert run("roll", path, "y ~ x + z + c", *options, "--format", "json").json == whole
    assert len(whole) == 500
    assert sum(row["status"] == "ok" for row in whole) > 300


def test_parts_of_other_types_are_joined_exactly_or_refused(tmp_path):
    def rolled(first, second):
        for name, x in (("a", first), ("b", second)):
            pd.DataFrame({"x": x, "y": [1.0, 2.0, 5.0]}).to_parquet(tmp_path / f"{name}.parquet")
        return fit_rolling(tmp_path, "y ~ x", window=4)["x"][-1]

    assert rolled([2**60 + 1, 2**60 + 3, 2**60 + 7], [2.0**60, 2.0**60 + 256, 2.0**60]) == float(
        sixsums.fit(x=[7, 0, 256, 0], y=[5, 1, 2, 5]).exact["x"]
    )
    days = np.array([0, 1, 3], "M8[D]")
    assert rolled(days.astype("M8[ms]"), days.astype("M8[us]")) == sixsums.fit(x=[3, 0, 1, 3], y=[5, 1, 2, 5]).coef["x"]
    with refused(DataError, "too fine for its range"):
        rolled((days + 200_000).astype("M8[ms]"), days.astype("M8[ns]"))
    with refused(DataError, "type changes"):
        rolled(np.float32([0.1, 0.2, 0.4]), [0.1, 0.2, 0.4])


def test_a_stream_keeps_no_more_than_its_windows(write, small_chunks, monkeypatch):
    held, fit = [], rolling.WindowFitter.fit
    monkeypatch.setattr(rolling.WindowFitter, "fit", lambda *given: held.append(given[1].timeline.count) or fit(*given))
    sixsums.save_rolling(io.BytesIO(), write(dated(1500).to_csv()), "y ~ x", window=40, by="firm", errors=False)
    assert len(held) > 5
    assert max(held) < 250


def test_every_format_holds_the_same_table(run, write, tmp_path):
    data = dated(60).assign(firm='a "b", c')
    arguments = ("roll", write(data.to_csv(index=False)), "y ~ x", "--window", "9", "--by", "firm")
    rows = run(*arguments, "--format", "json").json
    for name in ("out.json", "out.parquet", "out.csv"):
        assert run(*arguments, "-o", name).code == 0
    assert json.loads((tmp_path / "out.json").read_text()) == rows
    assert (tmp_path / "out.csv").read_text() == run(*arguments).out
    assert rows[0]["firm"] == 'a "b", c'
    for table in (pd.read_parquet("out.parquet"), pd.read_csv("out.csv")):
        assert table.equals(pd.DataFrame(rows))


@pytest.mark.parametrize("by", [[], ["--by", "firm"]])
def test_a_stream_out_of_order_is_refused_with_advice_that_works(by, run, write, small_chunks, tmp_path):
    data = dated(200)
    data.loc[150, "when"] = data["when"][0]
    arguments = ("roll", write(data.to_csv(index=False)), "y ~ x", "--window", "9", "--on", "when", *by, "-o", "o.csv")
    outcome = run(*arguments)
    assert (outcome.code, (tmp_path / "o.csv").exists()) == (1, False)
    assert 'line 152: "when" is less than in the row before' in outcome.err
    assert run(*arguments, "--sort").code == 0
    expected = fit_rolling("data.csv", "y ~ x", window=9, on="when", by=by[1:] or None)["x"]
    np.testing.assert_array_equal(pd.read_csv("o.csv")["x"], expected)


@pytest.mark.parametrize(
    ("keywords", "kind", "message"),
    [
        *(({"window": bad}, UsageError, "--window takes") for bad in (0, -3, 2.5, "soon", "3 m", "1.5 months", None)),
        ({"window": timedelta(0)}, UsageError, "--window takes"),
        ({"window": 1}, UsageError, "too short for 2 coefficients"),
        ({"min_rows": 10}, UsageError, "too short for --min-rows 10"),
        ({"window": "3 days"}, UsageError, "A span needs --on"),
        ({"window": "3 days", "on": "depth"}, UsageError, "their own units"),
        ({"window": "3 units", "on": "when"}, UsageError, "holds dates"),
        ({"on": "firm"}, UsageError, "holds text"),
        ({"on": "wen"}, DataError, "Did you mean"),
        ({"se": "HC1"}, UsageError, "--se is not for rolling fits"),
        ({"cluster": "firm"}, UsageError, "--cluster is not for rolling fits"),
        ({"penalty": "ridge"}, UsageError, "--penalty is not for rolling fits"),
        ({"errors": False, "level": 0.9}, UsageError, "do not go with --no-errors"),
        ({"formula": "y ~ x | firm"}, ModelError, "neither absorbed effects nor instruments"),
        ({"formula": "y ~ poly(w, 2)"}, ModelError, "learns from the rows"),
        ({"formula": "y ~ bs(w, df=5)"}, ModelError, "learns from the rows"),
        ({"formula": "y ~ log(z)"}, DataError, "is not defined"),
    ],
)
def test_what_is_refused(keywords, kind, message):
    with refused(kind, message):
        fit_rolling(dated(40), **{"formula": "y ~ x", "window": 9} | keywords)


def test_the_checks_of_a_fit_hold_for_a_rolling_one(run, write):
    data = hard_data(6, 60).round(2)
    with pytest.warns(DroppedTermWarning, match="twice"):
        fit_rolling(data.assign(twice=2 * data["x"]), "y ~ x + twice", window=9)
    data.loc[[9, 30], "x"] = -999
    outcome = run("roll", write(data.to_csv(index=False)), "y ~ x", "--window", "9")
    assert (outcome.code, outcome.out) == (1, "")
    assert "--missing -999" in outcome.err


def test_what_would_mislead_is_said_or_refused(run, write):
    data = dated(40)
    backwards = write(data[::-1].to_csv(index=False))
    for sort in ([], ["--sort"]):
        assert "Sort the data first" in run("roll", backwards, "y ~ lag(x)", "--window", "9", "--on", "when", *sort).err
    assert 'not checked against "when"' in run("roll", backwards, "y ~ x", "--window", "9").err
    with pytest.warns(UserWarning, match="No window was fitted"):
        fit_rolling(data, "y ~ x", window=100)
    with pytest.warns(UserWarning, match='both "north" and "North"'):
        fit_rolling(data.assign(firm=["north"] * 39 + ["North"]), "y ~ x", window=9, by="firm")
    with pytest.raises(KeyError, match="There are status, n"):
        fit_rolling(data, "y ~ x", window=9)["slope"]


@pytest.mark.parametrize("sort", [[], ["--sort"]])
def test_the_name_of_a_group_stays_text_in_a_spreadsheet(sort, run, write):
    path = write(dated(20).assign(firm="=cmd()", k=-1).to_csv(index=False))
    arguments = ("roll", path, "y ~ x", "--window", "9", "--by", "firm", "--by", "k", "--on", "depth", *sort)
    assert run(*arguments).out.splitlines()[1].startswith("'=cmd(),-1,")
    assert run(*arguments, "--format", "json").json[0]["firm"] == "=cmd()"
