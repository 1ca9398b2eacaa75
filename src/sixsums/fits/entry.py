"""The library's functions."""

from collections.abc import Iterable
from functools import reduce
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from ..errors import UsageError
from ..files import PathLike
from ..model.model import build_model
from .base import Fitted
from .fit import Fit
from .grouped import GroupedFits
from .options import Options, Source, check_keywords, interpret
from .passes import first_pass
from .record import Record

if TYPE_CHECKING:
    from ..explain.choices import SceneOptions
    from .explanation import Explanation

Kind = TypeVar("Kind", bound=Fitted)


def fitted(data: Any, formula: str | None, by: Any, options: Options, again: bool = False) -> tuple[Record, Source]:
    """`again` says that the rows will be read a second time, for which a pipe must be kept."""
    if formula is not None and not isinstance(formula, str):
        raise UsageError("The second argument is a formula. Pass arrays by name: fit(x=xs, y=ys).")
    source, spec, inference = interpret(data, formula, by, options)
    model = build_model(spec, source.table.schema)
    if again:
        source.table.keep()
    return first_pass(model, source, inference, options.get("scheduler")), source


def fit(data: Any = None, formula: str | None = None, **options: Unpack[Options]) -> Fit:
    """The exact least-squares fit of a linear model, in one pass over the data.

    `data` is a path, a pandas, Polars, Arrow or Dask frame, or a dict of columns. The model is a formula, or
    names as `x=` and `y=`. Without `data`, `x` and `y` are arrays or lists.

    >>> fit(x=[1, 2, 3], y=[2, 4.5, 6]).exact["x"]
    Fraction(2, 1)
    """
    return Fit(*fitted(data, formula, None, options))


def fit_groups(data: Any = None, formula: str | None = None, *, by: Any, **options: Unpack[Options]) -> GroupedFits:
    """The same model fitted to each group of rows, in one pass. `by` names one column or several."""
    if by is None or (isinstance(by, list | tuple) and not by):
        raise UsageError("by must name a column.")
    return GroupedFits(*fitted(data, formula, by, options))


def load(path: PathLike) -> Any:
    """The `Fit` or `GroupedFits` that `.save()` wrote."""
    from . import storage

    record = storage.read(path)
    return (GroupedFits if record.model.spec.by else Fit)(record, loaded=True)


def merge(fits: Iterable[Kind], *, allow_repeats: bool = False) -> Kind:
    """The fit of all their rows together. A part that is already in the merge is refused, unless that is allowed."""
    parts = list(fits)
    if not parts:
        raise UsageError("There are no fits to merge.")
    return reduce(lambda total, part: total._merged(part, allow_repeats), parts)


def explain_sums(sums: Any, **options: "Unpack[SceneOptions]") -> "Explanation":
    """The derivation from totals alone: a dict, or text like "n=50,x=1240,y=655,xx=34288,xy=18884,yy=11604"."""
    from ..explain.choices import SceneOptions
    from ..explain.scene import Scene
    from ..explain.six_sums import read_sums
    from .explanation import Explanation

    check_keywords(options, SceneOptions.__optional_keys__)
    return Explanation(Scene(options, read_sums(sums)), ())
