"""Contexts: threads, fork, and the choice of instruction set."""

import multiprocessing
import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from . import large
from .api import HEADER, Failure, Sample, Status, Warn, ffi
from .checks import assert_exact

# Python warns of forking while threads run, which is the very thing under test.
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def in_child(function):
    """Runs it after a fork, and fails if it fails or hangs."""
    child = multiprocessing.get_context("fork").Process(target=function)
    child.start()
    child.join(60)
    code = child.exitcode
    child.kill()
    assert code == 0


def thread_count():
    return len(os.listdir("/proc/self/task"))


@pytest.mark.parametrize("name", large.RECIPES)
def test_every_thread_count_gives_the_same_samples(contexts, new_context, name):
    data = large.large_file(name)
    expected = contexts[-2].decode(data).planes
    with new_context(threads=16) as context:
        for threads in 2, 5, 0, 99:
            assert_exact(context.decode(data, threads=threads), expected)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", ["classic gray", "classic lossy tiles", "ht gray tiles", "ht lossy"])
def test_threads_share_one_image(new_context, tmp_path, name, threads):
    context, path = new_context(threads=threads), tmp_path / "file"
    path.write_bytes(large.large_file(name))
    whole, together = context.decode(path).planes, threading.Barrier(4, timeout=60)

    def read_windows(image, seed):
        rng = random.Random(seed)
        together.wait()
        for _ in range(4):
            x, y, side = rng.randrange(400), rng.randrange(300), rng.randint(1, 300)
            expected = [plane[y : y + side, x : x + side] for plane in whole]
            assert_exact(image.decode(region=(x, y, side, side)), expected)

    with ThreadPoolExecutor(4) as pool:
        for start in range(0, 20, 4):
            # A fresh image, so that the threads race to parse it.
            image = context.open(path)
            list(pool.map(read_windows, [image] * 4, range(start, start + 4)))


def test_decoding_after_fork(new_context):
    context, data = new_context(threads=3), large.large_file("classic")
    image = context.open(data)
    expected = image.decode().planes

    def decode_again():
        assert_exact(image.decode(), expected)
        assert_exact(context.decode(data), expected)
        assert thread_count() > 1

    def decode_and_close():
        decode_again()
        in_child(decode_again)
        image.close()
        context.close()

    in_child(decode_and_close)
    decode_again()


def test_fork_while_another_thread_is_in_a_call(new_context):
    image = new_context(threads=3).open(large.large_file("ht"))
    expected, inside, forked = image.decode().planes, threading.Event(), threading.Event()

    def pause(_planes):
        inside.set()
        forked.wait(60)

    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(image.decode_rows, pause)
        assert inside.wait(60)
        try:
            in_child(lambda: assert_exact(image.decode(), expected))
        finally:
            forked.set()
        assert call.result().status == Status.OK


@pytest.mark.parametrize("paused_read", [1, 6], ids=["finding tiles", "reading packets"])
def test_fork_while_another_thread_parses_the_image(new_context, paused_read):
    context, data = new_context(threads=1), large.large_file("ht")
    expected, inside, forked, reads = context.decode(data).planes, threading.Event(), threading.Event(), []

    def read(offset, size):
        reads.append(offset)
        if len(reads) == last_read:
            inside.set()
            forked.wait(60)
        return data[offset : offset + size]

    last_read = 0
    image = context.open(SimpleNamespace(size=len(data), read=read))
    last_read = len(reads) + paused_read
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(image.inspect)
        assert inside.wait(60)
        try:
            in_child(lambda: assert_exact(image.decode(), expected))
        finally:
            forked.set()
        assert call.result()[0].status == Status.OK


def test_threads_start_when_needed_and_end_with_the_context(new_context):
    data = large.large_file("classic")

    def count_threads():
        with new_context(threads=3) as context:
            context.decode(data, threads=1)
            assert thread_count() == 1
            context.decode(data)
            assert 1 < thread_count() <= 3

    in_child(count_threads)


def test_default_thread_count_follows_affinity(new_context):
    allowed = os.sched_getaffinity(0)
    unrestricted = new_context().threads
    assert 1 <= unrestricted <= len(allowed)
    try:
        for count in 1, 2:
            os.sched_setaffinity(0, sorted(allowed)[:count])
            assert new_context().threads == min(count, unrestricted)
            assert new_context(threads=5).threads == 5
    finally:
        os.sched_setaffinity(0, allowed)


def test_an_image_outlives_its_context(contexts, new_context):
    data = large.large_file("ht")
    with new_context(threads=2) as context:
        image = context.open(data)
    assert_exact(image.decode(), contexts[-2].decode(data).planes)


def test_choice_of_instruction_set(contexts, new_context, monkeypatch):
    best = contexts[-2].instruction_set
    monkeypatch.delenv("JET2K_ISA", raising=False)
    assert new_context().instruction_set == best
    monkeypatch.setenv("JET2K_ISA", "portable")
    assert new_context().instruction_set == "portable"
    assert new_context(best).instruction_set == best
    monkeypatch.setenv("JET2K_ISA", "abacus")
    with pytest.raises(Failure, match="abacus"):
        new_context()


def test_texts_and_sizes(lib):
    assert f'JET2K_VERSION "{ffi.string(lib.jet2k_version()).decode()}"' in HEADER
    for text_of, values in (lib.jet2k_status_text, [*Status, 99]), (lib.jet2k_warning_text, [*Warn, 1 << 30]):
        assert len({ffi.string(text_of(value)) for value in values}) == len(values)
    assert [lib.jet2k_sample_size(sample) for sample in sorted(Sample)] == [0, 1, 1, 2, 2, 4]
