"""Columns to exact sums of products."""
