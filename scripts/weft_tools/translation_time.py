"""Times the translator, in CPU seconds, beside Clang's parser and as a file's regions grow in number."""

from __future__ import annotations

import resource
import tempfile
from pathlib import Path
from typing import Sequence

from .commands import run
from .contenders import CLANG
from .programs import for_language

FEW_REGIONS, MANY_REGIONS = 20, 200
MOST_GROWTH = 12

# Regions of several kinds. No two in a file are equal, since `scale` differs.
REGIONS = [
    "for (int i = 0; i < n; i++)\n  a[i] = {scale} * b[i] + c[i];",
    "for (int i = 0; i < n; i++)\n  sum += {scale} * a[i] * b[i];",
    "for (int i = 1; i < n - 1; i++)\n  for (int j = 1; j < n - 1; j++)\n"
    "    a[i * n + j] = {scale} * (b[(i - 1) * n + j] + b[(i + 1) * n + j] + b[i * n + j - 1] + b[i * n + j + 1]);",
    "for (int i = 0; i < n; i++)\n  for (int j = 0; j < n; j++)\n    for (int k = 0; k < n; k++)\n"
    "      a[i * n + j] += {scale} * b[i * n + k] * c[k * n + j];",
]


def cpu_seconds(command: Sequence[str | Path], repeats: int) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def once() -> float:
        before = spent()
        run(command)
        return spent() - before

    return min(once() for _ in range(repeats))


def file_with_regions(count: int) -> str:
    return "".join(f"double region_{number}(int n, double* a, double* b, double* c) {{\ndouble sum = 0;\n#pragma weft\n"
                   f"{REGIONS[number % len(REGIONS)].format(scale=number + 0.5)}\nreturn sum;\n}}\n"
                   for number in range(count))


def measure_translation(sources: list[Path], flags: list[str], weft_bin: Path, repeats: int) -> bool:
    """Returns whether every time is within its limit."""
    within = []

    def row(name: str, own: float, against: str, theirs: float, limit: float) -> None:
        within.append(own <= limit)
        print(f"{name:<26}{own:6.2f} s  {against:>20}: {theirs:5.2f} s  limit: {limit:5.2f} s"
              f"{'' if within[-1] else '  TOO SLOW'}", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        def translate(source: Path) -> float:
            return cpu_seconds([weft_bin / "weft", source, "-o", folder, "--", *flags], repeats)

        def translate_regions(count: int) -> float:
            source = Path(folder) / "regions.cpp"
            source.write_text(file_with_regions(count))
            return translate(source)

        for source in sources:
            parsing = cpu_seconds([for_language(source, *CLANG), "-fsyntax-only", source, *flags], repeats)
            row(source.name, translate(source), "clang -fsyntax-only", parsing, 3 * parsing + 1)
        few = translate_regions(FEW_REGIONS)
        row(f"{MANY_REGIONS} regions", translate_regions(MANY_REGIONS), f"{FEW_REGIONS} regions", few,
            MOST_GROWTH * few)
    return all(within)
