"""Where bytes come from: memory, a path or a callback, and how little of them a window needs."""

from dataclasses import dataclass, field
from functools import cache

import pytest

from . import generate, large, openjpeg
from .api import Failure, Status, call, ffi
from .checks import assert_exact, refused
from .writer import Stream, boxes

GIGABYTE = 1 << 30


@dataclass
class VirtualFile:
    """Zeros, except for pieces at given offsets. It logs each read, and fails from the `failing`-th on."""

    pieces: dict
    failing: int = None
    reads: list = field(default_factory=list)

    @property
    def size(self):
        return max(start + len(piece) for start, piece in self.pieces.items())

    @property
    def bytes_read(self):
        return sum(size for _, size in self.reads)

    def read(self, offset, size):
        self.reads.append((offset, size))
        if offset + size > self.size or (self.failing is not None and len(self.reads) > self.failing):
            return None
        data = bytearray(size)
        for start, piece in self.pieces.items():
            low, high = max(start, offset), min(start + len(piece), offset + size)
            if low < high:
                data[low - offset : high - offset] = piece[low - start : high - start]
        return data

    def save(self, path):
        with open(path, "wb") as file:
            for start, piece in self.pieces.items():
                file.seek(start)
                file.write(piece)
        return path


@pytest.mark.parametrize("name", [*large.RECIPES, *range(12)])
def test_all_sources_agree(contexts, tmp_path, name):
    data = large.large_file(name) if name in large.RECIPES else bytes(generate.random_stream(name, (40, 40)))
    file = VirtualFile({0: data})
    for options in {}, {"region": (17, 9, 20, 30), "layers": 1}:
        expected = contexts[-1].decode(data, **options).planes
        for context in contexts[-2:]:
            assert_exact(context.decode(file, **options), expected)
            assert_exact(context.decode(file.save(tmp_path / "file"), **options), expected)


@pytest.mark.parametrize("name", ["classic lossy tiles", "ht"])
def test_a_failing_callback_is_an_io_error_and_is_not_remembered(contexts, name):
    data = large.large_file(name)
    for context in contexts[-2:]:
        file = VirtualFile({0: data})
        expected, calls = context.decode(file).planes, len(file.reads)
        for failing in sorted({*range(min(calls // 2, 6)), calls // 3, calls // 2}):
            file, image = VirtualFile({0: data}, failing), None
            with refused(Status.ERROR_IO):
                image = context.open(file)
                image.decode()
            file.failing = None
            assert_exact((image or context.open(file)).decode(), expected)


def test_paths_that_cannot_be_read(context, tmp_path):
    with refused(Status.ERROR_IO, "No such file"):
        context.open(tmp_path / "missing.jp2")
    with refused(Status.ERROR_IO, "directory|folder"):
        context.open(tmp_path)
    with refused(Status.ERROR_ARGUMENT, "source"):
        call(context.lib.jet2k_open, context.handle, ffi.new("jet2k_source *"), ffi.new("jet2k_image **"))


def test_a_file_that_shrinks_after_opening(context, tmp_path):
    path = VirtualFile({0: large.large_file("ht")}).save(tmp_path / "file")
    with context.open(path) as image:
        path.write_bytes(b"")
        with pytest.raises(Failure, match="ERROR_IO"):
            image.decode()


@cache
def indexed_file(layout):
    (plane,) = generate.picture((2560, 2560), content="noise").planes
    return plane, openjpeg.encode([plane], f"{layout} -b 32,32 -TLM -PLT")


@pytest.mark.parametrize("layout", ["-t 128,128 -n 3", "-c [64,64],[64,64],[64,64],[64,64] -n 4 -p RPCL"])
def test_a_window_reads_little_and_a_second_parses_nothing(context, layout):
    plane, data = indexed_file(layout)
    file, region = VirtualFile({0: data}), (1410, 1930, 50, 50)
    with context.open(file) as image:
        assert_exact(image.decode(region=region), [plane[1930:1980, 1410:1460]])
        assert file.bytes_read < len(data) * 0.02 and len(file.reads) <= 30
        first_bytes, file.reads = file.bytes_read, []
        assert_exact(image.decode(region=region), [plane[1930:1980, 1410:1460]])
    assert file.bytes_read < first_bytes
    assert min(offset for offset, _ in file.reads) > data.index(b"\xff\x93", data.index(b"\xff\x90\0\x0a"))


def test_an_inspected_image_needs_no_header_again(context):
    stream = Stream(generate.picture((90, 70), tile_size=(32, 32)))
    file = VirtualFile({0: bytes(stream)})
    with context.open(file) as image:
        image.inspect()
        for part in stream.parts:
            for packet in part.packets:
                packet.header = b"\xff" * len(packet.header)
        file.pieces[0] = bytes(stream).replace(b"\xff\x90\0\x0a", bytes(4))
        assert_exact(image.decode(), stream.picture.planes)


def after_a_huge_box():
    stream = Stream(generate.picture(tile_size=(45, 19)))
    start = boxes.preamble(stream.picture, boxes.colour(boxes.GRAY)) + boxes.long_box_header(
        b"free", 5 * GIGABYTE
    )
    return stream, {0: start, len(start) + 5 * GIGABYTE: boxes.box(b"jp2c", bytes(stream))}


def after_huge_tile_parts(lengths):
    """The first two of three tiles claim 3 GB each."""
    stream = Stream(generate.picture(tile_size=(45, 13)))
    stream.parts[0].length = stream.parts[1].length = 3 * GIGABYTE
    if lengths:
        stream.part_lengths = [(part.tile, part.length or len(bytes(part))) for part in stream.parts]
    header = stream.main_header()
    pieces = {len(header) + 3 * GIGABYTE * part.tile: bytes(part) for part in stream.parts}
    pieces[max(pieces)] += stream.end
    return stream, {0: header, **pieces}


@pytest.mark.parametrize(
    "make", [after_a_huge_box, lambda: after_huge_tile_parts(False), lambda: after_huge_tile_parts(True)]
)
def test_offsets_over_4_gigabytes(context, tmp_path, make):
    stream, pieces = make()
    file = VirtualFile(pieces)
    path = file.save(tmp_path / "sparse")
    for source in file, path:
        with context.open(source) as image:
            assert image.info.file_size == file.size > 4 * GIGABYTE
            assert_exact(image.decode(region=(0, 26, 45, 11)), [stream.picture.planes[0][26:]])
    path.unlink()
    assert file.bytes_read < 1 << 20
