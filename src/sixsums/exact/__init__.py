"""Exact arithmetic: columns in, sums of products out, and the solution from the sums. Numbers only."""
