"""What the command imports, since that is most of the time that it takes on a few million rows."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import csv, parquet

import sixsums

LIBRARIES = "scipy numba flint pandas matplotlib pint rich jinja2 threadpoolctl pyarrow.compute pyarrow.dataset"
OWN = (
    "design.curves moments.effects lesson.figures lesson.line lesson.page api.storage api.per_row report.latex "
    "estimators.penalised api.penalties passes.folds exact.batch api.rolling"
)


@pytest.mark.parametrize(
    ("name", "write_table", "other_reader"),
    [("data.csv", csv.write_csv, "read.frames.parquet"), ("data.parquet", parquet.write_table, "read.text")],
    ids=["csv", "parquet"],
)
def test_a_large_plain_fit_loads_only_what_it_needs(tmp_path, name, write_table, other_reader):
    # The first large fit on a machine compiles the kernel, which the command then finds.
    sixsums.fit(x=np.arange(1e6), y=np.arange(1e6))
    x, y = np.random.default_rng(0).normal(size=(2, 120_000)).round(2)
    write_table(pa.table({"x": x, "y": y}), tmp_path / name)
    command = [sys.executable, "-X", "importtime", "-m", "sixsums", "fit", name]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "sixsums.exact.kernel.engine" in loaded
    # A package that `import_module` loads is not listed itself, but its parts are.
    needless = (*LIBRARIES.split(), *(f"sixsums.{own}" for own in (*OWN.split(), other_reader)))
    assert [name for name in needless if any(f"{module}.".startswith(f"{name}.") for module in loaded)] == []
