"""Frames, Parquet, folders, workbooks and the files of statistical packages give the fit of their CSV."""

import datetime
import shlex
import uuid
import zipfile

import dask.dataframe as dd
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from conftest import posix_only, refused

import sixsums
from sixsums import DataError, UsageError
from sixsums.estimators.rowwise import influence
from sixsums.inference import calibration, prediction
from sixsums.read.folders import ADDED_COLUMNS

FRAME = pd.DataFrame({"x": [1.0, 2, 3, 4, 5, 6], "y": [2.0, 3, 7, 8, 9, 14], "w": [1, 2, 1, 3, 1, 2]})
SLOPE = sixsums.fit(FRAME, "y ~ x").slope


def noted(fit, words):
    return any(words in note for note in fit.notes)


def test_series_are_matched_by_their_index():
    x, y, w = FRAME.x, FRAME.y.sort_values(ascending=False), FRAME.w[::-1]
    assert sixsums.fit(x=x, y=y).slope == sixsums.fit({"x": x, "y": y}).slope == SLOPE
    assert sixsums.fit(x=FRAME[["x"]], y=y).slope == SLOPE
    for key in ("weights", "cluster"):
        assert sixsums.fit(FRAME, "y ~ x", **{key: w}).std_error == sixsums.fit(FRAME, "y ~ x", **{key: "w"}).std_error
    assert sixsums.fit_groups(FRAME, "y ~ x", by=w)[1].coef == sixsums.fit(FRAME, "y ~ x", where="w == 1").coef
    assert sixsums.fit(FRAME[2:], "y ~ x", weights=w).coef == sixsums.fit(FRAME[2:], "y ~ x", weights="w").coef


@pytest.mark.parametrize(
    "arguments",
    [
        {"x": FRAME.x, "y": FRAME.y.set_axis(range(1, 7))},
        {"x": FRAME.x.set_axis([0, 0, 1, 1, 2, 2]), "y": FRAME.y.set_axis([2, 2, 1, 1, 0, 0])},
        {"x": FRAME.x, "y": FRAME.y[::-1], "weights": np.ones(6)},
    ],
)
def test_series_that_cannot_be_matched_are_refused(arguments):
    with refused(DataError, r"index.*to_numpy"):
        sixsums.fit(**arguments)


@pytest.mark.parametrize(
    "index", [pd.RangeIndex(2000, 2012, 2, name="year"), pd.Index([9, 7, 8, 1, 2, 3], name="year")]
)
def test_an_index_is_a_column_only_when_it_is_named(tmp_path, index):
    frame = FRAME[["x", "y"]].set_axis(index)
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=4)
    for source in (frame, tmp_path / "a.parquet"):
        assert sixsums.fit(source, "y ~ .").formula == sixsums.fit(source).formula == "y ~ x"
        assert sixsums.fit(source, "y ~ year") == sixsums.fit(frame.reset_index(), "y ~ year")
    assert list(sixsums.fit(x=frame[["x"]], y=frame.y).coef) == ["Intercept", "x"]


@pytest.mark.parametrize("formula", ["y ~ x:flag", "y ~ 0 + flag", "y ~ I(x*flag)", "flag ~ x", "y ~ as.numeric(flag)"])
def test_a_boolean_column_is_a_category_everywhere(write, tmp_path, formula):
    frame = FRAME.assign(flag=[True, False, True, False, False, True])
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx")
    others = (frame.convert_dtypes(), pl.from_pandas(frame), tmp_path / "a.parquet", tmp_path / "a.xlsx")
    sources = (*others, frame, frame.to_dict("list"), write(frame.to_json(orient="records", lines=True), "a.jsonl"))
    expected = sixsums.fit(write(frame.to_csv()), formula).exact
    assert [sixsums.fit(source, formula).exact for source in sources] == [expected] * len(sources)
    assert len(expected) == 2 + (":" in formula)


def test_bare_booleans_are_0_and_1():
    fit = sixsums.fit(x=np.array([True, False, True]), y=[3, 1, 5])
    assert (fit.slope, fit.predict([True])["fit"].tolist()) == (3, [4])


@pytest.mark.parametrize("kind", ["str", object])
def test_stored_text_is_never_taken_for_numbers_on_a_guess(tmp_path, kind):
    frame = FRAME.assign(zip=pd.Series(["02134", "10001"] * 3, dtype=kind))
    frame.to_parquet(tmp_path / "a.parquet")
    for source in (frame, tmp_path / "a.parquet"):
        with refused(DataError, r"C\(zip\).*as.numeric\(zip\)"):
            sixsums.fit(source, "y ~ zip")
        assert list(sixsums.fit(source, "y ~ C(zip)").coef) == ["Intercept", "zip[10001]"]
        assert sixsums.fit(source, "y ~ as.numeric(zip)").slope == sixsums.fit(x=[2134, 10001] * 3, y=FRAME.y).slope


def test_text_that_starts_late_is_a_category(tmp_path):
    frame = pd.DataFrame({"g": pd.Series([None] * 1500 + ["a", "b", "b"], dtype=object), "y": np.arange(1503.0)})
    frame.to_parquet(tmp_path / "a.parquet")
    parts = dd.from_pandas(frame, npartitions=3)
    for source in (frame, tmp_path / "a.parquet", pl.from_pandas(frame).lazy(), parts, parts[parts.y > 1000]):
        assert sixsums.fit(source, "y ~ g").coef["g[b]"] == 1.5


def test_int96_does_not_wrap(tmp_path):
    table = pa.table({"x": [datetime.datetime(2024, 1, 1), datetime.datetime(9999, 12, 31)], "y": [1, 2]})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    assert sixsums.fit(tmp_path / "a.parquet").exact == sixsums.fit(table).exact


@pytest.mark.parametrize("period", ["M", "Q", "Q-MAR", "Y", "Y-JUN", "W", "W-MON", "W-SAT", "D", "h", "min", "s"])
def test_periods_in_parquet(tmp_path, period):
    frame = FRAME.assign(x=pd.period_range("1969-11-20", periods=6, freq=period))
    frame.to_parquet(tmp_path / "a.parquet")
    assert sixsums.fit(tmp_path / "a.parquet", "y ~ x").exact == sixsums.fit(frame, "y ~ x").exact


def test_categories_in_parquet(tmp_path):
    frame = FRAME.assign(g=pd.Categorical(["lo", "hi", "mid"] * 2, ["lo", "mid", "hi"]), w=FRAME.w.astype("category"))
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=2)
    for formula in ("y ~ g", "y ~ w"):
        assert list(sixsums.fit(tmp_path / "a.parquet", formula).exact.items()) == [
            *sixsums.fit(frame, formula).exact.items()
        ]


def test_uuids_are_labels(tmp_path):
    ids = [uuid.UUID(int=2**127 + k % 2) for k in range(6)]
    table = pa.table({"id": pa.array([each.bytes for each in ids], pa.uuid()), "y": FRAME.y})
    pq.write_table(table, tmp_path / "a.parquet")
    fit = sixsums.fit(tmp_path / "a.parquet", "y ~ id")
    assert fit.exact == sixsums.fit({"id": list(map(str, ids)), "y": FRAME.y}, "y ~ id").exact
    fit.save_rows(tmp_path / "rows.csv")
    assert str(ids[0]) in (tmp_path / "rows.csv").read_text()


def test_lists_of_mixed_values():
    assert sixsums.fit(x=[datetime.date(2024, 1, 1), datetime.datetime(2024, 1, 1, 12)], y=[0, 1]).slope == 2
    assert sixsums.fit(x=[1.125, "1,5"], y=[0, 3]).slope == 8
    assert sixsums.fit(x=[1.125, None, 2], y=[0, 3, 7], decimal=",").slope == 8


def test_dates_as_text_have_one_order_through_a_stream(tmp_path):
    table = pa.table({"x": ["01/02/2024", "02/02/2024", "13/02/2024"], "y": [1, 2, 13]})
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=2)
    assert sixsums.fit(tmp_path / "a.parquet").slope == 1


def test_a_code_for_missing_in_float32(tmp_path):
    frame = FRAME.assign(y=np.float32([2, 3, 7, 8, 9, -99.99]))
    frame.to_parquet(tmp_path / "a.parquet")
    with refused(DataError, r"--missing -99\.99;"):
        sixsums.fit(tmp_path / "a.parquet", "y ~ x")
    assert sixsums.fit(tmp_path / "a.parquet", "y ~ x", missing="-99.99").n == 5


@posix_only
def test_a_folder_counts_its_files_and_follows_links(tmp_path, write):
    write(FRAME[:3].to_csv(index=False), "all/1.csv")
    write(FRAME[3:].to_csv(index=False), "elsewhere/2.csv")
    (tmp_path / "all/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "all/again.csv").symlink_to(tmp_path / "all/1.csv")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "all")
    fit = sixsums.fit(tmp_path / "all", "y ~ x")
    assert (fit.n, fit.slope, noted(fit, "Read 2 files")) == (6, SLOPE, True)


@pytest.mark.parametrize("name", ["0.csv", "rows.parquet"])
def test_a_folder_does_not_read_a_fits_own_output(run, write, name):
    folder = write(FRAME.to_csv(index=False), "all/1.csv").parent
    for _ in range(2):
        outcome = run("fit", folder, "y ~ x", "--rows", folder / name, "--format", "json")
        assert outcome.json["n"] == 6
    assert name in outcome.err
    assert sixsums.fit(folder / name, "y ~ x").n == 6
    assert ADDED_COLUMNS == (influence.COLUMNS, prediction.COLUMNS, calibration.COLUMNS)


@pytest.mark.parametrize("log", ["_delta_log/0.json", "metadata/v1.metadata.json"])
def test_a_table_with_a_log_is_refused(tmp_path, write, log):
    write(FRAME.to_csv(), "data/1.csv")
    write("{}", log)
    for name in (tmp_path, tmp_path / "data", f"{tmp_path}/*/*.csv"):
        with refused(DataError, "removed"):
            sixsums.fit(name, "y ~ x")


@pytest.mark.parametrize("headers", [("t,T,y", "T,z,y"), ("T,z,y", "t,T,y"), ("t,z,y", "T,z,y")])
def test_one_symbol_does_not_stand_in_for_another(tmp_path, write, headers):
    for k, header in enumerate(headers):
        write(f"{header}\n1,300,2\n2,310,5\n", f"all/{k}.csv")
    with refused(DataError, "give it one name"):
        sixsums.fit(tmp_path / "all", "y ~ t")


def test_partition_folders_are_columns(tmp_path):
    frame = FRAME.assign(year=[2023, 2024] * 3, site=["a/b", "a/b", "c", "c", "c", None])
    pq.write_to_dataset(pa.Table.from_pandas(frame), tmp_path / "all", partition_cols=["year", "site"])
    for source in (tmp_path / "all", f"{tmp_path}/all/*/*/*.parquet"):
        for formula in ("y ~ x + year", "y ~ site"):
            assert sixsums.fit(source, formula).exact == sixsums.fit(frame, formula).exact
    assert sorted(sixsums.fit(tmp_path / "all", "y ~ x").rows()["year"]) == sorted(frame.year)


def workbook(path, rows, *merges):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    book.save(path)
    return book


def test_merged_cells_and_a_header_of_two_rows(tmp_path):
    rows = [["Trial"], ["dose", "control", None, "treated"], [None, "a", "b", "a", "b"]]
    rows += [[1, 0, 0, 0, 2], [None, 0, 0, 0, 4], [2, 0, 0, 0, 5], [None, 0, 0, 0, 7], ["Measured by hand"]]
    workbook(tmp_path / "a.xlsx", rows, "A1:E1", "A2:A3", "B2:C2", "D2:E2", "A4:A5", "A6:A7", "A8:E8")
    fit = sixsums.fit(tmp_path / "a.xlsx", x="dose", y="treated b")
    assert (fit.n, fit.slope, noted(fit, "merged")) == (4, 3, True)


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_the_merged_index_that_pandas_writes(tmp_path, suffix):
    frame = FRAME.assign(g=list("aaabbb"))
    frame.set_index(["g", "x"]).to_excel(tmp_path / f"a.{suffix}")
    assert sixsums.fit(tmp_path / f"a.{suffix}", "y ~ x + g").exact == sixsums.fit(frame, "y ~ x + g").exact


@pytest.mark.parametrize("stand_in", [b"<v />", b"<v>0</v>"])
def test_a_formula_with_no_stored_value(tmp_path, stand_in):
    workbook(tmp_path / "a.xlsx", [["x", "y", "z"], [1, 2, 3], [2, "=A3*2", 5], [3, 7, 7]])
    with zipfile.ZipFile(tmp_path / "a.xlsx") as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<v></v>", b"<v />").replace(b"<v />", stand_in))
    with refused(DataError, 'row 3, column "y" is a formula with no stored value'):
        sixsums.fit(tmp_path / "b.xlsx", "y ~ x")
    assert sixsums.fit(tmp_path / "b.xlsx", "z ~ x").slope == 2


@pytest.mark.parametrize("rest", [[["=A3+1", 7], [4, 8]], [["=A3+1", "=A4*2"]]])
def test_a_row_that_starts_with_such_a_formula_is_not_skipped(tmp_path, rest):
    workbook(tmp_path / "a.xlsx", [["x", "y"], [1, 2], [2, 4], *rest])
    with refused(DataError, r'row 4, column "[xy]" is a formula with no stored value'):
        sixsums.fit(tmp_path / "a.xlsx")
    assert sixsums.fit(tmp_path / "a.xlsx", range="A1:B3").slope == 2


def test_hidden_rows_are_read_with_a_note(tmp_path):
    book = workbook(tmp_path / "a.xlsx", [["x", "y"], [1, 2], [2, 4], [3, 7]])
    book.active.row_dimensions[3].hidden = True
    book.save(tmp_path / "a.xlsx")
    fit = sixsums.fit(tmp_path / "a.xlsx")
    assert (fit.n, noted(fit, "1 hidden row")) == (3, True)


def test_the_commands_that_errors_suggest_run_on_a_sheet(run, tmp_path):
    rows = [[], [None, "a", "b", "c"], [None, 1, 2, 0], [None, 2, 4, 1], [], [None, "p", "q", "r"], [None, 7, 8, 9]]
    workbook(tmp_path / "my book.xlsx", rows)
    assert "--range B2:D4 or --range B6:D7" in run("fit", "my book.xlsx", "b ~ a").err
    command = shlex.split(run("fit", "my book.xlsx", "--range", "B2:D4").err.splitlines()[-1])
    assert run(*command[1:], "--format", "json").json["terms"][1]["estimate"] == 2
    assert sixsums.fit("my book.xlsx", range="c2:D4").slope == 0.5
    with refused(UsageError, "B4:E10"):
        sixsums.fit("my book.xlsx", range="B2")


def test_times_in_a_sheet_are_durations(tmp_path):
    rows = [["x", "y"], [datetime.time(6), 1], [datetime.timedelta(hours=30), 5]]
    workbook(tmp_path / "a.xlsx", rows)
    assert sixsums.fit(tmp_path / "a.xlsx", unit="x: hours").slope == 1 / 6


@pytest.mark.parametrize("suffix", ["dta", "sav", "xpt"])
def test_stata_spss_and_sas(tmp_path, run, monkeypatch, suffix):
    monkeypatch.setattr("sixsums.read.frames.packages._CELLS_AT_ONCE", 1)
    frame = pd.concat([FRAME.assign(g=list("ababab"), day=pd.date_range("2024-01-01", periods=6).date)] * 400)
    frame = frame.assign(x=frame.x.where(frame.x != 3))
    write = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}[suffix]
    write(frame, str(tmp_path / "data"))
    for formula in ("y ~ x + g", "y ~ day"):
        assert sixsums.fit(tmp_path / "data", formula).exact == sixsums.fit(frame, formula).exact
    assert run("fit", "data", "y ~ x", "--se", "HC1", "--rows", "rows.csv", "--format", "json").json["n"] == 2000


def test_value_labels_are_levels(tmp_path):
    labels = {"w": {1: "low", 2: "medium", 3: "high"}, "x": {1: "none"}}
    pyreadstat.write_dta(FRAME, str(tmp_path / "a.dta"), variable_value_labels=labels)
    assert list(sixsums.fit(tmp_path / "a.dta", "y ~ x + w").coef) == ["Intercept", "x", "w[medium]", "w[high]"]
    assert sixsums.fit(tmp_path / "a.dta", "y ~ as.numeric(w)").slope == sixsums.fit(FRAME, "y ~ w").slope
    assert [sixsums.fit(tmp_path / "a.dta", "y ~ x", where=where).n for where in ("w > 1", "w > 'low'")] == [3, 3]
    (tmp_path / "a.dta").write_bytes((tmp_path / "a.dta").read_bytes()[:-400])
    with refused(DataError, "truncated"):
        sixsums.fit(tmp_path / "a.dta", "y ~ x")


@pytest.mark.parametrize("group_size", [100_000, 400_000], ids=["short row groups", "long row groups"])
def test_parquet_names_the_row_of_a_fault_however_it_is_read(group_size, tmp_path):
    x, y = np.random.default_rng(0).normal(size=(2, 450_000))
    pq.write_table(pa.table({"x": x, "y": y}), tmp_path / "a.parquet", row_group_size=group_size)
    assert sixsums.fit(tmp_path / "a.parquet") == sixsums.fit({"x": x, "y": y})
    y[420_000] = np.inf
    pq.write_table(pa.table({"x": x, "y": y}), tmp_path / "a.parquet", row_group_size=group_size)
    with pytest.raises(sixsums.DataError, match="row 420,001"):
        sixsums.fit(tmp_path / "a.parquet")
