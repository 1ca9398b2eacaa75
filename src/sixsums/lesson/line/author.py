"""What every step of the lesson for a line is written with."""

from itertools import count
from typing import Any

from ...caching import cached_property
from ...report.document import Figure, Heading, Paragraph
from ..template.formula import letter
from ..template.slots import Template, Text, words
from ..template.working import Side, Working
from ..testing import Testing
from .form import Form
from .quantities import Quantities, X
from .searches import Descent
from .window import Window


class Author:
    def __init__(self, form: Form) -> None:
        self.form, self.working = form, Working(form.precision)
        self.q = Quantities(form, may_round=True)
        self.true = Quantities(form)
        """The quantities of the sums as they are, which differ from `q` if the reader rounds those."""
        self.window = Window(self.true)
        self.testing = Testing(self.working, form.level, self.q.df)
        self.alpha, self.beta = map(letter, form.symbols)
        self._numbers = count(1)

    @cached_property
    def descent(self) -> Descent:
        return Descent(self.window)

    def step(self, title: str) -> Heading:
        """Return the heading of the next step. The short solution has no numbers."""
        return Heading(title, 3) if self.form.is_short else Heading(f"{next(self._numbers)}. {title}")

    def phrase(self, template: str, **parts: Any) -> Template:
        """Return words in which {a}, {b}, {w} and {n} are the lesson's symbols, and {x} and {y} its names."""
        own = {"a": self.alpha.name, "b": self.beta.name, "w": self.q.w, "n": self.q.n.name}
        return words(template, **own, x=Text("x"), y=Text("y"), **parts)

    def say(self, template: str, **parts: Any) -> Paragraph:
        return Paragraph(self.phrase(template, **parts))

    def teach(self, template: str, **parts: Any) -> Template:
        """Return a paragraph that explains, and so is left out of the short solution."""
        return [] if self.form.is_short else [self.say(template, **parts)]

    def figure(self, kind: str, caption: str, needs_points: bool = False) -> Template:
        return [Figure(kind, caption)] if self.form.has_points or not needs_points else []

    def line(self, q: Quantities) -> Side:
        """Return the right side of the fitted line's equation."""
        terms = [(q.slope, X), (q.intercept, None)][: len(q.unknowns)]
        return self.working.combination(terms[::-1] if self.form.intercept_first else terms)
