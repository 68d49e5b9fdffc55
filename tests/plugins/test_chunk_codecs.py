import json
import pickle
from unittest.mock import Mock

import imagecodecs.numcodecs
import jet2k
import numcodecs
import numpy as np
import pytest
import zarr
from jet2k.numcodecs import Jet2k as NumcodecsCodec
from jet2k.zarr import Jet2k as ZarrCodec

from .pictures import noise, photo, psnr

TYPES = ["u1", "i1", "<u2", "<i2", ">i2", "<u4", "<i4", ">u4", "<u8", "<i8"]
SHAPES = [(), (1,), (37,), (9, 1), (9, 14), (9, 14, 3), (5, 9, 14), (1, 2, 1, 9, 14), (2, 3, 9, 14, 4)]


def create(data, chunks, zarr_format=3, store=None, order=None, shards=None, **options):
    if zarr_format == 3:
        codecs = {"serializer": ZarrCodec(**options), "compressors": None, "shards": shards}
    else:
        codecs = {"compressors": NumcodecsCodec(**options), "order": order}
    store = {} if store is None else store
    return zarr.create_array(store, data=data, chunks=chunks, zarr_format=zarr_format, **codecs)


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("format", ["jhc", "j2k"])
@pytest.mark.parametrize("dtype", TYPES)
def test_any_rank_and_order_round_trips(dtype, format, planar):
    codec = NumcodecsCodec(format=format, planar=planar)
    for shape in SHAPES:
        for order in "CF":
            chunk = np.asarray(noise(shape, dtype), order=order)
            decoded = codec.decode(codec.encode(chunk))
            np.testing.assert_array_equal(decoded, chunk, strict=True)
            assert decoded.tobytes("A") == chunk.tobytes("A")


def test_bytes_masks_views_and_out():
    codec = NumcodecsCodec()
    assert codec.decode(codec.encode(b"plain bytes")).tobytes() == b"plain bytes"
    for chunk in photo() > 128, photo()[::2, ::-3]:
        out = np.empty(chunk.shape, chunk.dtype)
        codec.decode(codec.encode(chunk), out)
        np.testing.assert_array_equal(out, chunk)


@pytest.mark.parametrize("dtype", ["u1", ">i2", "i4", "u8"])
@pytest.mark.parametrize(
    "layout", [{}, {"shards": (4, 16, 16)}, {"zarr_format": 2}, {"zarr_format": 2, "order": "F"}], ids=str
)
def test_zarr_arrays_reopen(layout, dtype):
    data, store = noise((5, 20, 9), dtype), {}
    data[:2] = 0  # chunks that are not stored
    create(data, (2, 16, 8), store=store, **layout)
    np.testing.assert_array_equal(zarr.open_array(store)[:], data)


def test_zarrs_batches_are_ours(monkeypatch):
    calls = {name: Mock(wraps=getattr(jet2k, name)) for name in ("encode_batch", "decode_batch")}
    for name, call in calls.items():
        monkeypatch.setattr(jet2k, name, call)
    data = photo()
    data[:32, :32] = 0
    with zarr.config.set({"codec_pipeline.batch_size": 16}):
        array = zarr.create_array(
            {}, shape=data.shape, dtype="u1", chunks=(32, 32, 3), serializer=ZarrCodec()
        )
        array[:] = data
        np.testing.assert_array_equal(array[:], data)
    assert [len(call.call_args.args[0]) for call in calls.values()] == [5, 5]


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_lossy_by_option(zarr_format):
    assert 40 <= psnr(create(photo(), photo().shape, zarr_format, psnr=40)[:], photo()) < 41


def test_configuration_and_pickling():
    options = {"format": "j2k", "bits": 12, "qstep": 0.01, "planar": True}
    old, new = NumcodecsCodec(**options), ZarrCodec(**options)
    assert old.get_config() == {"id": "jet2k", **options}
    assert numcodecs.get_codec(json.loads(json.dumps(old.get_config()))) == old != NumcodecsCodec()
    assert ZarrCodec.from_dict(json.loads(json.dumps(new.to_dict()))) == new != ZarrCodec()
    assert ZarrCodec.from_dict({"name": "jet2k"}) == ZarrCodec()
    assert pickle.loads(pickle.dumps((old, new))) == (old, new)


@pytest.mark.filterwarnings("ignore:.*colour space")
@pytest.mark.parametrize("writer", [imagecodecs.numcodecs.Jpeg2k, imagecodecs.numcodecs.Htj2k])
@pytest.mark.parametrize(
    ("shape", "dtype", "planar"),
    [
        ((1, 40, 50), "i2", None),
        ((40, 50, 3), "u1", None),
        ((8, 40, 50), "u2", None),
        ((3, 40, 50), "u2", None),
        ((8, 8, 8), "u1", True),
    ],
)
def test_chunks_written_by_imagecodecs(writer, shape, dtype, planar):
    chunk, store = noise(shape, dtype, 8), {}
    written = bytes(writer(planar=planar, reversible=True).encode(chunk))
    array = create(chunk // 2, shape, store=store, planar=bool(planar))
    key = "/".join("c" + "0" * len(shape))
    store[key] = type(store[key]).from_bytes(written)
    np.testing.assert_array_equal(array[:], chunk, strict=True)
    decoded = NumcodecsCodec(planar=bool(planar) or shape[0] == 3).decode(written)
    np.testing.assert_array_equal(decoded, chunk.squeeze(), strict=True)


def test_unsigned_32_bit_chunks_written_by_imagecodecs():
    chunk, store = noise((40, 50), "u4", 20), {}
    array = create(chunk // 2, chunk.shape, store=store)
    store["c/0/0"] = type(store["c/0/0"]).from_bytes(imagecodecs.numcodecs.Jpeg2k().encode(chunk))
    np.testing.assert_array_equal(array[:], chunk, strict=True)


def test_imagecodecs_reads_our_pictures():
    written = NumcodecsCodec(format="j2k").encode(photo())
    np.testing.assert_array_equal(imagecodecs.numcodecs.Jpeg2k().decode(written), photo())


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize(
    ("dtype", "options", "cause"),
    [
        ("f4", {}, "integers, not float32"),
        ("i4", {"ratio": 4}, "8 or 16 bits"),
        ("u1", {"ratio": 4, "psnr": 40}, "only one goal"),
        ("u1", {"format": "png"}, "not 'png'"),
        ("u1", {"bits": 4}, "4"),
    ],
)
def test_what_cannot_be_honoured(dtype, options, cause, zarr_format):
    with pytest.raises((TypeError, ValueError), match=cause):
        create(photo().astype(dtype), (32, 32, 3), zarr_format, **options)


def test_wrong_and_damaged_chunks_are_errors():
    store = {}
    array = create(noise((20, 30)), (20, 30), store=store)
    whole = store["c/0/0"]
    store["c/0/0"] = whole[:400]
    with pytest.raises(jet2k.Error):
        array[:]
    store["c/0/0"] = type(whole).from_bytes(jet2k.encode(noise((30, 20))))
    with pytest.raises(ValueError, match=r"holds uint8 \(30, 20\)"):
        array[:]
    store["c/0/0"] = type(whole).from_bytes(jet2k.encode(noise((20, 30), "u2")))
    with pytest.raises(ValueError, match="holds uint16"):
        array[:]
