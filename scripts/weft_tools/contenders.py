"""How scripts/bench builds a program with each compiler."""

from __future__ import annotations

from pathlib import Path

from .commands import Failure, run
from .programs import SAMPLES, for_language, sizes_of

COMMON_FLAGS = ["-O3", "-march=native"]
POLLY_FLAGS = ["-mllvm", "-polly", "-mllvm", "-polly-parallel", "-mllvm", "-polly-vectorizer=stripmine", "-lgomp"]

# The C compiler, the C++ compiler and their flags. Clang and Polly reassociate, as Weft does, only with -ffast-math.
COMPILERS: dict[str, tuple[str, str, list[str]]] = {
    "gcc": ("gcc", "g++", []),
    "clang": ("clang-19", "clang++-19", ["-ffast-math"]),
    "polly": ("clang-19", "clang++-19", ["-ffast-math", *POLLY_FLAGS]),
    "openmp": ("gcc", "g++", ["-fopenmp", "-fno-math-errno", "-iquote", str(SAMPLES)]),
    "weft": ("weft-cc", "weft-c++", []),
}


def competes(contender: str, source: Path) -> bool:
    """Only samples have an OpenMP version."""
    return contender != "openmp" or sizes_of(source) is not None


def with_openmp(sample: Path) -> str:
    """The sample's text, with the function in samples/openmp in place of the marked one."""
    text, replacement = sample.read_text(), (SAMPLES / "openmp" / sample.name).read_text()
    head = next(line for line in replacement.splitlines() if line.endswith("{"))
    before, found, rest = text.partition(head)
    if not found:
        raise Failure(f"{sample} has no function that starts with {head!r}")
    return before + replacement + rest.partition("\n}\n")[2]


def build(contender: str, source: Path, flags: list[str], weft_bin: Path, program: Path) -> None:
    c, cxx, own_flags = COMPILERS[contender]
    compiler = for_language(source, c, cxx)
    if contender == "weft":
        compiler = str(weft_bin / compiler)
    if contender == "openmp":
        text = with_openmp(source)
        source = program.with_name(source.name)
        source.write_text(text)
    run([compiler, *COMMON_FLAGS, source, *flags, *own_flags, "-pthread", "-lm", "-o", program])
