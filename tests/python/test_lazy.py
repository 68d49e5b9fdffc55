import io
import os
import pickle
import random

import dask.array
import jet2k
import numpy as np
import pytest
from library.writer import Channel, Coding, Picture, Stream, Style

from .pictures import assert_same, noise

RGB = noise()
FILE = jet2k.encode(RGB, tile=32)


def random_index(rng, shape):
    def item(size):
        ends = [rng.choice([None, rng.randint(-size - 3, size + 3)]) for _ in range(2)]
        return rng.choice([rng.randrange(-size, size), *[slice(*ends, rng.choice([None, 2, 7, -1, -3]))] * 3])

    items = [item(size) for size in shape]
    start = rng.randint(0, len(items))
    end = rng.randint(start, len(items))
    items = rng.choice([items, items[:start], [*items[:start], ..., *items[end:]]])
    if rng.random() < 0.2:
        items.insert(rng.randint(0, len(items)), None)
    return tuple(items)


def assert_indexes_like(image, whole, count):
    rng = random.Random(1)
    assert (image.shape, image.dtype, image.ndim) == (whole.shape, whole.dtype, whole.ndim)
    assert_same(np.asarray(image), whole)
    for _ in range(count):
        index = random_index(rng, whole.shape)
        assert type(image[index]) is type(whole[index]), index
        assert_same(image[index], whole[index])


@pytest.mark.parametrize("array", [RGB, noise((40, 33), "i2")], ids=["RGB", "gray"])
def test_indexing_is_numpys(array, monkeypatch):
    monkeypatch.setattr("jet2k._lazy._BAND_BYTES", 1500)
    assert_indexes_like(jet2k.open(jet2k.encode(array, tile=32)), array, 300)


@pytest.mark.parametrize("options", [{"components": [2, 0]}, {"view": "gray"}, {"view": "rgba", "reduce": 1}])
def test_options(options):
    assert_indexes_like(jet2k.open(FILE, **options), jet2k.decode(FILE, **options), 50)


def test_a_channel_of_a_subsampled_or_mixed_picture():
    planes = [noise((45, 71)), noise((23, 36), seed=1), noise((23, 36), seed=2)]
    file = jet2k.encode(planes)
    assert_indexes_like(jet2k.open(file), jet2k.decode(file), 60)
    assert_indexes_like(jet2k.open(file, view="components", components=[1, 2]), np.dstack(planes[1:]), 60)
    with pytest.raises(jet2k.ArgumentError, match="differ in size"):
        jet2k.open(file, view="components")
    for format in "jph", "jhc":
        file = jet2k.encode(planes, format=format, colour="RGB")
        assert_indexes_like(jet2k.open(file), jet2k.decode(file), 60)
    mixed = jet2k.encode([planes[0], noise((45, 71), "u2")])
    assert_indexes_like(jet2k.open(mixed), jet2k.decode(mixed), 60)


@pytest.mark.parametrize("step", [(1, 1), (2, 3)])
@pytest.mark.parametrize("origin", [(0, 0), (5, 3), (17, 30)])
def test_levels_of_a_picture_with_an_origin(origin, step):
    area = (*origin, origin[0] + 43, origin[1] + 29)
    shape = [-(-area[axis + 2] // step[axis]) + -area[axis] // step[axis] for axis in (1, 0)]
    picture = Picture(area, [Channel(step=step)], [noise(shape).astype(int)])
    file = bytes(Stream(picture, Style(Coding(levels=3))))
    levels = jet2k.open(file).levels
    assert len(levels) == 4
    for reduce, level in enumerate(levels):
        assert_indexes_like(level, jet2k.decode(file, reduce=reduce), 30)


@pytest.mark.parametrize(
    "index", [45, -46, (0, 0, 0, 0), (..., ...), [1, 2], True, 1.0, np.arange(2)], ids=str
)
def test_bad_indices(index):
    with pytest.raises(IndexError):
        jet2k.open(FILE)[index]


def test_closing_releases_the_file(tmp_path):
    (tmp_path / "a.jph").write_bytes(FILE)

    def is_open():
        links = (os.path.realpath(f"/proc/self/fd/{name}") for name in os.listdir("/proc/self/fd"))
        return str(tmp_path / "a.jph") in links

    with jet2k.open(tmp_path / "a.jph") as image:
        level = image.levels[1]
        assert is_open()
    assert not is_open()
    with pytest.raises(ValueError, match="closed"):
        level[0]


def test_pickling(tmp_path, monkeypatch):
    (tmp_path / "a.jph").write_bytes(FILE)
    monkeypatch.chdir(tmp_path)
    pickles = [pickle.dumps(jet2k.open(source).levels[1]) for source in ("a.jph", FILE, io.BytesIO(FILE))]
    monkeypatch.chdir("/")
    assert len(pickles[0]) < 500
    for pickled in pickles:
        assert_same(pickle.loads(pickled)[...], jet2k.decode(FILE, reduce=1))


@pytest.mark.parametrize("scheduler", ["threads", "processes"])
def test_dask(tmp_path, scheduler):
    path, names = tmp_path / "a.jph", set()
    for array in RGB // 2, RGB:
        path.write_bytes(jet2k.encode(array))
        lazy = dask.array.from_array(jet2k.open(path), chunks=(16, 32, 3))
        names.add(lazy.name)
    assert len(names) == 2
    assert_same(lazy[5:, ::2].compute(scheduler=scheduler, num_workers=2), RGB[5:, ::2])
