"""Every source gives the same bits for the same numbers in the same storage type."""

import datetime
import gzip
import io
import json
import socket
import subprocess
import sys
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import refused

import sixsums
from sixsums import DataError, UsageError
from sixsums.read.sources import open_table
from sixsums.read.table import Reading, Request

COLUMNS = {
    "x": [0.1, 0.7, 2.5, None, 3.3, 4.0, 1e-9, 6.25],
    "k": [3, 1, None, 4, 1, 5, 9, 2],
    "g": ["a", "b", "a", "b", None, "b", "a", "b"],
    "day": [datetime.datetime(2024, 1, day, 6 * (day % 4)) for day in (1, 2, 3, 5, 8, 13, 21, 30)],
    "y": [1.1, 2.3, 2.9, 4.4, 5.2, 5.9, 7.1, 8.4],
}
FORMULAS = ("y ~ x + k", "y ~ g + day")
FRAME = pd.DataFrame(COLUMNS)


def results(source, **options):
    return [sixsums.fit(source(), formula, **options).to_dict(exact=True) | {"floats": ""} for formula in FORMULAS]


STORED = {
    "pandas": lambda: FRAME,
    "pandas with nullable types": FRAME.convert_dtypes,
    "pandas on Arrow": lambda: FRAME.convert_dtypes(dtype_backend="pyarrow"),
    "pandas with a named index": lambda: FRAME.set_index("day"),
    "pandas with zones": lambda: FRAME.assign(day=FRAME["day"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    "Polars": lambda: pl.DataFrame(COLUMNS),
    "lazy Polars": lambda: pl.LazyFrame(COLUMNS),
    "Arrow": lambda: pa.table(COLUMNS),
    "Arrow in pieces": lambda: pa.concat_tables([pa.table(COLUMNS).slice(0, 3), pa.table(COLUMNS).slice(3)]),
    "an Arrow stream": lambda: pa.table(COLUMNS).to_reader(max_chunksize=3),
    "a dict of arrays": lambda: {name: column.to_numpy() for name, column in FRAME.items()},
    "masked arrays": lambda: {**FRAME, "x": np.ma.masked_equal(FRAME["x"].fillna(-1).to_numpy(), -1)},
}


@pytest.mark.parametrize("name", STORED)
def test_stored_floats(name):
    assert results(STORED[name]) == results(lambda: COLUMNS, floats="binary")
    assert results(STORED[name], floats="decimal") == results(lambda: COLUMNS)


def test_parquet(tmp_path):
    FRAME.set_axis(list("abcdefgh")).to_parquet(tmp_path / "data", row_group_size=3)
    assert results(lambda: tmp_path / "data") == results(lambda: FRAME)


def json_lines():
    return "".join(json.dumps(row, default=str) + "\n" for row in pa.table(COLUMNS).to_pylist())


WRITERS = {
    "data.csv": lambda path: FRAME.to_csv(path),
    "data.tsv.gz": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "data.jsonl": lambda path: path.write_text(json_lines()),
    "data.jsonl.gz": lambda path: path.write_bytes(gzip.compress(json_lines().encode())),
    "data.xlsx": lambda path: FRAME.to_excel(path, startrow=2, startcol=1),
    "data.ods": lambda path: FRAME.to_excel(path, index=False),
    # Windows allows neither * nor ? in a name.
    "a[1] '.csv" if sys.platform == "win32" else "a[1] *?'.csv": lambda path: FRAME.to_csv(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_typed_numbers(tmp_path, name, monkeypatch):
    (tmp_path / "a1 xx'.csv").write_text("what,a glob\nwould,find\n")
    WRITERS[name](tmp_path / name)
    monkeypatch.delattr(socket, "socket")
    expected = results(lambda: COLUMNS)
    assert results(lambda: tmp_path / name) == expected
    assert results(lambda: io.BytesIO((tmp_path / name).read_bytes())) == expected


def test_decimal_and_unsigned_types():
    x = [Decimal("0.1"), Decimal("0.2"), Decimal("0.4")]
    for column in (x, pa.array(x)):
        assert sixsums.fit({"x": column, "y": np.array([1, 2, 4], np.uint8)}).exact == {"Intercept": 0, "x": 10}
    assert sixsums.fit(x=np.array([2**62 + 1, 2**62 + 2, 2**63], np.uint64), y=[1, 2, 2**62]).rss == 0


def test_a_folder_or_a_glob_with_columns_matched_by_name(tmp_path, write):
    write(FRAME[:3].to_csv(), "parts/1.csv")
    write(FRAME[3:6].iloc[:, ::-1].rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False), "parts/2.csv")
    write(FRAME[6:].to_csv(index=False), "parts/3.csv")
    write("not data", "parts/.hidden.csv")
    write("not data", "parts/README.md")
    assert results(lambda: tmp_path / "parts") == results(lambda: f"{tmp_path}/p*/*.csv") == results(lambda: COLUMNS)
    write("x,y\n1,2\n", "parts/4.csv")
    with refused(DataError, r'4\.csv has no column "k"'):
        sixsums.fit(tmp_path / "parts", FORMULAS[0])


def test_sheets_and_their_errors(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["Notes on this book"])
    for name, last in (("first", 6), ("second", "#DIV/0!")):
        sheet = book.create_sheet(name)
        for row in (["Title"], [], ["x", "y"], [1, 2], [2, 4], [3, last], ["Total", 12]):
            sheet.append(row)
    book.save(path)
    assert sixsums.fit(path).slope == sixsums.fit(path, sheet=2).slope == 2
    with refused(DataError, 'sheet "second", row 6, column "y": "#DIV/0!" is a spreadsheet error'):
        sixsums.fit(path, sheet="Second")
    with refused(DataError, r'no sheet "third".*"first"'):
        sixsums.fit(path, sheet="third")


@pytest.mark.parametrize("text", ["1,2", "1,234"])
def test_text_in_a_sheet_never_changes_its_stored_numbers(tmp_path, text):
    pd.DataFrame({"x": [1, 2, 3], "y": [2.125, 4.375, 6.625], "codes": [text, "3", "1"]}).to_excel(tmp_path / "a.xlsx")
    assert sixsums.fit(tmp_path / "a.xlsx", "y ~ x").slope == 2.25


def test_groups_have_the_same_names_from_every_source(write):
    frame = FRAME.assign(flag=FRAME["y"] > 4, day=FRAME["day"].dt.floor("30D"))
    parts = [sixsums.fit_groups(data, "y ~ 1", by=["flag", "day"]) for data in (frame, write(frame.to_csv()))]
    assert [(flag, moment.date()) for flag, moment in parts[0]] == list(parts[1])
    assert all(key in parts[1] for key in parts[0])


def test_an_unreadable_column_matters_only_if_it_is_used():
    frame = FRAME.assign(odd=pd.Categorical([1, "a"] * 4), z=1j)
    assert sixsums.fit(frame, "y ~ k").n == 7
    with refused(DataError, '"odd"'):
        sixsums.fit(frame, "y ~ odd")


def test_a_workbook_over_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("sixsums.read.workbooks.sheets.MOST_CELLS", 10)
    FRAME.to_excel(tmp_path / "book.xlsx")
    with refused(DataError, "limit"):
        sixsums.fit(tmp_path / "book.xlsx")


@pytest.mark.parametrize("name", ["data.parquet", "data.xlsx", "data.jsonl", "data.csv.gz"])
def test_a_truncated_file_is_never_fitted(tmp_path, name):
    path = tmp_path / name
    WRITERS.get(name, FRAME.to_parquet if "parquet" in name else FRAME.to_csv)(path)
    path.write_bytes(path.read_bytes()[:-12])
    with refused(DataError, name):
        sixsums.fit(path, FORMULAS[0])


def test_json_lines_keep_integers_whole_and_name_a_word(write):
    rows = '{"x": 9007199254740993, "y": 9007199254740994}\n{"y": 1.5, "x": 0.5, "z": [1]}\n\n{"x": "2", "y": 3}\n'
    assert sixsums.fit(write(rows), "y ~ x").exact == {"Intercept": 1, "x": 1}
    with refused(DataError, 'line 5, column "y": "few"'):
        sixsums.fit(write(rows + '{"x": 1, "y": "few"}\n'), "y ~ x")


def test_an_arrow_stream_is_read_once():
    fit = sixsums.fit(STORED["an Arrow stream"](), FORMULAS[0])
    with refused(DataError, "only once"):
        fit.rows()
    assert len(fit.rows(data=pa.table(COLUMNS))) == 8


@pytest.mark.parametrize("options", [[], ["--se", "HC1"], ["--check"]])
def test_a_long_pipe_is_read_like_a_file(run, write, options):
    path = write("x,y\n" + "".join(f"{k},{k * k % 1001}.5\n" for k in range(400_000)))
    command = [sys.executable, "-m", "sixsums", "fit", "-", "--format", "json", *options]
    piped = subprocess.run(command, input=path.read_bytes(), capture_output=True, check=True).stdout
    assert (
        json.loads(piped.replace(b"standard input", bytes(path))) == run("fit", path, "--format", "json", *options).json
    )


def test_parquet_through_a_file_object():
    content = io.BytesIO()
    pq.write_table(pa.table(COLUMNS), content)
    assert results(lambda: io.BytesIO(content.getvalue())) == results(lambda: FRAME)


@pytest.mark.parametrize(
    "points", ["1,2 2,4.5 3,6", "(1, 2), (2, 4.5), (3, 6)", "1 2; 2 4.5; 3 6", "1, 2  2, 4.5  3, 6  4,NA"]
)
def test_points_as_people_type_them(run, points):
    assert run("fit", "--points", points, "--format", "json").json["terms"][1]["estimate"] == 2


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"x": [1, 2], "y": [1, 2, 3]}, DataError, "differ in length"),
        ({"x": [[1, 2], [3]], "y": [1, 2]}, DataError, "differ in length"),
        ({"x": [], "y": []}, DataError, "no rows"),
        ({"x": [1, 2, "three"], "y": [1, 2, 3]}, DataError, 'row 3, column "x": "three"'),
        ({"x": np.array([1, np.inf]), "y": [1, 2]}, DataError, 'row 2, column "x": the value is infinite'),
        ({"x": [1j, 2], "y": [1, 2]}, DataError, "complex"),
        ({"x": 1, "y": 2}, DataError, "list or an array"),
        ({"x": [1, 2]}, UsageError, "Give the data"),
        ({"data": [1, 2]}, UsageError, "not a table"),
        ({"data": "https://example.org/a.csv"}, DataError, "not a local file"),
        ({"x": [1], "y": [1], "wieghts": [1]}, TypeError, "wieghts"),
    ],
)
def test_bad_arguments(arguments, error, words):
    with pytest.raises(error, match=words):
        sixsums.fit(**arguments)


@pytest.mark.parametrize("first", ["# exported", "// exported", "```json"])
def test_a_stray_line_above_json_lines_is_named(write, first):
    with refused(sixsums.DataError, "line 1 is not a whole JSON object"):
        sixsums.fit(write(f'{first}\n{{"x": 1, "y": 2}}\n{{"x": 2, "y": 5}}\n'), "y ~ x")


def test_a_source_gives_at_least_the_columns_to_be_shown(tmp_path):
    (tmp_path / "year=1").mkdir()
    pq.write_table(pa.table(COLUMNS), path := tmp_path / "year=1" / "a.parquet")

    def shown(data, **reading):
        request = Request(("y",), verbatim="typed", shown=("G",))
        verbatim = next(open_table(data, Reading(**reading)).parts(request))().verbatim
        assert set(verbatim["g"].to_pylist()) == set(COLUMNS["g"])
        return verbatim.column_names

    assert shown(COLUMNS) == shown(path) == ["g"]
    assert "year" in shown(tmp_path)
    assert "replicate" in shown(path, replicates=("x", "y"), response="y")
