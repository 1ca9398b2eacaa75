"""The sums of absorbed effects as plain data, in one order whatever the order of the rows was."""

from typing import Any

import numpy as np

from ...exact.sums.digits import Digits
from .keys import in_order, keys_of_names
from .sums import Cells, Effect, EffectSums


def _stored_digits(values: Digits) -> dict[str, Any]:
    numerators, denominator = values.wholes()
    return {"numerators": " ".join(map(str, numerators)), "denominator": str(denominator)}


def _digits(entry: dict[str, Any], count: int) -> Digits:
    numerators = list(map(int, entry["numerators"].split()))
    if len(numerators) != count:
        raise ValueError("the sums of an effect do not suit its levels")
    return Digits.of_wholes(numerators, int(entry["denominator"]))


def stored(sums: EffectSums) -> dict[str, Any]:
    effects, codes = [], []
    for effect, own in zip(sums.effects, sums.cells.codes, strict=True):
        order, names = in_order(effect.keys)
        entries = [
            {"atoms": atoms, "categories": factors, "cell": cell, **_stored_digits(values.take(order))}
            for (atoms, factors, cell), values in sorted(effect.sums.items())
        ]
        effects.append({"levels": names, "sums": entries})
        codes.append(np.argsort(order)[own])
    cells = Cells(codes, sums.cells.rows, sums.cells.weights).distinct(sums.sizes)
    return {
        "effects": effects,
        "cells": [own.tolist() for own in cells.codes],
        "rows": cells.rows.tolist(),
        "weights": None if cells.weights is None else _stored_digits(cells.weights),
    }


def restored(document: dict[str, Any]) -> EffectSums:
    effects = []
    for effect in document["effects"]:
        sums = {
            (tuple(entry["atoms"]), tuple(entry["categories"]), tuple(entry["cell"])): _digits(
                entry, len(effect["levels"])
            )
            for entry in effect["sums"]
        }
        effects.append(Effect(keys_of_names(effect["levels"]), sums))
    rows = np.array(document["rows"], np.int64)
    weights = None if document["weights"] is None else _digits(document["weights"], len(rows))
    return EffectSums(effects, Cells([np.array(own, np.intp) for own in document["cells"]], rows, weights, len(rows)))
