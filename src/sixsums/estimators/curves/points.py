"""The rows of a curve as plain floats, in blocks that fit the cache. They are held if few, and else read again."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ...caching import cached_property
from ...errors import DataError
from ...exact.sums.plan import Array
from ...passes.threads import in_order
from .triangles import length

Result = TypeVar("Result")

BLOCK = 1 << 15
"""The most values of one column that are worked on at once."""
_LIKE_SIZE = 1.15
"""Groups share a block if their sizes are within this factor. The shorter are padded with rows of no weight."""


class Block(NamedTuple):
    """Rows of some groups. The first axis of each array counts the groups."""

    groups: Array
    predictors: list[Array]
    response: Array
    roots: Array | None
    """The roots of the weights, or None if all are 1."""
    size: Array
    """A bound on the length of the weighted response."""

    @classmethod
    def of(cls, groups: Array, columns: list[Array], roots: Array | None) -> "Block":
        *predictors, response = columns
        weighted = response if roots is None else response * roots
        largest = length(np.c_[weighted.max(axis=1), weighted.min(axis=1)])
        return cls(groups, predictors, response, roots, largest * math.sqrt(response.shape[1]))

    def take(self, rows: Array) -> "Block":
        """Return the block with some of its groups, each as often as it is named. A lone group is left to broadcast."""
        count = len(self.groups)
        if count == 1 or (len(rows) == count and (rows == np.arange(count)).all()):
            return self
        roots = None if self.roots is None else self.roots[rows]
        predictors = [column[rows] for column in self.predictors]
        return Block(self.groups[rows], predictors, self.response[rows], roots, self.size[rows])


class Stretch(NamedTuple):
    """Rows in the order in which they were read, and the way to sort them by group."""

    columns: list[Array]
    """The predictors, and then the response."""
    roots: Array | None
    groups: Array
    sizes: Array
    order: Array | None
    """The rows of each of the groups in turn; None if they are so already."""

    @property
    def starts(self) -> Array:
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    def rows(self, places: Array | slice) -> tuple[list[Array], Array | None]:
        """Return the columns and the roots of the weights, at some places in the sorted order."""
        rows = places if self.order is None else self.order[places]
        return [column[rows] for column in self.columns], None if self.roots is None else self.roots[rows]

    def blocks(self) -> Iterator[Block]:
        starts, is_long = self.starts, self.sizes > BLOCK // 2
        for k in np.flatnonzero(is_long):
            cuts = starts[k] + np.linspace(0, self.sizes[k], -(-self.sizes[k] // BLOCK) + 1).astype(int)
            for start, stop in pairwise(cuts):
                columns, roots = self.rows(slice(start, stop))
                lifted = [column[None] for column in columns]
                yield Block.of(self.groups[k : k + 1], lifted, None if roots is None else roots[None])
        classes = np.where(is_long, -1, np.log(self.sizes) // math.log(_LIKE_SIZE))
        for kind in np.unique(classes[~is_long]):
            alike = np.flatnonzero(classes == kind)
            places = np.arange(self.sizes[alike].max())
            for some in np.array_split(alike, -(-len(alike) // (BLOCK // len(places)))):
                is_real = places < self.sizes[some, None]
                columns, roots = self.rows(starts[some, None] + places * is_real)
                if not is_real.all():
                    roots = is_real * (1.0 if roots is None else roots)
                yield Block.of(self.groups[some], columns, roots)


class Points(ABC):
    counts: Array
    """The number of rows in each group."""

    @abstractmethod
    def stretches(self) -> Iterator[Stretch]: ...

    @abstractmethod
    def each_block(self, work: Callable[[Block], Result]) -> Iterator[Result]: ...

    def sample(self, most: int, seed: int) -> "Held":
        """Return up to so many rows of each group, as one stretch: a random one from each of as many runs of rows."""
        sizes, firsts = np.minimum(self.counts, most), np.cumsum(self.counts) - self.counts
        owners, runs = np.repeat(np.arange(len(sizes)), sizes), ranges(np.zeros_like(sizes), sizes)
        low, high = ((runs + end) * self.counts[owners] // sizes[owners] for end in (0, 1))
        # Rows are numbered as if all were sorted by group.
        chosen = firsts[owners] + low + (np.random.default_rng(seed).random(len(low)) * (high - low)).astype(int)
        reached, parts, slots = firsts.copy(), [], []
        for stretch in self.stretches():
            first = reached[stretch.groups]
            start, stop = np.searchsorted(chosen, [first, first + stretch.sizes])
            slots.append(ranges(start, stop - start))
            columns, roots = stretch.rows(chosen[slots[-1]] + np.repeat(stretch.starts - first, stop - start))
            parts.append([*columns, roots] if roots is not None else columns)
            reached[stretch.groups] += stretch.sizes
        if (reached != firsts + self.counts).any():
            raise changed_rows()
        table = np.empty((len(parts[0]), len(chosen)))
        table[:, np.concatenate(slots)] = np.concatenate(parts, axis=1)
        columns, roots = (list(table), None) if roots is None else (list(table[:-1]), table[-1])
        return Held([Stretch(columns, roots, np.arange(len(sizes)), sizes, None)], sizes, threads=1)


class Held(Points):
    def __init__(self, stretches: Sequence[Stretch], counts: Array, threads: int) -> None:
        self._stretches, self.counts, self._threads = stretches, counts, threads

    def stretches(self) -> Iterator[Stretch]:
        return iter(self._stretches)

    @cached_property
    def _blocks(self) -> list[Block]:
        return list(chain.from_iterable(in_order(lambda part: list(part.blocks()), self._stretches, self._threads)))

    def each_block(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        return in_order(work, self._blocks, self._threads if self.counts.sum() > 4 * BLOCK else 1)


class Streamed(Points):
    def __init__(self, each_stretch: Callable[[Callable[[Stretch], Any]], Iterator[Any]], counts: Array) -> None:
        """`each_stretch` reads the rows, and yields what a function makes of each stretch."""
        self._each_stretch, self.counts = each_stretch, counts

    def stretches(self) -> Iterator[Stretch]:
        return self._each_stretch(lambda stretch: stretch)

    def each_block(self, work: Callable[[Block], Result]) -> Iterator[Result]:
        return chain.from_iterable(self._each_stretch(lambda stretch: list(map(work, stretch.blocks()))))


def ranges(starts: Array, sizes: Array) -> Array:
    """Return several ranges of whole numbers, one after another."""
    return np.asarray(np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes))


def changed_rows() -> DataError:
    return DataError("The data changed while the curve was being fitted. Fit them again.")
