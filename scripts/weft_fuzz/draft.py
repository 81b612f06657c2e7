"""A program while it is generated: its dice, data and helpers.

Every program runs for several values of the sizes n, m and p, from 0 to `size`. Its numbers are small integers
whatever their type, so that sums are the same in any order, unless it asks for rounded reals and their tolerance.
"""

from __future__ import annotations

import random
import re
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

REALS = ("double", "float")
# Where a host statement leaves the function, this stands for printing the results first.
REPORT = "/* report */"


@dataclass(frozen=True)
class Array:
    pattern: str  # An element, with a {} for each subscript.

    @property
    def name(self) -> str:
        return re.split(r"\W", self.pattern)[0]

    def __getitem__(self, subscripts: str | tuple[str, ...]) -> str:
        given = (subscripts,) if isinstance(subscripts, str) else subscripts
        return self.pattern.format(*given, *map(grouped, given))


def grouped(expression: str) -> str:
    return expression if re.fullmatch(r"\w+", expression) else f"({expression})"


class Draft:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.dice = random.Random(seed)
        self.is_cxx = seed % 2 == 1
        self.size = 0
        self.type = self.pick("double", "double", "double", "float", "int", "long", "unsigned", "unsigned long")
        self.clauses = "exact" if self.chance(0.06) else ""
        self.around_region = ""  # The head of a statement whose body is the region.
        self.tolerance = 0.0
        self.has_nonfinite_data = False
        # Overlap turns a map into a recurrence, which could overflow a signed type.
        self.may_alias = self.type not in ("int", "long") and self.chance(0.15)
        self.alias_targets: dict[tuple[str, ...], str] = {}
        self.unsigned_counters: set[str] = set()
        self.helpers: list[str] = []
        self.declarations: list[str] = []
        self.reports: list[str] = []
        self.names_made = 0

    def pick(self, *options: T) -> T:
        return self.dice.choice(options)

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def between(self, low: int, high: int) -> int:
        return self.dice.randint(low, high)

    def shuffled(self, *items: T) -> list[T]:
        return self.dice.sample(items, len(items))

    def sometimes(self, probability: float, *texts: str) -> str:
        return self.pick(*texts) if self.chance(probability) else ""

    def choose_size(self, usual: int, large: int) -> None:
        """Tiles get edges between them either from a large size, or from a clause that makes them small."""
        self.size = large if self.chance(0.25) else usual
        if self.size == usual and self.chance(0.3):
            self.clauses += f" tile({self.pick('3', '8', '16', '4, 8', '7, 5')})"

    def use_rounded_reals(self) -> None:
        """Comes before the first declaration. The program must then keep rounding errors from growing."""
        self.type = self.pick("double", "double", "float")
        self.tolerance = 1e-5 if self.type == "float" else 1e-11

    def name(self, stem: str) -> str:
        self.names_made += 1
        return f"{stem}{self.names_made}"

    def global_name(self, stem: str) -> str:
        return f"{self.name(stem)}_{self.seed}"

    def report(self, name: str, element_type: str, element: str, loops: str = "") -> None:
        if element_type in REALS and self.tolerance:
            mix = f"mix_rounded({element}, {int(self.has_nonfinite_data)});"
        elif element_type in REALS:
            limit = "1e6" if element_type == "float" else "1e13"
            mix = f"mix_real({element}, {limit}, {int(self.has_nonfinite_data)});"
        else:
            mix = f"mix((unsigned long){element});"
        self.reports.append(f'{loops}{mix} show("{name}");')

    def scalar(self, scalar_type: str = "", start: str = "") -> str:
        name, scalar_type = self.name("s"), scalar_type or self.type
        self.declarations.append(f"{scalar_type} {name} = {start or self.between(0, 3)};")
        self.report(name, scalar_type, name)
        return name

    def signed(self, expression: str) -> str:
        """Lets an expression of counters go below zero."""
        wraps = self.unsigned_counters.intersection(re.findall(r"\w+", expression))
        return f"(int){grouped(expression)}" if wraps else expression

    def tamed(self, value: str) -> str:
        """Keeps a value small that feeds back into itself."""
        return f"({self.type})((long)({value}) % {self.pick(7, 11, 13)})"

    def through_helper(self, left: str, right: str) -> str:
        """`left - 2 * right` or the like, computed by code that Weft must inline."""
        name, number = self.global_name("helper"), self.type
        body = self.pick("return x - 2 * y;", "if (x > y) return x; x += y; return x + 1;",
                         "for (int q = 0; q < 3; q++) { if (x > 2) return y; x += 1; } return x;",
                         "switch ((int)x & 3) { case 0: return y; case 1: y += 1; break; default: x = 2; } "
                         "return x + y;")
        form = self.pick("function", *["template", "lambda", "macro", "argument", "functor"] * self.is_cxx)
        signature = f"({number} x, {number} y)"
        if form == "function":
            self.helpers.append(f"static {number} {name}{signature} {{ {body} }}")
        elif form == "template":
            self.helpers.append(f"template <class T> T {name}(T x, T y) {{ {body} }}")
            name += f"<{number}>"
        elif form == "lambda":
            self.declarations.append(f"auto {name} = [&]{signature} -> {number} {{ y += n % 2; {body} }};")
        elif form == "macro":
            self.helpers.append(f"#define NAME_{name}(value) auto {name} = value")
            self.declarations.append(f"NAME_{name}([{self.pick('&', '=')}]{signature} -> {number} "
                                     f"{{ y += p % 2; x -= n % 2; {body} }});")
        elif form == "argument":
            self.helpers.append(f"static {number} {name}_body{signature} {{ {body} }}\n"
                                f"template <auto Function> {number} {name}{signature} {{ return Function(x, y); }}")
            name += f"<{name}_body>"
        else:
            self.declarations.append(f"struct {{ int bias; {number} operator(){signature} const "
                                     f"{{ x += bias; {body} }} }} {name}{{m % 3}};")
        return f"{name}({left}, {right})"
