"""The recode command. What becomes of boxes is in test_recode_boxes.py."""

import fcntl
import os
import subprocess
import time

import numpy as np
import pytest
from library import openjpeg
from library.writer import Channel, boxes

from .encoding import decoded, facts, noise, pnm_of, scene
from .pictures import WIDE_RGB, stream_of

PLANES = list(np.moveaxis(scene(), 2, 0))


@pytest.fixture(scope="module")
def layered():
    """Classic and lossy, in three layers."""
    return openjpeg.encode(PLANES, "-I -r 40,20,10 -n 4")


@pytest.mark.parametrize(
    ("name", "options", "container", "coder"),
    [
        ("out.jph", [], "JPH", "HT"),
        ("out.jhc", [], "codestream", "HT"),
        ("out.jp2", [], "JP2", "classic"),
        ("out.j2c", [], "codestream", "classic"),
        ("out.j2c", ["--ht"], "codestream", "HT"),
        ("out.jp2", ["--to", "jph"], "JPH", "HT"),
    ],
)
def test_the_name_chooses_the_format(jet2k, name, options, container, coder):
    jet2k.put("in", openjpeg.encode(PLANES))
    jet2k("recode", "in", name, "--verify", *options, says="verified: exact")
    found = facts(jet2k, name)
    assert (found["container"], found["coder"], found["lossless"]) == (container, coder, True)
    assert np.array_equal(decoded(jet2k, name), scene())


def test_layers_are_merged_aloud_or_kept(jet2k, layered):
    jet2k.put("in", layered)
    jet2k("recode", "in", "out.jph", says="3 quality layers became one; --keep-layers")
    assert facts(jet2k)["layers"] == 1
    assert np.array_equal(decoded(jet2k), decoded(jet2k, "in"))
    jet2k("recode", "in", "out.jph", "--quiet")
    jet2k("recode", "in", "out.jph", "--layers", 1)
    jet2k("recode", "in", "same.jp2")
    jet2k("recode", "in", "out.jph", "--keep-layers")
    jet2k("recode", "out.jph", "back.jp2", "--keep-layers")
    for name in "same.jp2", "back.jp2":
        for layers in 1, 2, 3:
            expected = decoded(jet2k, "in", "--layers", layers)
            assert np.array_equal(decoded(jet2k, name, "--layers", layers), expected)


@pytest.mark.parametrize("name", ["out.jph", "out.jp2"])
def test_dropping_layers_and_resolutions(jet2k, layered, name):
    jet2k.put("in", layered)
    less = "--layers", 2, "--reduce", 2
    jet2k("recode", "in", name, "--verify", *less, says="verified: exact")
    assert np.array_equal(decoded(jet2k, name), decoded(jet2k, "in", *less))
    assert facts(jet2k, name)["file_size"] < len(layered) / 2
    jet2k("recode", "in", "more.jph", "--reduce", 4, code=1, says="3")
    assert "more.jph" not in jet2k.files()


@pytest.mark.parametrize("name", ["out.jph", "out.jp2"])
def test_layout_options(jet2k, layered, name):
    jet2k.put("in", layered)
    layout = (
        "--progression=RPCL",
        "--tlm",
        "--plt",
        "--sop",
        "--eph",
        "--tile-parts=resolution",
        "--comment=Café",
    )
    jet2k("recode", "in", name, *layout, "--verify", says="verified: exact")
    found = facts(jet2k, name)
    assert (found["progression"], sorted(found["markers"])) == ("RPCL", ["EPH", "PLT", "SOP", "TLM"])
    assert found["structure"]["tile_parts"] == 4
    assert "Café" in [comment["text"] for comment in found["comments"]]
    jet2k("recode", name, "plain", "--to", name[-3:], "--no-tlm", "--no-plt")
    assert sorted(facts(jet2k, "plain")["markers"]) == ["EPH", "SOP"]


@pytest.mark.parametrize(
    "option", ["--quality=50", "--ratio=20", "--tile=64x64", "--block=32x32", "--levels=2", "--no-mct"]
)
def test_an_option_that_needs_the_samples_is_refused(jet2k, layered, option):
    jet2k("recode", "-", "out.jph", option, feed=layered, code=1, says="JPEG")
    assert jet2k.files() == []


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["out.png"], "tells no format"),
        (["out.jp2", "--ht"], "has classic blocks"),
        (["out.jph", "--tlm", "--no-tlm"], "not both"),
        (["out.jph", "--raw", "1x1x1"], "no option"),
    ],
)
def test_wrong_usage(jet2k, arguments, says):
    jet2k("recode", "in", *arguments, code=2, says=says)


def test_a_pipe_gets_the_same_bytes(jet2k, layered):
    jet2k("recode", jet2k.put("in", layered), "out.jph", "-q")
    for options in [], ["--verify"], ["--threads=1"]:
        piped = jet2k("recode", "-", "-", "--to=jph", "-q", *options, feed=layered)
        assert piped == (jet2k.folder / "out.jph").read_bytes()


def test_the_profile(jet2k, layered):
    jet2k("recode", "-", "out.jph", "--profile", feed=layered, says="Profile (")
    assert " ms\n" in jet2k.messages


@pytest.mark.parametrize("reduce", [0, 1])
def test_verifying_planes_of_different_sizes_and_depths(jet2k, reduce):
    channels = [Channel(12), Channel(7, True, (2, 3)), Channel(8, False, (1, 2))]
    source = bytes(stream_of(channels, (70, 300), origin=(5, 9), tile_size=(48, 112)))
    jet2k("recode", "-", "out.j2k", "--verify", "--reduce", reduce, feed=source, says="verified: exact")


def test_verifying_a_plane_that_has_rows_but_no_columns(jet2k):
    source = bytes(stream_of([Channel(), Channel(step=(4, 1))], (2, 9), origin=(1, 0)))
    jet2k("recode", "-", "out.j2k", "--verify", feed=source, says="verified: exact")
    jet2k("decode", "out.j2k", "out.pgx")
    assert (jet2k.folder / "out_1.pgx").read_bytes() == b"PG ML +8 0 9\n"


def test_a_damaged_source_gives_a_sound_file_of_what_is_left(jet2k, layered):
    jet2k.put("in", layered[: len(layered) * 2 // 3])
    jet2k("recode", "in", "out.jph", "--verify", code=3, says="partial picture")
    assert jet2k("verify", "out.jph") == b"out.jph: ok\n"
    expected = jet2k("decode", "in", "-", "--to=ppm", code=3, says="partial picture")
    assert jet2k("decode", "out.jph", "-", "--to=ppm") == expected


def test_no_existing_file_is_harmed(jet2k, layered):
    source, old = jet2k.put("in.jp2", layered), jet2k.put("old.jph", b"precious")
    jet2k("recode", "in.jp2", "in.jp2", code=1, says="same file as the input")
    jet2k("recode", "-", "old.jph", feed=layered[:30], code=1, says="standard input")
    assert (source.read_bytes(), old.read_bytes(), len(jet2k.files())) == (layered, b"precious", 2)


def test_verifying_covers_outputs_that_exist(jet2k, layered):
    again = "recode", "in", "out", "--to=jph", "--verify"
    jet2k.put("in/a.jp2", layered)
    jet2k(*again[:-1], "--quiet")
    jet2k(*again, says="verified: exact")
    assert "1 skipped" in jet2k.messages

    jet2k.put("in/cut.jp2", layered[:-300])
    for _ in range(2):
        jet2k(*again, code=3, says="cut.jp2: partial picture")

    for stranger in (jet2k.folder / "out/cut.jph").read_bytes(), b"":
        result = jet2k.put("out/a.jph", stranger)
        jet2k(*again, code=1, says="a.jp2: verification failed")
        assert result.read_bytes() == stranger


@pytest.mark.parametrize("name", ["out.j2k", "out.jhc"])
def test_dropping_packet_markers(jet2k, name):
    jet2k.put("in", openjpeg.encode(PLANES, "-SOP -EPH"))
    for options, kept in (
        ([], [True, True]),
        (["--no-sop-eph"], [False, False]),
        (["--no-sop-eph", "--eph"], [False, True]),
    ):
        jet2k("recode", "in", name, "--verify", *options, says="verified: exact")
        result = (jet2k.folder / name).read_bytes()
        assert [marker in result for marker in (b"\xff\x91", b"\xff\x92")] == kept


def test_a_folder(jet2k, layered):
    files = {
        "a.jp2": layered,
        "deep/scan.001": layered,
        "bad.j2k": b"text",
        "notes.txt": b"text",
        "old.j2k": layered,
    }
    for name, contents in files.items():
        jet2k.put(f"in/{name}", contents)
    old = jet2k.put("out/old.jph", b"done before")
    summary = "2 recoded, 1 skipped as done before, 1 failed, 1 not "
    jet2k("recode", "in", "out", "--to=jph", "--threads=3", code=1, says=summary)
    assert jet2k.files("out") == ["a.jph", "deep/scan.001.jph", "old.jph"]
    assert old.read_bytes() == b"done before"
    jet2k("recode", "in", "out", "--to=jph", "--force", code=1, says="3 recoded")
    assert old.read_bytes() == (jet2k.folder / "out/a.jph").read_bytes()

    jet2k.put("in/a.j2k", layered)
    jet2k("recode", "in", "other", "--to=jph", code=1, says="would both become")
    jet2k("recode", "in/deep", "in/deep", "--to=jph", "-q")
    jet2k("recode", "in/deep", "in/deep", "--to=jph", "--force", code=1, says="nothing was written")
    assert not (jet2k.folder / "other").exists()


@pytest.mark.parametrize(
    ("channels", "header", "after", "says"),
    [
        (3, [boxes.icc_profile(WIDE_RGB)], b"", "hold the ICC profile"),
        (3, [boxes.colour(boxes.SYCC)], b"", "YCbCr"),
        (2, [boxes.colour(boxes.GRAY), boxes.definitions((0, 0, 1), (1, 1, 0))], b"", "alpha"),
        (3, [boxes.colour(boxes.SRGB), boxes.definitions((0, 0, 3), (1, 0, 2), (2, 0, 1))], b"", "order"),
        (1, [boxes.palette([[1]] * 256, [Channel()]), boxes.mapping((0, 0))], b"", "palette"),
        (3, [boxes.colour(boxes.SRGB)], boxes.box(b"xml ", b"<a/>"), "no place for 1 XML box"),
        (3, [boxes.colour(boxes.SRGB), boxes.definitions((0, 0, 1), (1, 0, 2), (2, 0, 3))], b"", None),
    ],
)
def test_unwrapping_tells_what_is_lost(jet2k, channels, header, after, says):
    jet2k("recode", "-", "out.jhc", feed=boxes.wrap(stream_of(channels), *header) + after, says=says)
    assert len(jet2k.messages.splitlines()) == bool(says)


@pytest.mark.unsanitized
def test_memory_does_not_follow_the_height_with_verify(jet2k):
    def peak_megabytes(height):
        pixels = np.tile(noise(1, 6, size=(2048, 64)), (height // 64, 1, 1))
        source = jet2k.encode(pnm_of(pixels), "in.j2k")
        command = ["time", "-f%M", jet2k.program, "recode", source, os.devnull, "--to=jph", "--verify", "-q"]
        return int(subprocess.run([*command, "--threads=2"], capture_output=True, check=True).stderr) / 1024

    # The taller has 67 MB more of samples and over 50 MB more of code. Peaks vary by 12 MB at any height.
    assert peak_megabytes(40960) < peak_megabytes(8192) + 25


@pytest.mark.parametrize("command", ["encode", "recode"])
def test_verify_finds_bytes_that_changed_on_the_disk(jet2k, command):
    """The warning that alpha is lost comes between writing and verifying, where a full pipe holds it up."""
    pam = b"P7\nWIDTH 256\nHEIGHT 256\nDEPTH 2\nMAXVAL 255\nTUPLTYPE GRAYSCALE_ALPHA\nENDHDR\n"
    jet2k.encode(pam + noise(2, size=(256, 256)).tobytes(), "in.jp2")
    old = jet2k.put("out.j2k", b"precious")
    reading, writing = os.pipe()
    os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
    source = {"encode": "in", "recode": "in.jp2"}[command]
    with (
        jet2k.start(command, source, "out.j2k", "--verify", stderr=writing) as process,
        open(reading, "rb") as pipe,
    ):
        os.close(writing)
        deadline, place = time.monotonic() + 60, 60_000
        while not (written := [p for p in jet2k.folder.glob(".jet2k-*") if p.stat().st_size > place + 4]):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.01)
        with written[0].open("r+b") as file:
            file.seek(place)
            file.write(bytes(4))
        messages = pipe.read()
    assert process.returncode == 1
    assert b"verification failed: the result differs from the input in rows" in messages
    assert (jet2k.files(), old.read_bytes()) == (["in", "in.jp2", "out.j2k"], b"precious")
