"""Contests on further work on many groups, each against the plain grouped fit of a line to the same rows."""

from functools import partial

import numpy as np
import pandas as pd

import sixsums

from .inputs import columns, keys
from .timing import Contest


def _groups(rows, groups, offset=0):
    random = np.random.default_rng(2027)
    x, group = random.normal(size=rows), random.permutation(np.arange(rows) % groups)
    y = np.sin(group) + x + np.exp(x / 2) * random.normal(size=rows)
    return pd.DataFrame({"group": group, "x": x + offset, "y": y, "site": random.integers(0, 4, rows)})


def against_plain(finish, rows=200_000, groups=20_000, offset=0, **errors):
    frame = _groups(rows, groups, offset)
    fit = partial(sixsums.fit_groups, frame, "y ~ x", by="group")
    return Contest(lambda: finish(fit(**errors), frame), {"the plain grouped fit": lambda: fit().to_arrow()})


def wider(formula, rows, groups, is_uneven=False):
    frame = _groups(rows, groups).assign(**columns(rows, 9))
    if is_uneven:
        frame["group"] = keys(rows, groups)
    fit = partial(sixsums.fit_groups, frame, by="group")
    return Contest(lambda: fit(formula).to_arrow(), {"the plain grouped fit": lambda: fit("y ~ x").to_arrow()})


_NINE = "y ~ " + " + ".join(f"x{k}" for k in range(1, 10))
table = partial(against_plain, lambda fits, _: fits.to_arrow())
predictions = partial(against_plain, lambda fits, frame: fits.predict(frame))

CASES = {
    **{f"20,000 groups, 200,000 rows, {se}": partial(table, se=se) for se in ("HC1", "HC3", "HAC")},
    "20,000 groups, 200,000 rows, clustered": partial(table, cluster="site"),
    "20,000 groups, 200,000 rows, HC1, Unix seconds": partial(table, offset=1.7e9, se="HC1"),
    "20,000 groups, 200,000 rows, predicted": predictions,
    "20,000 groups, 200,000 rows, predicted under HC1": partial(predictions, se="HC1"),
    "20,000 groups, 200,000 rows, table of rows": partial(against_plain, lambda fits, _: fits.rows()),
    "40,000 groups, 4M rows, HC1": partial(table, 4_000_000, 40_000, se="HC1"),
    "40,000 groups, 4M rows, predicted": partial(predictions, 4_000_000, 40_000),
    "20,000 groups, 400,000 rows, 10 coefficients": partial(wider, _NINE, 400_000, 20_000),
    "20,000 uneven groups, 200,000 rows, 10 coefficients": partial(wider, _NINE, 200_000, 20_000, is_uneven=True),
    "40,000 groups, 4M rows, 10 coefficients": partial(wider, _NINE, 4_000_000, 40_000),
    "20,000 groups, 400,000 rows, a category": partial(wider, "y ~ x + C(site)", 400_000, 20_000),
}
