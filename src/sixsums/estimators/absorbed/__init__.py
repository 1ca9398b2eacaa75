"""Least squares with an effect for each level of some columns, which is taken out and not reported."""
