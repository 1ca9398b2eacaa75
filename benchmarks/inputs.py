"""Seeded data for the benchmark."""

import gzip
import shutil
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

FOLDER = Path(tempfile.gettempdir()) / "sixsums-benchmark"
_PIECE = 2_000_000


def columns(rows: int, predictors: int = 1, kind: str = "normal", seed: int = 2027) -> dict[str, np.ndarray]:
    """x1, x2... and y."""
    random = np.random.default_rng(seed)
    draw = (lambda: random.lognormal(0, 3, rows)) if kind == "lognormal" else (lambda: random.normal(size=rows))
    data = {f"x{k}": draw() for k in range(1, predictors + 1)}
    data["y"] = 1 + sum(data.values()) / 2 + draw()
    if kind == "integer":
        return {name: (1000 * values).astype(np.int64) for name, values in data.items()}
    if kind == "decimal":
        return {name: np.round(20 + 5 * values, 2) for name, values in data.items()}
    if kind == "float32":
        return {name: values.astype(np.float32) for name, values in data.items()}
    if kind == "missing":
        return {name: np.where(random.random(rows) < 0.02, np.nan, values) for name, values in data.items()}
    if kind == "extreme":
        return {name: values * 10.0 ** random.integers(-300, 150, rows) for name, values in data.items()}
    return data


def keys(rows: int, count: int) -> np.ndarray:
    return np.random.default_rng(count).integers(0, count, rows)


def file(rows: int, kind: str, form: str) -> str:
    """Made once, in the temporary folder."""
    path = FOLDER / f"{kind}-{rows}.{form}"
    if path.exists():
        return str(path)
    FOLDER.mkdir(exist_ok=True)
    draft = path.with_name(f"{path.name}.draft")
    sizes = [min(_PIECE, rows - start) for start in range(0, rows, _PIECE)]
    pieces = (pl.DataFrame(columns(size, kind=kind, seed=seed)) for seed, size in enumerate(sizes))
    with draft.open("wb") as out:
        if form == "parquet":
            pl.concat(pieces).write_parquet(out)
        elif form == "xlsx":
            pl.concat(pieces).to_pandas().to_excel(out, index=False, engine="openpyxl")
        elif form == "ods":
            pl.concat(pieces).to_pandas().to_excel(out, index=False, engine="odf")
        elif form in ("csv.gz", "csv.zst"):
            import pyarrow as pa

            packed = (
                gzip.GzipFile(fileobj=out, compresslevel=1)
                if form == "csv.gz"
                else pa.CompressedOutputStream(out, "zstd")
            )
            with Path(file(rows, kind, "csv")).open("rb") as plain, packed:
                shutil.copyfileobj(plain, packed)
        else:
            style = {
                "tsv": {"separator": "\t"},
                "txt": {"separator": " "},
                "de.csv": {"separator": ";", "decimal_comma": True},
            }
            for k, piece in enumerate(pieces):
                if form == "jsonl":
                    piece.write_ndjson(out)
                else:
                    piece.write_csv(out, include_header=not k, **style.get(form, {}))
    draft.rename(path)
    return str(path)


def folder(rows: int, kind: str) -> str:
    """Of ten CSV files."""
    path = FOLDER / f"{kind}-{rows}"
    path.mkdir(parents=True, exist_ok=True)
    for seed in range(10):
        pl.DataFrame(columns(rows // 10, kind=kind, seed=seed)).write_csv(path / f"{seed}.csv")
    return str(path)
