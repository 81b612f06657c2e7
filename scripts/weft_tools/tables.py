"""Prints times and ratios."""

from __future__ import annotations

from statistics import geometric_mean


class TimeTable:
    """A row for each program, printed as it comes. A ratio is the first column's time over the cell's own."""

    def __init__(self, programs: list[str], columns: list[str]) -> None:
        self.columns = columns
        self.name_width = max(len(name) for name in [*programs, "geometric mean"])
        self.ratios: dict[str, list[float]] = {column: [] for column in columns}
        self.rows = 0
        self.print_line("", columns)

    def print_line(self, name: str, cells: list[str]) -> None:
        print(name.ljust(self.name_width) + "".join(f"  {cell:>20}" for cell in cells), flush=True)

    def add(self, program: str, results: dict[str, float | str]) -> None:
        """A result is seconds, or a word that says why there are none."""
        baseline = results.get(self.columns[0])
        cells = []
        for column in self.columns:
            result = results.get(column, "-")
            if isinstance(result, str):
                cells.append(result)
            elif isinstance(baseline, float) and baseline > 0 and result > 0:
                self.ratios[column].append(baseline / result)
                cells.append(f"{1000 * result:.3f} ms {baseline / result:6.2f}x")
            else:
                cells.append(f"{1000 * result:.3f} ms")
        self.rows += 1
        self.print_line(program, cells)

    def print_means(self) -> None:
        def mean(ratios: list[float]) -> str:
            coverage = f"({len(ratios)} of {self.rows}) " if len(ratios) < self.rows else ""
            return f"{coverage}{geometric_mean(ratios):6.2f}x" if ratios else "-"

        self.print_line("geometric mean", [mean(self.ratios[column]) for column in self.columns])
