"""Finds and hashes the tokens of a text in NumPy, without creating a string for each."""

import re
from functools import cache

import numpy as np
from numpy.typing import NDArray

type CodePoints = NDArray[np.uint32]
type Indices = NDArray[np.intp]

PUNCTUATION = (".", ",", "!", "?")

_ALPHANUMERIC, _MARK = 1, 2
_CODE_POINT_COUNT = 0x110000
_SECOND_APOSTROPHE = re.compile(r"'(?<=[^\W_]')([^\W_]+)'")
_HASH_BASE = 0x9E3779B97F4A7C15  # odd, so it has an inverse modulo 2**64


def get_code_points(text: str) -> CodePoints:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def find_tokens(text: str) -> tuple[Indices, Indices]:
    """Return the start and end index of each token in `text`.

    A token is one of PUNCTUATION, or a run of letters and digits with at most one inner apostrophe.
    """
    chars = get_code_points(_SECOND_APOSTROPHE.sub(r"'\1 ", f" {text} "))
    classes = _build_class_table(int(chars.max()).bit_length()).take(chars)
    is_word, is_mark = classes == _ALPHANUMERIC, classes[1:-1] == _MARK
    is_word[1:-1] |= (chars[1:-1] == ord("'")) & is_word[:-2] & is_word[2:]
    is_start = is_mark | (is_word[1:-1] & ~is_word[:-2])
    is_last = is_mark | (is_word[1:-1] & ~is_word[2:])
    return np.flatnonzero(is_start), np.flatnonzero(is_last) + 1


def hash_slices(text: str, starts: Indices, ends: Indices) -> NDArray[np.uint64]:
    """Return a 64-bit polynomial hash of each `text[start:end]`, which depends only on that slice."""
    powers, inverse_powers = (
        np.full(len(text) + 1, base, np.uint64).cumprod() for base in (_HASH_BASE, pow(_HASH_BASE, -1, 2**64))
    )
    prefix_sums = np.zeros(len(text) + 1, np.uint64)
    np.cumsum(get_code_points(text) * powers[:-1], out=prefix_sums[1:])
    return (prefix_sums[ends] - prefix_sums[starts]) * inverse_powers[starts]


@cache
def _build_class_table(bit_count: int) -> NDArray[np.uint8]:
    """Return the class of each code point of up to `bit_count` bits."""
    code_points = np.arange(min(1 << max(bit_count, 7), _CODE_POINT_COUNT), dtype=np.uint32)
    table = np.strings.isalnum(code_points.view("U1")).astype(np.uint8)
    table[list(map(ord, PUNCTUATION))] = _MARK
    return table
