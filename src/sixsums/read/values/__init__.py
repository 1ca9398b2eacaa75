"""Cells of text as numbers, dates and levels, whatever source they come from."""
