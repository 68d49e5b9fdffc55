"""`info` and `verify`."""

import json
import os

from library.generate import picture
from library.writer import Channel, Coding, Stream, Style, boxes, segment

from .pictures import WIDE_RGB, stream_of

COM = 0xFF64
STREAM = bytes(stream_of())


def detailed_file():
    channels = [Channel(10), Channel(10, step=(2, 1)), Channel(10, step=(2, 1))]
    style = Style(
        Coding(levels=3, block=(32, 16), causal=True), layers=2, progression="RPCL", start_markers=True
    )
    stream = Stream(picture((45, 37), channels, origin=(2, 4), tile_size=(32, 64)), style, lengths="TLM PLT")
    stream.segments.append(segment(COM, b"\0\1Caf\xe9"))
    resolution = boxes.box(b"res ", boxes.resolution(b"resc", (1, 1, 4), (2, 1, 4)))
    return boxes.wrap(stream, boxes.icc_profile(WIDE_RGB), resolution)


def test_info_for_a_person(jet2k):
    size = jet2k.put("a.jph", detailed_file()).stat().st_size
    assert jet2k("info", "a.jph").decode().splitlines() == [
        "a.jph",
        f"  Format      JPH, {size} bytes, {8 * size / 45 / 37:.3g} bits per pixel",
        "  Size        45x37, origin at 2,4",
        "  Components  1 x 10-bit unsigned",
        "              2 x 10-bit unsigned, subsampled 2x1 to 23x37",
        f"  Colour      RGB, ICC profile of {len(WIDE_RGB)} bytes",
        "  Resolution  508 x 254 pixels per inch",
        "  Coding      HT, lossless",
        "  Wavelet     5/3, 3 levels",
        "  Tiles       2 of 32x64 (2 across, 1 down)",
        "  Layers      2, in RPCL order; markers SOP, TLM, PLT",
        "  Blocks      32x16, causal",
        "  Rsiz        0x4000",
        "  Boxes       jP ftyp jp2h(ihdr colr res(resc)) jp2c",
        "  Comment     Café",
    ]


def test_info_for_a_script(jet2k):
    file = detailed_file()
    facts = json.loads(jet2k("info", "-", "--json", feed=file))
    expected = {
        "file_size": len(file),
        "container": "JPH",
        "width": 45,
        "height": 37,
        "origin": [2, 4],
        "colour": "RGB",
        "picture": {"channels": 3, "bits": 10, "signed": False, "alpha": False, "premultiplied": False},
        "pixels_per_metre": [20000, 10000],
        "coder": "HT",
        "lossless": True,
        "levels": 3,
        "tiles": [2, 1],
        "layers": 2,
        "progression": "RPCL",
        "markers": ["SOP", "TLM", "PLT"],
        "block_size": [32, 16],
        "comments": [{"text": "Café", "binary": False}],
        "warnings": [],
        "damage": None,
    }
    assert {key: facts[key] for key in expected} == expected
    chroma = {"width": 23, "height": 37, "bits": 10, "signed": False, "step_x": 2, "step_y": 1}
    assert facts["components"][1:] == [chroma] * 2
    profile = next(box for box in facts["boxes"] if box["type"] == "colr")
    assert file[profile["offset"] :][3 : profile["size"]] == WIDE_RGB


def test_info_tells_what_is_wrong_and_goes_on(jet2k):
    lossy = Stream(picture(), Style(Coding(precision=6)))
    for name, contents in {"a": b"text", "b": STREAM[:-2], "c": STREAM[:-200], "d": lossy}.items():
        jet2k.put(name, contents)
    lines = jet2k("info", *"abcd", "--json", code=1, says="jet2k: a: ").splitlines()
    a, b, c, d = map(json.loads, lines)
    assert sorted(a) == ["error", "file"]
    assert (len(b["warnings"]), b["damage"], b["lossless"]) == (1, None, True)
    assert (bool(c["damage"]), c["lossless"]) == (True, False)
    assert (d["wavelet"], d["lossless"]) == ("9/7", False)
    assert f"  Irregular   {b['warnings'][0]}\n" in jet2k("info", "b").decode()
    assert f"  Damaged     {c['damage']}\n" in jet2k("info", "c").decode()


def test_text_from_outside_cannot_steer_a_terminal(jet2k):
    stream, comment = stream_of(), b'\x1b[2J\x9b"\\\0\n'
    stream.segments.append(segment(COM, b"\0\1" + comment))
    name = os.fsdecode(b"\x1b[1m\n\xff" + "é\u202e".encode())
    shown = r"\x1b[1m\x0a\xffé\xe2\x80\xae"
    jet2k.put(name, boxes.wrap(stream, boxes.colour(boxes.SRGB)) + boxes.box(b"\x1bc\0\x07"))

    text = jet2k("info", name).decode()
    assert all(line.isprintable() for line in text.split("\n"))
    assert text.startswith(shown + "\n")
    assert r'\x1b[2J\xc2\x9b"\\x00\x0a' in text
    line = jet2k("info", name, "--json").decode("ascii")
    assert line[:-1].isprintable()
    facts = json.loads(line)
    assert (facts["file"], facts["comments"][0]["text"]) == (shown, comment.decode("latin-1"))
    assert facts["boxes"][-1]["type"] == "\x1bc\0\x07"
    assert jet2k("verify", name).decode() == f"{shown}: ok\n"
    jet2k("decode", name, "a.pgm", code=1, says=f"jet2k: {shown}: ")


def test_a_full_disk_fails_info(jet2k):
    with open("/dev/full", "wb") as full:
        jet2k("info", "-", feed=STREAM, stdout=full, code=1, says="No space left")


def test_verify_lists_the_damaged_files_last(jet2k):
    files = {
        "in/a.j2k": STREAM[:-200],
        "in/b.j2k": STREAM,
        "in/sub/c": STREAM[:-2],
        "d": STREAM,
        "e": b"text",
    }
    for name, contents in files.items():
        jet2k.put(name, contents)
    lines = jet2k("verify", "in", "d", "e", code=1, says="2 ok, 3 failed").decode().splitlines()
    assert lines[:2] == ["in/b.j2k: ok", "d: ok"]
    assert [line.split(": ")[:2] for line in lines[2:]] == [
        ["in/a.j2k", "DAMAGED (samples lost)"],
        ["in/sub/c", "IRREGULAR (no sample lost)"],
        ["e", "FAILED"],
    ]
    assert "cut short" in lines[2]
    assert jet2k("verify", "in", "d", "e", "--quiet", code=1).decode().splitlines() == lines[2:]
    assert jet2k("verify", "-", feed=STREAM) == b"standard input: ok\n"
    assert jet2k.files() == sorted(files)


def test_verify_names_every_irregularity(jet2k):
    count = STREAM.index(b"\xff\x90\x00\x0a") + 11
    line = jet2k("verify", "-", feed=STREAM[:count] + b"\5" + STREAM[count + 1 :] + b"\0", code=1).decode()
    assert line.startswith("standard input: IRREGULAR (no sample lost): bytes follow the end marker")
    assert "TNsot" in line
