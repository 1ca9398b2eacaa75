"""Gram matrices of whole numbers: solving them, and rounding the results once."""
