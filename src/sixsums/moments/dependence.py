"""How a dropped column follows from the kept ones."""

from fractions import Fraction

from ..caching import cached_property
from ..exact.algebra.solve import Noise, Relation
from .moments import Moments


class Dependence:
    def __init__(self, moments: Moments, column: int, relation: Relation, noise: Noise, centred: bool) -> None:
        self._moments, self._column, self._combination, self._centred = moments, column, relation.combination, centred
        self.is_exact, self._noise = relation.exact, noise

    @cached_property
    def _energy(self) -> Fraction:
        return Fraction(0) if self.is_exact else self._noise.energy(self._combination)

    @property
    def is_zero(self) -> bool:
        """Whether the column is zero in every row, exactly or up to rounding."""
        return bool(
            self._moments.gram[self._column][self._column] * self._combination[self._column] ** 2 <= self._energy
        )

    @cached_property
    def parts(self) -> list[int]:
        """The columns that it is made of. Up to rounding, parts under the noise or a millionth of it do not count."""
        others = [i for i in self._combination if i != self._column]
        if self.is_exact or self.is_zero:
            return [] if self.is_zero else others
        gram = self._moments.gram
        centre = Fraction(self._centred, gram[0][0] or 1)
        sizes = {i: c**2 * (gram[i][i] - (centre * gram[0][i] ** 2 if i else 0)) for i, c in self._combination.items()}
        floor = max(Fraction(sizes[self._column], 10**12), 4 * self._energy)
        return [i for i in others if sizes[i] >= floor]

    @cached_property
    def weights(self) -> dict[int, Fraction]:
        """The column is Σ weight · part."""
        divisors, combination = self._moments.divisors, self._combination
        below = combination[self._column] * divisors[self._column]
        return {i: Fraction(-combination[i] * divisors[i], below) for i in self.parts}
