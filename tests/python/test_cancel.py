"""Long calls end on a signal or an event. Timers count CPU time, so a busy machine changes nothing."""

import io
import multiprocessing
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import jet2k
import numpy as np
import pytest

from .pictures import assert_same, noise

TILE = noise((256, 256), "u2")
CLASSIC = jet2k.encode(TILE, format="j2k")
SIDE = 32


@pytest.fixture(scope="module")
def long_file():
    """A file of SIDE x SIDE such tiles, whose tile-parts differ only in their index."""
    start = CLASSIC.index(b"\xff\x90\x00\x0a")
    header, part = bytearray(CLASSIC[:start]), CLASSIC[start:-2]
    header[8:16] = (SIDE * len(TILE)).to_bytes(4) * 2
    parts = (part[:4] + index.to_bytes(2) + part[6:] for index in range(SIDE * SIDE))
    return b"".join([header, *parts, b"\xff\xd9"])


def read_window(file, cancel=None, **options):
    return jet2k.open(file, **options).read_window(np.s_[1:, ::2], cancel=cancel)


# Each takes seconds of CPU.
CALLS = {
    "decode": jet2k.decode,
    "decode_batch": lambda _, **options: jet2k.decode_batch([CLASSIC] * SIDE**2, **options),
    "read_window": read_window,
    "encode": lambda _, **options: jet2k.encode(np.tile(TILE, (SIDE, SIDE)), format="j2k", **options),
    "encode_batch": lambda _, **options: jet2k.encode_batch([TILE] * SIDE**2, format="j2k", **options),
    "recode": jet2k.recode,
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


class Looks:
    """An event that is set at its `count`th look, after which nobody may look again."""

    def __init__(self, count, action=None):
        self.left, self.action = count, action

    def is_set(self):
        self.left -= 1
        assert self.left >= 0
        if self.left == 0 and self.action:
            self.action()
        return self.left == 0


@contextmanager
def signal_during_call(handler):
    """Runs the handler once, while the library is at work."""
    ticks = []

    def tick(number, frame):
        # In the middle of a call, ticks in a row find Python at the same instruction.
        ticks.append((frame, frame.f_lasti))
        if ticks[-3:] == ticks[-1:] * 3:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            handler(number, frame)

    earlier = signal.signal(signal.SIGVTALRM, tick)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.005, 0.005)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)


def check_interrupt(call, file):
    with pytest.raises(KeyboardInterrupt), signal_during_call(lambda *_: signal.raise_signal(signal.SIGINT)):
        call(file, threads=2)
    assert_same(jet2k.decode(CLASSIC), TILE)


@pytest.fixture(autouse=True)
def ctrl_c():
    """A shell's background job starts with SIGINT ignored."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


@each_call
def test_ctrl_c_ends_a_call(call, long_file):
    check_interrupt(call, long_file)


def test_the_rest_of_the_work_is_not_done(long_file):
    def time_out(*_):
        raise TimeoutError

    out = np.zeros((SIDE * len(TILE),) * 2, TILE.dtype)
    with pytest.raises(TimeoutError), signal_during_call(time_out):
        jet2k.decode(long_file, out=out, threads=1)
    assert not out[-1].any()


def test_ctrl_c_works_in_the_child_of_another_thread(long_file):
    child = multiprocessing.get_context("fork").Process(
        target=check_interrupt, args=[jet2k.decode, long_file]
    )
    parent = threading.Thread(target=child.start)
    parent.start()
    parent.join()
    child.join()
    assert child.exitcode == 0


def test_a_handler_may_use_the_array_that_is_being_read(long_file):
    def peek(*_):
        assert sys.float_info.min / 2 > 0
        assert_same(image[:256, 256:512], TILE)
        raise TimeoutError

    image = jet2k.open(long_file, threads=2)
    with pytest.raises(TimeoutError), signal_during_call(peek):
        image[...]
    assert_same(image[:256, :256], TILE)


def test_ctrl_c_in_a_file_object_ends_the_whole_batch():
    class Interrupted(io.BytesIO):
        def read(self, size):
            if size > len(CLASSIC) // 4:
                raise KeyboardInterrupt
            return super().read(size)

    out = np.zeros((SIDE**2, *TILE.shape), TILE.dtype)
    with pytest.raises(KeyboardInterrupt):
        jet2k.decode_batch([Interrupted(CLASSIC)] + [CLASSIC] * (len(out) - 1), layers=1, out=out, threads=1)
    assert not out[-1].any()


@each_call
def test_an_event_that_is_set_lets_no_call_start(call, long_file):
    with pytest.raises(jet2k.CancelledError):
        call(long_file, cancel=Looks(1))


@each_call
def test_an_event_ends_a_call_on_another_thread(call, long_file):
    # A call looks before it measures, and before it works.
    with ThreadPoolExecutor(1) as pool, pytest.raises(jet2k.CancelledError):
        pool.submit(call, long_file, cancel=Looks(4), threads=2).result()


def test_a_thread_sets_a_real_event(long_file):
    event, out = threading.Event(), np.zeros((SIDE * len(TILE),) * 2, TILE.dtype)
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(jet2k.decode, long_file, out=out, cancel=event, threads=1)
        while not out[0].any() and not future.done():
            time.sleep(0.001)
        event.set()
        assert isinstance(future.exception(), jet2k.CancelledError)
    assert not out[-1].any()
    event.clear()
    assert_same(jet2k.decode(CLASSIC, cancel=event), TILE)


def test_what_an_event_raises_comes_through(long_file):
    with pytest.raises(ZeroDivisionError):
        jet2k.decode(long_file, cancel=Looks(3, lambda: 1 / 0), threads=1)


def test_wrong_uses_are_refused():
    with pytest.raises(jet2k.ArgumentError, match="cancel: expected an object with is_set"):
        jet2k.decode(CLASSIC, cancel=True)
    with pytest.raises(TypeError, match="read_window"):
        jet2k.open(CLASSIC, cancel=threading.Event())


def test_python_ends_while_a_daemon_thread_looks_at_its_event():
    program = """
import threading, time, jet2k, numpy
class Slow:
    looks = 0
    def is_set(self):
        self.looks += 1
        while self.looks > 1:
            looking.set()
            time.sleep(0.001)
class Linger:
    def __del__(self, sleep=time.sleep):
        sleep(0.2)
looking, linger = threading.Event(), Linger()
tiles = [numpy.arange(1 << 18).reshape(512, 512).astype("u2") * 7919] * 1000
options = {"format": "j2k", "cancel": Slow(), "threads": 2}
threading.Thread(target=jet2k.encode_batch, args=[tiles], kwargs=options, daemon=True).start()
looking.wait()
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=300)
    assert (result.returncode, result.stderr) == (0, b"")
