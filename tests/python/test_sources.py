import gzip
import io
import mmap
import os
import threading

import imagecodecs
import jet2k
import numpy as np
import pytest

from .pictures import assert_same, noise

RGB = noise((256, 256, 3))
FILE = jet2k.encode(RGB, tile=64, tlm=True)


class Trickle:
    """Cannot seek, and gives less than is asked."""

    def __init__(self, data):
        self.file = io.BytesIO(data)

    def read(self, size):
        return self.file.read(min(size, 1000))


class SeekableTrickle(Trickle):
    def __init__(self, data):
        super().__init__(data)
        self.seek, self.tell = self.file.seek, self.file.tell


@pytest.fixture
def path(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.jph")
    path.write_bytes(FILE)
    return path


def fifo(path):
    os.mkfifo(pipe := path.with_suffix(".fifo"))
    threading.Thread(target=pipe.write_bytes, args=[FILE], daemon=True).start()
    return pipe


def mapped(path):
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


SOURCES = {
    "bytearray": lambda _: bytearray(FILE),
    "array": lambda _: np.frombuffer(FILE, "u1"),
    "strided": lambda _: np.frombuffer(FILE, "u1").repeat(2)[::2],
    "mmap": mapped,
    "Path": lambda path: path,
    "str": str,
    "FIFO": fifo,
    "BytesIO": lambda _: io.BytesIO(FILE),
    "gzip": lambda _: gzip.GzipFile(fileobj=io.BytesIO(gzip.compress(FILE, 1))),
    "unseekable": lambda _: Trickle(FILE),
    "short reads": lambda _: SeekableTrickle(FILE),
}


@pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)
@pytest.mark.parametrize("region", [None, (70, 80, 100, 90)])
def test_each_kind_of_source(make, region, path):
    assert_same(jet2k.decode(make(path), region=region), RGB[80:170, 70:170] if region else RGB)


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_file_is_read_from_its_position_and_left_there(on_disk, path):
    with path.open("w+b") if on_disk else io.BytesIO() as file:
        file.write(b"header" + FILE)
        file.seek(6)
        assert jet2k.info(file).picture.shape == RGB.shape
        assert_same(jet2k.decode(file), RGB)
        assert_same(jet2k.decode_batch([file] * 4, region=(0, 0, 256, 256)), np.stack([RGB] * 4))
        assert file.tell() == 6


def test_a_window_reads_little():
    sizes = []

    class Counting(io.BytesIO):
        def read(self, size):
            sizes.append(size)
            return super().read(size)

    large = noise((1024, 1024))
    file = jet2k.encode(large, tile=128, tlm=True)
    assert_same(jet2k.open(Counting(file))[900:910, 900:910], large[900:910, 900:910])
    assert sum(sizes) < len(file) / 4


@pytest.mark.parametrize("error", [ConnectionResetError("gone"), KeyboardInterrupt()], ids=repr)
def test_an_exception_in_any_read_comes_through_as_itself(error):
    class Failing(io.BytesIO):
        def read(self, size):
            self.reads_left -= 1
            if self.reads_left < 0:
                raise error
            return super().read(size)

    for reads in range(1000):
        file = Failing(FILE)
        file.reads_left = reads
        try:
            decoded = jet2k.decode(file, region=(0, 0, 256, 256), partial=True)
            break
        except BaseException as caught:
            assert caught is error
    assert reads > 1
    assert_same(decoded, RGB)


def test_a_file_that_shrinks():
    file = io.BytesIO(FILE)
    image = jet2k.open(file)
    file.truncate(1000)
    with pytest.raises(jet2k.FileError, match="ends"):
        image[...]


def test_jpeg_and_its_tables():
    jpeg = imagecodecs.jpeg8_encode(RGB)
    assert_same(jet2k.decode(jpeg), imagecodecs.jpeg8_decode(jpeg))
    scan = jpeg.index(b"\xff\xc0")
    tables, tile = jpeg[:scan] + b"\xff\xd9", b"\xff\xd8" + jpeg[scan:]
    assert jet2k.info(tile, tables=tables).container == "JPEG"
    assert_same(jet2k.decode_batch([tile], tables=tables)[0], jet2k.decode(jpeg))
    assert_same(jet2k.open(tile, tables=tables).levels[1][3:, 5:], jet2k.decode(jpeg, reduce=1)[3:, 5:])
