"""The options of rolling fits."""

from typing import Annotated, TypedDict

from .declaring import Option, flag
from .fitting import DataOptions, ErrorOptions, ModelOptions, ReadingOptions, ThreadOptions

NOT_FOR_WINDOWS = ("se", "lags", "cluster", "deming", "sigma_x", "sums", "scheduler", "penalty", "strength", "folds")


class WindowOptions(TypedDict, total=False):
    on: Annotated[str | None, Option("The column of dates or numbers that orders the rows.", "COL")]
    min_rows: Annotated[
        int | None, Option("Fit each window with so many usable rows, even before it is full.", "N", int, least=1)
    ]
    errors: Annotated[bool, flag("Without errors, only the coefficients are found, which is quicker.", default=True)]


class RollingOptions(
    WindowOptions, ModelOptions, DataOptions, ReadingOptions, ThreadOptions, ErrorOptions, total=False
):
    """The keywords of `fit_rolling` and `save_rolling`."""
