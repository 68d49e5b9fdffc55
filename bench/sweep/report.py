"""The rows, sorted by ratio, and their summary, as Markdown."""

from collections import defaultdict
from dataclasses import dataclass
from math import inf
from statistics import geometric_mean


@dataclass
class Row:
    name: str  # case, coder, operation
    interface: str
    instruction_set: str
    our_seconds: float | None = None  # None: our result was wrong
    peer_seconds: float | None = None
    note: str = ""

    @property
    def ratio(self) -> float:
        return self.peer_seconds / self.our_seconds if self.our_seconds and self.peer_seconds else inf

    @property
    def bar(self) -> int:
        return 2 if self.instruction_set == "avx512" and self.interface != "command" else 1


def print_cells(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def print_rows(rows: list[Row]) -> None:
    print_cells("Ratio", "Row", "Interface", "Set", "Our µs", "Peer's µs", "Note")
    print_cells("---:", "---", "---", "---", "---:", "---:", "---")
    for row in sorted(rows, key=lambda row: row.ratio if row.our_seconds else 0):
        ratio = f"{row.ratio:6.2f}" if row.ratio < inf else " " * 6
        times = (
            f"{seconds * 1e6:9.1f}" if seconds else " " * 9 for seconds in (row.our_seconds, row.peer_seconds)
        )
        print_cells(ratio, f"{row.name:<40}", f"{row.interface:<7}", row.instruction_set, *times, row.note)


def print_summary(rows: list[Row]) -> None:
    groups = defaultdict(list)
    for row in rows:
        if row.ratio < inf:
            groups[row.instruction_set, row.interface].append(row)
    print()
    print_cells("Set", "Interface", "Rows with a ratio", "Geometric mean", "Bar", "Under it", "Worst")
    print_cells("---", "---", "---:", "---:", "---:", "---:", "---")
    for key, group in groups.items():
        worst = min(group, key=lambda row: row.ratio)
        mean, under = geometric_mean(row.ratio for row in group), sum(row.ratio < row.bar for row in group)
        print_cells(*key, len(group), f"{mean:.1f}", worst.bar, under, f"{worst.ratio:.2f}: {worst.name}")
