"""Many small systems at once. docs/method.md gives the method and its bounds.

The formulas of one fit are recorded on a tape, by running them on symbols. The kernel plays the tape for every fit in
balls, and again in whole numbers for the fits that the balls leave in doubt.
"""
