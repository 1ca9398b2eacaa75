"""The objects that users hold, and the passes over their data."""
