import pytest

from sixsums.design.parts import parts_of
from sixsums.errors import ModelError


@pytest.mark.parametrize(
    ("text", "predictors", "absorbed", "endogenous", "instruments"),
    [
        ("y ~ x | firm + state:year", "x", (("firm",), ("state", "year")), "None", "None"),
        ("y ~ (a + b)^2 | C(firm) + a^b^c + firm", "(a + b)^2", (("firm",), ("a", "b", "c")), "None", "None"),
        ("y ~ w | x ~ z", "w", (), "x", "z"),
        ("y ~ 1 | firm | x + v ~ z + u", "1", (("firm",),), "x + v", "z + u"),
        ("y ~ I(a | b)", "I(a or b)", (), "None", "None"),
        ("y ~ (1 | g)", "1 or g", (), "None", "None"),
        ("y ~ a || b", "a or b", (), "None", "None"),
    ],
)
def test_bars_part_a_formula(text, predictors, absorbed, endogenous, instruments):
    parts = parts_of(text)
    found = (str(parts.predictors), parts.absorbed, str(parts.endogenous), str(parts.instruments))
    assert found == (predictors, absorbed, endogenous, instruments)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("y ~ x ~ z", "For instruments"),
        ("y ~ x | a | b", "instruments come last"),
        ("y ~ w | x ~ z | firm", "instruments come last"),
        ("y ~ x | a*b", "joined by colons"),
        ("y ~ x | log(a)", "joined by colons"),
    ],
)
def test_misplaced_parts_are_refused(text, words):
    with pytest.raises(ModelError, match=words):
        parts_of(text)
