"""The robust errors and the Wald F of many groups at once. Each is rounded once from the group's meat."""

from collections.abc import Mapping

import numpy as np

from ..covariance.base import Inference, Meat
from ..covariance.sandwich import NEGLIGIBLE
from ..covariance.stacked.meats import as_arrays
from ..design.design import Design
from ..estimators.batch_groups import solve_groups
from ..estimators.estimate import Estimate
from ..estimators.rowwise.stacked_forms import is_stackable
from ..exact.algebra.rounding import rounded, rounded_root
from ..exact.sums.by_cell import Cell
from ..exact.sums.plan import Array
from ..exact.sums.sums import Sums
from ..moments.batch_forms import BatchSandwich
from .stacked import Results, ask_for_summary, ranks_of, with_tests
from .wald import negligible_variance


def summarise_robustly(
    design: Design,
    sums: Sums,
    inference: Inference,
    meats: Mapping[Cell, Meat],
    threads: int | None,
    places: Array | None,
) -> tuple[Array, Results]:
    """Return what `summarise_groups` does, for robust errors."""
    some, own = (sums, slice(None)) if places is None else (sums.of_groups(places), places)
    if not is_stackable(design, sums) or len(design.clusterings) > 1:
        return np.zeros(some.cells, bool), {}
    robust = as_arrays(design, sums, inference, meats)

    def ask(e: Estimate, *totals: Sums) -> Results:
        wanted = ask_for_summary(e, inference)
        if robust is None:
            return wanted
        # Too few clusters make the meat singular, which only the slow exact tier could find out.
        is_testable = e.df_model and (robust.clusters is None or e.df_model < robust.clusters.max())
        return wanted | _ask_for_errors(e, robust.sandwich(e, *totals), bool(is_testable))

    further = [robust.totals] if robust else []
    is_solved, found = solve_groups(design, some, ask, *further, drops_columns=places is not None, threads=threads)
    if not found:
        return is_solved, {}
    ranks = ranks_of(found)
    df = robust.df(found[None, "n"] - ranks, own) if robust else np.full(some.cells, np.nan)
    for name in [name for name, field in found if field == "estimate"]:
        error = found.pop((name, "robust"), np.nan)
        found[name, "std_error"] = np.where((df > 0) & (error >= NEGLIGIBLE * found[name, "std_error"]), error, np.nan)
    if (None, "f") in found:
        df_model = ranks - design.formula.intercept
        negligible = negligible_variance(inference, len(design.clusterings))
        is_testable = (found.pop((None, "shortfall"), np.nan) <= 1 / negligible) & (df > 0)
        is_testable &= not design.clusterings or df_model <= df
        with np.errstate(all="ignore"):
            found[None, "f"] = np.where(is_testable, found.pop((None, "wald"), np.nan) / df_model, np.nan)
    return is_solved & robust.is_held[own] if robust else is_solved, with_tests(design, found, inference, df)


def _ask_for_errors(e: Estimate, sandwich: BatchSandwich, with_test: bool) -> Results:
    variances = zip(e.names, sandwich.variances(), strict=True)
    wanted: Results = {(name, "robust"): rounded_root(variance) for name, variance in variances}
    if with_test:
        wanted[None, "wald"], wanted[None, "shortfall"] = map(
            rounded, (sandwich.wald(), sandwich.shortfall(e.variance))
        )
    return wanted
