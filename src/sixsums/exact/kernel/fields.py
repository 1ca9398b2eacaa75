"""The tables of 64-bit words through which Python and the machine code talk."""

# A job's fields. Its columns follow them.
(
    COLUMN_COUNT,
    NODE_COUNT,
    PAIR_COUNT,
    DEPTH,  # The most arrays in one product.
    DEPTHS,  # The arrays in each node, added up.
    PRODUCTS,
    PAIRS,
    IS_LINE,
    RUN_COUNT,
    BOUNDS,
    CODES,  # 0 if the rows need no sorting.
    CODE_BYTES,
    CODE_COUNT,
    STARTS,
    MEMORY,
    MEMORY_BYTES,
    # The results: the addresses of the extents, of the closed totals and of each total's unit; and a total's digits.
    EXTENTS,
    CLOSED,
    UNITS,
    TOTAL_DIGITS,
    JOB_FIELDS,
) = range(21)

# A column's fields. FINEST is the lowest exponent used so far; GUESS, the unit that a line's loops try.
ADDRESS, STRIDE, KIND, FINEST, GUESS, COLUMN_FIELDS = range(6)
FLOAT64, FLOAT32, INT64 = range(3)
# A pair's fields. SLOT is its place among the results.
LEFT, RIGHT, SLOT, PAIR_FIELDS = range(4)

DONE, NOT_FINITE = 0, -1
"""Any other result of a job is the number of bytes of memory to try again with."""

PLANE_DIGIT_BITS = 20
LEVEL_DIGIT_BITS = 2 * PLANE_DIGIT_BITS
