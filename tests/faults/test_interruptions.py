"""Signals in the middle of a folder, and real limits on what a command can write."""

import os
import resource
import signal

import pytest
from cli.encoding import pnm_of, scene
from cli.pictures import stream_of
from library.writer import boxes

from .command import Fault, assert_each_is_old_or_right, without_litter

STREAM = stream_of()
FOLDER = {"in/a.j2k": STREAM, "in/deep/b": stream_of(seed=1)}
RUNS = {
    "decode": ("decode in out --to pgx --threads 2", FOLDER),
    "replace": ("recode in out --to jph --force", FOLDER | {"out/a.jph": b"old", "out/deep/b.jph": b"older"}),
    "recode in place": ("recode in in --to jph", FOLDER),
}


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name
)
@pytest.mark.parametrize("name", RUNS)
def test_a_signal_at_each_step_harms_nothing_and_the_run_resumes(repeat, name, number):
    command, right = repeat(*RUNS[name])
    ended = littered = 0
    for _, outcome in command.each_turn(Fault.WRITE | Fault.CLOSE | Fault.RENAME, signal=number):
        assert outcome.code == -number or outcome == right, outcome.messages
        files = without_litter(outcome.files)
        assert_each_is_old_or_right(files, command.before, right.files)
        ended += outcome.code == -number
        littered += files != outcome.files
        resumed = command.run(resumes=True)
        assert resumed.code == 0, resumed.messages
        assert without_litter(resumed.files) == right.files
        assert resumed.files.keys() - right.files.keys() == outcome.files.keys() - files.keys()
    assert ended
    assert bool(littered) == (number == signal.SIGKILL)


def test_a_file_is_its_own_output_only_if_another_file_made_it(jet2k):
    jet2k.put("in/a.jph", boxes.wrap(STREAM, boxes.colour(boxes.SRGB)))
    jet2k("recode", "in", "in", "--to", "jph", code=1, says="would replace the input in/a.jph")
    jet2k.put("in/a.j2k", STREAM)
    jet2k("recode", "in", "in", "--to", "jph", "--force", code=1, says="would replace the input in/a.jph")
    jet2k("recode", "in", "./in", "--to", "jph", "--verify", says="0 recoded, 1 skipped as done before (")
    jet2k.put("in/a.j2k", stream_of(seed=1))
    jet2k("recode", "in", "in", "--to", "jph", "--verify", code=1, says="verification failed")


@pytest.mark.parametrize(
    "arguments",
    [
        "encode a.ppm - --to jph",
        "recode a.j2k - --to jp2 --verify",
        "info a.j2k --json",
        "info a.j2k absent",
        "verify a.j2k a.j2k",
    ],
)
def test_standard_output_is_closed_or_full(jet2k, arguments):
    jet2k.put("a.ppm", pnm_of(scene()))
    jet2k.put("a.j2k", STREAM)
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe, open("/dev/full", "wb") as full:
        jet2k(*arguments.split(), stdout=pipe, code=1, says="standard output: the reader closed the pipe")
        jet2k(*arguments.split(), stdout=full, code=1, says="standard output: No space left")


def test_a_long_stream_fills_the_temporary_folder(jet2k):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    file = boxes.wrap(STREAM, boxes.colour(boxes.SRGB)) + boxes.box(b"free", bytes(17 << 20))
    options = {"feed": file, "env": os.environ | {"TMPDIR": "."}, "preexec_fn": limit_file_size}
    jet2k("decode", "-", "a.png", code=1, says="cannot keep the stream in .: File too large", **options)
    assert jet2k.files() == []
