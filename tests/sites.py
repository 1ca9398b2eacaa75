"""Seeded rows from three sites, for the tests of groups, merges and clusters."""

import numpy as np
import pandas as pd

random = np.random.default_rng(13)
DATA = pd.DataFrame(
    {
        "site": random.choice(["north", "south", "east"], 240),
        "year": random.choice([999, 2024], 240),
        "kind": np.repeat(list("abcd"), 60),
        "x": random.normal(1e6, 1, 240),
        "w": random.uniform(1, 2, 240),
        "y": random.normal(size=240),
    }
)
