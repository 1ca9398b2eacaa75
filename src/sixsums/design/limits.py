"""The largest models that are accepted. Past these, time and memory would grow beyond use."""

MOST_TERMS = 500
"""In the formula, where a category counts once."""
MOST_COEFFICIENTS = 2_000
"""With each level of a category counted."""
HIGHEST_DEGREE = 20
MOST_PRODUCTS = 1_000
"""Distinct products of columns, once the terms are multiplied out."""
MOST_GROUPS = 1_000_000
"""Also the limit on clusters."""
HIGHEST_COUNT = 10**12
"""Of one row's repeats."""
MOST_CLUSTERINGS = 4
MOST_CLUSTER_SCORES = 100_000_000
"""With several clusterings: their combined clusters, times the coefficients."""
MOST_LAGS = 100_000
