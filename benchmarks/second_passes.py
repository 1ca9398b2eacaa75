"""Contests on second passes over many groups, each against the plain grouped fit of the same rows."""

from functools import partial

import numpy as np
import pandas as pd

import sixsums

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
}
