"""A model as readable JSON: its definition and its exact sums. docs/saved-models.md describes the format."""

import hashlib
import json
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path
from typing import Any

import flint

from ..errors import DataError
from ..exact.by_cell import ByCell, Cell
from ..exact.plan import Monomial
from ..exact.rounding import fraction_text
from ..exact.sums import Sums
from ..files import PathLike
from ..model.expression import Chain
from ..model.model import Model, Spec
from ..model.units import Unit
from ..read.table import Column, Kind, Schema
from ..stats.report import Inference
from ..stats.robust import Meat
from ..wording import printable
from .record import Record

FORMAT, VERSION = "sixsums model", 1
_COLUMN_KEYS = ("name", "kind", "unit", "levels", "declared")


def _text(value: Fraction | int) -> str:
    return fraction_text(value.numerator, value.denominator)


def _number(text: str) -> Fraction:
    value = flint.fmpq(text)
    return Fraction(int(value.p), int(value.q))


def _whole(text: str, times: int = 1) -> int:
    value = flint.fmpq(text) * times
    if value.q != 1:
        raise ValueError("a sum does not suit its units")
    return int(value.p)


def _checksum(document: dict[str, Any]) -> str:
    content = {key: value for key, value in document.items() if key != "checksum"}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _product_name(model: Model, monomial: Monomial) -> str:
    atoms = (model.atoms[atom] for atom in monomial)
    return " * ".join(f"({atom})" if isinstance(atom, Chain) else str(atom) for atom in atoms) or "1"


def dumps(record: Record) -> bytes:
    model, sums, spec = record.model, record.sums, record.model.spec
    document = {
        "format": FORMAT,
        "version": VERSION,
        "model": {
            **{
                key: getattr(spec, key)
                for key in ("formula", "weighting", "where", "by", "cluster", "floats", "keep_all")
            },
            "units": [{**u._asdict(), "scale": _text(u.scale), "offset": _text(u.offset)} for u in spec.units],
            "columns": [{key: getattr(column, key) for key in _COLUMN_KEYS} for column in model.schema.columns],
        },
        "inference": asdict(record.inference),
        "floats": sorted(record.readings),
        "warnings": record.warnings,
        "parts": record.parts,
        "variables": [
            {"name": str(atom), "denominator": _text(denominator)}
            for atom, denominator in zip(model.atoms, sums.denominators, strict=True)
        ],
        "sums": [_table(model, sums, factors) for factors in sums.monomials],
        "groups": [_group(record, group) for group in sorted({*sums.extents, *sums.left_out})],
    }
    document["checksum"] = _checksum(document)
    return (_indented(document) + "\n").encode()


def _table(model: Model, sums: Sums, factors: tuple[int, ...]) -> dict[str, Any]:
    denominators = [sums.denominator(monomial) for monomial in sums.monomials[factors]]
    return {
        "within": [*model.spec.by, *(model.categories[factor].column for factor in factors)],
        "of": [_product_name(model, monomial) for monomial in sums.monomials[factors]],
        "cells": [
            {"levels": cell, "totals": list(map(fraction_text, totals, denominators))}
            for cell, totals in sorted(sums.totals[factors].items())
        ],
    }


def _group(record: Record, group: Cell) -> dict[str, Any]:
    extents, meat = record.sums.extents.get(group), record.meats.get(group)
    entry: dict[str, Any] = {"levels": group, "left_out": record.sums.left_out.get(group, [0, 0, 0])}
    if extents:
        entry |= {"least": [0.0 - low for low in extents[::3]], "greatest": extents[1::3], "noise": extents[2::3]}
    if isinstance(meat, Meat):
        matrix = [[_text(value) for value in row[: k + 1]] for k, row in enumerate(meat.matrix)]
        divisors = list(map(_text, meat.divisors))
        entry["robust"] = {
            "matrix": matrix,
            "divisors": divisors,
            "scale": _text(meat.scale),
            "clusters": meat.clusters,
        }
    elif meat:
        entry["robust"] = meat
    return entry


def _indented(value: Any, indent: str = "") -> str:
    """JSON with each innermost record on one line."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    parts = [part for item in items for part in (item if isinstance(item, list | tuple) else [item])]
    if not any(isinstance(part, dict) for part in parts) and (indent or not parts):
        return json.dumps(value, ensure_ascii=False, allow_nan=False)
    inner = indent + "  "
    if isinstance(value, dict):
        return (
            "{\n"
            + ",\n".join(f'{inner}"{key}": {_indented(item, inner)}' for key, item in value.items())
            + f"\n{indent}}}"
        )
    return "[\n" + ",\n".join(inner + _indented(item, inner) for item in value) + f"\n{indent}]"


def read(path: PathLike) -> Record:
    name = printable(str(path))
    try:
        with Path(path).expanduser().open("rb") as file:
            start = file.read(64)
            document = json.loads(start + file.read()) if b"{" in start else None
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise DataError(f"{name} is damaged, or is not a saved model: it is not valid JSON.") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DataError(f"{name} is not a saved model. Make one with: sixsums fit DATA --save MODEL.json")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise DataError(
            f"{name} was saved by a newer sixsums, in format version {version}; this one reads up to {VERSION}. "
            "Upgrade sixsums."
        )
    if document.get("checksum") != _checksum(document):
        raise DataError(f"{name} is damaged or was edited: its content does not match its checksum.")
    try:
        return _record(document, name)
    except (KeyError, TypeError, ValueError, AttributeError, ZeroDivisionError) as error:
        raise DataError(f"{name} is damaged: {error}") from error


def _record(document: dict[str, Any], name: str) -> Record:
    given = dict(document["model"])
    columns = tuple(
        Column(**{**c, "kind": Kind(c["kind"]), "levels": tuple(c["levels"])}) for c in given.pop("columns")
    )
    units = tuple(
        Unit(**{**u, "scale": _number(u["scale"]), "offset": _number(u["offset"])}) for u in given.pop("units")
    )
    weighting, by = given.pop("weighting"), tuple(given.pop("by"))
    spec = Spec(**given, weighting=weighting and tuple(weighting), by=by, units=units)
    model = Model(spec, Schema(name, columns))
    if [variable["name"] for variable in document["variables"]] != list(map(str, model.atoms)):
        raise ValueError("its variables do not suit its formula")
    denominators = tuple(_whole(variable["denominator"]) for variable in document["variables"])
    units_of = Sums(model.layout.monomials, denominators, {})
    totals = {}
    for (factors, monomials), table in zip(model.layout.monomials.items(), document["sums"], strict=True):
        if table["of"] != [_product_name(model, monomial) for monomial in monomials]:
            raise ValueError("its sums do not suit its formula")
        scales = [units_of.denominator(monomial) for monomial in monomials]
        totals[factors] = ByCell.of(
            {
                tuple(cell["levels"]): [_whole(*pair) for pair in zip(cell["totals"], scales, strict=True)]
                for cell in table["cells"]
            }
        )
    groups = {tuple(group["levels"]): group for group in document["groups"]}
    extents = {
        cell: [
            v
            for low, high, noise in zip(g["least"], g["greatest"], g["noise"], strict=True)
            for v in (0.0 - low, high, noise)
        ]
        for cell, g in groups.items()
        if "least" in g
    }
    sums = Sums(
        model.layout.monomials,
        denominators,
        totals,
        ByCell.of(extents),
        ByCell.of({cell: g["left_out"] for cell, g in groups.items()}),
    )
    meats = {cell: _meat(group["robust"]) for cell, group in groups.items() if "robust" in group}
    inference, readings = Inference(**document["inference"]), frozenset(document["floats"])
    return Record(model, sums, inference, readings, tuple(document["warnings"]), meats, tuple(document["parts"]))


def _meat(entry: Any) -> Meat | str:
    if isinstance(entry, str):
        return entry
    lower = [list(map(_whole, row)) for row in entry["matrix"]]
    matrix = [[lower[max(i, j)][min(i, j)] for j in range(len(lower))] for i in range(len(lower))]
    return Meat(matrix, list(map(_whole, entry["divisors"])), _number(entry["scale"]), entry["clusters"])
