"""Whole numbers of any length. At a number's address is its length in 64-bit words, with its sign; then the words."""

import numpy as np

from . import balls
from .balls import Ball
from .machine import Pointer, bit_length, compiled, high_word, inlined, integers_at, words_at

_ZERO, _ONE = np.uint64(0), np.uint64(1)


@inlined
def signed_length(number: int) -> int:
    length: int = integers_at(number)[0]
    return length


@inlined
def _finish(number: int, length: int, is_negative: bool) -> None:
    while length and not words_at(number)[length]:
        length -= 1
    integers_at(number)[0] = -length if is_negative else length


@inlined
def _negate(words: Pointer, length: int) -> None:
    carry = _ONE
    for place in range(length):
        words[place] = ~words[place] + carry
        carry &= np.uint64(words[place] == 0)


@compiled
def load(target: int, digits: Pointer, width: int) -> None:
    """Write Σ digits[k] · 2^(32k), for digits of either sign and under 2⁶²."""
    words, length, carry = words_at(target + 8), width // 2 + 2, 0
    for place in range(length):
        low = carry + (digits[2 * place] if 2 * place < width else 0)
        high = (low >> 32) + (digits[2 * place + 1] if 2 * place + 1 < width else 0)
        words[place], carry = np.uint64(high << 32 | low & 0xFFFFFFFF), high >> 32
    if carry:
        _negate(words, length)
    _finish(target, length, carry != 0)


@compiled
def add(target: int, left: int, right: int, subtracts: bool) -> None:
    a, b, words = words_at(left + 8), words_at(right + 8), words_at(target + 8)
    a_length, b_length = abs(signed_length(left)), abs(signed_length(right))
    is_negative, length = signed_length(left) < 0, max(a_length, b_length) + 1
    are_opposed = (is_negative != (signed_length(right) < 0)) != subtracts
    # Subtracting is adding the complement, and one.
    carry, complement = np.uint64(are_opposed), _ZERO - np.uint64(are_opposed)
    for place in range(length):
        word = a[place] if place < a_length else _ZERO
        part = word + ((b[place] if place < b_length else _ZERO) ^ complement)
        words[place] = part + carry
        carry = np.uint64(part < word) | np.uint64(part + carry < part)
    if are_opposed and not carry:
        _negate(words, length)
        is_negative = not is_negative
    _finish(target, length, is_negative)


@inlined
def _add_multiple(words: Pointer, others: Pointer, length: int, factor: np.uint64) -> np.uint64:
    """Add factor · others to some words, and return the carry."""
    carry = _ZERO
    for place in range(length):
        product = others[place] * factor
        part = product + words[place]
        words[place] = part + carry
        carry = high_word(others[place], factor) + np.uint64(part < product) + np.uint64(part + carry < part)
    return carry


@compiled
def multiply(target: int, left: int, right: int) -> None:
    a_length, b_length, words = abs(signed_length(left)), abs(signed_length(right)), words_at(target + 8)
    for place in range(b_length):
        words[place] = _ZERO
    for place in range(a_length):
        factor = words_at(left + 8)[place]
        words[place + b_length] = _add_multiple(words_at(target + 8 + 8 * place), words_at(right + 8), b_length, factor)
    _finish(target, a_length + b_length, (signed_length(left) < 0) != (signed_length(right) < 0))


@inlined
def _word_from(number: int, bit: int) -> np.uint64:
    """Return 64 bits of a number's size, from a place that may lie before its first bit."""
    place, shift, length, words = bit >> 6, np.uint64(bit & 63), abs(signed_length(number)), words_at(number + 8)
    low = words[place] if 0 <= place < length else _ZERO
    high = words[place + 1] if 0 <= place + 1 < length else _ZERO
    word: np.uint64 = low >> shift | (high << _ONE) << (np.uint64(63) - shift)
    return word


@compiled
def divide(target: int, left: int, right: int, spare: int) -> None:
    """Divide without a remainder, from the low end (Jebelean). A divisor of zero gives zero."""
    length = abs(signed_length(left)) - abs(signed_length(right)) + 1
    if length <= 0 or not signed_length(right):
        integers_at(target)[0] = 0
        return
    zeros = 0
    while words_at(right + 8)[zeros >> 6] == 0:
        zeros += 64
    word = words_at(right + 8)[zeros >> 6]
    zeros += bit_length(np.int64(word & (_ZERO - word))) - 1
    words, divisor = words_at(target + 8), words_at(spare)
    for place in range(length):
        words[place], divisor[place] = _word_from(left, zeros + 64 * place), _word_from(right, zeros + 64 * place)
    # An odd number is its own inverse to 3 bits, and each step doubles those.
    inverse = divisor[0]
    for _ in range(5):
        inverse *= np.uint64(2) - divisor[0] * inverse
    # Adding the multiple that clears each word in turn leaves minus the quotient.
    for place in range(length):
        factor = _ZERO - words[place] * inverse
        _add_multiple(words_at(target + 8 + 8 * place), divisor, length - place, factor)
        words[place] = factor
    _negate(words, length)
    _finish(target, length, (signed_length(left) < 0) != (signed_length(right) < 0))


@compiled
def leading(number: int) -> tuple[Ball, int]:
    """Return a ball and an even exponent, whose product holds a number other than zero."""
    length = abs(signed_length(number))
    bits = 64 * (length - 1) + bit_length(np.int64(words_at(number)[length]))
    exponent, mask = (bits - 105) & -2, np.uint64((1 << 53) - 1)
    high, low = np.int64(_word_from(number, exponent + 53)), np.int64(_word_from(number, exponent) & mask)
    sign = -1.0 if signed_length(number) < 0 else 1.0
    total, rest = balls.two_sum(sign * high * 2.0**53, sign * low)
    return (total, rest, 1.0), exponent
