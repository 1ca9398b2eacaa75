"""The largest models that are accepted. Past these, time and memory would grow beyond use."""

MOST_TERMS = 500
"""The most terms in a formula, where a category counts once."""
MOST_COEFFICIENTS = 2_000
"""The most coefficients in a fit, with each level of a category counted."""
HIGHEST_DEGREE = 20
MOST_PRODUCTS = 1_000
"""The most distinct products of columns, once the terms are multiplied out."""
MOST_GROUPS = 10_000_000
MOST_CLUSTERS = 1_000_000
"""The most clusters in one clustering. Each takes Python's own integers, which a group does not."""
HIGHEST_COUNT = 10**12
"""The most times that one row can be repeated by its count."""
MOST_CLUSTERINGS = 4
MOST_CLUSTER_SCORES = 100_000_000
"""The limit, with several clusterings, on their combined clusters times the coefficients."""
MOST_PARAMETERS = 50
MOST_OPERATIONS = 400
"""The most parameters in a curve, and the most distinct operations."""
MOST_LAGS = 100_000
MOST_LEVELS = 10_000_000
"""The most levels in an absorbed effect."""
MOST_LEVEL_SUMS = 200_000_000
"""The limit on those levels times the columns that are summed within them."""
MOST_FOR_LEVERAGE = 2_000
"""The most levels, in all the absorbed effects but the largest, with which rows have a leverage."""
