"""The summary and the predictions of a penalised fit."""

import math
from typing import Any

import numpy as np

from ..estimators.penalised.estimate import Penalised
from ..estimators.rowwise.forms import RowForms
from ..exact.algebra.rounding import nearest, rounded
from ..wording import listed
from .caveats import level_caveats
from .cross_validation import ONE_FOLD, unlearned_warnings
from .distributions import defined
from .prediction import Predictor
from .summary import BEYOND_RANGE, NO_ESTIMATE, Summary, named_counts

_KINDS = {0.0: "ridge", 1.0: "lasso"}
_UNDEFINED = ("sigma", "adj_r2", "r", "f", "f_p", "df_resid", "df_error", "loglik", "aic", "bic")


def summarise_penalised(e: Penalised) -> Summary:
    estimates = [math.nan if value is None else nearest(value) for value in e.exact]
    terms = [
        {"term": name, **NO_ESTIMATE, "estimate": defined(value)}
        for name, value in zip(e.names, estimates, strict=True)
    ]
    rss, r2 = (rounded(e.rss), rounded(e.r2)) if e.is_solved else (math.nan, math.nan)
    statistics = {"n": e.n, **named_counts(e.sums.rows_left_out()), "rss": defined(rss), "r2": defined(r2)}
    statistics |= {**dict.fromkeys(_UNDEFINED), "df_model": e.df_model, "centred": e.centred}
    warnings = _warnings(e)
    if math.isinf(rss) or not all(0 < abs(estimates[column]) < math.inf for column in e.kept):
        warnings.append(BEYOND_RANGE)
    if folds := e.sums.folds.get(()):
        errors = e.path.errors
        statistics |= {"folds": len(folds), "cv_rmse": None if errors is None else defined(errors[e.path.chosen])}
        warnings += [ONE_FOLD] if errors is None else unlearned_warnings(e, folds, e.unlearned)
    return Summary(terms, statistics | {"penalty": _penalty(e)}, warnings)


def _penalty(e: Penalised) -> dict[str, Any]:
    spec, path = e.design.spec, e.path
    assert spec.penalty is not None
    counts = np.count_nonzero(path.standardised, axis=1).tolist()
    if e.has_strength:
        counts[path.chosen] = e.df_model
    unknown = [math.nan] * len(counts)
    errors, spreads = (unknown if column is None else column.tolist() for column in (path.errors, path.std_errors))
    return {
        "kind": _KINDS.get(spec.penalty, "elastic net"),
        "lasso_share": spec.penalty,
        "strength": path.strength if e.has_strength else None,
        "chosen_by": "user" if spec.strength else "folds",
        "strength_1se": path.cautious,
        "path": [
            {"strength": strength, "nonzero": count, "cv_rmse": defined(error), "cv_std_error": defined(spread)}
            for strength, count, error, spread in zip(path.strengths, counts, errors, spreads, strict=True)
        ],
    }


def _warnings(e: Penalised) -> list[str]:
    found = level_caveats(e)
    if e.constant:
        names = listed([e.names[column] for column in e.constant], 20)
        found.append(f"Left out, since a constant cannot be standardised: {names}.")
    if not e.tss[0]:
        found.append(f"The response is {'constant' if e.centred else 'zero in every row'}, so R² is undefined.")
    if not e.is_solved:
        found.append("No strength could be chosen, so there are no coefficients. Give one with --strength.")
    elif e.design.spec.penalty == 1 and (tied := e.path.tied([k - e.centred for k in e.kept if k >= e.centred])):
        found.append(
            f"{listed([e.names[column + e.centred] for column in tied], 20)} depend on each other, so other "
            "coefficients would do as well. These have the least sum of squares."
        )
    return found


class PenalisedPredictor(Predictor):
    has_errors = False

    def _prepare(self) -> None:
        e = self._estimate
        assert isinstance(e, Penalised)
        e.require_strength()
        self._forms = RowForms(e, False, None)
