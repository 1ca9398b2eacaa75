"""Gradient descent as a part of the lesson. The inputs "steps_taken" and "outcome" tell how the search went."""

from ...report.document import Chain, Equations, Heading, Math, Operator, Paragraph, Table
from ..template.formula import Formula, call, given, letter, named
from ..template.slots import Listing, Template, when, words
from ..template.working import chain, symbols
from .author import Author
from .searches import ARRIVED, RAN_OUT


def descent_step(a: Author) -> Template:
    return [
        Heading("Gradient descent", 3 if a.form.is_short else 2),
        *when(a.descent.is_rescaled, [_rescaled(a)], _plain(a)),
        table_of_steps(a),
        Paragraph(["The table is rounded. ", *outcome(a), " ", *moral(a)]),
    ]


def _plain(a: Author) -> Template:
    working, rate = a.working, a.descent.rate
    rules, first_step = [], []
    for unknown, start, half in zip(a.q.unknowns, a.window.guess, a.true.half_gradient(*a.window.guess), strict=True):
        step = unknown - letter("η") * (letter("∂S") / letter(f"∂{unknown.name}"))
        rules.append(Chain(symbols(unknown).atoms, [Operator("←"), *symbols(step).atoms]))
        after = start - rate * named("", 2 * half)
        first_step.append(chain(symbols(unknown), working.numbers(after), working.decimal(after)))
    return [
        a.say("Step downhill again and again, with the learning rate {rate}:", rate=working.stated(rate)),
        Equations(rules),
        a.say("With both derivatives taken at the guess, the first step leads to:"),
        Equations(first_step),
    ]


def _rescaled(a: Author) -> Paragraph:
    return a.say(
        "First standardise: $z = (x − x̄)/σ$, where $σ$ is the standard deviation of $x$. Over the slope and the "
        "intercept in $z$ the bowl is round, so every step points straight at its bottom. Descend there with the "
        "learning rate {rate}, and turn each line back into one in $x$.",
        rate=a.working.stated(a.descent.rate),
    )


def table_of_steps(a: Author) -> Table:
    line, digits = (given("slope"), given("intercept")), a.form.precision.results
    rows: Template = [Listing("descent", 1, [*line, a.window.floor + a.window.excess(*line)], digits, digits)]
    return Table(["step", *map(Math, a.form.symbols), Math("S" if a.form.knows_yy else "S − S_min")], rows)


def outcome(a: Author) -> Template:
    """Return the sentence on how a search ended."""
    taken, how = given("steps_taken"), given("outcome")
    steps = [a.working.number(taken), *when(taken.equals(1), [" step"], [" steps"])]
    arrived = words("After {steps} it has reached the best line.", steps=steps)
    ran_out = words("It ran out of steps: after {steps} it has not reached the best line.", steps=steps)
    diverged = words("It diverges, and was stopped after {steps}.", steps=steps)
    return when(how.equals(ARRIVED), arrived, when(how.equals(RAN_OUT), ran_out, diverged))


def moral(a: Author) -> Template:
    def about(value: Formula, digits: int) -> Template:
        return [a.working.number(call("significant", value, digits))]

    overshoots = words(
        "With a learning rate above about {limit}, every step overshoots by more than it mends.",
        limit=about(a.descent.limit, 3),
    )
    narrow = words(
        " The bowl is about {times} times as curved across its valley as along it, so a safe rate is slow along the "
        "valley. That is why one standardises $x$, as the rescaled descent does.",
        times=about(a.descent.narrowness, 2),
    )
    return [*overshoots, *when(~a.descent.is_rescaled & (a.descent.narrowness > 10), narrow)]
