"""The pages of the manual, and the examples in them."""

import re
import textwrap
from dataclasses import dataclass

from markdown_it import MarkdownIt

from . import ROOT, run

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@dataclass(frozen=True)
class Example:
    page: str
    line: int
    language: str
    code: str


def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def examples_of_page(page):
    """A block that names no language is for the shell, and one of `text` is no example."""
    for token in tokens_of(page):
        if token.type in ("fence", "code_block") and token.info != "text":
            yield Example(page.name, token.map[0] + 1, token.info or "sh", token.content)


def examples_of_header():
    comment = (ROOT / "include" / "jet2k.h").read_text().partition("*/")[0]
    for block in re.finditer(r"(?:^ \*     .*\n)+", comment, re.MULTILINE):
        code = textwrap.dedent(re.sub(r"(?m)^ \*", "", block[0]))
        yield Example("jet2k.h", comment.count("\n", 0, block.start()) + 1, "c", code)


def helps_of(program):
    """The help of each of its commands, by name."""
    commands = re.findall(r"^  ([a-z]+) ", run(program, "--help").decode(), re.MULTILINE)
    assert "decode" in commands
    return {command: run(program, command, "--help").decode() for command in commands}


EXAMPLES = [*(example for page in PAGES for example in examples_of_page(page)), *examples_of_header()]
