"""Draws the README's chart from the saved output of `jet2k_bench ht classic encode`."""

import argparse
import re
from dataclasses import dataclass
from html import escape
from pathlib import Path

SUITES = {
    "ht": "HTJ2K, decoding",
    "encode-ht": "HTJ2K, encoding",
    "classic": "Classic, decoding",
    "encode-classic": "Classic, encoding",
}
INSTRUCTION_SETS = {"avx512": "AVX-512", "avx2": "AVX2", "neon": "NEON"}
COLOURS = "#0b62c4", "#e8890c", "#6e7781"
WIDTH, MARGIN, BARS_LEFT, BARS_WIDTH, BAR_HEIGHT, GROUP_GAP = 760, 20, 200, 490, 22, 16


@dataclass
class Group:
    label: str
    peer: str
    case_count: int
    ratios: dict[str, float]  # by instruction set


def cells_of(line: str) -> list[str]:
    return [cell.strip() for cell in line.split("|")[1:-1]]


def read_group(results: str, suite: str) -> Group:
    table = re.search(rf"^## {suite}: .*against (\w+)\n\n((?:\|.*\n)+)", results, re.MULTILINE)
    if not table:
        raise ValueError(f"there is no table of the suite {suite}")
    peer = re.search(rf"{table[1]} [\d.]+", results)
    if not peer:
        raise ValueError("the first line, with the versions and the CPU, is missing")
    headings, _, *rows = map(cells_of, table[2].splitlines())
    names = [row[0] for row in rows]
    if "geometric mean" not in names:
        raise ValueError(f"the suite {suite} has no geometric mean")
    case_count = names.index("geometric mean")
    ratios = {}
    for column in (column for column, heading in enumerate(headings) if heading == "ratio"):
        instruction_set = headings[column - 1].removesuffix(" ms")
        if not all(row[column] for row in rows[: case_count + 1]):
            raise ValueError(f"the suite {suite} lacks a ratio for {instruction_set}")
        ratios[INSTRUCTION_SETS.get(instruction_set, instruction_set)] = float(rows[case_count][column])
    return Group(SUITES[suite], peer[0], case_count, ratios)


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{height:.0f}" fill="{colour}"/>'


def draw(groups: list[Group], cpu: str) -> str:
    faint = 'fill="#57606a" font-size="13"'
    scale = BARS_WIDTH / max(1, *(ratio for group in groups for ratio in group.ratios.values()))
    method = f"One thread of {cpu}. Geometric mean over {groups[0].case_count} pictures."
    shapes = [
        text(MARGIN, 32, "Times as fast as the peer", 'font-size="18" font-weight="bold"'),
        text(MARGIN, 53, method, faint),
    ]
    for place, (name, colour) in enumerate(zip(groups[0].ratios, COLOURS, strict=False)):
        x = BARS_LEFT + 110 * place
        shapes += [box(x, 70, 12, 12, colour), text(x + 18, 81, name)]

    top = y = 96
    for group in groups:
        height = max(2, len(group.ratios)) * BAR_HEIGHT
        shapes.append(text(MARGIN, y + 16, group.label, 'font-weight="bold"'))
        shapes.append(text(MARGIN, y + 34, f"against {group.peer}", faint))
        for place, (ratio, colour) in enumerate(zip(group.ratios.values(), COLOURS, strict=False)):
            bar_top = y + place * BAR_HEIGHT
            shapes.append(box(BARS_LEFT, bar_top, ratio * scale, BAR_HEIGHT - 3, colour))
            shapes.append(text(BARS_LEFT + max(ratio, 1) * scale + 6, bar_top + 15, f"{ratio:.1f}"))
        y += height + GROUP_GAP
    shapes.append(box(BARS_LEFT + scale, top - 4, 1, y - top - 6, "#1f2328"))
    shapes.append(text(BARS_LEFT + scale, y + 4, "1 = the peer", f'{faint} text-anchor="middle"'))

    # The chart brings its own background, since it cannot know the page's.
    height = y + MARGIN
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} '
        f'{height}" font-family="Helvetica, Arial, sans-serif" font-size="14" fill="#1f2328">',
        f'<rect width="{WIDTH}" height="{height}" rx="8" fill="#f6f8fa"/>',
        *shapes,
        "</svg>\n",
    ]
    return "\n".join(lines)


def draw_results(results: str) -> str:
    groups = [read_group(results, suite) for suite in SUITES]
    if any(list(group.ratios) != list(groups[0].ratios) for group in groups):
        raise ValueError("the suites ran with different instruction sets")
    cpu = re.search(r"^jet2k .*?; (.*), \d+ logical cores", results, re.MULTILINE)
    if not cpu:
        raise ValueError("the CPU is not named")
    return draw(groups, cpu[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("svg", type=Path)
    arguments = parser.parse_args()
    try:
        chart = draw_results(arguments.results.read_text(encoding="utf-8"))
        arguments.svg.write_text(chart, encoding="utf-8")
    except (OSError, ValueError) as error:
        parser.exit(1, f"No chart from {arguments.results}: {error}\n")


if __name__ == "__main__":
    main()
