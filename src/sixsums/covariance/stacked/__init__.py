"""Robust errors for many groups at once. `gathering.py` runs the pass, and each kind has a file."""
