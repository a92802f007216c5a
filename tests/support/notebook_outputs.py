"""Comparison of a notebook's text outputs, with a tolerance on the numbers in them.

Two numbers agree if they differ by at most one unit in the last printed digit. For numbers that are
printed in full, the tolerance is at least MIN_TOLERANCE: relative below 1, and absolute above it,
so that GPS times are still compared. Two integers must be equal, as must all other text, apart
from the amount of whitespace.
"""

import re
from decimal import Decimal

NUMBER = re.compile(r"((?:(?<![\w.])[-+−])?\d+(?:\.\d+)?(?:e[-+]\d+)?)")
MIN_TOLERANCE = Decimal("1e-6")


def numbers_agree(first: str, second: str) -> bool:
    """Return whether two printed numbers agree within the tolerance."""
    values = [Decimal(text.replace("−", "-")) for text in (first, second)]
    if not re.search("[.e]", first + second):
        return values[0] == values[1]
    last_digit_unit = Decimal(10) ** min(value.as_tuple().exponent for value in values)
    tolerance = max(last_digit_unit, MIN_TOLERANCE * min(abs(values[0]), 1))
    return abs(values[0] - values[1]) <= tolerance


def outputs_agree(first: str, second: str) -> bool:
    """Return whether two outputs have the same words, and numbers that agree."""
    first_parts = NUMBER.split(first)  # text at even indices, and numbers at odd ones
    second_parts = NUMBER.split(second)
    first_words = [text.split() for text in first_parts[::2]]
    second_words = [text.split() for text in second_parts[::2]]
    if first_words != second_words:
        return False
    return all(map(numbers_agree, first_parts[1::2], second_parts[1::2]))


class ApproximateText(str):
    """A string whose == and != use `outputs_agree`, as `pytest.approx` does for a number."""

    def __eq__(self, other):
        return isinstance(other, str) and outputs_agree(self, other)

    def __ne__(self, other):
        return not self == other


def to_approximate(output):
    """Return a text output as ApproximateText, and any other output unchanged."""
    return ApproximateText(output) if isinstance(output, str) else output
