"""Random loop nests, aimed at no recogniser in particular."""

from __future__ import annotations

from .draft import Array, Draft
from .layouts import array
from .loops import Loop, loop


class Nest:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.depth = draft.pick(1, 2, 2, 2, 3, 3)
        draft.size = {1: draft.pick(90, 1500), 2: 45, 3: 14}[self.depth]
        self.irregularity = draft.pick(0.0, 0.15, 0.4)
        # Every counter is below n, whose range the extents cover with room for any subscript.
        self.extent = draft.pick("n + 2", "2 * n + 4")
        ranks = [draft.between(1, self.depth) for _ in range(draft.between(1, 3))] + [self.depth]
        self.outputs = [(array(draft, *[self.extent] * rank), rank) for rank in ranks]
        self.inputs = [(array(draft, *[self.extent] * rank), rank) for rank in ranks[-2:]]
        self.scalars = [draft.scalar() for _ in range(draft.pick(0, 0, 1, 2))]

    def subscript(self, natural: str, counters: list[str]) -> str:
        draft = self.draft
        if not draft.chance(self.irregularity):
            return natural
        i, j = draft.pick(*counters), draft.pick(*counters)
        forms = [i, f"{natural} + 1", f"{natural} + 2", "0", "n", f"n - 1 - {i}", f"{i} / 2", f"({i} + 1) % n",
                 f"{i} > 0 ? {i} - 1 : 0", f"{i} & 3 & n", f"{i} ^ 1", f"{i} >> 1", f"({i} + n - 1) % n",
                 f"{i} < {j} ? {i} : {j}"]
        if "*" in self.extent:
            forms += [f"2 * {i}", f"2 * {i} + 1", f"{i} + {j}", f"n + {i} - {j}", f"{i} + n"] * 2
        return draft.pick(*forms)

    def element(self, arrays: list[tuple[Array, int]], counters: list[str]) -> str:
        fitting = [each for each in arrays if each[1] == len(counters)]
        chosen, rank = self.draft.pick(*arrays, *fitting * 3)
        natural = counters[:rank] if self.draft.chance(0.6) else self.draft.shuffled(*counters)
        return chosen[tuple(self.subscript(natural[d % len(natural)], counters) for d in range(rank))]

    def operand(self, counters: list[str], variables: list[str]) -> str:
        draft = self.draft
        if variables and draft.chance(0.3):
            return draft.pick(*variables)
        if draft.chance(0.1):
            return f"(int)({draft.pick(*counters)} % 5)"
        return self.element(draft.pick(self.inputs, self.outputs), counters)

    def value(self, counters: list[str], variables: list[str]) -> str:
        draft = self.draft
        x, y = self.operand(counters, variables), self.operand(counters, variables)
        if draft.chance(0.1):
            return draft.tamed(draft.through_helper(x, y))
        if draft.chance(0.2):
            return self.element(self.inputs, counters) if not draft.may_alias else "1"
        return draft.tamed(draft.pick(f"{x} + {y}", f"2 * {x} - {y} + 1", f"{x} > {y} ? {x} : {y} + 1", f"{x} + 3"))

    def condition(self, counters: list[str]) -> str:
        draft = self.draft
        i, j = draft.pick(*counters), draft.pick(*counters)
        return draft.pick(f"{i} % 2 == 0", f"{i} < {j}", f"{i} == {j} + 1", f"{i} + {j} < m", f"{i} == p", f"{i} > 2",
                          f"({i} + {j}) & 1", f"(unsigned)({i} - 2) < (unsigned)m", "m > p", f"{i} != 0 && {j} < p",
                          f"{self.element(self.inputs, counters)} > 1", f"{self.element(self.outputs, counters)} > 2")

    def statement(self, around: list[Loop], variables: list[str]) -> str:
        draft, counters = self.draft, [each.counter for each in around]
        kind = draft.pick(*["store"] * 9, "if", "if", "jump", "switch", "local", "scalar", "scalar")
        if kind == "if":
            branches = [self.statement(around, variables[:]) for _ in range(draft.pick(1, 1, 2))]
            return f"if ({self.condition(counters)}) {{\n" + "\n} else {\n".join(branches) + "\n}"
        if kind == "jump":
            jump = draft.pick("break", "continue") if around[-1].may_continue else "break"
            return f"if ({self.condition(counters)}) {jump};"
        if kind == "switch":
            cases = [f"{label}: {{\n{self.statement(around, variables[:])}\n}} {draft.sometimes(0.7, 'break;')}"
                     for label in draft.shuffled("case 0", "case 2", "default")]
            return "\n".join([f"switch ({draft.pick(*counters)} % 4) {{", *cases, "}"])
        value = self.value(counters, variables)
        if kind == "local":
            variables.append(draft.name("t"))
            return f"{draft.type} {variables[-1]} = {value};"
        targets = variables + self.scalars
        target = draft.pick(*targets) if kind == "scalar" and targets else self.element(self.outputs, counters)
        return f"{target} {draft.pick('=', '=', '+=', '-=')} {value};"

    def nest(self, around: list[Loop], variables: list[str]) -> str:
        draft = self.draft
        low, high = draft.pick("0", "0", "1", "2"), draft.pick("n", "n", "n - 1", "n / 2", "(m < n ? m : n)")
        if around and draft.chance(0.3):
            outer = draft.pick(*around).counter
            low, high = draft.pick((outer, high), (f"{outer} + 1", high), (low, outer), (low, f"{outer} + 1"),
                                   (outer, f"({outer} + 3 < n ? {outer} + 3 : n)"), (low, f"n - {outer}"))
        own = loop(draft, low, high)
        around, variables = [*around, own], variables[:]
        if len(around) == self.depth:
            return own(*[self.statement(around, variables) for _ in range(draft.pick(1, 1, 2, 3))])
        parts = draft.shuffled("nest", *draft.pick("", "", "statement", "nest", "statement statement").split())
        return own(*[(self.nest if part == "nest" else self.statement)(around, variables) for part in parts])


def random_nests(draft: Draft) -> str:
    nest = Nest(draft)
    readable = nest.scalars[:draft.pick(0, 0, 1)]
    body = "\n".join(nest.nest([], readable) for _ in range(draft.pick(1, 1, 2)))
    return loop(draft, "0", "p % 4", "t")(body) if draft.chance(0.2) else body
