"""Curves: a search for a start, a descent from it, and the last step as an estimate."""
