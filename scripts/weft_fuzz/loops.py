"""The many ways to write a loop over a range."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .draft import Draft


@dataclass(frozen=True)
class Loop:
    counter: str
    opening: str
    closing: str = "}"
    may_continue: bool = True  # False where `continue` would skip the step.

    def __call__(self, *body: str) -> str:
        return "\n".join([self.opening, *filter(None, body), self.closing])


def nested(loops: list[Loop], *body: str) -> str:
    return loops[0](nested(loops[1:], *body)) if loops else "\n".join(filter(None, body))


def loop(draft: Draft, low: str, high: str, stem: str = "i", plain: float = 0.5) -> Loop:
    """Its counter stays in [low, high), but may go down or skip values. `low` is never negative."""
    i = draft.name(stem)
    low, high = draft.signed(low), draft.signed(high)
    if draft.chance(plain):
        return Loop(i, f"for (int {i} = {low}; {i} < {high}; {i}++) {{")
    narrow = ["short", "unsigned short"] + (["unsigned char", "signed char"] if draft.size < 100 else [])
    kind = draft.pick("int", "int", "long", "unsigned", "size_t", draft.pick(*narrow))
    step = draft.pick("1", "1", "1", "1", "2", "3", "1 + p % 3")
    test = draft.pick(f"{i} < {high}", f"{high} > {i}", f"{i} <= {high} - 1", f"{i} + 1 <= {high}")
    if kind in ("unsigned", "size_t"):
        draft.unsigned_counters.add(i)
        shortened = re.fullmatch(r"([nmp]) - (\d+)", high)
        test = (f"{i} + {shortened[2]} < {shortened[1]}" if shortened
                else f"{i} < {high}" if "-" not in high else f"(int){i} < {high}")
    advance = draft.pick(f"++{i}", f"{i} = {i} + 1") if step == "1" else f"{i} += {step}"

    form = draft.pick("up", "up", "up", "down", "down", "while", "do", "unequal", "live-out")
    if form == "down" and ("unsigned" in kind or kind == "size_t"):
        start = high if "-" not in high else f"({high} > 0 ? {high} : 0)"
        if low == "0" and kind in ("unsigned", "size_t") and draft.chance(0.6):
            ending = draft.pick(f"{i} != ({kind})-1", f"{i} < {start}", f"{i} + 1 > 0", f"{i} < ({kind})p")
            return Loop(i, f"for ({kind} {i} = {start} - 1; {ending}; {i}--) {{")
        return Loop(i, f"for ({kind} {i} = {start}; {i}-- > {low};) {{")
    if form == "down":
        return Loop(i, f"for ({kind} {i} = {high} - 1; {i} >= {low}; {i} -= {step}) {{")
    if form == "while":
        return Loop(i, f"{{\n{kind} {i} = {low};\nwhile ({test}) {{", f"{advance};\n}}\n}}", may_continue=False)
    if form == "do":
        return Loop(i, f"{{\n{kind} {i} = {low};\nif ({test}) do {{", f"}} while ({advance}, {test});\n}}")
    if form == "unequal":
        return Loop(i, f"if ({low} <= {high}) for ({kind} {i} = {low}; {i} != {high}; {i}++) {{")
    if form == "live-out":
        draft.declarations.append(f"{kind} {i} = 77;")
        draft.report(i, kind, i)
        return Loop(i, f"for ({i} = {low}; {test}; {advance}) {{")
    return Loop(i, f"for ({kind} {i} = {low}; {test}; {advance}) {{")


def full_loop(draft: Draft, low: str, high: str, stem: str = "i") -> Loop:
    """Goes up through every value."""
    i = draft.name(stem)
    return Loop(i, f"for ({draft.pick('int', 'int', 'long')} {i} = {draft.signed(low)}; "
                   f"{i} < {draft.signed(high)}; {i}++) {{")
