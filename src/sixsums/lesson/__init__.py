"""The worked derivation, the figures and the interactive page."""
