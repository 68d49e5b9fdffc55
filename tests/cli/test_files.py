"""Pipes, devices, failures and interruptions: nothing is lost, and nothing is left behind."""

import os
import re
import resource
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from library.writer import boxes

from .pictures import assert_pixels, blank, pixels_of, read, stream_of

FORMATS = ["png", "tif", "pgm", "pam", "pgx", "raw"]
STREAM = stream_of(1)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("names", [("-", "-"), ("/dev/stdin", "/dev/stdout")])
def test_a_pipe_gets_the_bytes_of_a_file(jet2k, kind, names):
    jet2k.decode(STREAM, f"a.{kind}", "-q")
    expected = (jet2k.folder / jet2k.files()[0]).read_bytes()
    assert jet2k("decode", *names, "--to", kind, "-q", feed=bytes(STREAM)) == expected
    assert jet2k("decode", "in.jph", "/dev/null", "--to", kind, "-q") == b""
    assert len(jet2k.files()) == 2


def test_fifos_on_both_sides(jet2k):
    source, sink = jet2k.folder / "source", jet2k.folder / "sink.tif"
    os.mkfifo(source)
    os.mkfifo(sink)
    with ThreadPoolExecutor() as pool:
        pool.submit(source.write_bytes, bytes(STREAM))
        received = pool.submit(sink.read_bytes)
        jet2k("decode", source, sink)
    assert sink.is_fifo()
    assert_pixels(jet2k.put("a.tif", received.result()), pixels_of(STREAM))


def test_redirected_files_keep_their_positions(jet2k):
    expected = jet2k.decode(STREAM, "a.pgm").read_bytes()
    source, sink = jet2k.put("source", b"skip" + bytes(STREAM)), jet2k.put("sink", b"kept")
    with source.open("rb", buffering=0) as reader, sink.open("ab") as writer:
        reader.seek(4)
        jet2k("decode", "-", "/dev/stdout", "--to", "pgm", stdin=reader, stdout=writer)
    assert sink.read_bytes() == b"kept" + expected


def test_a_long_stream_waits_in_a_file_that_has_no_name(jet2k):
    header = boxes.preamble(STREAM.picture, boxes.colour(boxes.GRAY))
    file = header + boxes.box(b"free", bytes(20 << 20)) + boxes.box(b"jp2c", bytes(STREAM))
    jet2k("decode", "-", "a.pgm", feed=file, env=os.environ | {"TMPDIR": str(jet2k.folder)})
    assert_pixels(jet2k.folder / "a.pgm", pixels_of(STREAM))
    assert jet2k.files() == ["a.pgm"]
    missing = os.environ | {"TMPDIR": "missing"}
    jet2k("decode", "-", "a.pgm", feed=file, env=missing, code=1, says="in missing: No such file")
    jet2k(
        "decode", "-", "-", "--to", "tif", feed=bytes(STREAM), env=missing, code=1, says="in missing: No such"
    )


def test_bad_inputs_are_named(jet2k):
    jet2k("decode", "absent.jp2", "a.png", code=1, says="absent.jp2: cannot read it: No such file")
    jet2k("decode", "/dev/zero", "a.png", code=1, says="not JPEG 2000")
    jet2k("decode", "-", "a.png", feed=b"", code=1, says="standard input: ")
    assert jet2k.files() == []


def test_an_output_is_replaced_only_on_success(jet2k):
    old = jet2k.put("a.png", b"old")
    old.chmod(0o640)
    (jet2k.folder / "link.png").symlink_to("a.png")
    jet2k.decode(b"not a picture", "link.png", code=1, says="in.jph: ")
    jet2k.decode(bytes(STREAM)[:-200], "link.png", "--strict", code=1, says="in.jph: ")
    assert old.read_bytes() == b"old"
    assert jet2k.decode(STREAM, "link.png").is_symlink()
    assert_pixels(old, pixels_of(STREAM))
    assert old.stat().st_mode & 0o777 == 0o640
    assert jet2k.files() == ["a.png", "in.jph", "link.png"]


def test_a_new_output_follows_the_umask_and_may_have_the_longest_name(jet2k):
    assert jet2k.decode(STREAM, "a" * 251 + ".png", umask=0o027).stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("output", ["a_0.pgx", "./a_0.pgx", "soft.png", "hard.png", "a.pgx"])
def test_the_input_is_never_the_output(jet2k, output):
    source = jet2k.put("a_0.pgx", STREAM)
    (jet2k.folder / "soft.png").symlink_to(source)
    (jet2k.folder / "hard.png").hardlink_to(source)
    jet2k("decode", source, output, "--to", "pgx" if output == "a.pgx" else "png", code=1, says="same file")
    assert source.read_bytes() == bytes(STREAM)


def test_a_cut_file_gives_a_partial_picture(jet2k):
    path = jet2k.decode(bytes(STREAM)[:-200], "a.png", code=3, says="in.jph: partial picture: ")
    assert 0 < abs(read(path) - pixels_of(STREAM)).mean() < 10


def test_an_irregular_file_gives_one_warning(jet2k):
    assert_pixels(jet2k.decode(bytes(STREAM)[:-2], "a.png", says="in.jph: warning: "), pixels_of(STREAM))
    assert jet2k.messages.count("\n") == 1
    jet2k("decode", "in.jph", "b.png", "--strict", code=1, says="in.jph: ")
    assert "warning" not in jet2k.messages


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("file", [bytes(STREAM), blank(3000, 3000)], ids=["small", "large"])
def test_write_errors_name_their_cause(jet2k, kind, file):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    old = jet2k.put("a_0.pgx" if kind == "pgx" else f"a.{kind}", b"old")
    jet2k.decode(file, f"a.{kind}", code=1, says=f"{old.name}: File too large", preexec_fn=limit_file_size)
    assert (jet2k.files(), old.read_bytes()) == ([old.name, "in.jph"], b"old")

    jet2k("decode", "in.jph", "/dev/full", "--to", kind, code=1, says="/dev/full: No space left")
    jet2k("decode", "in.jph", f"absent/a.{kind}", code=1, says="No such file or directory")
    reader, writer = os.pipe()
    os.close(reader)
    jet2k("decode", "in.jph", "-", "--to", kind, stdout=writer, code=1, says="the reader closed the pipe")
    os.close(writer)


def test_a_picture_is_not_written_to_a_terminal(jet2k):
    ends = os.openpty()
    jet2k.decode(STREAM, "-", "--to", "png", stdout=ends[1], code=1, says="is a terminal")
    for end in ends:
        os.close(end)


def wait_for_temporary(jet2k, process):
    while process.poll() is None:
        for path in jet2k.folder.glob(".jet2k-*"):
            if path.stat().st_size:
                return path
        time.sleep(0.001)
    pytest.fail(f"it ended first: {process.stderr.read()}")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_leaves_nothing(jet2k, number):
    old = jet2k.put("a.png", b"old")
    jet2k.put("in.j2k", blank(50_000, 50_000))
    with jet2k.start(
        "decode", "in.j2k", old, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)
    ) as process:
        wait_for_temporary(jet2k, process)
        process.send_signal(number)
    assert process.returncode == -number
    assert (jet2k.files(), old.read_bytes()) == (["a.png", "in.j2k"], b"old")


@pytest.mark.parametrize(("side", "magic"), [(65_000, b"II*\0"), (65_536, b"II+\0")])
def test_bigtiff_starts_at_four_gigabytes(jet2k, side, magic):
    jet2k.put("in.j2k", blank(side, side))
    with jet2k.start("decode", "in.j2k", "a.tif") as process:
        with wait_for_temporary(jet2k, process).open("rb") as file:
            start = file.read(4)
        process.terminate()
    assert start == magic
    assert jet2k.files() == ["in.j2k"]


@pytest.mark.parametrize("kind", ["png", "pgm"])
def test_memory_does_not_follow_the_height(jet2k, kind):
    def peak_megabytes(height):
        jet2k.put("in.j2k", blank(4096, height))
        # Not from getrusage, by which a process inherits the peak of the one that started it.
        with jet2k.start("decode", "in.j2k", "/dev/null", "--threads=2", "--to", kind) as process:
            status, peaks = Path(f"/proc/{process.pid}/status"), []
            while process.poll() is None:
                peaks += re.findall(r"VmHWM:\s*(\d+)", status.read_text())
        assert process.returncode == 0
        return int(peaks[-1]) / 1024

    assert peak_megabytes(32768) - peak_megabytes(4096) < 16
