import re
import shlex
from pathlib import Path

import pytest

from .pictures import stream_of


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Usage: jet2k COMMAND"),
        ("transmute", "'transmute' is not a command"),
        ("info", "info takes FILE..."),
        ("info in.j2k --srgb", "info has no option --srgb"),
        ("decode in.j2k", "decode takes IN OUT"),
        ("decode in.j2k '' --to png", "cannot be empty"),
        ("decode in.j2k a.png -qx", "no option -x"),
        ("decode in.j2k a.png --reduce", "--reduce needs a value"),
        ("decode in.j2k a.png --reduce -1", "--reduce takes a whole number, not '-1'"),
        ("decode in.j2k a.png --reduce 4294967296", "--reduce takes"),
        ("decode in.j2k a.png --layers 0", "--layers takes"),
        ("decode in.j2k a.png --region 1,2,3", "--region takes"),
        ("decode in.j2k a.png --region 0,0,0,0", "--region takes"),
        ("decode in.j2k a.png --components 0,", "--components takes"),
        ("decode in.j2k a.png --backend abacus", "--backend takes"),
        ("decode in.j2k a.png --device 1", "--device needs --backend"),
        ("devices in.j2k", "devices takes only options"),
        ("decode in.j2k a.png --tile 0 --region 0,0,1,1", "not both"),
        ("decode in.j2k a.gif", "or --to, must be"),
        ("decode in.j2k -", "or --to, must be"),
        ("decode in.j2k a.png --to gif", "--to takes"),
        ("decode in.j2k a.pgx --srgb", "do not apply"),
        ("decode in.j2k a.pgm --srgb", "PGM cannot hold"),
        ("decode in.j2k . --to png", "name the output file"),
        ("decode . out", "a folder needs --to"),
        ("decode . in.j2k --to png", "OUT must be one too"),
    ],
)
def test_wrong_usage(jet2k, arguments, message):
    jet2k.put("in.j2k", stream_of())
    assert jet2k(*shlex.split(arguments), code=2, says=message) == b""
    assert jet2k.files() == ["in.j2k"]


@pytest.mark.parametrize("command", ["decode", "encode", "info", "verify", "devices"])
def test_every_option_is_in_the_help_and_the_reference(jet2k, command):
    assert f"\n  {command} " in jet2k("--help").decode()
    options = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", jet2k(command, "--help").decode(), re.MULTILINE)
    reference = (Path(__file__).parents[2] / "docs" / "cli.md").read_text(encoding="utf-8")
    assert "--threads" in options
    assert [option for option in options if f"`{option}" not in reference] == []


def test_version(jet2k):
    assert re.fullmatch(rb"jet2k \d+\.\d+\.\d+\n", jet2k("--version"))
    assert jet2k("decode", "--version") == jet2k("--version")


def test_profile(jet2k):
    jet2k.decode(stream_of(1), "a.png", "--profile", says="Profile (")
    assert re.search(r"^  total +\d+\.\d{3} ms$", jet2k.messages, re.MULTILINE)
    assert re.search(r"^  block_count +7$", jet2k.messages, re.MULTILINE)
    assert "h2d" not in jet2k.messages
