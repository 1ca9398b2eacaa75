"""A penalised fit's table and statistics, and any fit's cross-validated error."""

from collections.abc import Mapping
from typing import Any

from ..wording import counted, share, short_number
from .document import Block, Paragraph, Table
from .phrases import UNDEFINED, number_text, said
from .result import Result


def folds_sentence(model: Mapping[str, Any]) -> str | None:
    if "cv_rmse" not in model:
        return None
    return f"Cross-validated RMSE {number_text(model['cv_rmse'], 4)}, from {counted(model['folds'], 'fold')}."


def penalised_blocks(result: Result) -> tuple[list[Block], Paragraph]:
    """Return the table of terms, and the statistics."""
    model, penalty = result.model, result.model["penalty"]
    assert result.wording
    texts = result.wording.estimates
    rows = [[row["term"], texts.get(row["term"], "0" if row["estimate"] == 0 else UNDEFINED)] for row in result.terms]
    table = Table(["term", "estimate"], rows, together=2)
    if penalty["strength"] is None:
        return [table], said(folds_sentence(model))
    strength = f"{penalty['kind'].capitalize()} of strength {short_number(penalty['strength'], 15)}"
    if penalty["lasso_share"]:
        strength += f", which keeps {model['df_model']:,} of {counted(len(rows) - model['centred'], 'term')}"
    name = "R²" if model["centred"] else "Uncentred R²"
    r2 = f"{name} = {UNDEFINED if model['r2'] is None else share(model['r2'], 4)}."
    return [table], said(f"{strength}.", r2, folds_sentence(model), _choice(penalty))


def _choice(penalty: Mapping[str, Any]) -> str | None:
    if penalty["chosen_by"] != "folds":
        return None
    path = penalty["path"]
    high, low = path[0]["strength"], path[-1]["strength"]
    tried = f"That is the least error of {len(path)} strengths from {short_number(high)} to {short_number(low)}"
    if penalty["strength"] == high:
        return f"{tried}, and at the strongest: the terms do not help to predict."
    if penalty["strength"] == low:
        tried += ", and at the weakest: a weaker penalty, or none, may do better still"
    if penalty["strength_1se"] == penalty["strength"]:
        return f"{tried}."
    return f"{tried}. The strongest within a standard error of it is {short_number(penalty['strength_1se'])}."
