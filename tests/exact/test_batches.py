"""The batched solver: its balls hold the truth, its integers are Python's, and its groups are single fits."""

import math
import operator
from contextlib import nullcontext
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from windows import PREDICTORS, RESPONSES, assert_same_bits, hard_data, single_fit

import sixsums
from sixsums.estimators.batch_solver import BatchSolver
from sixsums.exact.algebra.rounding import Pending, Wanted, ratio, root
from sixsums.exact.batch.playing import Answers, Player, Question
from sixsums.exact.batch.tape import Tape
from sixsums.exact.batch.totals import signed_digits
from sixsums.exact.kernel.tape_fields import ACCUMULATE, DOUBTFUL, ROOT, SOLVED
from sixsums.exact.sums.long_integers import from_integers

pytestmark = pytest.mark.usefixtures("kernel")


def in_balls(formula, columns, wanted=Wanted.ENCLOSED, windows=None):
    tape = Tape(in_balls=True)
    player = Player(tape, Question({"": Pending(wanted, *formula(*map(tape.load, range(len(columns)))))}, [], (0, 1)))
    answers = Answers.empty(player.results, len(columns[0]))
    player.in_balls([(column, 0) for column in columns], answers, windows)
    return answers.verdicts, answers.results[""]


def in_whole_numbers(formula, columns, wanted=Wanted.ROUNDED):
    tape = Tape(in_balls=False)
    player = Player(tape, Question({"": Pending(wanted, *formula(*map(tape.load, range(len(columns)))))}, [], (0, 1)))
    answers = Answers.empty(player.results, len(columns[0]))
    player.in_whole_numbers([signed_digits(from_integers(column)) for column in columns], answers)
    return answers.verdicts, answers.results[""]


def holds(ball, truth):
    high, low, radius = map(Fraction, ball)
    return abs(high + low - truth) <= radius * Fraction(101, 100)


def long_floats(count=400):
    """Return four columns, of which a·b + c and a·b + d are full double-doubles, and often close to each other."""
    random = np.random.default_rng(0)
    a, b, c = random.normal(size=(3, count)) * 2.0 ** random.integers(-30, 30, (3, count))
    return a, b, c, c * (1 + random.normal(size=count) * 2.0 ** -random.integers(0, 52, count))


@pytest.mark.parametrize(
    "formula",
    [
        lambda a, b, c, d: (a * b + c * d + a + c, 1),
        lambda a, b, c, d: ((a * b + c) - (a * b + d), 1),
        lambda a, b, c, d: ((a + c) * (b + d), 1),
        lambda a, b, c, d: (1, a + c),
        lambda a, b, c, d: (((a * b + c) - (a * b + d)) * ((a * b + c) * a - (a * b + d) * a), 1),
        lambda a, b, c, d: (b, (a * b + c) * a - (a * b + d) * a),
        lambda a, b, c, d: (a * 3**200, 7**100),
    ],
)
def test_a_ball_holds_the_true_value(formula):
    columns = long_floats()
    _, balls = in_balls(formula, columns)
    finite = np.flatnonzero(np.isfinite(balls).all(axis=0))
    assert len(finite) > 300
    for row in finite:
        assert holds(balls[:, row], operator.truediv(*formula(*(Fraction(column[row]) for column in columns))))


def test_the_reciprocal_of_a_ball_around_zero_holds_everything():
    a, b = np.array([0.1]), np.array([1e20])
    assert not np.isfinite(in_balls(lambda a, b: (1, (a * a + b * b) - b * b + a), (a, b))[1][2, 0])


@pytest.mark.parametrize(
    "square", [lambda a, b, c, d: a, lambda a, b, c, d: (a * b + c) * a * d - (a * b + d) * a * d + a * a]
)
def test_the_ball_of_a_root_holds_it(square):
    a, b, c, d = long_floats()
    _, balls = in_balls(lambda *row: (row[0].tape.apply(ROOT, square(*row)), 1), (a, b, c, d))
    for row in np.flatnonzero(np.isfinite(balls).all(axis=0)):
        high, low, radius = map(Fraction, balls[:, row])
        truth = square(*(Fraction(column[row]) for column in (a, b, c, d)))
        assert max(high + low - radius, 0) ** 2 <= truth <= (high + low + radius) ** 2


def test_the_ball_of_a_sliding_total_holds_it():
    a, b, *_ = long_floats(3000)
    ends = np.arange(1, len(a) + 1)
    starts = np.maximum(ends - 40, 0)

    def total(a, b):
        return a.tape.apply(ACCUMULATE, a * b, a.tape.load(0, True) * a.tape.load(1, True)), 1

    _, balls = in_balls(total, (a, b), windows=(starts, ends))
    running = np.cumsum([0, *(Fraction(x) * Fraction(y) for x, y in zip(a, b, strict=True))])
    assert all(map(holds, balls.T, running[ends] - running[starts]))


def test_balls_round_only_what_is_certain():
    # Beside 1, a tie lies 2^-53 above and 2^-54 below.
    gaps = np.array([2.0**-53, -(2.0**-54), 2.0**-53, 2.0**-53, 0.0, -1.0])
    nudges = np.array([0, 0, 2.0**-90, -(2.0**-90), 0, 0])
    verdicts, values = in_balls(lambda a, b, c: (a + b + c, 1), (np.ones(6), gaps, nudges), Wanted.ROUNDED)
    assert verdicts.tolist() == [DOUBTFUL, DOUBTFUL, SOLVED, SOLVED, SOLVED, DOUBTFUL]
    assert values[2:5].tolist() == [1 + 2.0**-52, 1, 1]
    for size in (1e200, 1e-200):
        assert in_balls(lambda a: (a * a, a), [np.array([size])], Wanted.ROUNDED)[0] == DOUBTFUL


def test_what_cancels_is_not_rounded_on_a_guess():
    a, b, c, d = long_floats()

    def formula(a, b, c, d):
        return c, (a * b + c) * a - (a * b + d) * a

    verdicts, values = in_balls(formula, (a, b, c, d), Wanted.ROUNDED)
    assert 50 < (verdicts == SOLVED).sum() < 350
    for row in np.flatnonzero(verdicts == SOLVED):
        assert values[row] == float(operator.truediv(*formula(*(Fraction(column[row]) for column in (a, b, c, d)))))


def test_a_wide_ball_is_in_doubt():
    a, b = np.array([0.1, 0.1]), np.array([1e3, 1e12])
    assert in_balls(lambda a, b: ((a * a + b * b) - b * b, 1), (a, b))[0].tolist() == [SOLVED, DOUBTFUL]


WHOLE = st.builds(
    lambda size, shift, nudge: (size << shift) + nudge,
    st.integers(-(2**130), 2**130) | st.sampled_from([0, 1, -1]),
    st.sampled_from([0, 1, 31, 32, 63, 64, 128]),
    st.sampled_from([0, 0, 1, -1]),
)


@given(st.lists(st.tuples(WHOLE, WHOLE, WHOLE), min_size=8, max_size=8))
def test_whole_numbers_are_those_of_python(rows):
    columns = list(zip(*rows, strict=True))
    # Each of these is zero only if every word is right.
    for identity in (
        lambda a, b, c: (a + b) * (a - b) - (a * a - b * b),
        lambda a, b, c: (a * c + b * c) // c * c - c * (b + a),
    ):
        verdicts, values = in_whole_numbers(lambda *row, identity=identity: (identity(*row), 1), columns)
        assert (verdicts.tolist(), values.tolist()) == ([SOLVED] * 8, [0] * 8)
    for wanted, rounded, formula in (
        (Wanted.ROUNDED, ratio, lambda a, b, c: (a * b - c, c + 3**50)),
        (Wanted.ROOT, root, lambda a, b, c: (a * a + b * b, c * c + 3)),
    ):
        verdicts, values = in_whole_numbers(formula, columns, wanted)
        assert (verdicts == SOLVED).sum() >= 6
        assert all(
            value == rounded(*formula(*row)) for row, value, v in zip(rows, values, verdicts, strict=True) if not v
        )


def test_whole_numbers_leave_only_ties_and_the_ends_of_the_range():
    above, below = [2**53 + 1, 2**53 + 2, 0, 5, 1 << 1100, 1], [1, 1, 7, 0, 1, 1 << 1060]
    verdicts, values = in_whole_numbers(lambda a, b: (a, b), (above, below))
    assert verdicts.tolist() == [DOUBTFUL, SOLVED, SOLVED, SOLVED, DOUBTFUL, DOUBTFUL]
    assert (values[1], values[2], math.isnan(values[3])) == (2**53 + 2, 0, True)


MODELS = [
    {"formula": "y ~ x"},
    {"formula": "y ~ 0 + x", "counts": "k"},
    {"formula": "y ~ x + z + I(z^2) + I(z^3) + w + I(w^2) + z:w", "weights": "w"},
    {"formula": "y ~ c * x"},
    {"formula": "y ~ x + I(x/3)"},
    {"formula": "y ~ I(x - 3)", "sigma": "w", "absolute_sigma": True},
]


@pytest.mark.filterwarnings("ignore:.*means missing")
@settings(max_examples=60)
@given(
    st.sampled_from(sorted(PREDICTORS)),
    st.sampled_from(sorted(RESPONSES)),
    st.sampled_from(MODELS),
    st.sampled_from([2, 5, 12]),
    st.integers(0, 10**6),
)
def test_a_group_in_a_batch_has_the_bits_of_its_single_fit(predictor, response, model, size, seed):
    data = hard_data(seed, 70 * size, predictor, response).assign(g=np.arange(70 * size) // size)
    table = sixsums.fit_groups(data, by="g", **model).to_pandas()
    fitted, names = np.flatnonzero(table["n"]), [name for name in table.columns[2:] if not name.endswith("_note")]
    for group in np.random.default_rng(seed).choice(fitted, 4, replace=False):
        assert_same_bits(table.iloc[group], single_fit(data[data["g"] == group], **model), names)


@pytest.mark.parametrize(
    ("formula", "predictor", "response", "last_tier"),
    [
        ("y ~ x", "normal", "loose", "_in_balls"),
        ("y ~ c * (x + z + w)", "normal", "loose", "_in_balls"),
        ("y ~ x", "seconds", "loose", "_in_whole_numbers"),
        ("y ~ x + z", "normal", "perfect", "_in_whole_numbers"),
    ],
)
def test_which_tier_settles_the_groups(formula, predictor, response, last_tier, monkeypatch):
    settled, tier = [], getattr(BatchSolver, last_tier)
    monkeypatch.setattr(BatchSolver, last_tier, lambda *given: settled.append(tier(*given)) or settled[-1])
    sixsums.fit_groups(
        hard_data(1, 8000, predictor, response).assign(g=np.arange(8000) // 80), formula, by="g"
    ).to_arrow()
    assert sum((answers.verdicts == SOLVED).sum() for answers in settled) == 100


@pytest.mark.parametrize("is_compiled", [True, False])
@pytest.mark.parametrize(
    ("formula", "model"),
    [
        ("y ~ x + third", {}),
        ("I(y * 1e-320) ~ x", {}),
        ("y ~ x", {"counts": "thirds / 0.3"}),
    ],
)
def test_rounded_dependence_subnormal_results_and_inexact_counts(formula, model, is_compiled, without_kernel):
    data = hard_data(2, 700).assign(g=np.arange(700) // 10)
    data = data.assign(third=data["x"] / 3, thirds=0.3 * 2 ** data["k"])
    with nullcontext() if is_compiled else without_kernel():
        table = sixsums.fit_groups(data, formula, by="g", **model).to_pandas()
    names = [name for name in table.columns[2:] if not name.endswith("_note")]
    for group in range(4):
        assert_same_bits(table.iloc[group], single_fit(data[data["g"] == group], formula, **model), names)
