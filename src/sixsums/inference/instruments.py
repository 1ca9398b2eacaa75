"""Whether instruments are strong, whether they agree with each other, and whether they were needed."""

from fractions import Fraction
from typing import Any

from ..covariance.base import Covariance
from ..design.roles import doubts_of_roles
from ..estimators.instruments.two_stage import Instrumented
from ..exact.algebra.rounding import nearest
from ..moments.combinations import Combination, column_alone, summed
from ..wording import listed, short_number
from .distributions import chi_square_tail, defined, f_tail

WEAK = 10
"""The first stage's F below which instruments are called weak, by Staiger and Stock's rule."""
_STRENGTHS = {"f": "F", "classical_f": "classical F", "conditional_f": "F, given the other instrumented terms,"}


def instrument_tests(covariance: Covariance) -> tuple[dict[str, Any], list[str]]:
    """Return the statistics `first_stage`, `sargan` and `wu_hausman`, and the warnings that they give."""
    e = covariance.estimate
    assert isinstance(e, Instrumented)
    if not e.stages.is_identified:
        of_residuals = ["rss", "sigma", "r2", "adj_r2", *(["r2_within"] if e.design.effects else [])]
        return {"first_stage": [], **dict.fromkeys(["sargan", "wu_hausman", *of_residuals])}, []
    first = [_first_stage(e, column) for column in e.instrumented]
    warnings = [
        f"The instruments fit {row['term']} perfectly, so its first stage has no F, and it is taken as exogenous."
        for row in first
        if row["f"] is None and e.df_resid
    ]
    for position, row in enumerate(first if covariance.gatherer else ()):
        robust, reason = _robust_test(covariance, position) if row["f"] is not None else ({}, "")
        row.update(classical_f=row["f"], **robust)
        if reason:
            warnings.append(f"The first stage's F for {row['term']} is undefined. {reason}")
    statistics = {"first_stage": first, "sargan": _sargan(e), "wu_hausman": _wu_hausman(e)}
    warnings += [*doubts_of_roles(e.design.formula), *filter(None, map(weakness, first))]
    if useless := e.stages.names(e.stages.useless):
        warnings.append(f"Left out of the instruments, as constant or following from other terms: {listed(useless)}.")
    return statistics, warnings


def _f_test(gain: Fraction, df: int, rss: Fraction, df_resid: int) -> dict[str, Any]:
    """Return the test of a fall in the residual sum of squares to `rss`."""
    f = p = None
    if df > 0 and df_resid > 0 and rss:
        f = nearest(gain / df / (rss / df_resid))
        p = float(f_tail(f, df, float(df_resid)))
    return {"f": defined(f), "df": df, "df_resid": df_resid, "p": p}


def _rss(e: Instrumented, columns: list[int], response: Combination) -> Fraction:
    return Fraction(*e.stages.regression(list(map(column_alone, columns)), response).rss)


def _first_stage(e: Instrumented, column: int) -> dict[str, Any]:
    """Return the test that the excluded instruments have no part in one regressor."""
    stages, endogenous = e.stages, len(e.instrumented)
    df, df_resid = len(stages.excluded) - len(stages.useless), e.df_resid + e.rank - len(stages.instruments)
    rss = _rss(e, [], stages.first_residual(column))
    gain = _rss(e, stages.exogenous, column_alone(column)) - rss
    row = {"term": e.names[column], **_f_test(gain, df, rss, df_resid)}
    if endogenous > 1:
        # Sanderson and Windmeijer's F is that of what the other regressors' fits leave of this one's.
        k = e.kept.index(column)
        inverse = e.bread_column(k)
        left = summed(zip((value / inverse[k] for value in inverse), map(stages.first_residual, e.kept), strict=True))
        row["conditional_f"] = _f_test(1 / inverse[k], df - endogenous + 1, _rss(e, [], left), df_resid)["f"]
    return row


def _robust_test(covariance: Covariance, position: int) -> tuple[dict[str, Any], str]:
    """Return Wald's test of a first stage under the fit's own kind of errors, and why it is undefined if it is."""
    from .wald import wald_test

    assert isinstance(covariance.estimate, Instrumented)
    stage, meats = covariance.estimate.first_stages[position], covariance.meat.first_stages
    if not meats:
        return {"f": None, "p": None}, ""
    own = type(covariance)(stage, covariance.inference, meats[position])
    test = wald_test(own, stage.excluded)
    return {"f": test.f, "df_resid": own.df, "p": test.p}, test.reason


def weakness(row: dict[str, Any]) -> str | None:
    """Return the warning for a row of `first_stage`, if its instruments are weak."""
    for key, name in _STRENGTHS.items():
        if row.get(key) is not None and row[key] < WEAK:
            return (
                f"The instruments are weak for {row['term']}: the first stage's {name} is {short_number(row[key], 3)}, "
                f"below {WEAK}. The estimates lean towards the ordinary ones, and their tests are not to be trusted."
            )
    return None


def _sargan(e: Instrumented) -> dict[str, Any] | None:
    """Return n R² of the residuals on the instruments; None unless there are more instruments than are needed."""
    df, rss = len(e.stages.instruments) - e.rank, Fraction(*e.rss)
    if not e.instrumented or df < 1 or not rss or e.df_resid <= df:
        return None
    statistic = nearest(e.n * (1 - _rss(e, e.stages.instruments, e.stages.residual) / rss))
    return {"chi2": statistic, "df": df, "p": chi_square_tail(statistic, df)}


def _wu_hausman(e: Instrumented) -> dict[str, Any] | None:
    """Return the test that the first stage's fits add nothing to the ordinary regression."""
    stages = e.stages
    columns = [*map(column_alone, stages.regressors), *(stages.fits[column] for column in stages.endogenous)]
    both = stages.regression(columns, stages.response)
    df, rss = both.rank - stages.ordinary.rank, Fraction(*both.rss)
    test = _f_test(Fraction(*stages.ordinary.rss) - rss, df, rss, e.df_resid - df)
    return None if test["f"] is None else test
