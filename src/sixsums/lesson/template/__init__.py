"""A document whose numbers are formulas, so that the command and the page can each work them out."""
