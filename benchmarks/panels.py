"""Contests on absorbed effects. fixest takes part where Rscript is on the path and has it."""

import atexit
import importlib.util
import shutil
import subprocess
from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl

import sixsums

from .commands import SIXSUMS
from .inputs import FOLDER
from .timing import Contest

ROWS, PEOPLE, FIRMS = 2_000_000, 200_000, 10_000

# R stays running with the data in memory, and evaluates a line at a time, so that only the call is timed.
_R_SERVER = """library(fixest); setFixest_notes(FALSE); setFixest_nthreads(2); input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) { eval(parse(text = line)); cat("done\\n"); flush(stdout()) }"""


def _panel(rows, people=PEOPLE, seed=2027):
    """People are drawn at random, so the panel is unbalanced. A fifth of the rows are away from the person's firm."""
    random = np.random.default_rng(seed)
    person, year = random.integers(0, people, rows), random.integers(2010, 2020, rows)
    firm = np.where(random.random(rows) < 0.8, person % FIRMS, random.integers(0, FIRMS, rows))
    x1, x2 = np.sin(person) + random.normal(size=rows), random.normal(size=rows)
    y = x1 - x2 / 2 + np.cos(person) + np.sin(firm) + np.sin(year) + random.normal(size=rows)
    return pd.DataFrame({"person": person, "firm": firm, "year": year, "x1": x1, "x2": x2, "y": y})


def _file(rows, form):
    path = FOLDER / f"panel-{rows}.{form}"
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        draft = path.with_suffix(".draft")
        pieces = (pl.from_pandas(_panel(ROWS, seed=2027 + k)) for k in range(rows // ROWS))
        with draft.open("wb") as out:
            if form == "parquet":
                pl.concat(pieces).write_parquet(out)
            else:
                for k, piece in enumerate(pieces):
                    piece.write_csv(out, include_header=not k)
        draft.rename(path)
    return str(path)


def _evaluate(server, line):
    print(line, file=server.stdin, flush=True)
    if server.stdout.readline() != "done\n":
        raise RuntimeError(f"R failed at {line}")


@cache
def _fixest():
    """Return a running R, or None."""
    rscript = shutil.which("Rscript")
    if not rscript or subprocess.run([rscript, "-e", "library(fixest)"], capture_output=True).returncode:
        return None
    server = subprocess.Popen([rscript, "-e", _R_SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    atexit.register(server.communicate)
    return server


def _hand_over(server, frame):
    FOLDER.mkdir(exist_ok=True)
    path = FOLDER / "for-fixest.csv"
    pl.from_pandas(frame).write_csv(path)
    _evaluate(server, f'data <- read.csv("{path}")')
    path.unlink()


def against_fixest(frame, formula, se=None, cluster=None, weights=None):
    peers, unclustered = {}, {None: "iid", "HC1": "hetero"}[se]
    if importlib.util.find_spec("pyfixest"):
        import pyfixest

        vcov = {"CRV1": cluster} if cluster else unclustered
        peers["pyfixest"] = lambda: pyfixest.feols(formula, frame, vcov=vcov, weights=weights).tidy()
    if server := _fixest():
        _hand_over(server, frame)
        errors = f"~{cluster}" if cluster else f'"{unclustered}"'
        errors += f", weights = ~{weights}" if weights else ""
        peers["fixest"] = partial(_evaluate, server, f"coeftable(feols({formula}, data, vcov = {errors}))")
    return Contest(lambda: sixsums.fit(frame, formula, se=se, cluster=cluster, weights=weights).to_dict(), peers)


def absorbed(effects, cluster=None):
    return against_fixest(_panel(ROWS), f"y ~ x1 + x2 | {effects}", cluster=cluster)


def weighted(effects):
    frame = _panel(ROWS).assign(w=np.random.default_rng(1).uniform(0.5, 2, ROWS))
    return against_fixest(frame, f"y ~ x1 + x2 | {effects}", weights="w")


def category(**options):
    frame = _panel(100_000, people=1000)
    frame["pair"] = frame.index // 2
    frame["fifty"] = frame.index // 50
    return Contest(lambda: sixsums.fit(frame, "y ~ x1 + x2 + C(person)", **options).to_dict())


def command(form):
    return Contest([SIXSUMS, "fit", _file(50_000_000, form), "y ~ x1 + x2 | person + year"])


_EFFECTS = {"people": "person", "people and years": "person + year", "people, years and firms": "person + year + firm"}
CASES = {
    **{f"absorbed, 2M rows, {name}": partial(absorbed, effects) for name, effects in _EFFECTS.items()},
    **{f"absorbed, 2M rows, {name}, clustered": partial(absorbed, own, "person") for name, own in _EFFECTS.items()},
    **{f"absorbed, 2M rows, {name}, weighted": partial(weighted, own) for name, own in _EFFECTS.items()},
    **{
        f"absorbed, command, 50M rows of {form}, people and years": partial(command, form)
        for form in ("parquet", "csv")
    },
    "category of 1,000 levels, 100,000 rows": category,
    "category of 1,000 levels, 100,000 rows, HC1": partial(category, se="HC1"),
    "category of 1,000 levels, 100,000 rows, clustered by it": partial(category, cluster="person"),
    "category of 1,000 levels, 100,000 rows, clustered by year": partial(category, cluster="year"),
    "category of 1,000 levels, 100,000 rows, 2,000 clusters across it": partial(category, cluster="fifty"),
    "category of 1,000 levels, 100,000 rows, 50,000 clusters across it": partial(category, cluster="pair"),
}
