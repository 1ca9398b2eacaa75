"""Sums within the levels of absorbed effects, and the moments that are left when the effects are taken out."""
