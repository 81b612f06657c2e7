"""Compares what two programs printed: text and integers exactly, and other numbers to rounding."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import zip_longest

from .commands import Failure, Output

NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|-?\bnan\b)")
INTEGER = re.compile(r"[-+]?\d+")


@dataclass(frozen=True)
class Tolerance:
    """Two numbers agree within `relative`, or if only the rounding of their last digit tells them apart.

    The latter needs `digits` significant digits, because %g drops trailing zeros: 0.5 is not a rounded 0.6.
    """

    relative: float = 1e-8
    digits: int = 4

    def accepts(self, expected: str, actual: str) -> bool:
        if "nan" in expected or "nan" in actual:
            return "nan" in expected and "nan" in actual
        if INTEGER.fullmatch(expected) and INTEGER.fullmatch(actual):
            return int(expected) == int(actual)
        if math.isclose(float(expected), float(actual), rel_tol=self.relative):
            return True
        numbers = Decimal(expected), Decimal(actual)
        finest = min((number.as_tuple() for number in numbers), key=lambda parts: int(parts.exponent))
        return len(finest.digits) >= self.digits and abs(numbers[0] - numbers[1]) <= Decimal(f"1e{finest.exponent}")


def tolerance_for_any_program(relative: float) -> Tolerance:
    """For programs from elsewhere, which may print as few as two decimals."""
    return Tolerance(relative, digits=1)


def difference(expected: str, actual: str, tolerance: Tolerance) -> str | None:
    """Describes the first difference that is more than rounding."""
    if expected == actual:
        return None
    for number, (wanted, got) in enumerate(zip_longest(expected.split("\n"), actual.split("\n")), 1):
        if wanted == got:
            continue
        if wanted is None or got is None:
            return f"line {number} is {'extra' if wanted is None else 'missing'}"
        # Text and numbers alternate. Padding depends on a number's width, so the amount of space is free.
        wanted_parts, got_parts = NUMBER.split(wanted), NUMBER.split(got)
        if [text.split() for text in wanted_parts[::2]] != [text.split() for text in got_parts[::2]]:
            return f"line {number} is {got[:200]!r}, not {wanted[:200]!r}"
        for a, b in zip(wanted_parts[1::2], got_parts[1::2]):
            if a != b and not tolerance.accepts(a, b):
                return f"line {number} has {b}, not {a}"
    return None


def require_same(expected: Output, actual: Output, tolerance: Tolerance) -> None:
    for stream, wanted, got in ("output", expected.stdout, actual.stdout), ("error", expected.stderr, actual.stderr):
        if found := difference(wanted, got, tolerance):
            raise Failure(f"on the standard {stream}, {found}")
