"""Formulas whose other names are parameters."""
