"""Groups, saved models and merges are all one addition."""

import csv
import io
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from conftest import CARS, ROOT
from sites import DATA

import sixsums
from sixsums import DataError, ModelError
from sixsums.exact.sums.running import RunningTotal

MODELS = [
    {"formula": "y ~ x"},
    {"formula": "y ~ 0 + x + I((x - 1e6)^2)", "weights": "w"},
    {"formula": "y ~ log(x)", "sigma": "w", "absolute_sigma": True},
    {"formula": "y ~ kind + x", "where": "w < 1.9", "unit": "y: degF -> degC"},
    {"formula": "y ~ x", "se": "HC3", "level": 0.9},
    {"formula": "y ~ x", "cluster": "kind"},
]


@pytest.mark.parametrize("model", MODELS)
def test_each_group_is_the_fit_of_its_rows(model):
    groups = sixsums.fit_groups(DATA, by=["site", "year"], **model)
    entries, table = groups.to_dict()["groups"], groups.to_arrow().to_pylist()
    assert list(groups) == [(site, year) for site in ("east", "north", "south") for year in (999, 2024)]
    for (key, rows), entry, row in zip(DATA.groupby(["site", "year"]), entries, table, strict=True):
        alone = sixsums.fit(rows, **model).to_dict()
        assert entry == {"group": dict(zip(["site", "year"], key, strict=True)), "status": "ok", **alone}
        assert groups[key].to_dict() == alone
        assert all(row[name] == alone[name] for name in ("n", "dropped", "rss", "sigma", "r2", "adj_r2", "f", "f_p"))
        for term in alone["terms"]:
            name = term.pop("term")
            assert {field: row[name if field == "estimate" else f"{name}_{field}"] for field in term} == term


GROUPED = "id,x,y\n007,1,1\n007,2,3\n007,3,4\n7,1,5\n7,1,6\n=cmd(),1,\n,1,1\nlone,2,2\n"


def test_thousands_of_groups_keep_their_own_results():
    random = np.random.default_rng(0)
    data = {"g": np.arange(30_000) % 5000, "x": random.normal(size=30_000), "y": random.normal(size=30_000)}
    table = sixsums.fit_groups(data, "y ~ x", by="g").to_arrow().to_pylist()
    assert [row["g"] for row in table] == list(range(5000))
    for row in table[::97]:
        own = sixsums.fit(x=data["x"][row["g"] :: 5000], y=data["y"][row["g"] :: 5000])
        assert (row["x"], row["x_std_error"], row["sigma"]) == (own.slope, own.std_error["x"], own.sigma)


def test_a_degenerate_group_spoils_nothing(run, write):
    result = run("fit", write(GROUPED), "--by", "id", "--format", "json").json
    statuses = {group["group"]["id"]: group["status"] for group in result["groups"]}
    assert list(statuses) == ["007", "7", "=cmd()", "lone"]
    assert (statuses["007"], "constant" in statuses["7"], "one row" in statuses["lone"]) == ("ok", True, True)
    assert result["groups"][0]["terms"][1]["estimate"] == 1.5
    assert (result["groups"][2]["n"], result["groups"][2]["dropped"]) == (0, 1)
    assert result["warnings"] == ["Dropped 1 row with no value of id."]
    for format in ("text", "markdown", "latex"):
        assert "1.5" in run("fit", "data.csv", "--by", "id", "--format", format, "--exact").out


@pytest.mark.parametrize("by", ["id", ["id", "x"]])
def test_iteration_length_and_lookup_agree_on_a_group_with_no_usable_rows(write, by):
    fits = sixsums.fit_groups(write(GROUPED), "y ~ x", by=by)
    empty = "=cmd()" if by == "id" else ("=cmd()", 1)
    assert sum(fits[key].n for key in fits) == 6
    assert all(key in fits for key in fits)
    assert len(list(fits)) == len(fits) == len(fits.to_dict()["groups"]) - 1
    assert empty not in fits
    with pytest.raises(KeyError, match="No row of this group"):
        fits[empty]
    assert fits.to_arrow()["status"].to_pylist().count("No row of this group could be used.") == 1


def test_in_takes_every_key_that_lookup_takes():
    fits = sixsums.fit_groups(DATA, "y ~ x", by="year")
    assert ("2024" in fits, fits["2024"] == fits[2024], 2025 in fits) == (True, True, False)


def test_our_text_in_csv_is_never_a_formula(run, write):
    rows = list(csv.reader(io.StringIO(run("fit", write(GROUPED), "--by", "id", "--format", "csv").out)))
    assert [row[0] for row in rows] == ["id", "007", "7", "'=cmd()", "lone"]
    assert "\n'@sum,-1" in run("fit", write("@sum,y\n1,2\n2,1\n"), "--format", "csv").out


def test_grouped_fits_save_merge_and_predict(tmp_path):
    whole = sixsums.fit_groups(DATA, "y ~ x", by="kind")
    sixsums.fit_groups(DATA[:100], "y ~ x", by="kind").save(tmp_path / "first.json")
    merged = sixsums.load(tmp_path / "first.json") + sixsums.fit_groups(DATA[100:], "y ~ x", by="kind")
    assert merged.to_dict(exact=True) == whole.to_dict(exact=True)
    assert merged.to_pandas().equals(whole.to_pandas())
    assert merged.predict(DATA)["pi_low"][60:120] == pytest.approx(whole["b"].predict(DATA[60:120])["pi_low"])
    assert whole.rows()["leverage"].sum() == pytest.approx(8)
    with pytest.raises(DataError, match='"kind" = "z"'):
        merged.predict({"kind": ["z"], "x": [1]})


@pytest.mark.parametrize("model", MODELS)
def test_a_saved_model_gives_back_the_same_bits(tmp_path, model):
    fit = sixsums.fit(DATA, **model)
    fit.save(tmp_path / "model.json")
    for copy in (sixsums.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(fit))):
        assert copy == fit
        assert copy.to_dict(exact=True) == fit.to_dict(exact=True)
        assert copy.predict(DATA).to_dicts() == fit.predict(DATA).to_dicts()
        assert copy.rows(data=DATA).to_dicts() == fit.rows().to_dicts()


def test_the_saved_sums_are_readable(tmp_path):
    sixsums.fit(CARS).save(tmp_path / "model.json")
    (table,) = json.loads((tmp_path / "model.json").read_text())["sums"]
    assert table["of"] == ["1", "speed", "dist", "speed * speed", "speed * dist", "dist * dist"]
    assert table["cells"][0]["totals"] == ["50", "770", "2149", "13228", "38482", "124903"]


@pytest.mark.parametrize("path", sorted((ROOT / "tests" / "models").glob("*.json")), ids=lambda path: path.stem)
def test_models_of_every_format_version_still_open(path):
    expected = json.loads(path.with_suffix(".result").read_text())
    found = sixsums.load(path).to_dict(exact=True)
    for ours, theirs in zip(found.get("groups", [found]), expected.get("groups", [expected]), strict=True):
        assert all(ours[key] == theirs[key] for key in ("formula", "n", "dropped", "excluded", "rss", "sigma", "r2"))
        assert ours.get("clusters") == theirs.get("clusters")
        # Version 1 tested clustered errors on n − p degrees of freedom.
        keys = ["estimate", "std_error", "t", *([] if path.stem == "v1-clustered" else ["p", "ci_low", "ci_high"])]
        for term, other in zip(ours["terms"], theirs["terms"], strict=True):
            assert (term["term"], term["exact"]) == (other["term"], other["exact"])
            np.testing.assert_allclose(*(np.array([t[key] for key in keys], float) for t in (term, other)), rtol=1e-10)


def test_a_clustered_model_of_version_1_predicts_as_a_new_fit_does():
    old = sixsums.load(ROOT / "tests" / "models" / "v1-clustered.json").predict([1, 5])
    new = sixsums.fit(ROOT / "examples" / "assay.csv", "area ~ conc", cluster="run").predict([1, 5])
    assert old["fit"].tolist() == [2.675056535070908, 11.235161939440395]
    assert old["ci_high"] == pytest.approx(new["ci_high"], rel=1e-12)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[:-40], "damaged"),
        (lambda text: text.replace("38482", "38483"), "damaged"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "newer"),
        (lambda text: "{}", "not a saved model"),
        (lambda text: "x,y\n1,2\n", "not a saved model"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(tmp_path, spoil, words):
    sixsums.fit(CARS).save(path := tmp_path / "model.json")
    path.write_text(spoil(path.read_text()))
    with pytest.raises(DataError, match=words):
        sixsums.load(path)


@pytest.mark.parametrize("model", MODELS[:4])
def test_parts_that_saw_other_levels_or_cannot_be_solved(model):
    parts = [sixsums.fit(DATA[start:stop], **model) for start, stop in ((180, 240), (0, 2), (2, 180))]
    assert sum(parts).to_dict(exact=True) == sixsums.fit(DATA, **model).to_dict(exact=True)


def test_a_merge_never_gives_classical_errors_for_robust_ones():
    merged = sixsums.fit(DATA[:99], "y ~ x", se="HC1") + sixsums.fit(DATA[99:], "y ~ x", se="HC1")
    assert list(merged.std_error.values()) == [None, None]
    assert "merge" in merged.warnings[0]


@pytest.mark.parametrize(
    "other", [{"degree": 2}, {"unit": "speed: mph -> km/h"}, {"weights": "speed"}, {"where": "dist > 2"}]
)
def test_different_models_are_not_merged(other):
    with pytest.raises(ModelError, match="differ in"):
        sixsums.fit(CARS) + sixsums.fit(CARS, **other)


def test_a_month_is_taken_in_once(run):
    for name, rows in {"all": DATA[:150], "march": DATA[150:], "whole": DATA}.items():
        rows.to_csv(f"{name}.csv")
        run("fit", f"{name}.csv", "y ~ x + kind", "--save", f"{name}.json")
    command = ["merge", "all.json", "march.json", "--save", "all.json", "--format", "json", "--exact"]
    assert run(*command).json == run("merge", "whole.json", "--format", "json", "--exact").json
    before, again = Path("all.json").read_bytes(), run(*command)
    assert (again.code, "--allow-repeats" in again.err, Path("all.json").read_bytes()) == (1, True, before)
    assert run(*command, "--allow-repeats").json["n"] == 330


def test_a_running_total_keeps_the_order_and_does_no_quadratic_work():
    work = []

    class Part(list):
        cells = property(len)

        def __add__(self, later):
            work.append(len(self) + len(later))
            return Part([*self, *later])

    running = RunningTotal()
    for k in range(1024):
        running.take_in(Part([k]))
    assert running.whole() == list(range(1024))
    assert sum(work) < 20 * 1024


def test_rows_sorted_by_group_give_the_fits_of_shuffled_ones(write, small_chunks):
    lines = [f"{k // 7},{k % 13}.5,{k * k % 31}\n" for k in range(7000)]
    paths = [
        write("".join(["g,x,y\n", *rows]), name)
        for rows, name in ((lines, "a.csv"), (lines[::2] + lines[1::2], "b.csv"))
    ]
    first, second = (sixsums.fit_groups(path, "y ~ x", by="g").to_arrow() for path in paths)
    assert (first.num_rows, first) == (1000, second)
    first, second = (sixsums.fit(path, "y ~ x", cluster="g").to_dict() for path in paths)
    assert first["clusters"] == 1000
    assert first["terms"][1]["std_error"] == pytest.approx(second["terms"][1]["std_error"], rel=1e-10)
