"""python -m benchmarks.accuracy FOLDER prints the correct digits of each tool on NIST's linear regression sets.

FOLDER holds a CSV file for each set, and certified.json with their models and certified values.
"""

import json
import sys
import warnings
from decimal import Context, Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression

import sixsums

WIDE, FIFTEEN = Context(prec=60), Context(prec=15)


def _decimal(value):
    return WIDE.divide(*map(Decimal, value.as_integer_ratio()))


def digits(values, certified):
    """The fewest correct digits among the values: 15 if each rounds to the certified number."""
    worst = 15.0
    for value, text in zip(values, certified, strict=True):
        true, found = Decimal(text), _decimal(value)
        if FIFTEEN.plus(found) != true:
            worst = min(worst, 14.9, max(0.0, -float((abs(found - true) / (abs(true) or 1)).log10())))
    return worst


def _ours(path, model):
    options = {"x": model["predictors"], "y": model["response"], "degree": model["degree"]}
    fit = sixsums.fit(path, intercept=model["intercept"], **options)
    exact = fit.exact_statistics()
    *errors, sigma = (WIDE.sqrt(_decimal(square)) for square in (*exact["variances"].values(), exact["variance"]))
    return [*fit.exact.values()], [*errors, sigma, exact["r2"]]


def _theirs(path, model):
    data, constant = pd.read_csv(path, float_precision="round_trip", dtype=float), model["intercept"]
    x = np.column_stack([data[name] ** k for name in model["predictors"] for k in range(1, model["degree"] + 1)])
    y, design = data[model["response"]].to_numpy(), np.column_stack([np.ones(len(x))] * constant + [x])
    ols, estimator = sm.OLS(y, design).fit(), LinearRegression(fit_intercept=constant).fit(x, y)
    return {
        "statsmodels": (ols.params, [*ols.bse, ols.scale**0.5, ols.rsquared]),
        "scikit-learn": ([*[estimator.intercept_] * constant, *estimator.coef_], None),
        "NumPy": (np.linalg.lstsq(design, y)[0], None),
    }


def main(folder):
    warnings.simplefilter("ignore")
    print("| set | sixsums | statsmodels | scikit-learn | NumPy `lstsq` |\n| --- | ---: | ---: | ---: | ---: |")
    for case in json.loads((folder / "certified.json").read_text()).values():
        path, others = folder / case["file"], [*case["coefficient_sd"], case["residual_sd"], case["r_squared"]]
        cells = [
            f"{round(digits(coefficients, case['coefficients']), 1):g}"
            + (f" / {round(digits(rest, others), 1):g}" if rest else "")
            for coefficients, rest in (_ours(path, case["model"]), *_theirs(path, case["model"]).values())
        ]
        print(f"| {case['name']} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
