"""A fit's tidy tables, with the answers to any questions about its coefficients and the sentences that go with them."""

from collections.abc import Iterator
from typing import Any

from ..covariance.base import Covariance
from ..design.design import Design
from ..errors import UsageError
from ..estimators.estimate import Estimate
from ..exact.algebra.rounding import fraction_text
from ..exact.sums.by_cell import Cell
from ..inference.distributions import defined
from ..options.given import flags_given
from ..options.questions import CoefficientQuestions
from ..report.result import Result, Wording
from ..wording import counted, listed, quoted
from .applicability import require_no_penalty
from .keywords import several
from .record import Record

_WEIGHTINGS = {
    "weights": "The weights, {}, are inverse variances.",
    "sigma": "Each row is weighted by 1/σ², with its standard deviation σ = {}.",
    "counts": "Each row is repeated as often as its count, {}, says.",
}
_FLOATS = {
    "decimal": "Numbers were read as typed: 0.1 is one tenth.",
    "binary": "Floats were read as their binary values.",
    "mixed": "Some numbers were read as typed decimals, and some floats as their binary values.",
}


def result_of(record: Record, group: Cell, questions: CoefficientQuestions) -> Result:
    """Return the tables of one group, or of the whole fit if the group is ()."""
    design, covariance, summary = record.design, record.covariance(group), record.summary(group)
    if questions.get("exact"):
        check_exact(covariance.estimate)
    terms, warnings = list(map(dict, summary.terms)), [*(() if group else record.warnings), *summary.warnings]
    for term, value in zip(terms, covariance.estimate.exact, strict=True) if questions.get("exact") else ():
        term["exact"] = None if value is None else fraction_text(value.numerator, value.denominator)
    model = {"formula": design.spec.formula, **summary.statistics, **settings_of(record), "warnings": warnings}
    if design.clusterings:
        model["clusters"] = min(covariance.meat.clusters, default=None)
    if covariance.meat.lags is not None:
        model["lags"] = covariance.meat.lags
    if design.units:
        model["units"] = {name: unit.target for name, unit in design.units.items()}
    if design.has_errors_in_x:
        model |= {"deming": design.spec.deming, "sigma_x": design.spec.sigma_x}
    if design.is_curve:
        model["shape"] = design.spec.shape
        questions = {**questions, "derive": [*design.derived, *several(questions.get("derive"))]}
    is_asked = questions.get("vcov") or questions.get("test") or questions.get("derive")
    return Result(terms, model, _answers(covariance, questions, warnings) if is_asked else {})


def check_exact(e: Estimate) -> None:
    if e.design.spec.penalty:
        raise UsageError("The estimates of a lasso or an elastic net are not exact fractions; those of ridge are.")
    if not e.is_exact:
        raise UsageError(
            "The estimates are not exact fractions for a curve, a line with errors in x, or effects that were iterated."
        )


def settings_of(record: Record) -> dict[str, Any]:
    """Return how a result was reached."""
    if record.design.spec.penalty is not None:
        return {"level": None, "se": None, "floats": record.floats, "weighting": record.design.weighting}
    se = "cluster" if record.design.clusterings else record.inference.se or "classical"
    return {"level": record.inference.level, "se": se, "floats": record.floats, "weighting": record.design.weighting}


def _answers(covariance: Covariance, questions: CoefficientQuestions, warnings: list[str]) -> dict[str, Any]:
    from ..inference.hypotheses import covariance_matrix, derived, joint_test

    for flag in (flag for flag in flags_given(questions, CoefficientQuestions) if flag != "--exact"):
        require_no_penalty(covariance.estimate.design, flag)
    answers: dict[str, Any] = {}
    if questions.get("vcov"):
        answers["vcov"] = [list(map(defined, row)) for row in covariance_matrix(covariance).tolist()]
    for key, texts, answer in (
        ("tests", questions.get("test"), joint_test),
        ("derived", questions.get("derive"), derived),
    ):
        for text in several(texts):
            found, reason = answer(covariance, text)
            answers.setdefault(key, []).append(found)
            warnings += [reason] if reason else []
    names = [row.term for row in answers.get("derived", ())]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"Two derived values are called {quoted(repeated[0])}. Give each --derive a name of its own.")
    return answers


def wording_of(record: Record, model: dict[str, Any], x_label: str | None, y_label: str | None) -> Wording:
    from ..lesson.equation import coefficient_texts, equation, slope_sentence

    e = record.estimate()
    estimates = dict(zip(map(e.names.__getitem__, e.kept), coefficient_texts(e), strict=True))
    if "penalty" in model and model["penalty"]["strength"] is None:
        return Wording(None, estimates, list(_conditions(record, model)), None)
    if record.design.is_curve:
        from ..lesson.curve_equation import curve_equation

        return Wording(curve_equation(e), estimates, list(_conditions(record, model)), None)
    meaning = slope_sentence(e, x_label, y_label)
    return Wording(equation(e), estimates, list(_conditions(record, model)), meaning, has_labels=bool(meaning))


def _conditions(record: Record, model: dict[str, Any]) -> Iterator[str]:
    singletons = model.get("singletons", 0)
    used = f"{counted(record.sums.rows - singletons, 'row')} used"
    if model["weighting"] == "counts":
        used += f" for {counted(model['n'], 'observation')}"
    left_out = {
        "dropped for a missing value": model["dropped"] - model["zero_weight"],
        "of zero weight": model["zero_weight"],
        "excluded by --where": model["excluded"],
        "alone in a level of an effect": singletons,
    }
    yield ", ".join([used, *(f"{count:,} {why}" for why, count in left_out.items() if count)]) + "."
    if effects := model.get("absorbed"):
        levels = [f"{name} ({counted(count, 'level')})" for name, count in effects.items()]
        yield f"The effects of {listed(levels)} are absorbed."
    yield from design_conditions(record.design)
    if "absolute_sigma" in model and not record.inference.se:
        yield (
            "The errors take σ as given."
            if model["absolute_sigma"]
            else "The errors are rescaled by √(χ²/df), as in R."
        )
    yield record.covariance().description
    if record.design.is_curve:
        yield "The errors and intervals are those of the linear model that touches the curve at its estimates."
    yield _FLOATS[model["floats"]]


def design_conditions(design: Design) -> Iterator[str]:
    if design.spec.deming is not None:
        yield f"This is Deming's line, in which y's errors have {design.spec.deming:g} times the variance of x's."
    if design.sigma_x and design.spec.weighting:
        yield f"This is York's line, in which each row has σx = {design.sigma_x} and σy = {design.given_weight}."
    elif design.spec.weighting:
        yield _WEIGHTINGS[design.spec.weighting[0]].format(design.spec.weighting[1])
    for name, unit in design.conversions.items():
        yield f"{name} was converted from {unit.source} to {unit.target}."
    if design.spec.folds is not None or design.spec.penalty is not None:
        from .penalties import penalty_conditions

        yield from penalty_conditions(design)


def status_of(record: Record, group: Cell) -> str:
    """Return what a table of groups must say of one: that a term was dropped, or that its instruments are weak."""
    summary = record.summary(group)
    if record.estimate(group).dependences:
        return summary.warnings[0]
    if "penalty" in summary.statistics and summary.warnings:
        return summary.warnings[0]
    if summary.statistics.get("cv_rmse", 0) is None:
        return summary.warnings[-1]
    if not record.design.formula.instruments:
        return "ok"
    from ..inference.instruments import weakness

    return next(filter(None, map(weakness, summary.statistics["first_stage"])), "ok")
