"""Least squares the slow and obvious way, in fractions, sharing no code with the product."""

from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction


def typed(value):
    """The decimal rule, stated directly."""
    if isinstance(value, int):
        return Fraction(value)
    shortest = Decimal(repr(float(value)))
    return Fraction(shortest) if len(shortest.normalize().as_tuple().digits) <= 15 else Fraction(value)


def nearest_root(square):
    wide = Context(prec=80, Emax=MAX_EMAX, Emin=MIN_EMIN)
    return float(wide.sqrt(wide.divide(Decimal(square.numerator), square.denominator)))


def short(value):
    """To 40 digits, for a sum of positive terms whose exact denominators would be enormous."""
    return Fraction(Context(prec=40, Emax=MAX_EMAX, Emin=MIN_EMIN).divide(Decimal(value.numerator), value.denominator))


def dot(left, right):
    return sum((a * b for a, b in zip(left, right, strict=True)), Fraction(0))


def inverse(matrix):
    size = len(matrix)
    rows = [[*map(Fraction, row), *(Fraction(i == j) for j in range(size))] for i, row in enumerate(matrix)]
    for k in range(size):
        rows[k] = [value / rows[k][k] for value in rows[k]]
        for i in range(size):
            if i != k:
                rows[i] = [a - rows[i][k] * b for a, b in zip(rows[i], rows[k], strict=True)]
    return [row[size:] for row in rows]


class Oracle:
    """Raises ZeroDivisionError if the columns are dependent."""

    def __init__(self, columns, y, weights=None):
        self.rows, self.y = list(zip(*columns, strict=True)), y
        self.weights = weights or [1] * len(y)
        weighted = [[w * value for w, value in zip(self.weights, column, strict=True)] for column in columns]
        self.inverse = inverse([[dot(a, b) for b in columns] for a in weighted])
        right = [dot(column, y) for column in weighted]
        self.coef = [dot(row, right) for row in self.inverse]
        self.residuals = [value - dot(row, self.coef) for row, value in zip(self.rows, y, strict=True)]
        self.rss = dot(self.weights, [e * e for e in self.residuals])
        self.df = len(y) - len(columns)

    def std_errors(self):
        return [nearest_root(self.rss / self.df * row[k]) for k, row in enumerate(self.inverse)]

    def pulls(self):
        """(XᵀWX)⁻¹ x w for each row."""
        return [[w * dot(line, row) for line in self.inverse] for w, row in zip(self.weights, self.rows, strict=True)]

    def leverages(self):
        return [dot(pull, row) for pull, row in zip(self.pulls(), self.rows, strict=True)]

    def robust_errors(self, power):
        """HC0, HC2 or HC3, by the power of 1 − h."""
        shares = [short(e * e / (1 - h) ** power) for e, h in zip(self.residuals, self.leverages(), strict=True)]
        return [
            nearest_root(dot(shares, [short(value) ** 2 for value in column]))
            for column in zip(*self.pulls(), strict=True)
        ]
