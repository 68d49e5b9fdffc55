import gc
import io
import pickle
import resource
import sys
import tracemalloc

import jet2k
import numpy as np
import pytest

from .pictures import assert_same, noise

RGB = noise()
FILE = jet2k.encode(RGB)


def test_options():
    assert_same(jet2k.decode(FILE, region=(5, 6, 20, 10)), RGB[6:16, 5:25])
    assert_same(jet2k.decode(FILE, components=[2, 0], threads=1, backend="cpu"), RGB[..., [2, 0]])
    assert_same(jet2k.decode(FILE, layout="CHW", reduce=None, device="cpu"), RGB.transpose(2, 0, 1))
    assert_same(jet2k.decode(FILE, view="rgba"), np.dstack([RGB, np.full(RGB.shape[:2], 255, "u1")]))
    assert jet2k.decode(FILE, reduce=np.int64(1), view="gray").shape == (23, 35)
    assert jet2k.decode(FILE, view="gray", layout="CHW").shape == (1, 45, 70)
    bare = jet2k.encode(RGB, format="jhc", mct=False)
    assert_same(jet2k.decode(bare, ycbcr=True), jet2k.decode(jet2k.encode(RGB, colour="YCbCr")))


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.zeros((45, 70, 3), "u1"),
        lambda: np.zeros((45, 70, 3), "i4"),
        lambda: np.zeros((45, 70, 3), ">u2"),
        lambda: np.zeros((45, 70, 3), "i8"),
        lambda: np.zeros((50, 80, 3), "u1")[2:47, 5:75],
        lambda: np.zeros((45, 70, 4), "u1")[::-1, :, :3],
        lambda: np.zeros((3, 50, 80), "u2").transpose(1, 2, 0)[:45, :70],
    ],
)
def test_out_is_filled_and_nothing_around_it(make):
    out = make()
    assert jet2k.decode(FILE, out=out) is out
    assert np.array_equal(out, RGB)
    assert (out if out.base is None else out.base).sum() == RGB.sum()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"out": np.zeros((70, 45, 3), "u1")}, "shape"),
        ({"out": np.zeros(RGB.shape, "f4")}, "integer type"),
        ({"out": np.zeros(RGB.shape, "i1")}, "8"),
        ({"out": np.broadcast_to(np.uint8(0), RGB.shape)}, "read-only"),
        ({"out": 3}, "expected an array"),
        ({"region": (0, 0, 0, 0)}, "region: expected"),
        ({"region": (-1, 0, 5, 5)}, "region: expected"),
        ({"region": (60, 0, 20, 5)}, "region"),
        ({"components": []}, "components: expected"),
        ({"reduce": 9}, "level"),
        ({"view": 1}, "view: expected one of"),
        ({"device": "gpu"}, "device: expected"),
    ],
)
def test_bad_arguments_are_named(options, words):
    with pytest.raises(jet2k.ArgumentError, match=words):
        jet2k.decode(FILE, **options)


@pytest.mark.parametrize("call", [jet2k.decode, jet2k.open, jet2k.recode])
def test_an_unknown_keyword(call):
    with pytest.raises(TypeError, match="'reduction'"):
        call(FILE, reduction=1)


def test_damage_raises_unless_partial():
    cut = FILE[: len(FILE) // 2]
    with pytest.raises(jet2k.DamagedError, match="partial=True"):
        jet2k.decode(cut)
    with pytest.warns(jet2k.PartialWarning) as caught:
        assert jet2k.decode(cut, partial=True).shape == RGB.shape
    assert caught[0].filename == __file__
    assert jet2k.info(cut, inspect=True).structure.damage


def test_an_irregular_file_warns_unless_strict():
    file = jet2k.encode(RGB, format="jhc")[:-2]
    with pytest.warns(jet2k.Jet2kWarning):
        assert_same(jet2k.decode(file), RGB)
    with pytest.raises(jet2k.DamagedError):
        jet2k.decode(file, strict=True)


@pytest.mark.parametrize(
    ("source", "kind", "built_in"),
    [
        (b"", jet2k.FormatError, ValueError),
        (b"not a picture at all", jet2k.FormatError, ValueError),
        (FILE[:100], jet2k.DamagedError, ValueError),
        ("no such file.jph", jet2k.MissingFileError, FileNotFoundError),
        (".", jet2k.FileError, OSError),
        (None, jet2k.ArgumentTypeError, TypeError),
        (io.StringIO("text"), jet2k.ArgumentTypeError, TypeError),
    ],
)
@pytest.mark.parametrize("call", [jet2k.decode, jet2k.info, jet2k.open, jet2k.recode])
def test_errors_are_specific_and_pickle(call, source, kind, built_in):
    with pytest.raises(built_in) as caught:
        call(source)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert type(copy) is kind and isinstance(copy, jet2k.Error) and str(copy) == str(caught.value)


def test_a_batch_is_one_array_if_the_pictures_agree():
    stack = noise((4, 20, 30, 3))
    files = jet2k.encode_batch(stack)
    assert_same(jet2k.decode_batch(iter(files)), stack)
    assert_same(jet2k.decode_batch(files, layout="NCHW"), stack.transpose(0, 3, 1, 2))
    assert_same(jet2k.decode_batch(files, components=[1]), stack[..., 1])
    crops = jet2k.decode_batch(files, regions=[(i, 0, 8, 8) for i in range(4)])
    assert_same(crops, np.stack([stack[i, :8, i : i + 8] for i in range(4)]))
    for out in np.zeros((8, 20, 30, 3), "u2")[::-2], np.zeros(stack.shape, "i8"), list(np.zeros_like(stack)):
        jet2k.decode_batch(files, out=out)
        assert np.array_equal(out, stack)


@pytest.mark.parametrize("other", [RGB[1:], RGB.astype("u2")], ids=["shape", "type"])
def test_a_batch_is_otherwise_a_list(other):
    first, second = result = jet2k.decode_batch([FILE, jet2k.encode(other)])
    assert isinstance(result, list)
    assert_same(first, RGB)
    assert_same(second, other)
    assert jet2k.decode_batch([]) == []


@pytest.mark.parametrize("bad", [b"something else", FILE[:3000]])
def test_a_batch_names_the_item_that_fails(bad):
    with pytest.raises(jet2k.Error, match="item 2: ") as caught:
        jet2k.decode_batch([FILE, FILE, bad])
    assert pickle.loads(pickle.dumps(caught.value)).index == 2


def test_a_batch_is_not_one_path(tmp_path):
    with pytest.raises(jet2k.ArgumentTypeError, match="sequence of sources"):
        jet2k.decode_batch(tmp_path / "a.jph")


def test_a_batch_of_more_paths_than_may_be_open(tmp_path):
    (tmp_path / "tile").write_bytes(jet2k.encode(RGB[:4, :4]))
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
    try:
        stack = jet2k.decode_batch([tmp_path / "tile"] * 1500)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert_same(stack, np.stack([RGB[:4, :4]] * 1500))


def test_no_python_object_leaks():
    class Failing(io.BytesIO):
        def read(self, size):
            raise KeyError

    large = noise((400, 400))

    def work():
        jet2k.decode_batch([FILE, io.BytesIO(FILE)], region=(0, 0, 9, 9), components=[0])
        jet2k.info(jet2k.recode(jet2k.encode(large, comment="a", precincts=[64])), inspect=True)
        for source in b"junk", FILE[:3000], Failing(FILE):
            with pytest.raises((jet2k.Error, KeyError)):
                jet2k.open(source)[:5]

    work()
    tracemalloc.start()
    sizes = []
    for _ in range(3):
        for _ in range(20):
            work()
        gc.collect()
        sizes.append((tracemalloc.get_traced_memory()[0], sys.getrefcount(FILE)))
    tracemalloc.stop()
    assert sizes[2][0] - sizes[1][0] < 20 * 28 and sizes[2][1] == sizes[1][1]
