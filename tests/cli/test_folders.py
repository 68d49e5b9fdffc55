import contextlib
import os

import pytest
from library.writer import Channel

from .pictures import assert_pixels, pixels_of, stream_of

STREAM = stream_of()
DECODE = "decode", "in", "out", "--to", "png"


@pytest.mark.parametrize("threads", [1, 4])
def test_a_tree_is_mirrored(jet2k, threads):
    outputs = {
        "scan.001.jp2": "scan.001.png",
        "scan.002.JP2": "scan.002.png",
        "frame.1": "frame.1.png",
        "frame.2": "frame.2.png",
        "deep/er.d/no extension": "deep/er.d/no extension.png",
    }
    streams = [stream_of([Channel(8 << i % 2)] * (3 if i < 2 else 1), seed=i) for i in range(len(outputs))]
    for name, stream in zip(outputs, streams, strict=True):
        jet2k.put(f"in/{name}", stream)
    jet2k.put("in/notes.txt", b"text")
    jet2k.put("in/._scan.001.jp2", b"\0\5\26\7")
    os.mkfifo(jet2k.folder / "in/fifo.jp2")
    (jet2k.folder / "in/deep/loop").symlink_to("..")

    jet2k(
        "decode",
        "in/",
        "out",
        "--to",
        "png",
        "--threads",
        threads,
        says="5 decoded, 3 not JPEG 2000 or JPEG (",
    )
    assert jet2k.files("out") == sorted(outputs.values())
    for name, stream in zip(outputs.values(), streams, strict=True):
        assert_pixels(jet2k.folder / "out" / name, pixels_of(stream))


def test_failures_come_last_and_stop_nothing(jet2k):
    jet2k.put("in/cut.j2k", bytes(STREAM)[:-200])
    jet2k.put("in/good.j2k", STREAM)
    jet2k(*DECODE, code=3, says="1 decoded, 1 partial")
    jet2k.put("in/empty.jp2", b"")
    jet2k.put("in/signed.j2k", stream_of([Channel(8, True)]))
    (jet2k.folder / "in/gone.jp2").symlink_to("nowhere")
    jet2k(*DECODE, "--force", code=1, says="1 decoded, 1 partial, 3 failed")
    names = [line.split(": ")[1] for line in jet2k.messages.splitlines()[-5:-1]]
    assert names == ["in/cut.j2k", "in/empty.jp2", "in/gone.jp2", "in/signed.j2k"]
    assert jet2k.files("out") == ["cut.png", "good.png"]


@pytest.mark.parametrize(("kind", "done"), [("png", "a.png"), ("pgx", "a_0.pgx")])
def test_a_run_resumes(jet2k, kind, done):
    jet2k.put("in/a.j2k", STREAM)
    jet2k.put("in/b.j2k", STREAM)
    old = jet2k.put(f"out/{done}", b"old")
    jet2k("decode", "in", "out", "--to", kind, says="1 decoded, 1 skipped")
    assert old.read_bytes() == b"old"
    jet2k("decode", "in", "out", "--to", kind, "--force", "--quiet")
    assert old.read_bytes() == old.with_name(done.replace("a", "b")).read_bytes()


def test_outputs_may_lie_beside_their_inputs(jet2k):
    jet2k.put("in/a.j2k", STREAM)
    jet2k("decode", "in", "in", "--to", "png", says="1 decoded")
    jet2k("decode", "in", "in", "--to", "png", says="0 decoded, 1 skipped as done before, 1 not JPEG 2000")
    assert jet2k.files("in") == ["a.j2k", "a.png"]


@pytest.mark.parametrize(
    ("other", "output", "message"),
    [
        ("b.jph", "out", "in/b.j2k and in/b.jph would both become out/b.png"),
        ("b.png", "in", "would replace the input in/b.png"),
    ],
)
def test_clashes_are_refused_before_any_work(jet2k, other, output, message):
    for name in "a.j2k", "b.j2k", other:
        jet2k.put(f"in/{name}", STREAM)
    jet2k("decode", "in", output, "--to", "png", "--force", code=1, says=message)
    assert jet2k.files() == ["in/a.j2k", "in/b.j2k", f"in/{other}"]


def test_a_folder_without_pictures_is_no_success(jet2k):
    jet2k.put("in/notes.txt", b"text")
    jet2k(*DECODE, code=1, says="found no JPEG 2000 or JPEG files")


def test_a_terminal_shows_progress(jet2k):
    jet2k.put("in/a.j2k", STREAM)
    screen, terminal = os.openpty()
    with jet2k.start(*DECODE, stderr=terminal) as process:
        os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as reader:
        while more := reader.read(4096):
            shown += more
    assert process.returncode == 0
    assert b"] 0 of 1 files" in shown
    assert b"\r\x1b[Kjet2k: 1 decoded" in shown
