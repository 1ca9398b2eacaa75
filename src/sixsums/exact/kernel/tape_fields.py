"""The tables of 64-bit words through which Python hands a tape to the machine code."""

# A job's fields. All but the counts and CAPACITY are addresses.
(
    STEPS,
    STEP_COUNT,
    SUMMING_COUNT,  # The first steps, which keep the sums of a window up to date.
    INPUTS,
    OUTPUTS,  # A table of the address of each array of results.
    VERDICTS,  # A byte for each fit.
    FIT_COUNT,
    STARTS,  # 0 unless the fits are windows, each of the rows from its start up to its end.
    ENDS,
    REGISTERS,
    CAPACITY,  # The words in a register of whole numbers.
    JOB_FIELDS,
) = range(12)

# A step's fields. The TARGET of a result is its place among the outputs.
OPERATION, TARGET, LEFT, RIGHT, STEP_FIELDS = range(5)
(
    LOAD,  # LEFT is an input, and RIGHT is 1 for the row that leaves a window.
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,  # Of whole numbers, with no remainder.
    RECIPROCAL,
    ROOT,
    COUNT,  # The rows in a window.
    ORIGIN,  # A value of LEFT, held until the sums of a window start afresh.
    ACCUMULATE,  # The running total of LEFT for the rows that enter, less RIGHT for those that leave.
    # The results. In whole numbers each is of the ratio LEFT / RIGHT, and in balls of LEFT.
    ROUNDED,
    ROUNDED_ROOT,
    ENCLOSED,  # Fills three outputs: high, low and radius.
    SMALL,  # Puts the fit in doubt unless the value is below a half.
    PIVOT,  # Gives the verdict TARGET if LEFT is zero.
) = range(15)

# An input's fields. For a ball, SCALE holds the bits of a float. A whole number has WIDTH signed 32-bit digits, each
# in an int64.
ADDRESS, STRIDE, KIND, SCALE, WIDTH, INPUT_FIELDS = range(6)

SOLVED, DOUBTFUL = 0, -1
"""The verdicts on a fit. Any other is one more than the first column that depends on those before it."""

LANES = 128
"""The fits that go through a step together in balls."""
BALL_WORDS = 3 * LANES + 8
"""A register has the highs, the lows and the radii of its lanes, and then the ball that a running total carries on."""
SPARE_REGISTERS = 3
"""The first registers are the machine's own."""
