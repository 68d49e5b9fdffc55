"""The README's chart shows the ratios that the benchmark printed."""

import subprocess
import sys
from xml.etree import ElementTree

import pytest

from . import ROOT

SETTING = "jet2k 0.1.0, OpenJPH 1.2.3, OpenJPEG 4.5.6; A & B (family 7), 2 logical cores; compiler 8\n"


def table(suite, peer, wide, narrow):
    return f"""
## {suite}: one thread, against {peer}

| case           | Msamples | {peer} ms | avx512 ms |  ratio | avx2 ms |    ratio | size % |
| ---            |     ---: |      ---: |      ---: |   ---: |    ---: |     ---: |   ---: |
| one            |      1.0 |       9.0 |       1.0 |   9.00 |     3.0 |     3.00 |   99.0 |
| two            |      1.0 |       8.0 |       2.0 |   4.00 |     4.0 |     2.00 |   99.0 | a note
| geometric mean |          |           |           | {wide} |         | {narrow} |        |
| worst          |          |           |           |   4.00 |         |     2.00 |        |
"""


RESULTS = (
    SETTING
    + table("ht-shapes", "OpenJPH", 77, 66)
    + table("ht", "OpenJPH", 6.04, 3)
    + table("classic", "OpenJPEG", 10, 0.5)
    + table("encode-ht", "OpenJPH", 16, 8)
    + table("encode-classic", "OpenJPEG", 20, 11)
)


def draw(results, folder):
    (folder / "bench.md").write_text(results)
    command = sys.executable, ROOT / "bench" / "draw_chart.py", "bench.md", "speed.svg"
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_bars_and_labels_are_the_geometric_means(tmp_path):
    assert draw(RESULTS, tmp_path).returncode == 0
    chart = ElementTree.parse(tmp_path / "speed.svg")
    words = "|".join(text.text for text in chart.findall("{*}text"))
    assert "A & B (family 7). Geometric mean over 2 pictures.|AVX-512|AVX2|" in words
    assert "HTJ2K, decoding|against OpenJPH 1.2.3|6.0|3.0|" in words
    assert "Classic, encoding|against OpenJPEG 4.5.6|20.0|11.0|" in words
    *bars, level = chart.findall("{*}rect")[3:]
    widths = [float(bar.get("width")) for bar in bars]
    unit = widths[-2] / 20
    assert [width / unit for width in widths] == pytest.approx([6.04, 3, 16, 8, 10, 0.5, 20, 11], abs=0.01)
    assert float(level.get("x")) == pytest.approx(float(bars[0].get("x")) + unit, abs=0.5)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("## classic:", "## wild:", "no table of the suite classic"),
        (SETTING, "", "the versions and the CPU"),
        ("9.00", "", "lacks a ratio for avx512"),
        ("geometric mean", "three", "no geometric mean"),
    ],
)
def test_incomplete_results_leave_the_chart_alone(tmp_path, old, new, cause):
    (tmp_path / "speed.svg").write_text("the earlier one")
    result = draw(RESULTS.replace(old, new), tmp_path)
    assert result.returncode == 1 and cause in result.stderr
    assert (tmp_path / "speed.svg").read_text() == "the earlier one"
