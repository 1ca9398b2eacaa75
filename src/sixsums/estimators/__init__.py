"""A file for each way of estimating. `ESTIMATORS` registers them."""

from ..design.design import Design
from .absorbed.estimate import Absorbed
from .curves.last_step import LastStep
from .errors_in_x import Deming, York
from .estimate import Estimate
from .instruments.two_stage import AbsorbedTwoStage, TwoStage
from .ordinary import Ordinary

ESTIMATORS: tuple[type[Estimate], ...] = (LastStep, Deming, York, TwoStage, AbsorbedTwoStage, Absorbed, Ordinary)
"""The first that suits a design estimates it."""


def estimator_for(design: Design) -> type[Estimate]:
    if design.spec.penalty is not None:
        # It needs FLINT, which a plain fit does not wait for.
        from .penalised.estimate import Penalised

        return Penalised
    return next(estimator for estimator in ESTIMATORS if estimator.suits(design))
