"""From the columns of a model to its normal equations, and their solution."""

import math

from ...design.expression import label
from ...report.document import (
    Equations,
    Figure,
    Heading,
    Math,
    Matrices,
    Matrix,
    Verbatim,
)
from ...wording import counted, printable
from ..equation import equation
from ..template.formula import Formula, letter, lifted, named
from ..template.slots import Template, tell
from ..template.working import chain, relation, symbols
from .author import WIDEST_MATRIX, Author, abridged

_LARGEST_COMMON_DENOMINATOR = 10**7


def answer(a: Author) -> Template:
    text = equation(a.e)
    heading = Heading("Answer", 3 if a.is_short else 2)
    return [heading, Verbatim(text) if text else Equations(_results(a))]


def _results(a: Author) -> Template:
    return [a.working.result(a.coefficient(k), not a.is_short) for k in a.listed if k is not None]


def model(a: Author) -> Template:
    design = a.e.design
    blocks = [
        a.step("Write the model as columns"),
        *a.teach(
            "The response $y$ is {y}, in {rows}. Each term is a column of the matrix $X$ and has one unknown. A "
            "category has a column of 0s and 1s for each level, and the intercept a column of 1s. The fitted "
            "values are $Xb$.",
            y=a.scene.name("y") if design.regressed == design.formula.response else printable(label(design.regressed)),
            rows=counted(a.e.n, "row"),
        ),
        a.table(["unknown", "term"], lambda k: [Math(a.unknowns[k].name), a.name(k)], 2),
    ]
    if a.rows and a.is_small:
        parts = a.defined_as("X", [row.columns for row in a.rows])
        parts += [Math(", "), *a.defined_as("y", [[row.y] for row in a.rows])]
        if a.w:
            parts += [Math(", "), *a.defined_as("w", [[row.weight] for row in a.rows])]
        blocks.append(Matrices(parts))
    if a.w:
        blocks.append(tell("$W$ is the matrix that has each row's weight $w$ on its diagonal, and 0 elsewhere."))
    return blocks


def loss(a: Author) -> Template:
    error = letter("y")
    for k in abridged(range(a.e.rank), 5):
        if k is None:
            error -= letter("⋯")
        else:
            error -= a.unknowns[k] if a.e.centred and not k else a.unknowns[k] * letter(f"x{a.indices[k]}")
    b, transposed, gram, cross = map(letter, ("b", "bᵀ", a.gram, a.cross))
    summed = (letter("Σ") * letter("w") if a.w else letter("Σ")) * error**2
    expanded = transposed * gram * b - 2 * transposed * cross + letter(a.yy)
    blocks = [
        a.step("Define the loss and expand it"),
        *a.teach(
            f"As for a line, add up the squared errors{', each times its weight' if a.w else ''}. Multiplied "
            "out, they need only sums of products of two columns."
        ),
        Equations([chain(symbols(letter("S(b)")), symbols(summed), symbols(expanded))]),
    ]
    if a.scene.has_bowl:
        first, second = a.scene.coefficient_names()
        caption = f"The loss over the coefficients of {first} and {second}, with the rest at their best."
        blocks.append(Figure("surface", caption))
    half = letter("½") * (letter("∂S") / letter("∂b"))
    return [
        *blocks,
        a.step("Set every partial derivative to zero"),
        *a.teach("At the lowest point the loss is level in every unknown, which gives one equation for each."),
        Equations([chain(symbols(half), symbols(gram * b - cross), symbols(0))]),
    ]


def system(a: Author) -> Template:
    kept, shown = a.e.kept, abridged(range(a.e.rank), WIDEST_MATRIX)

    def entry(i: int | None, column: int | None) -> Formula | str:
        if i is None or column is None:
            return "⋯" if i is not None else "⋮" if column is not None else "⋱"
        return named("", a.e.moments.product(kept[i], column), a.scene.precision.columns)

    gram, gram_is_exact = a.matrix([[entry(i, None if j is None else kept[j]) for j in shown] for i in shown])
    cross, cross_is_exact = a.matrix([[entry(i, -1)] for i in shown])
    unknowns = Matrix([[Math("⋮" if k is None else a.unknowns[k].name)] for k in shown])
    return [
        a.step("Put in the sums"),
        *a.teach(
            "Each entry of ${gram}$ is the sum of the products of two columns, and each of ${cross}$ that of a "
            "column and $y$."
        ),
        tell("These are the normal equations, ${gram}b = {cross}$:", gram=a.gram, cross=a.cross),
        Matrices([gram, unknowns, *relation(gram_is_exact & cross_is_exact), cross]),
    ]


def solution(a: Author) -> Template:
    blocks: Template = [a.step("Solve them")]
    if a.is_small and a.e.rank > 1 and not a.is_short:
        blocks += [*_elimination(a), Equations(_results(a)), *_inverse(a)]
    elif a.is_small:
        blocks += [*_inverse(a), Equations(_results(a))]
    else:
        blocks += [tell("Eliminating one unknown after another, exactly, gives:"), Equations(_results(a))]
    blocks += a.teach(
        "This is the only minimum. A step $d$ away from it raises $S$ by the sum of the squares of $Xd$, which "
        "is positive, since no column that was kept is a combination of the others."
    )
    has_figure = a.scene.take_sample and not a.is_short
    return [*blocks, *([Figure("fit", "The least-squares fit.")] if has_figure else [])]


def _elimination(a: Author) -> Template:
    kept, digits, blocks = a.e.kept, a.scene.precision.columns, []
    rows = [[a.e.moments.product(i, j) for j in (*kept, -1)] for i in kept]
    for done, unknown in enumerate(a.unknowns[:-1], 1):
        pivot, *others = rows
        rows = [
            [own - row[0] / pivot[0] * other for own, other in zip(row[1:], pivot[1:], strict=True)] for row in others
        ]
        chains = []
        for *left, right in rows:
            terms = list(zip(map(lifted, left), a.unknowns[done:], strict=True))
            chains.append(chain(a.working.combination(terms, digits), a.working.decimal(named("", right, digits))))
        said = tell("Subtract multiples of the first equation from the rest, so that ${b}$ drops out:", b=unknown.name)
        blocks += [said, Equations(chains)]
    return [
        *blocks,
        tell("The last equation has one unknown. Solve it, and put each result back into the one before:"),
    ]


def _inverse(a: Author) -> Template:
    inverse = [a.e.bread_column(k) for k in range(a.e.rank)]
    common, symbol = math.lcm(*(entry.denominator for row in inverse for entry in row)), f"({a.gram})⁻¹"
    parts = a.defined_as(symbol, inverse)
    if 1 < common < _LARGEST_COMMON_DENOMINATOR:
        whole, is_exact = a.matrix([[entry * common for entry in row] for row in inverse])
        parts = [Math(symbol), *relation(is_exact), *symbols(lifted(1) / common).atoms, whole]
    said = tell("The solution is $b = ({gram})⁻¹{cross}$, with the inverse:", gram=a.gram, cross=a.cross)
    return [said, Matrices(parts)]
