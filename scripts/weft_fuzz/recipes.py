"""Textbook algorithms in a short notation, and the small changes that make near-misses of them.

In a recipe, `for i LOW HIGH { ... }` counts up through [LOW, HIGH) and `down i LOW HIGH { ... }` counts down through
it. `A(i,j)` is an element of an array that is declared on first use, and `T` is the program's type of number. `m` and
`p` stand for sizes that are at most `n`, and every extent is `n + 1`, so no change leads outside an array.
"""

from __future__ import annotations

import re
from typing import Iterator

from .draft import REALS, Array, Draft
from .layouts import array
from .loops import Loop, full_loop, loop

ELEMENT = re.compile(r"\b([A-Z])\(([^()]*)\)")
LOOP = re.compile(r"(for|down) (\w) (\S+) (\S+)")

# A pattern, and what one of its occurrences becomes.
CHANGES = [
    (r"\b([A-Z])\((\w),(\w)\)", r"\1(\3,\2)"), (r"\b([A-Z])\((\w),(\w)\)", r"\1(\2,\2)"),
    (r"\b([A-Z])\((\w)([,)])", r"\1(\2+1\3"), (r"(?<=[,(])([ijk])\)", r"\1/2)"), (r"(?<=[(,])[ijk](?=[,)])", "0"),
    (r"(for \w \w)\+1 ", r"\1 "), (r"(for \w [ijk]) ", r"\1+1 "), (r"(for \w) 0 ", r"\1 1 "),
    (r"(for \w) [ijk](\+1)? ", r"\1 0 "), (r"(for \w \S+ [ijk]) ", r"\1+1 "), (r"(for \w \S+ [ijk])\+1 ", r"\1 "),
    (r"(for \w \S+) n ", r"\1 m "), (r"\bfor ", "down "), (r"\bdown ", "for "), (r" -= ", " += "), (r" \+= ", " = "),
    (r" \* B\(", " * C("), (r" \* (?=[A-Z]\()", " / 4 + "),
    (r"(?<=[{;] )([A-Z]\(([ijk]),([ijk])\) [-+]= [^;]*;)", r"if (\2 != \3 + 2) { \1 }")]
# Sums the values that an element passes through. So long a sum of floats would round too much.
WATCH = (r"(?<=[{;] )([A-Z]\([^()]*\)) ([-+]= [^;]*;)", r"\1 \2 seen += \1 / 64;")


def near_miss(draft: Draft, recipe: str) -> str:
    for pattern, replacement in draft.shuffled(*CHANGES, *[WATCH] * (draft.type != "float")):
        if matches := list(re.finditer(pattern, recipe)):
            match = draft.pick(*matches)
            return recipe[:match.start()] + match.expand(replacement) + recipe[match.end():]
    return recipe


def in_any_order(draft: Draft, ranges: dict[str, str], body: str, *relations: str) -> str:
    """A perfect nest over counters from 0 to their `ranges`, cut to triangles by relations such as `j<=i` or `k<j`."""
    opened: list[str] = []
    headers = []
    for counter in draft.shuffled(*ranges):
        low, high = "0", ranges[counter]
        for relation in relations:
            lesser, greater, is_strict = relation[0], relation[-1], "=" not in relation
            if greater == counter and lesser in opened:
                low = lesser + "+1" * is_strict
            if lesser == counter and greater in opened:
                high = greater + "+1" * (not is_strict)
        opened.append(counter)
        headers.append(f"for {counter} {low} {high} {{ ")
    return "".join(headers) + body + " }" * len(ranges)


class Cook:
    """Turns a recipe into C. `values` gives arrays their first values, from the subscripts x0, x1 and so on."""

    def __init__(self, draft: Draft, values: dict[str, str]) -> None:
        self.draft, self.values = draft, values
        self.arrays: dict[str, Array] = {}

    def first_values(self, name: str, rank: int) -> str:
        if name in self.values or not self.draft.tolerance:
            return self.values.get(name, "")
        # Matrices near the identity keep every recurrence stable, so that rounding errors stay small.
        return "(x0 == x1 ? 1.25 : 0) + noise() * 0.3 / sqrt(n + 1)" if rank == 2 else "noise()"

    def element(self, match: re.Match[str]) -> str:
        name, subscripts = match[1], tuple(match[2].split(","))
        if name not in self.arrays:
            rank = len(subscripts)
            self.arrays[name] = array(self.draft, *["n + 1"] * rank, values=self.first_values(name, rank))
        return self.arrays[name][subscripts]

    def spell(self, text: str, names: dict[str, str]) -> str:
        return ELEMENT.sub(self.element, re.sub(r"\b[A-Za-z]+\b", lambda word: names.get(word[0], word[0]), text))

    def loop(self, direction: str, stem: str, low: str, high: str) -> Loop:
        if direction == "down":
            i, low, high = self.draft.name(stem), self.draft.signed(low), self.draft.signed(high)
            return Loop(i, f"for (int {i} = {high} - 1; {i} >= {low}; {i}--) {{")
        return loop(self.draft, low, high, stem) if self.draft.chance(0.06) else full_loop(self.draft, low, high, stem)

    def block(self, pieces: Iterator[tuple[str, str]], names: dict[str, str]) -> list[str]:
        statements = []
        for text, end in pieces:
            if end == "}":
                break
            if end == ";":
                statements.append(self.spell(text, names) + ";")
            elif header := LOOP.fullmatch(text):
                own = self.loop(header[1], header[2], self.spell(header[3], names), self.spell(header[4], names))
                statements.append(own(*self.block(pieces, {**names, header[2]: own.counter})))
            else:
                statements += [self.spell(text, names) + " {", *self.block(pieces, names), "}"]
        return statements


def cook(draft: Draft, recipe: str, values: dict[str, str] | None = None, may_miss: bool = True) -> str:
    """Near-misses may overflow, so signed integers get none."""
    if may_miss and draft.type not in ("int", "long") and draft.chance(0.4):
        recipe = near_miss(draft, recipe)
    draft.declarations += ["if (m > n) m = n;", "if (p > n) p = n;"]
    names = {"T": draft.type, "sqrt": "sqrtf" if draft.type == "float" else "sqrt"}
    if re.search(r"\bT w\b", recipe) and draft.chance(0.3):  # As in C89, one temporary serves all the loops.
        recipe, names["w"] = recipe.replace("T w", "w"), draft.scalar()
    for scalar in "alpha", "beta", "seen":
        if scalar in recipe:
            names[scalar] = draft.scalar(start=draft.pick("0.5", "-1", "1", "0") if draft.type in REALS else "")
    pieces = iter(re.findall(r"\s*([^{};]*?)\s*([{};])", recipe))
    return "\n".join(Cook(draft, values or {}).block(pieces, names))
