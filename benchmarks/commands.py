"""Contests between whole processes, on files."""

import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

from .inputs import FOLDER, file, folder
from .timing import Contest

MILLION = 1_000_000
SIXSUMS = str(Path(sys.executable).with_name("sixsums"))
CARS = str(Path(__file__).parent.parent / "examples" / "cars.csv")

_GERMAN = "delim=';', decimal_separator=','"
# DuckDB does not find the columns of a pipe by itself.
_FROM_PIPE = "read_csv('/dev/stdin', auto_detect=false, header=true, columns={x1: 'DOUBLE', y: 'DOUBLE'})"
_READERS = {
    "parquet": ("read_parquet('{}')", "pd.read_parquet('{}')"),
    "jsonl": ("read_json('{}')", "pd.read_json('{}', lines=True)"),
    "tsv": ("read_csv('{}')", "pd.read_csv('{}', sep='\\t')"),
    "txt": ("read_csv('{}', delim=' ')", "pd.read_csv('{}', sep=r'\\s+')"),
    "de.csv": (f"read_csv('{{}}', {_GERMAN})", "pd.read_csv('{}', sep=';', decimal=',')"),
    "csv.zst": ("read_csv('{}')", "pd.read_csv(__import__('pyarrow').input_stream('{}'))"),
    "folder": (
        "read_csv('{}/*.csv')",
        "pd.concat(map(pd.read_csv, __import__('glob').glob('{}/*')), ignore_index=True)",
    ),
    "xlsx": (None, "pd.read_excel('{}', engine='calamine')"),
    "ods": (None, "pd.read_excel('{}', engine='calamine')"),
}


def _statsmodels(read, then="print(result.summary())", formula="y ~ x1", fit="ols(formula, data).fit()"):
    start = f"import pandas as pd, statsmodels.formula.api as smf; data, formula = {read}, '{formula}'"
    return [sys.executable, "-c", f"{start}; result = smf.{fit}; {then}"]


def _duckdb(table):
    return [
        sys.executable,
        "-c",
        f'import duckdb; print(duckdb.sql("select regr_slope(y, x1) from {table}").fetchall())',
    ]


def cars():
    return Contest(
        [SIXSUMS, "fit", CARS], {"statsmodels": _statsmodels(f"pd.read_csv('{CARS}')", formula="dist ~ speed")}
    )


def read(form, rows, kind, with_pandas=True):
    path = folder(rows, kind) if form == "folder" else file(rows, kind, "csv" if form == "pipe" else form)
    table, frame = _READERS.get(form, ("read_csv('{}')", "pd.read_csv('{}')"))
    ours, peers = [SIXSUMS, "fit", path], {"DuckDB": _duckdb(table.format(path))} if table else {}
    if with_pandas:
        peers["statsmodels"] = _statsmodels(frame.format(path))
    if form == "pipe":
        commands = {
            "ours": [SIXSUMS, "fit", "-"],
            "DuckDB": _duckdb(_FROM_PIPE),
            "statsmodels": _statsmodels(frame.format("/dev/stdin")),
        }
        peers = {
            name: ["sh", "-c", f"cat {shlex.quote(path)} | {shlex.join(command)}"] for name, command in commands.items()
        }
        ours = peers.pop("ours")
    return Contest(ours, peers)


def feature(*options, then="print(result.summary())", fit="ols(formula, data).fit()"):
    path = file(MILLION, "decimal", "csv")
    return Contest(
        [SIXSUMS, "fit", path, *options], {"statsmodels": _statsmodels(f"pd.read_csv('{path}')", then, fit=fit)}
    )


def predict(rows, with_pandas=True):
    path, model = file(rows, "decimal", "csv"), str(FOLDER / "model.json")
    subprocess.run([SIXSUMS, "fit", file(MILLION, "decimal", "csv"), "--save", model], check=True, capture_output=True)
    then = f"new = pd.read_csv('{path}'); new.join(result.get_prediction(new).summary_frame()).to_csv('/dev/null')"
    peers = {"statsmodels": _statsmodels(f"pd.read_csv('{path}', nrows=1000)", then)} if with_pandas else {}
    return Contest([SIXSUMS, "predict", model, path], peers)


def alone(command, rows, *options):
    FOLDER.mkdir(exist_ok=True)
    path = file(rows, "decimal", "csv") if rows else CARS
    arguments = [str(FOLDER / option) if "." in option else option for option in options]
    if command == "pipe":
        return Contest(["sh", "-c", f"cat {shlex.quote(path)} | {shlex.join([SIXSUMS, 'explain', '-'])}"])
    return Contest([SIXSUMS, command, path, *arguments])


def _size(rows):
    return f"{rows // MILLION}M" if rows >= MILLION else f"{rows // 1000}k"


_SIZES = {"xlsx": (20_000, 200_000), "ods": (5_000, 50_000)}
_INFLUENCE = (
    "i = result.get_influence(); "
    "data.assign(e=i.resid, h=i.hat_matrix_diag, r=i.resid_studentized_internal, d=i.cooks_distance[0])"
)
CASES = {
    "command, fit cars.csv": cars,
    "command, explain cars.csv": partial(alone, "explain", 0),
    "command, page of cars.csv": partial(alone, "explain", 0, "-o", "cars.html"),
    "command, plot cars.csv": partial(alone, "plot", 0, "-o", "cars.png"),
    **{
        f"command, {kind} GIF of cars.csv": partial(alone, "plot", 0, "--kind", kind, "-o", "cars.gif")
        for kind in ("sweep", "descent")
    },
    "command, 1M rows, weights": partial(
        feature,
        "y ~ x1",
        "--weights",
        "1/abs(x1 + 0.005)",
        fit="wls(formula, data, weights=1 / abs(data.x1 + 0.005)).fit()",
    ),
    "command, 1M rows, HC3": partial(feature, "--se", "HC3", fit="ols(formula, data).fit(cov_type='HC3')"),
    "command, 1M rows, categories": partial(
        feature,
        "y ~ C(x1)",
        "--where",
        "abs(x1 - 20) < 0.1",
        fit="ols('y ~ C(x1)', data[abs(data.x1 - 20) < 0.1]).fit()",
    ),
    "command, 1M rows, --rows": partial(
        feature, "--rows", str(FOLDER / "rows.csv"), then=f"{_INFLUENCE}.to_csv('{FOLDER}/theirs.csv')"
    ),
    "command, 1M rows, predict": partial(predict, MILLION),
    **{
        f"file, {form}, {_size(rows)} rows, {name}": partial(read, form, rows, kind)
        for form in (
            "csv",
            "tsv",
            "txt",
            "de.csv",
            "csv.gz",
            "csv.zst",
            "pipe",
            "parquet",
            "jsonl",
            "xlsx",
            "ods",
            "folder",
        )
        for rows in _SIZES.get(form, (MILLION, 10 * MILLION) if form != "jsonl" else (MILLION // 2, 5 * MILLION))
        for name, kind in (("short", "decimal"), ("17 digits", "normal"))
    },
    "large CSV, 60M rows, short": partial(read, "csv", 60 * MILLION, "decimal", with_pandas=False),
    "large CSV, 60M rows, 17 digits": partial(read, "csv", 60 * MILLION, "normal", with_pandas=False),
    "large CSV, 100M rows, fit": partial(alone, "fit", 100 * MILLION),
    "large CSV, 100M rows, explain": partial(alone, "explain", 100 * MILLION),
    "large CSV, 100M rows, explain from a pipe": partial(alone, "pipe", 100 * MILLION),
    "large CSV, 100M rows, plot": partial(alone, "plot", 100 * MILLION, "-o", "large.png"),
    "large CSV, 100M rows, predict": partial(predict, 100 * MILLION, with_pandas=False),
}
