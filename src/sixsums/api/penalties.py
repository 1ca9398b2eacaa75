"""The keywords of penalties and folds, what is said of them, and the path as a table."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from numbers import Integral
from typing import TYPE_CHECKING, Any

from ..design.design import Design, Spec
from ..errors import ModelError, UsageError
from ..options.fitting import ErrorOptions
from ..options.given import flags_given
from ..wording import counted, short_number
from .record import Record

if TYPE_CHECKING:
    from ..estimators.penalised.estimate import Penalised
    from .frames import Frame

USUAL_FOLDS, MOST_FOLDS = 10, 1_000_000
_SHARES = {"ridge": 0.0, "lasso": 1.0}


def with_penalty(spec: Spec, options: Mapping[str, Any], folds: Any) -> Spec:
    """Return a specification with the checked penalty, strength and folds. `folds` is a number, a name or None."""
    penalty, strength = options.get("penalty"), options.get("strength")
    if spec.deming is not None or spec.sigma_x is not None:
        raise UsageError("Penalties and folds take x as exact, so they do not go with --deming or --sigma-x.")
    if penalty is None:
        if strength is not None:
            raise UsageError('--strength is that of a penalty. Add --penalty "ridge" or --penalty "lasso".')
        return spec._replace(folds=_checked_folds(folds))
    if refused := flags_given(options, ErrorOptions):
        raise UsageError(f"A penalised fit has no standard errors or intervals, so it does not take {refused[0]}.")
    share = _SHARES.get(penalty.lower(), _number(penalty)) if isinstance(penalty, str) else _number(penalty)
    if not 0 <= share <= 1:
        raise UsageError(
            f"--penalty takes ridge, lasso, or the lasso's share of an elastic net from 0 to 1, not {penalty!r}."
        )
    if strength is not None and not 0 < _number(strength) < math.inf:
        raise UsageError(f"--strength takes a positive number, not {strength!r}. For no penalty, leave out --penalty.")
    folds = USUAL_FOLDS if folds is None and strength is None else _checked_folds(folds)
    return spec._replace(folds=folds, penalty=abs(share), strength=None if strength is None else float(strength))


def _number(value: Any) -> float:
    with suppress(TypeError, ValueError, OverflowError):
        return math.nan if isinstance(value, bool) else float(value)
    return math.nan


def _checked_folds(folds: Any) -> int | str | None:
    if folds is None or (isinstance(folds, str) and not math.isfinite(_number(folds))):
        return folds
    is_whole = folds.strip().isdecimal() if isinstance(folds, str) else isinstance(folds, Integral)
    if not is_whole or not 2 <= int(folds) <= MOST_FOLDS:
        raise UsageError(f"--folds takes a column, or a whole number from 2 to {MOST_FOLDS:,}, not {folds!r}.")
    return int(folds)


def penalised_estimate(record: Record, what: str) -> "Penalised":
    from ..estimators.penalised.estimate import Penalised

    e = record.estimate()
    if not isinstance(e, Penalised):
        raise ModelError(f'{what} is for penalised fits. Add --penalty "ridge" or --penalty "lasso".')
    return e


def path_frame(record: Record) -> "Frame":
    from .frames import Frame

    e, summary = penalised_estimate(record, "A path"), record.summary()
    rows, terms = [], summary.terms[e.centred :]
    for place, (row, slopes) in enumerate(zip(summary.statistics["penalty"]["path"], e.path.slopes, strict=True)):
        is_chosen = place == e.path.chosen and e.has_strength
        values = [term["estimate"] or 0.0 for term in terms] if is_chosen else slopes.tolist()
        # A term gives way to a column of the same name, as in a table of groups.
        names = (f"{term['term']}_estimate" if term["term"] in row else term["term"] for term in terms)
        rows.append(row | dict(zip(names, values, strict=True)))
    return Frame.of_rows(rows)


def penalty_conditions(design: Design) -> Iterator[str]:
    """Say what the penalty is, how its strength came about, and what the folds are."""
    spec = design.spec
    if spec.penalty is not None:
        mixed = f"{short_number(100 * spec.penalty)}% lasso and the rest ridge"
        name = {0.0: "ridge", 1.0: "lasso"}.get(spec.penalty, mixed)
        how = "as given" if spec.strength else "chosen for the least cross-validated error"
        yield f"The penalty is {name}, on standardised columns, with its strength {how}."
    if isinstance(spec.folds, str):
        yield f"Each value of {spec.folds} is a fold."
    elif spec.folds:
        rows, limit = ("The rows of each group", "up to ") if spec.by else ("The rows", "")
        yield f"{rows} were dealt in turn into {limit}{counted(spec.folds, 'fold')}."
        if spec.cluster:
            yield "That splits the clusters, which flatters the error. To keep them whole, let a column name the folds."
        if design.weighting == "counts":
            yield "All the repeats of a row are in one fold."
