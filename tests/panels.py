"""A small panel, and its fit with absorbed effects beside the same fit with a column for each level."""

import numpy as np
import pandas as pd

import sixsums


def panel(rows=240, people=40, firms=8, seed=0):
    """Return rows without singletons, in which people move between firms."""
    random = np.random.default_rng(seed)
    person = np.r_[np.arange(people).repeat(2), random.integers(0, people, rows - 2 * people)]
    data = pd.DataFrame(
        {
            "person": person,
            "firm": [f"f{k}" for k in random.integers(0, firms, rows)],
            "year": random.integers(2020, 2024, rows),
            "g": random.choice(list("abc"), rows),
            "w": random.integers(1, 9, rows) / 4,
            "k": random.integers(1, 4, rows),
            "x": random.normal(size=rows) + person / 20,
            "z": random.integers(0, 50, rows),
        }
    )
    data["y"] = 2 * data.x - data.z / 9 + np.sin(person) + data.year / 3 + random.normal(size=rows)
    return data.sample(frac=1, random_state=1).reset_index(drop=True)


def both(data, terms, effects, **options):
    dummies = " + ".join(f"C({name})" for name in effects)
    absorbed = sixsums.fit(data, f"y ~ {terms} | {' + '.join(effects)}", **options)
    return absorbed, sixsums.fit(data, f"y ~ {dummies} + {terms}", **options)


def close(ours, theirs, tolerance=1e-10):
    np.testing.assert_allclose(np.array(ours, float), np.array(theirs, float), rtol=tolerance, atol=0)


def assert_same_terms(absorbed, plain):
    for field in ("coef", "std_error"):
        close(list(getattr(absorbed, field).values()), [getattr(plain, field)[name] for name in absorbed.coef])
