"""The hot loop. docs/method.md gives the algorithm and its bounds.

A block of a column is written as a few *limbs*: arrays of whole numbers of at most 2²³, held in float64,
each worth 2²⁴ times the one before. A vector lane adds up at most 2⁷ products of limbs and so stays within 2⁵³:
the processor's floating-point vector units compute them without error.
"""
