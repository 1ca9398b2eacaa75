"""The kernel's loops for absorbed effects, as Python calls them."""

from collections.abc import Sequence

import numpy as np

from ..sums.plan import Array
from .loader import load

BLOCK = 256
"""How many rows `add_scores` takes at a time."""


def cluster_scores(
    columns: Sequence[Array],
    lookups: Sequence[tuple[Array, Array]],
    effects: Array,
    matrix: Array,
    weights: Array | None,
    clusters: Array,
    size: int,
) -> tuple[Array, int]:
    """Return the table that `add_scores` fills, for `size` clusters, and how many rows it left out."""
    columns = list(map(_floats, columns))
    codes = [_integers(part) for lookup in lookups for part in lookup]
    effects, matrix, clusters = _floats(effects), _floats(matrix), _integers(clusters)
    weights = None if weights is None else _floats(weights)
    of_columns, of_codes = (np.array([own.ctypes.data for own in arrays], np.int64) for arrays in (columns, codes))
    sums, room = np.zeros((size, len(matrix))), np.empty((len(columns) + 4, BLOCK))
    (add_scores,) = load("cluster_scores.add_scores")
    left_out = add_scores(
        len(clusters),
        of_columns.ctypes.data,
        len(columns),
        of_codes.ctypes.data,
        len(lookups),
        effects.ctypes.data,
        matrix.ctypes.data,
        len(matrix),
        0 if weights is None else weights.ctypes.data,
        clusters.ctypes.data,
        sums.ctypes.data,
        room.ctypes.data,
    )
    return sums, left_out


def _floats(values: Array) -> Array:
    return np.require(values, np.float64, ["C", "A"])


def _integers(values: Array) -> Array:
    return np.require(values, np.int64, ["C", "A"])
