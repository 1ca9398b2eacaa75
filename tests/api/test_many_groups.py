"""Many groups, which are held in arrays, give what few give through Python's own objects."""

import datetime as dt
import json
import sys

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import sixsums
from sixsums.api.grouped import GroupedFits
from sixsums.api.groups import tabulate
from sixsums.design import limits
from sixsums.exact.sums import names
from sixsums.passes import scan
from sixsums.report.formats import as_csv
from sixsums.report.group_csv import groups_as_csv
from sixsums.report.group_table import Coded, GroupTable, in_arrow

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


def awkward_groups():
    """Return groups of 1 to 8 rows, among them constant, zero, perfect, dependent and barely varying ones."""
    random = np.random.default_rng(7)
    g = np.repeat(np.arange(144), np.tile([1, 1, 2, 3, 6, 6, 7, 8, 1], 16))
    x, z, y = random.normal(size=(3, len(g)))
    w = random.integers(4, size=len(g)) + (g % 2)
    kind = g // 9
    x = np.select([(kind == 1) | (kind > 12), kind == 2, kind == 3, kind == 4], [0, 2.5, g % 2 + 1, 1e6 + x * 1e-10], x)
    z = np.select([kind == 5, kind == 6, kind == 7, kind == 2], [0, 2 * x, x + z / 100, 7], z)
    y = np.select([kind == 8, kind == 9, kind == 10, kind == 11], [3, 2 * x, 5 + y * 1e-15, y * 1e-200], y)
    y[(kind == 12) & (w == 2)] = np.nan
    return {"g": g, "x": x, "z": z, "y": y, "w": w, "s": w + 1}


MODELS = [
    ("y ~ x", {}),
    ("y ~ x + z", {"where": "w < 4"}),
    ("y ~ x * z", {"weights": "w"}),
    ("y ~ x + I(z - 7)", {"counts": "w"}),
    ("y ~ x + z", {"counts": "w"}),
    ("y ~ 0 + x + z", {"sigma": "s"}),
    ("y ~ x", {"sigma": "s", "absolute_sigma": False}),
    ("y ~ x + z", {"se": "HC1"}),
    ("y ~ 1", {}),
    ("y ~ x + z", {"where": "x == 0"}),
    ("y ~ x + C(s > 2)", {}),
]


@pytest.mark.parametrize(("formula", "options"), MODELS)
def test_groups_solved_together_have_the_table_and_json_of_single_fits(formula, options):
    fits = sixsums.fit_groups(awkward_groups(), formula, by="g", **options)
    singly = [fits._entry(row, {}) for row in range(len(fits._groups.cells))]
    assert json.dumps(fits.to_dict()["groups"]) == json.dumps(singly)
    table = tabulate(fits._record, fits._groups, singly.__getitem__, has_questions=True, threads=1)
    assert fits.summary("csv") == groups_as_csv(table)


def test_few_of_many_small_groups_are_fitted_singly(monkeypatch):
    random = np.random.default_rng(8)
    g = random.integers(2000, size=4000)
    data = {"g": g, "x": np.where(g % 5, random.normal(size=4000), g % 3), "y": random.normal(size=4000)}
    rows, entry = [], GroupedFits._entry
    monkeypatch.setattr(GroupedFits, "_entry", lambda fits, row, questions: rows.append(row) or entry(fits, row, {}))
    fits = sixsums.fit_groups(data, "y ~ x", by="g")
    assert len(set(fits.to_arrow()["status"].to_pylist())) == 5
    assert len(rows) == 4
    rows.clear()
    assert len(sixsums.fit_groups({**data, "g": np.arange(4000) % 500}, "y ~ x", by="g").to_dict()["groups"]) == 500
    assert len(rows) < 200


@pytest.mark.parametrize("is_file", [False, True], ids=["frame", "file"])
def test_too_many_groups_are_refused_before_they_are_summed(is_file, tmp_path, monkeypatch, small_chunks):
    rows, summed, sum_columns = 20_000, [], scan.sum_columns
    data = frame = pl.DataFrame({"g": np.arange(rows), "x": np.arange(rows) % 7, "y": np.arange(rows) % 5})
    if is_file:
        data.write_csv(tmp_path / "ids.csv")
        data = tmp_path / "ids.csv"
    monkeypatch.setattr(
        scan, "sum_columns", lambda *given: summed.append(len(given[0][0].values)) or sum_columns(*given)
    )
    monkeypatch.setattr(limits, "MOST_GROUPS", 15_000)
    with pytest.raises(sixsums.DataError, match=r'more than 15,000 groups.* its own in "g".*with where='):
        sixsums.fit_groups(data, "y ~ x", by="g", threads=1)
    assert sum(summed) < rows / 4
    assert len(sixsums.fit_groups(data, "y ~ x", by="g", where="g < 15000")) == 15_000
    first, second = (sixsums.fit_groups(part, "y ~ x", by="g") for part in (frame[:15_000], frame[-1:]))
    with pytest.raises(sixsums.DataError, match="more than 15,000 groups"):
        first + second


def test_groups_whose_lost_term_varies_each_say_how_it_depends():
    g, x = np.arange(90) // 3, np.arange(90) % 3 // 2
    fits = sixsums.fit_groups({"g": g, "x": x, "z": np.where(x, 9, g % 3), "y": g * x}, "y ~ x + z", by="g")
    assert fits.to_arrow()["status"].to_pylist() == [fit.warnings[0] for fit in fits.values()]


@pytest.mark.parametrize("options", [{}, {"se": "HC1"}, {"counts": "k"}], ids=str)
def test_groups_with_too_few_rows_say_so_and_are_solved_together(options, monkeypatch):
    random = np.random.default_rng(12)
    data = {name: random.normal(size=1500) for name in "acy"} | {"g": random.integers(0, 500, 1500)}
    data |= {"b": random.integers(0, 2, 1500), "k": random.integers(1, 4, 1500)}
    fits = sixsums.fit_groups(data, "y ~ a + b + c", by="g", **options)
    singly, entry = [], GroupedFits._entry
    monkeypatch.setattr(GroupedFits, "_entry", lambda *given, **named: singly.append(1) or entry(*given, **named))
    table = fits.to_arrow()
    assert len(singly) < 30
    assert "There are only 2 rows, so the coefficient of b is undefined." in table["status"].to_pylist()
    alone = tabulate(fits._record, fits._groups, lambda row: entry(fits, row, {}), True, None)
    assert table.to_pydict() == {name: in_arrow(column).to_pylist() for name, column in alone.columns().items()}
