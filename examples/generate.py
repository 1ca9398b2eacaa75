"""Write the made-up data of the worked examples. Run it from this folder."""

import numpy as np
import pandas as pd


def wages(rows=400):
    """Ability, which is not recorded, raises both schooling and pay. A year of school is worth 0.07 in log pay."""
    random = np.random.default_rng(1)
    ability, noise, taste = random.normal(size=(3, rows))
    distance, fees = random.gamma(3, 8, rows).round(), random.uniform(1, 9, rows).round(1)
    school = (16.5 + ability - distance / 15 - fees / 3 + 1.2 * taste).round().astype(int)
    experience, union = random.integers(0, 41, rows), random.binomial(1, 0.3, rows)
    region = random.choice(["east", "north", "south", "west"], rows, p=[0.3, 0.2, 0.35, 0.15])
    career = 0.6 * (1 - np.exp(-experience / 8)) - 0.0001 * experience**2
    pay = 1.6 + 0.07 * school + career + 0.12 * union - 0.1 * (region == "south") + 0.15 * ability
    wage = np.exp(pay + noise * (0.15 + experience / 250)).round(2)
    columns = {"wage": wage, "school": school, "experience": experience, "union": union, "region": region}
    return pd.DataFrame(columns | {"distance": distance.astype(int), "fees": fees})


def firms(count=60, years=6):
    """Better firms hire more, and a firm's shocks last. The elasticities are 0.6 for staff and 0.3 for capital."""
    random = np.random.default_rng(2)
    quality, trend = random.normal(0, 0.5, (count, 1)), 0.04 * np.arange(years)
    walks = random.normal(size=(3, count, years)).cumsum(axis=2)
    staff, capital = np.exp(4 + quality + 0.2 * walks[0]).round(), np.exp(6 + quality + trend + 0.2 * walks[1]).round()
    output = np.exp(2 + quality + trend + 0.08 * walks[2]) * staff**0.6 * capital**0.3
    firm, year = np.indices((count, years)).reshape(2, -1)
    numbers = {"output": output.round(), "staff": staff, "capital": capital}
    panel = pd.DataFrame({"firm": [f"F{k + 1:02}" for k in firm], "year": 2015 + year})
    panel = panel.assign(**{name: values.ravel().astype(int) for name, values in numbers.items()})
    return panel[random.random(len(panel)) > 0.15]


def bonds():
    """Three glues on two surfaces, with cells of unequal size. Acrylic holds badly on a smooth surface."""
    random = np.random.default_rng(3)
    means = {"acrylic": (21, 14), "epoxy": (25, 23), "urethane": (20, 19)}
    sizes = {"acrylic": (9, 4), "epoxy": (5, 8), "urethane": (6, 7)}
    rows = []
    for glue in means:
        for surface, mean, size in zip(("rough", "smooth"), means[glue], sizes[glue], strict=True):
            for primed in random.binomial(1, 0.3, size):
                rows.append((glue, surface, primed, round(mean + 2.5 * primed + random.normal(0, 1.8), 1)))
    return pd.DataFrame(rows, columns=["glue", "surface", "primed", "strength"])


def returns(days=260):
    """Daily returns in percent. The airline's beta rises from 0.8 to 1.6 in the summer; the utility's stays at 0.4."""
    random = np.random.default_rng(4)
    market, rise = random.normal(0.03, 1, days), 1 / (1 + np.exp(-(np.arange(days) - 130) / 6))
    betas = {"airline": 0.8 + 0.8 * rise, "utility": np.full(days, 0.4)}
    dates = pd.bdate_range("2025-01-02", periods=days)
    stocks = [
        pd.DataFrame(
            {"date": dates, "ticker": name, "market": market, "stock": beta * market + random.normal(0, 0.6, days)}
        )
        for name, beta in betas.items()
    ]
    return pd.concat(stocks).sort_values("date", kind="stable").round({"market": 2, "stock": 2})


if __name__ == "__main__":
    for make in (wages, firms, bonds, returns):
        make().to_csv(f"{make.__name__}.csv", index=False)
