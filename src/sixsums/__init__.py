"""Least-squares regression that is exact, fast, and shows its work."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import DataError, ModelError, SixsumsError, UsageError

if TYPE_CHECKING:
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

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Loaded on first use, so that the command can set NumPy up before it is imported."""
        if name not in __all__:
            raise AttributeError(f"module 'sixsums' has no attribute {name!r}")
        globals()[name] = getattr(import_module(".fits.entry", __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
