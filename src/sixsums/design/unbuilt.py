"""The parts of a formula that no estimator takes."""

from ..errors import ModelError
from .parts import Parts


def refuse_unbuilt(parts: Parts) -> None:
    if parts.absorbed:
        raise ModelError("Absorbed effects cannot be fitted. Write each as a category, as in y ~ x + C(firm).")
    if parts.absorbed and parts.instruments:
        raise ModelError("Instruments cannot be fitted with absorbed effects. Write each as a category, as in C(firm).")
    if parts.instruments:
        raise ModelError("Instruments cannot be fitted.")
