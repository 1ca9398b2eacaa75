"""Many groups, which are held in arrays, give what few give through Python's own objects."""

import datetime as dt
import sys

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import sixsums
from sixsums.exact.sums import names
from sixsums.report.formats import as_csv
from sixsums.report.group_csv import groups_as_csv
from sixsums.report.group_table import Coded, GroupTable

COUNT = 300
DAY, MOMENT = dt.date(2020, 1, 1), dt.datetime(2020, 1, 1)
ODD_WORDS = [
    "true",
    "TRUE",
    " Site 5",
    "site  6.",
    "e\u0301",
    "é",
    "NA",
    "",
    None,
    "=1+1",
    'a,"b"',
    "2020-01-01T00:00:00",
]
KEYS = {
    "numbers": [7 * k - 500 for k in range(COUNT)] + [None],
    "sparse numbers": [k**7 for k in range(COUNT)],
    "whole floats": [float(k) for k in range(COUNT)],
    "fractions": [k / 4 for k in range(COUNT)],
    "words": [f"site {k}" for k in range(COUNT)] + ODD_WORDS,
    "digits": [str(k) for k in range(COUNT)],
    "padded digits": [f"{k:05}" for k in range(COUNT)],
    "unevenly padded digits": [f"0{k}" for k in range(COUNT)],
    "days": [DAY + dt.timedelta(k) for k in range(COUNT)] + [None],
    "hours": [MOMENT + dt.timedelta(hours=k) for k in range(COUNT)],
    "midnights": [MOMENT + dt.timedelta(k) for k in range(COUNT)],
    "microseconds": [MOMENT + dt.timedelta(seconds=k / 8) for k in range(COUNT)],
    "hours in a zone": [MOMENT.replace(tzinfo=dt.UTC) + dt.timedelta(hours=k) for k in range(COUNT)],
}


def table_of(keys, rows_each=4):
    random = np.random.default_rng(5)
    places = random.permutation(np.repeat(np.arange(len(keys)), rows_each))
    x, y = random.normal(size=(2, len(places)))
    x[(places % 100 == 3) | (np.arange(len(x)) % 400 == 0)] = np.nan
    return pa.table({"g": pa.array(keys).take(places), "h": places % 3, "x": x, "y": y})


def as_few(patch):
    for module in list(sys.modules.values()):
        if getattr(module, "__name__", "").startswith("sixsums") and "FEW_NAMES" in vars(module):
            patch.setattr(module, "FEW_NAMES", 10**9)


@pytest.mark.parametrize("kind", KEYS)
@pytest.mark.parametrize("is_file", [False, True], ids=["frame", "file"])
def test_many_keys_are_read_ordered_and_typed_as_few_are(kind, is_file, tmp_path, monkeypatch):
    assert len(KEYS[kind]) > names.FEW_NAMES
    data = pl.from_arrow(table_of(KEYS[kind]))
    if is_file:
        data.write_csv(tmp_path / "groups.csv")
        data = tmp_path / "groups.csv"

    def results():
        fits = sixsums.fit_groups(data, "y ~ x", by=["h", "g"] if "numbers" in kind else "g")
        keys = list(fits)
        return repr(keys), fits.to_arrow(), fits.summary("csv"), fits.warnings, fits[keys[-1]].to_dict()

    many = results()
    as_few(monkeypatch)
    assert many == results()
    assert kind != "words" or any("count as different levels" in warning for warning in many[3])


def test_a_spreadsheet_error_among_many_levels_is_refused(tmp_path):
    pl.from_arrow(table_of([*KEYS["digits"], "#REF!"])).write_csv(tmp_path / "groups.csv")
    with pytest.raises(sixsums.DataError, match="spreadsheet error"):
        sixsums.fit_groups(tmp_path / "groups.csv", "y ~ x", by="g")


@pytest.mark.parametrize("kind", ["numbers", "words"])
def test_the_table_has_the_numbers_of_each_group_alone(kind):
    data = pl.from_arrow(table_of(KEYS[kind][:COUNT]))
    fits = sixsums.fit_groups(data[:700], "y ~ x", by="g") + sixsums.fit_groups(data[700:], "y ~ x", by="g")
    table = fits.to_polars()
    assert table["g"].to_list() == sorted(KEYS[kind][:COUNT])
    counts = data.group_by("g").agg(n=pl.col("x").is_not_nan().sum(), dropped=pl.col("x").is_nan().sum()).sort("g")
    assert table.select("g", "n", "dropped").rows() == counts.rows()
    assert table.filter(n=0)["status"].to_list() == ["No row of this group could be used."] * 3
    for row in table[::29].filter(pl.col("n") > 0).to_dicts():
        alone = sixsums.fit(data.filter(g=row["g"]), "y ~ x").to_dict()
        assert (row["x"], row["x_p"], row["rss"]) == (
            alone["terms"][1]["estimate"],
            alone["terms"][1]["p"],
            alone["rss"],
        )


def test_a_column_of_the_csv_is_spelled_as_its_cells_are():
    random = np.random.default_rng(6)
    tens = 10.0 ** np.arange(-30, 30)
    floats = np.r_[tens, np.nextafter(tens, 0), -1.5 * tens, random.normal(size=2000) * random.choice(tens, 2000)]
    floats = np.r_[floats, 0.0, -0.0, np.nan, np.inf, 5e-324, 1e308, 123456.0]
    texts = [word for word in ODD_WORDS if word is not None] + ["-1", "-x", "a\nb", "a\rb", "\tx", " @x", "plain"]
    codes = np.arange(len(floats)) % len(texts)
    levels = {"list": Coded(codes, texts), "text": Coded(codes, names.as_text(texts))}
    table = GroupTable(levels, Coded(codes * 0, ["ok"]), {"n": codes, "rss": floats}, {})
    columns = table.columns()
    assert groups_as_csv(table) == as_csv([columns, *zip(*(c.tolist() for c in columns.values()), strict=True)])
