"""A scene's form and facts, for the lesson of its line."""

from fractions import Fraction

from ...exact.algebra.rounding import nearest
from ...wording import printable, short_date
from ..meaning import Logarithms, naming
from ..sample import HandRow
from ..scene import Scene
from ..template.slots import Facts, ListedRow
from .form import Form


def form_of(scene: Scene) -> Form:
    line, covariance, options = scene.line, scene.covariance, scene.options
    assert line
    return Form(
        symbols=scene.symbols,
        precision=scene.precision,
        level=scene.level,
        is_short=bool(options.get("short")),
        with_anova=bool(options.get("anova")),
        with_descent=scene.asks_for_descent,
        hypotheses=scene.hypotheses,
        predictions=len(scene.asked),
        has_intercept=line.has_intercept,
        has_points=scene.take_sample is not None,
        is_weighted=scene.is_weighted,
        knows_yy=line.yy is not None,
        knows_sigma=bool(covariance and covariance.inference.absolute_sigma),
        given_as=line.given_as,
        logarithms=Logarithms.of(covariance.estimate.design) if covariance else None,
    )


def facts_of(scene: Scene) -> Facts:
    design = scene.covariance.estimate.design if scene.covariance else None
    names = naming(design, scene.options.get("x_label"), scene.options.get("y_label"))
    texts = {**names.texts, "x": scene.name("x"), "y": scene.name("y")}
    inputs = {**scene.values.inputs, **names.inputs, "has_names": (texts["x"], texts["y"]) != ("x", "y")}
    inputs["places"] = scene.options.get("round_sums")
    if scene.covariance and scene.covariance.inference.se:
        inputs |= _robust_errors(scene)
        texts["errors"] = scene.covariance.description
    for k, point in enumerate(scene.asked):
        inputs |= {f"at_{k}": point.x, f"at_weight_{k}": point.weight, f"at_{k}_is_named": bool(point.text)}
        texts[f"at_{k}"] = printable(point.text)
    sources: dict[str, list[ListedRow | None]] = {}
    if scene.sample:
        inputs["looks_typed"] = scene.sample.looks_typed
        sources["points"] = _with_gaps(scene, scene.sample.hand_rows)
    if scene.asks_for_descent and scene.has_bowl:
        inputs |= {"steps_taken": max(scene.descent.lines), "outcome": scene.descent.outcome}
        sources["descent"] = list(scene.descent.listed())
    return Facts(inputs, texts, sources)


def _robust_errors(scene: Scene) -> dict[str, Fraction | int | None]:
    covariance = scene.covariance
    assert covariance
    if not (covariance.is_defined and scene.has_slope):
        return {"error_df": 0}
    rank = covariance.estimate.rank
    intercept, slope = ([Fraction(i == k) for i in range(rank)] for k in (0, rank - 1))
    pairs = {"var_slope": (slope, slope), "covariance": (slope, intercept), "var_intercept": (intercept, intercept)}
    return {"error_df": int(covariance.df), **{key: covariance.quadratic_form(*pair) for key, pair in pairs.items()}}


def _with_gaps(scene: Scene, rows: list[HandRow]) -> list[ListedRow | None]:
    listed: list[ListedRow | None] = []
    for before, row in zip([None, *rows], rows, strict=False):
        if before and row.number > before.number + 1:
            listed.append(None)
        date = short_date(nearest(row.x * scene.days_per_x)) if scene.x_is_date else ""
        listed.append(ListedRow([f"{row.number:,}", date], {"row_w": row.weight, "row_x": row.x, "row_y": row.y}))
    return listed
