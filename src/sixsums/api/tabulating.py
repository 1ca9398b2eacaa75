"""The library's function for a table of several fits."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from ..options.declaring import with_keywords
from ..options.table import TableOptions

if TYPE_CHECKING:
    from .fit import Fit
    from .grouped import GroupedFits
    from .model_table import ModelTable


@with_keywords(TableOptions)
def table(
    fits: "Fit | Iterable[Fit | GroupedFits] | Mapping[Any, Fit]", **options: Unpack[TableOptions]
) -> "ModelTable":
    """Return some fits side by side, with each estimate over its error. A dict or grouped fits name the columns."""
    from .model_table import ModelTable

    return ModelTable(fits, options)
