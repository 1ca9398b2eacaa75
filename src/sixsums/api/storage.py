"""A model as readable JSON: its definition and its exact sums. docs/saved-models.md describes the format."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import flint

from ..covariance.base import Inference, Meat
from ..design.design import Design, Spec
from ..design.expression import Chain
from ..design.iterated import IteratedDesign, Solution
from ..design.kinds import design_of
from ..design.units import Unit
from ..errors import DataError
from ..exact.algebra.rounding import fraction_text
from ..exact.sums.by_cell import ByCell, Cell
from ..exact.sums.plan import Monomial
from ..exact.sums.sums import Sums
from ..files import PathLike
from ..moments.folds import Folds
from ..moments.moments import Moments
from ..read.table import Column, Kind, Schema
from ..wording import printable
from .record import Record

FORMAT, VERSION = "sixsums model", 2
_RESOLVED = ("x", "y", "degree", "intercept", "required")
"""The parts of a `Spec` that its formula has taken in, or that only a comparison uses."""
_COLUMN_KEYS = ("name", "kind", "unit", "levels", "declared", "stored")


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


def _product_name(design: Design, monomial: Monomial) -> str:
    atoms = (design.atoms[atom] for atom in monomial)
    return " * ".join(f"({atom})" if isinstance(atom, Chain) else str(atom) for atom in atoms) or "1"


def dumps(record: Record) -> bytes:
    design, sums, spec = record.design, record.sums, record.design.spec
    # A model without folds or a penalty stays one that earlier releases read.
    unsaved = (*_RESOLVED, *(key for key in ("folds", "penalty", "strength") if getattr(spec, key) is None))
    document = {
        "format": FORMAT,
        "version": VERSION,
        "model": {
            **{key: value for key, value in spec._asdict().items() if key not in unsaved},
            "units": [{**u._asdict(), "scale": _text(u.scale), "offset": _text(u.offset)} for u in spec.units],
            "learned": {basis: list(map(_text, constants)) for basis, constants in spec.learned},
            "columns": [{key: getattr(column, key) for key in _COLUMN_KEYS} for column in design.schema.columns],
        },
        "inference": asdict(record.inference),
        "floats": sorted(record.readings),
        "warnings": record.warnings,
        "parts": record.parts,
        "variables": _variables(design, sums),
        "sums": _tables(design, sums, design.spec.by),
        "groups": [_group(record, group) for group in sorted({*sums.extents, *sums.left_out})],
    }
    document["checksum"] = _checksum(document)
    return (_indented(document) + "\n").encode()


def _variables(design: Design, sums: Sums) -> list[dict[str, str]]:
    return [
        {"name": str(atom), "denominator": _text(denominator)}
        for atom, denominator in zip(design.atoms, sums.denominators, strict=True)
    ]


def _tables(design: Design, sums: Sums, by: Sequence[str]) -> list[dict[str, Any]]:
    return [_table(design, sums, by, factors) for factors in sums.monomials]


def _table(design: Design, sums: Sums, by: Sequence[str], factors: tuple[int, ...]) -> dict[str, Any]:
    denominators = [sums.denominator(monomial) for monomial in sums.monomials[factors]]
    return {
        "within": [*by, *(design.categories[factor].column for factor in factors)],
        "of": [_product_name(design, monomial) for monomial in sums.monomials[factors]],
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
    if group in record.design.failures:
        entry["failure"] = record.design.failures[group]
    elif extents and isinstance(record.design, IteratedDesign):
        entry["solution"] = record.design.solutions[group]._asdict()
    if group in record.sums.effects:
        from ..moments.effects.stored import stored

        entry["absorbed"] = stored(record.sums.effects[group])
    if folds := record.sums.folds.get(group):
        variables, tables = _variables(record.design, folds.sums), _tables(record.design, folds.sums, ["fold"])
        entry["folds"] = {"variables": variables, "sums": tables}
    if meat:
        entry["robust"] = _robust(meat)
    return entry


def _robust(meat: Meat) -> dict[str, Any]:
    entry: dict[str, Any] = {"remark": meat.remark, "clusters": meat.clusters, "lags": meat.lags}
    if meat.moments:
        lower, divisors, scale = meat.moments.stored()
        matrix = [list(map(_text, row)) for row in lower]
        entry |= {"matrix": matrix, "divisors": list(map(_text, divisors)), "scale": _text(scale)}
    if meat.first_stages:
        entry["first_stages"] = list(map(_robust, meat.first_stages))
    return entry


def _indented(value: Any, indent: str = "") -> str:
    """Return JSON with each innermost record on one line."""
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
        return _record(_from_version_1(document) if version == 1 else document, name)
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
    learned = tuple((basis, tuple(map(_number, texts))) for basis, texts in given.pop("learned", {}).items())
    parts: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in given.items()}
    spec = Spec(**parts, units=units, learned=learned)
    design = design_of(spec, Schema(name, columns))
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
    left_out = ByCell.of({cell: g["left_out"] for cell, g in groups.items()})
    sums = replace(_sums(design, document), extents=ByCell.of(extents), left_out=left_out)
    if spec.folds is not None:
        dealt = spec.folds if isinstance(spec.folds, int) else None
        sums = replace(sums, folds={cell: Folds(_sums(design, groups[cell]["folds"]), dealt) for cell in extents})
    if design.effects:
        from ..moments.effects.stored import restored

        sums = replace(sums, effects={cell: restored(groups[cell]["absorbed"]) for cell in extents})
    if isinstance(design, IteratedDesign):
        solutions = {cell: Solution(**groups[cell]["solution"]) for cell in extents}
        design = design.at(solutions, {cell: group["failure"] for cell, group in groups.items() if "failure" in group})
    meats = {cell: _meat(group["robust"]) for cell, group in groups.items() if "robust" in group}
    inference, readings = Inference(**document["inference"]), frozenset(document["floats"])
    return Record(design, sums, inference, readings, tuple(document["warnings"]), meats, tuple(document["parts"]))


def _sums(design: Design, document: dict[str, Any]) -> Sums:
    """Return the totals of a model, or of one group's folds."""
    if [variable["name"] for variable in document["variables"]] != list(map(str, design.atoms)):
        raise ValueError("its variables do not suit its formula")
    denominators = tuple(_whole(variable["denominator"]) for variable in document["variables"])
    units_of = Sums(design.layout.monomials, denominators, {})
    totals = {}
    for (factors, monomials), table in zip(design.layout.monomials.items(), document["sums"], strict=True):
        if table["of"] != [_product_name(design, monomial) for monomial in monomials]:
            raise ValueError("its sums do not suit its formula")
        scales = [units_of.denominator(monomial) for monomial in monomials]
        totals[factors] = ByCell.of(
            {
                tuple(cell["levels"]): [_whole(*pair) for pair in zip(cell["totals"], scales, strict=True)]
                for cell in table["cells"]
            }
        )
    return Sums(design.layout.monomials, denominators, totals)


def _meat(entry: dict[str, Any]) -> Meat:
    moments = None
    if "matrix" in entry:
        lower = [list(map(_whole, row)) for row in entry["matrix"]]
        moments = Moments.restored(lower, list(map(_whole, entry["divisors"])), _number(entry["scale"]))
    first_stages = tuple(map(_meat, entry.get("first_stages", ())))
    return Meat(moments, entry["remark"], tuple(entry["clusters"]), entry["lags"], first_stages)


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Migrate a model that had at most one clustering, and a bare reason in place of undefined robust errors."""
    cluster = document["model"]["cluster"]
    document["model"]["cluster"] = [] if cluster is None else [cluster]
    for group in (group for group in document["groups"] if "robust" in group):
        old = {"remark": group["robust"]} if isinstance(group["robust"], str) else group["robust"]
        group["robust"] = {
            "remark": "",
            "lags": None,
            **old,
            "clusters": [old["clusters"]] if old.get("clusters") else [],
        }
    return document
