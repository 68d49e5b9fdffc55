"""The man page has all of the help, and the manual's links lead somewhere."""

import re
import subprocess

import pytest

from . import ROOT
from .manual import PAGES, helps_of, tokens_of


def test_the_man_page_renders_and_has_each_option_under_its_command(prefix):
    (page,) = prefix.rglob("man1/jet2k.1")
    command = "groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=2000n", page
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stderr == ""
    _, *parts = re.split(r"(?m)^([A-Z][A-Z ]*)$", result.stdout)
    sections = {name: " ".join(text.split()) for name, text in zip(parts[::2], parts[1::2], strict=True)}
    assert sections["NAME"].startswith("jet2k - ")
    for name, help_text in helps_of(prefix / "bin" / "jet2k").items():
        lines = [" ".join(line.split()) for line in help_text.splitlines() if line != "Examples:"]
        assert any(line.startswith("--threads N") for line in lines)
        assert [line for line in lines if line not in sections[name.upper()]] == []


def links_of(page):
    children = [child for token in tokens_of(page) for child in token.children or []]
    return [link for child in children if (link := child.attrGet("href") or child.attrGet("src"))]


def anchors_of(page):
    tokens = tokens_of(page)
    titles = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "bench" / "README.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links(page):
    for link in links_of(page):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), link
            assert not anchor or anchor in anchors_of(target), link


def test_the_readme_lists_every_page():
    readme, *pages = PAGES
    assert {f"docs/{page.name}" for page in pages} <= set(links_of(readme))
