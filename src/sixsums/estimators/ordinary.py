"""Ordinary and weighted least squares: sums, moments, normal equations."""

from ..design.columns import Columns
from ..design.design import Design
from ..exact.sums.sums import Sums
from ..moments.noise import StorageNoise
from ..moments.products import Products
from ..moments.regression import Regression
from .estimate import Estimate


class Ordinary(Estimate):
    merges = True

    def __init__(self, design: Design, sums: Sums) -> None:
        self.design, self.sums, self.columns = design, sums, Columns(design, sums)
        moments = Products(design.layout, sums, self.columns.items, (*self.columns.names, ""))
        self.n = moments.repeated_rows if design.weighting == "counts" else sums.rows
        Regression.__init__(
            self, moments, design.formula.intercept, StorageNoise(design, moments), design.spec.keep_all
        )

    @staticmethod
    def suits(design: Design) -> bool:
        return True
