"""The covariance of a penalised fit: none, since its coefficients are biased by design and chosen by the data."""

import math
from fractions import Fraction
from typing import NoReturn

from ..errors import ModelError
from ..estimators.estimate import Estimate
from ..moments.moments import Ratio
from .base import Covariance, Inference, Meat


class Absent(Covariance):
    scale, df = (0, 0), math.nan
    description = "A penalty biases the coefficients, so they have no standard errors or p-values."

    def __init__(self, estimate: Estimate, inference: Inference, meat: Meat) -> None:
        super().__init__(estimate, inference, Meat(remark="The predictions of a penalised fit have no intervals."))

    @property
    def is_defined(self) -> bool:
        return False

    @property
    def row_variance(self) -> Ratio:
        return self.scale

    def shape(self, accuracy: int) -> NoReturn:
        raise ModelError(self.description)

    def quadratic_form(self, left: list[Fraction], right: list[Fraction]) -> NoReturn:
        self.shape(0)

    def std_errors(self) -> list[float]:
        return [math.nan] * self.estimate.rank
