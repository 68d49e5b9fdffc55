import io
import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import jet2k
import numpy as np
import pytest

from .pictures import assert_same, noise

RGB = noise((512, 512, 3))
FILE = jet2k.encode(RGB, tile=128)


@pytest.fixture(params=["path", "file", "BytesIO"])
def image(request, tmp_path):
    path = tmp_path / "a.jph"
    path.write_bytes(FILE)
    with path.open("rb") as file:
        yield jet2k.open({"path": path, "file": file, "BytesIO": io.BytesIO(FILE)}[request.param])


def check_windows(image):
    for start in range(0, 400, 23):
        window = np.s_[start : start + 150, 400 - start : 550 - start]
        assert_same(jet2k.decode(jet2k.encode(image[window])), RGB[window])


def test_threads_share_an_array(image):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check_windows, [image] * 4))


def test_forked_workers_share_an_array(image):
    check_windows(image)
    fork = multiprocessing.get_context("fork")
    workers = [fork.Process(target=check_windows, args=[image], daemon=True) for _ in range(2)]
    for worker in workers:
        worker.start()
    check_windows(image)
    for worker in workers:
        worker.join(60)
        assert worker.exitcode == 0


def test_forked_workers_share_a_file_object(tmp_path):
    def work():
        for _ in range(300):
            assert jet2k.info(file).file_size == len(FILE)

    (tmp_path / "a.jph").write_bytes(FILE)
    with (tmp_path / "a.jph").open("rb") as file:
        worker = multiprocessing.get_context("fork").Process(target=work, daemon=True)
        worker.start()
        work()
        worker.join(60)
    assert worker.exitcode == 0


def test_closing_waits_for_no_decode_and_harms_none():
    class Closing(io.BytesIO):
        def read(self, size):
            for image in opened:
                image.close()
            return super().read(size)

    opened = []
    opened.append(jet2k.open(Closing(FILE)))
    assert_same(opened[0][...], RGB)


@pytest.mark.parametrize(
    ("call", "argument"),
    [(jet2k.decode, FILE), (jet2k.encode, RGB), (jet2k.recode, FILE)],
    ids=["decode", "encode", "recode"],
)
def test_the_gil_is_released(call, argument):
    """With so long an interval, this thread runs again only if the other lets go."""
    calls, stop = [], []

    def work():
        while len(calls) < 200 and not stop:
            calls.append(len(call(argument, threads=1)))

    call(argument)
    interval, worker = sys.getswitchinterval(), threading.Thread(target=work)
    sys.setswitchinterval(1000)
    try:
        worker.start()
        stop.append(len(calls))
    finally:
        sys.setswitchinterval(interval)
    worker.join()
    assert stop[0] < 200


def test_python_ends_while_daemon_threads_work():
    program = """
import threading, time, jet2k, numpy
def work():
    while True:
        jet2k.decode(jet2k.encode(numpy.arange(1 << 18).reshape(512, 512).astype("u2") * 7919))
for _ in range(2):
    threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert (result.returncode, result.stderr) == (0, b"")
