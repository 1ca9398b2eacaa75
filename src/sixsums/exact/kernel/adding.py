"""Arrays of long integers, scaled and added. Each has `width` numbers in a row, and `length` digits in a number."""

import numpy as np

from .machine import bit_length, digits_at, integers_at

_DIGIT = (1 << 32) - 1


def measure_bits(numbers: int, rows: int, width: int, length: int, bits: int) -> int:
    """Raise each of `bits` to the bits, without the sign, of the longest number at its position in a row."""
    longest = integers_at(bits)
    for row in range(rows):
        for position in range(width):
            number = digits_at(numbers + 4 * length * (row * width + position))
            sign = _DIGIT * (np.int64(number[length - 1]) >> 31)
            for place in range(length - 1, (longest[position] >> 5) - 1, -1):
                if number[place] != sign:
                    longest[position] = max(longest[position], 32 * place + bit_length(np.int64(number[place]) ^ sign))
                    break
    return 0


def add_multiples(
    numbers: int,
    rows: int,
    width: int,
    length: int,
    terms: int,
    count: int,
    totals: int,
    total_length: int,
    places: int,
) -> int:
    """Add multiples of each row's numbers to the row of the totals that `places` names, or if that is 0 to its own.

    Each of the terms is three words: a position in the row, a signed factor of up to 32 bits, and a shift in digits.
    """
    for row in range(rows):
        target = integers_at(places)[row] if places else row
        for index in range(count):
            term = integers_at(terms + 24 * index)
            number = digits_at(numbers + 4 * length * (row * width + term[0]))
            total = digits_at(totals + 4 * (total_length * (target * width + term[0]) + term[2]))
            # −x is x with its bits flipped, plus 1.
            flip, factor = _DIGIT if term[1] < 0 else 0, np.uint64(abs(term[1]))
            sign, carry = _DIGIT * (np.int64(number[length - 1]) >> 31), factor if flip else np.uint64(0)
            for place in range(total_length - term[2]):
                digit = np.int64(number[place]) if place < length else sign
                carry += np.uint64(digit ^ flip) * factor + np.uint64(total[place])
                total[place] = carry
                carry >>= np.uint64(32)
    return 0
