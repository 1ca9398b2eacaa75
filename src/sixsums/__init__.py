"""Least-squares regression that is exact, fast, and shows its work."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import DataError, DroppedTermWarning, ModelError, SixsumsError, UsageError

if TYPE_CHECKING:
    from .api.entry import check_output, explain_sums, fit, fit_curve, fit_groups, load, merge, progress_to
    from .api.fit import Fit
    from .api.grouped import GroupedFits
    from .api.rolling import fit_rolling, save_rolling
    from .api.rolling_fits import RollingFits
    from .api.tabulating import table

__version__ = "0.1.0"
__all__ = [
    "DataError",
    "DroppedTermWarning",
    "Fit",
    "GroupedFits",
    "ModelError",
    "RollingFits",
    "SixsumsError",
    "UsageError",
    "check_output",
    "explain_sums",
    "fit",
    "fit_curve",
    "fit_groups",
    "fit_rolling",
    "load",
    "merge",
    "progress_to",
    "save_rolling",
    "table",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """Load a function on first use, so that the command can set NumPy up before it is imported."""
        if name not in __all__:
            raise AttributeError(f"module 'sixsums' has no attribute {name!r}")
        module = ".api.rolling" if "rolling" in name.lower() else ".api.entry"
        globals()[name] = getattr(import_module(module, __name__), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
