"""Several fits side by side, as a paper shows them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, Unpack

from ..design.expression import label
from ..errors import ModelError, UsageError
from ..files import PathLike, replacing, suffix_of
from ..options.declaring import check_keywords, with_keywords
from ..options.figures import SheetOptions
from ..options.table import TableOptions
from ..report.answers import Printable
from ..report.document import Block
from ..report.model_table import FORMATS, Column, SideBySide, formatted_table, table_blocks, table_dict
from ..wording import counted, listed, quoted
from .fit import Fit
from .grouped import GroupedFits
from .keywords import several, sheet_options

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_FITS = 100
_MOST_DIGITS = 15


class ModelTable(Printable):
    """Several fits side by side. It prints as text, and a notebook shows it as HTML."""

    def __init__(self, fits: Any, options: TableOptions) -> None:
        check_keywords(options, TableOptions)
        digits = options.get("digits") or 3
        if digits > _MOST_DIGITS:
            raise UsageError(f"--digits is at most {_MOST_DIGITS}, not {digits}.")
        named = _named(fits, several(options.get("name")))
        self._fits = list(named.values())
        chosen, new_names = self._chosen(options), self._new_names(options.get("rename"))
        # A term or an effect that fits spell in different orders has one row, under its first name.
        for effect, first in _first_spellings(self._fits).items():
            new_names.setdefault(effect, new_names.get(first, first))
        firsts = {term: self._first_name(term) for term in chosen}
        shown = {term: new_names.get(term, new_names.get(firsts[term], firsts[term])) for term in chosen}
        columns = [_column(name, fit, shown, new_names) for name, fit in named.items()]
        self._table = SideBySide(list(dict.fromkeys(shown.values())), columns, bool(options.get("stars")), digits)
        intercepts = {shown.get(fit._record.estimate().names[0]) for fit in self._fits if _has_intercept(fit)}
        is_all = options.get("keep") is not None or intercepts >= set(self._table.terms)
        self._drawn = [term for term in self._table.terms if is_all or term not in intercepts]
        self.warnings = [f"{name}: {warning}" for name, fit in named.items() for warning in fit.warnings]
        """The warnings of each fit, after its name."""

    def _all_terms(self) -> list[str]:
        return list(dict.fromkeys(term for fit in self._fits for term in fit.coef))

    def _first_name(self, term: str) -> str:
        names = (fit._coefficients.name_of(term) for fit in self._fits if ":" in term)
        return next((name for name in names if name and sorted(name.split(":")) == sorted(term.split(":"))), term)

    def _matching(self, text: str) -> list[str]:
        """Return the coefficient that some text spells, or all those of a term such as a category or a spline."""
        return list(dict.fromkeys(name for fit in self._fits for name in fit._coefficients.names_of(text)))

    def _matched(self, texts: Iterable[str]) -> list[str]:
        found = []
        for text in texts:
            if not (terms := self._matching(text.strip())):
                raise self._no_such(text)
            found += terms
        return list(dict.fromkeys(found))

    def _no_such(self, text: str) -> ModelError:
        return ModelError(
            f"No fit has a term {quoted(text)}. There are {listed([*map(quoted, self._all_terms())], 20)}."
        )

    def _chosen(self, options: TableOptions) -> list[str]:
        omitted = self._matched(several(options.get("omit")))
        kept = self._matched(several(options.get("keep"))) or self._all_terms()
        if not (chosen := [term for term in kept if term not in omitted]):
            raise UsageError("--omit leaves no term to show.")
        return chosen

    def _new_names(self, given: Any) -> dict[str, str]:
        others = {name for fit in self._fits for name in (_response(fit), *_effects(fit))}
        new_names: dict[str, str] = {}
        for old, new in given.items() if isinstance(given, Mapping) else map(_old_and_new, several(given)):
            terms = [old] if old in others else self._matching(old)
            if not terms:
                raise self._no_such(old)
            if len(terms) > 1 and any("[" in term for term in terms):
                raise UsageError(f"{quoted(old)} has several levels. Rename each, as in {quoted(f'{terms[0]}=...')}.")
            new_names |= dict.fromkeys(terms, str(new))
        return new_names

    @property
    def _inputs(self) -> list[str]:
        return [path for fit in self._fits for path in fit.inputs]

    def _blocks(self) -> list[Block]:
        return table_blocks(self._table)

    def formatted(self, format: str = "text") -> str:
        """Return it as "text", "markdown", "html", "csv", "json", or "latex": a tabular that needs no package."""
        return formatted_table(self._table, format)

    def to_dict(self) -> dict[str, Any]:
        """Return what `sixsums table --format json` prints."""
        return table_dict(self._table)

    def save(self, path: PathLike) -> None:
        """Write it as .txt, .md, .html, .csv, .json or .tex."""
        format = FORMATS[suffix_of(path, FORMATS)]
        head = '<meta charset="utf-8">\n' if format == "html" else ""
        content = f"{head}{self.formatted(format)}\n".encode()
        with replacing(path, self._inputs) as file:
            file.write(content)

    @with_keywords(SheetOptions)
    def plot(self, *, ax: "Axes | None" = None, **options: Unpack[SheetOptions]) -> "Figure":
        """Return a figure of the coefficients and their intervals, with the intercept only if it was kept."""
        from ..lesson.figures.coefficients import draw_coefficients

        check_keywords(options, SheetOptions)
        return draw_coefficients(self._drawn, self._table.columns, options, ax)

    @with_keywords(SheetOptions)
    def save_plot(self, path: PathLike, **options: Unpack[SheetOptions]) -> None:
        """Write what `plot` returns as .png, .svg or .pdf."""
        from ..lesson.figures import save_figure

        save_figure(lambda: self.plot(**options), options, path, self._inputs)


def plot_of_coefficients(fits: Fit | GroupedFits, options: Any, ax: Any) -> "Figure":
    """Return the figure of the kind "coefficients", given any options of a figure."""
    sheet = sheet_options(options, "coefficients")
    return ModelTable(fits, {}).plot(ax=ax, **sheet)


def _named(fits: Any, names: Sequence[str]) -> dict[str, Fit]:
    """Return each fit under the name that was given, its key, or else its number."""
    entries: list[tuple[Any, Any]] = []
    is_list = isinstance(fits, Iterable) and not isinstance(fits, Mapping | str)
    for item in fits if is_list else [fits]:
        entries += islice(item.items(), MOST_FITS + 1) if isinstance(item, Mapping) else [(None, item)]
        if len(entries) > MOST_FITS:
            raise UsageError(f"A table holds up to {MOST_FITS} fits. For more groups, see their own table.")
    if not entries or not all(isinstance(fit, Fit) for _, fit in entries):
        raise UsageError("A table is made of fits: a list of them, a dict of them by name, or grouped fits.")
    if names and len(names) != len(entries):
        raise UsageError(f"--name was given {counted(len(names), 'time')}, for {counted(len(entries), 'fit')}.")
    names = names or [f"({k})" if key is None else ", ".join(several(key)) for k, (key, _) in enumerate(entries, 1)]
    if len(set(names)) < len(names):
        raise UsageError("Two fits would have the same heading. Give each its own with --name.")
    return {name: fit for name, (_, fit) in zip(names, entries, strict=True)}


def _old_and_new(text: str) -> tuple[str, str]:
    """Split at the first = that is no part of a comparison within the term."""
    found = re.fullmatch(r"(.+?)(?<![=<>!])=(?!=)(.+)", text, re.DOTALL)
    if not found:
        raise UsageError(f'--rename takes a term and its new name, such as "hp=Power", not {quoted(text)}.')
    return found[1].strip(), found[2].strip()


def _has_intercept(fit: Fit) -> bool:
    return fit._record.estimate().centred


def _response(fit: Fit) -> str:
    return label(fit._record.design.formula.response)


def _effects(fit: Fit) -> list[str]:
    return list(fit._record.summary().statistics.get("absorbed", ()))


def _first_spellings(fits: Iterable[Fit]) -> dict[str, str]:
    first: dict[frozenset[str], str] = {}
    return {name: first.setdefault(frozenset(name.split(":")), name) for fit in fits for name in _effects(fit)}


def _errors(fit: Fit, new_names: Mapping[str, str]) -> str:
    record, covariance = fit._record, fit._record.covariance()
    if record.design.spec.penalty is not None:
        return "none"
    if record.design.spec.cluster:
        return f"clustered by {listed([new_names.get(way, way) for way in record.design.spec.cluster])}"
    if record.design.has_errors_in_x:
        return "York" if record.design.sigma_x else "Deming, jackknife"
    if covariance.meat.lags is not None:
        return f"HAC, {counted(covariance.meat.lags, 'lag')}"
    return record.inference.se or ("known σ" if record.inference.absolute_sigma else "classical")


def _column(name: str, fit: Fit, shown: Mapping[str, str], new_names: Mapping[str, str]) -> Column:
    """Return a fit's column, where `shown` maps each chosen term to its name in the table."""
    summary = fit._record.summary()
    terms: dict[str, Mapping[str, Any]] = {}
    for row in (row for row in summary.terms if row["term"] in shown):
        if shown[row["term"]] in terms:
            raise UsageError(f"--rename gives two terms of {name} the name {quoted(shown[row['term']])}.")
        terms[shown[row["term"]]] = row
    kind, expression = fit._record.design.spec.weighting or ("weights", "")
    return Column(
        name,
        response=new_names.get(_response(fit), _response(fit)),
        terms=terms,
        errors=_errors(fit, new_names),
        weights={"weights": "{}", "sigma": "σ = {}", "counts": "counts {}"}[kind].format(expression),
        absorbed=[new_names.get(effect, effect) for effect in _effects(fit)],
        first_stage={new_names.get(term, term): row["f"] for term, row in fit.first_stage.items()},
        n=fit.n,
        r2=fit.r2,
        r2_within=fit.r2_within,
        centred=summary.statistics["centred"],
        level=fit._record.inference.level,
        penalty=summary.statistics.get("penalty", {}).get("kind"),
        lasso_share=fit._record.design.spec.penalty,
        strength=fit.strength,
        folds=summary.statistics.get("folds"),
        cv_rmse=fit.cv_rmse,
    )
