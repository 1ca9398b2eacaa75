"""The report of one fit, with the answer to each question that was put to it."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..errors import UsageError
from ..options.questions import Questions
from ..report.result import Result
from .keywords import several
from .results import result_of, wording_of

if TYPE_CHECKING:
    from .fit import Fit


def report_of(fit: "Fit", data: Any, questions: Questions, x_label: str | None, y_label: str | None) -> Result:
    record = fit._record
    result = replace(result_of(record, (), questions), notes=fit.notes)
    for add in (_add_predictions, _add_anova, _add_means, _add_comparison, _add_calibration):
        add(result, fit, data, questions)
    if questions.get("effects"):
        effects = fit.effects()
        result.answers["effects"] = effects.to_dicts()
        result.notes.extend(effects.notes)
    if questions.get("check"):
        result.answers["check"] = fit.check(data)
    wording = wording_of(record, result.model, x_label, y_label)
    if record.design.categories and not record.design.formula.absorbed and "penalty" not in result.model:
        from ..inference.lines import slopes_of_lines

        wording = wording._replace(meaning=slopes_of_lines(record.covariance()), has_labels=False)
    return replace(result, wording=wording)


def _add_predictions(result: Result, fit: "Fit", data: Any, questions: Questions) -> None:
    if questions.get("at") is not None:
        result.answers["at"] = fit.at(questions["at"], back_transform=bool(questions.get("back_transform")))
        result.notes.extend(result.answers["at"].notes)
    elif questions.get("back_transform"):
        raise UsageError("--back-transform is for predictions and figures. Add --at.")


def _add_anova(result: Result, fit: "Fit", data: Any, questions: Questions) -> None:
    kind = questions.get("anova_type")
    if kind is None and not questions.get("anova"):
        return
    from .experiments import anova

    result.answers["anova"], reasons = anova(fit._record, 1 if kind is None else kind)
    result.model["warnings"] += reasons
    if kind is not None:
        result.model["anova_type"] = kind


def _add_means(result: Result, fit: "Fit", data: Any, questions: Questions) -> None:
    means, pairs = (dict.fromkeys(several(asked)) for asked in (questions.get("means"), questions.get("pairs")))
    found = {text: fit._marginal_means(text, data) for text in means | pairs}
    if means:
        result.answers["means"] = [row for text in means for row in found[text].means()]
    if pairs:
        result.answers["pairs"] = [row for text in pairs for row in found[text].pairs()]
    result.notes.extend(dict.fromkeys(note for each in found.values() for note in each.notes))


def _add_comparison(result: Result, fit: "Fit", data: Any, questions: Questions) -> None:
    if questions.get("against") is not None:
        result.answers["against"], reason = fit._compared(questions["against"])
        if reason:
            result.model["warnings"].append(reason)


def _add_calibration(result: Result, fit: "Fit", data: Any, questions: Questions) -> None:
    if not questions.get("calibrate") and questions.get("unknown") is None:
        return
    from .calibrating import calibration

    source = fit._rows_source(data) if questions.get("calibrate") else None
    result.answers["calibration"] = calibration(fit._record, source, questions.get("unknown"))
    result.notes.extend(result.answers["calibration"].notes)
