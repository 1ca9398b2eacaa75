"""Least-squares regression that is exact, fast, and shows its work."""

from .errors import DataError, ModelError, SixsumsError, UsageError
from .fits.entry import explain_sums, fit, fit_groups, load, merge
from .fits.fit import Fit
from .fits.grouped import GroupedFits

__version__ = "0.1.0"
__all__ = [
    "DataError",
    "Fit",
    "GroupedFits",
    "ModelError",
    "SixsumsError",
    "UsageError",
    "explain_sums",
    "fit",
    "fit_groups",
    "load",
    "merge",
]
