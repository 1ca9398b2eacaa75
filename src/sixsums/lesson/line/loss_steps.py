"""The first half of the lesson for a line: from a guess, by way of six sums, to the surface of the loss."""

from ...report.document import Equations, Math, Operator
from ...report.typeset import run_text
from ..template.formula import FALSE, Formula, given, letter, named
from ..template.slots import Template, when
from ..template.working import Side, chain, symbols
from .author import Author
from .quantities import X, Y
from .sums_step import sums_step

S = letter("S")


def loss_steps(a: Author) -> Template:
    steps = _guess, _loss, _expansion, sums_step, _substitution, _slices, _surface
    return [block for step in steps for block in step(a)]


def _guess(a: Author) -> Template:
    return [
        a.step("Guess a line"),
        a.say(
            "We look for the line $ŷ = {line}${origin} that best fits {count} {points}{names}. Start with a guess by "
            "eye. Each point misses the line by a vertical error, and a good line makes these errors small.",
            line=run_text(symbols(a.q.height(a.alpha, a.beta, X)).atoms),
            origin="" if a.form.has_intercept else " through the origin",
            count=a.working.number(a.q.count),
            points=when(a.q.count.equals(1), ["point"], ["points"]),
            names=when(given("has_names"), a.phrase(", where $x$ is {x} and $y$ is {y}")),
        ),
        Equations([a.working.result(value) for value in a.window.guess[: len(a.q.unknowns)]]),
        *a.figure("guess", "The points, the guessed line and its errors.", needs_points=True),
    ]


def _error(a: Author) -> Formula:
    if not a.form.has_intercept:
        return Y - a.alpha * X
    return Y - a.beta - a.alpha * X if a.form.intercept_first else Y - a.alpha * X - a.beta


def _loss(a: Author) -> Template:
    summed = letter("Σ") * letter("w") if a.form.is_weighted else letter("Σ")
    arguments = ", ".join(unknown.name for unknown in a.q.unknowns)
    return [
        a.step("Define the loss"),
        a.say(
            "Square each error, so that those above and below cannot cancel, and add them up.{weights} The best line "
            "has the least $S$.",
            weights=a.phrase(" Each square counts as much as its row's weight $w$.") if a.form.is_weighted else "",
        ),
        Equations([chain(symbols(letter(f"S({arguments})")), symbols(summed * _error(a) ** 2))]),
    ]


def _expansion(a: Author) -> Template:
    alpha, beta, count = a.alpha, a.beta, "six" if a.form.has_intercept else "three"
    if a.form.has_intercept:
        square = alpha**2 * X**2 + beta**2 + 2 * alpha * beta * X - 2 * alpha * X * Y - 2 * beta * Y + Y**2
    else:
        square = alpha**2 * X**2 - 2 * alpha * X * Y + Y**2
    return [
        a.step(f"Expand it: only {count} sums remain"),
        a.say("Multiply out one square:"),
        Equations([chain(symbols(_error(a) ** 2), symbols(square))]),
        a.say(
            "Now add over the rows. The unknowns are the same in every row, so they move outside the sums, and the "
            f"data enter only through {count} numbers."
        ),
        Equations([chain(symbols(S), symbols(a.q.loss(alpha, beta)))]),
    ]


def _in_numbers(a: Author, terms: list[tuple[Formula, Formula | None]], constant: Formula) -> Side:
    """Return a polynomial in the unknowns. Its constant lacks Σy², which is added as a number if it is known."""
    if a.form.knows_yy:
        return a.working.combination([*terms, (constant + a.q.yy, None)], a.form.precision.sums)
    side = a.working.combination(terms if constant is FALSE else [*terms, (constant, None)], a.form.precision.sums)
    return side._replace(atoms=[*side.atoms, Operator("+"), Math("Σy²")])


def _substitution(a: Author) -> Template:
    q, alpha, beta = a.q, a.alpha, a.beta
    terms: list[tuple[Formula, Formula | None]] = [(q.xx, alpha**2), (-2 * q.xy, alpha)]
    if a.form.has_intercept:
        terms = [terms[0], (q.n, beta**2), (2 * q.x, alpha * beta), terms[1], (-2 * q.y, beta)]
    slope, intercept = a.window.guess
    guessed = q.loss(slope, intercept, with_yy=a.form.knows_yy)
    if a.form.knows_yy:
        sides = [a.working.numbers(guessed), a.working.decimal(q.like_a_sum("S", guessed))]
    else:
        sides = [_in_numbers(a, [], guessed)]
    return [
        a.step("Substitute"),
        a.say("With the sums put in, $S$ can be found for any line without looking at the points again."),
        Equations([chain(symbols(S), _in_numbers(a, terms, FALSE))]),
        a.say("For the guess:"),
        Equations([chain(symbols(S), *sides)]),
    ]


def _slices(a: Author) -> Template:
    q, (slope, intercept) = a.q, a.window.guess
    parabolas = [(a.alpha, a.beta, q.xx, 2 * (q.x * intercept - q.xy), q.loss(FALSE, intercept, with_yy=False))]
    if a.form.has_intercept:
        parabolas.append((a.beta, a.alpha, q.n, 2 * (q.x * slope - q.y), q.loss(slope, FALSE, with_yy=False)))
    blocks: Template = [
        a.step("Hold one parameter fixed" if a.form.has_intercept else "The loss is a parabola"),
        a.say("In any one unknown $u$, $S$ is a parabola $Pu² + Qu + R$, which is lowest at $u = −Q/2P$."),
    ]
    for unknown, held, curve, tilt, constant in parabolas:
        if a.form.has_intercept:
            blocks.append(
                a.say("With ${held}$ held at its guess, the parabola and its lowest point are:", held=held.name)
            )
        parabola = _in_numbers(a, [(curve, unknown**2), (tilt, unknown)], constant)
        vertex = named(unknown.name, q.like_a_sum("−Q", -tilt) / (2 * q.like_a_sum("P", curve)))
        lowest = when(curve > 0, [a.working.worked(vertex)])
        blocks.append(Equations([chain(symbols(letter(f"S({unknown.name})")), parabola), *lowest]))
        blocks += when(~(curve > 0), [a.say("Here $P$ is zero, so there is no lowest point.")])
    blocks += when(a.true.has_slope, a.figure("slices", "The loss along each unknown, with its lowest point marked."))
    if not a.form.has_intercept:
        return blocks
    found = a.say("The guess is lowest in both directions at once, and that is just what marks the best line.")
    not_yet = a.say(
        "Each result is best only for the value at which the other unknown was held. The best line must be lowest in "
        "${a}$ and in ${b}$ at once."
    )
    return [*blocks, *when(slope.equals(q.slope) & intercept.equals(q.intercept), [found], [not_yet])]


def _surface(a: Author) -> Template:
    heading = a.step("See the whole loss")
    if not a.form.has_intercept:
        level = a.say("With one unknown, the parabola is the whole loss, and the best ${a}$ lies where it is level.")
        return [heading, level]
    bowl = a.say(
        "Over the plane of ${a}$ and ${b}$, $S$ is a bowl. Its contours are ellipses with one centre, the bottom, "
        "where the surface is level in every direction."
    )
    trough = a.say(
        "Over the plane of ${a}$ and ${b}$, $S$ is usually a bowl. Here it is a trough with a level floor, and step 9 "
        "shows why."
    )
    figure = a.figure("surface", "The loss surface and its contours, with the minimum and the guess.")
    return [heading, *when(a.true.has_slope, [bowl, *figure], [trough])]
