"""Sources, outputs, batches, memory and errors of the recoding calls."""

from types import SimpleNamespace

import pytest

from . import generate, large
from .api import Status, View, call, ffi
from .checks import assert_same, refused
from .encoding import BARE, Allocated, Buffered, CalledBack, Format, OnDevice, Preset, Switch, encode
from .gpu import Backend, outcome
from .recoding import recode, recode_batch, recode_reported
from .test_damage import small_files
from .writer import Channel, Coding, Stream, Style


def read_through_callback(data, fails=lambda offset, size: False):
    return SimpleNamespace(
        size=len(data),
        read=lambda offset, size: None if fails(offset, size) else data[offset : offset + size],
    )


@pytest.mark.parametrize("name", ["classic lossy tiles", "ht"])
@pytest.mark.parametrize("format", list(Format))
def test_every_source_and_output_gives_the_same_bytes(contexts, context, tmp_path, name, format):
    data, path = large.large_file(name), tmp_path / "source"
    path.write_bytes(data)
    expected = recode(contexts[-2], data, format=format)
    assert recode(context, path, CalledBack(), format=format) == expected
    assert recode(context, read_through_callback(data), Buffered(len(expected)), format=format) == expected
    with context.open(data) as image:
        image.decode(region=(300, 300, 9, 9))
        assert recode(context, image, format=format) == recode(context, image, format=format) == expected


def test_an_output_on_a_device(new_cuda):
    data = small_files()["classic"]
    with new_cuda() as gpu:
        expected = recode(gpu, data)
        assert recode(gpu, data, OnDevice(gpu, len(expected) + 3)) == expected
        cut = recode_reported(gpu, data[:-30])
        assert recode_reported(gpu, data[:-30], OnDevice(gpu, len(cut.data))) == cut
        with refused(Status.ERROR_ARGUMENT, "too small"):
            recode(gpu, data, OnDevice(gpu, len(expected) - 1))


@pytest.mark.parametrize("format", BARE)
def test_outputs_and_sources_that_fail(context, format):
    data = large.large_file("classic")
    size = len(recode(context, data, format=format))
    short = Buffered(size - 1)
    with refused(Status.ERROR_ARGUMENT, f"needs {size}"):
        recode(context, data, short, format=format)
    assert short.pointer.size == size
    with refused(Status.ERROR_IO, "write callback"):
        recode(context, data, CalledBack(most_calls=0), format=format)
    output, place = Allocated(), len(data) * 3 // 4
    with refused(Status.ERROR_IO, "read callback"):
        recode(
            context, read_through_callback(data, lambda at, n: at <= place < at + n), output, format=format
        )
    assert not output.pointer.data


@pytest.mark.parametrize(
    "options",
    [
        {"preset": Preset.DICOM_RPCL},
        {"frame_rate": 24},
        {"quality": 90},
        {"qstep": 0.1},
        {"psnr": 40},
        {"size": 900},
        {"ratio": 9},
        {"bpp": 1},
        {"file_layers": 2},
        {"layer_ratios": [3]},
        {"region_of_interest": (0, 0, 4, 4)},
        {"tile": (16, 16)},
        {"block": (16, 16)},
        {"levels": 0},
        {"precincts": [(64, 64)]},
        {"component_transform": Switch.OFF},
        {"block_style": 8},
        {"backend": Backend.CUDA},
        {"format": 4},
        {"progression": 5},
        {"reduce": 3},
        {"comment": b"x" * 65532},
    ],
    ids=lambda options: next(iter(options)),
)
def test_options_that_cannot_be_honoured_are_named(context, options):
    (name,) = options
    with refused(Status.ERROR_ARGUMENT, name.replace("file_", "file.")):
        recode(context, small_files()["ht"], **options)


def test_a_tile_with_fewer_levels_limits_the_reduction(context):
    picture = generate.picture((64, 16), tile_size=(16, 16))
    for odd in range(4):
        with refused(Status.ERROR_ARGUMENT, "limit is 1"):
            recode(context, bytes(Stream(picture, tile_styles={odd: Style(Coding(levels=1))})), reduce=2)


def test_null_arguments(context):
    lib, output = context.lib, Allocated()
    with context.open(small_files()["classic"]) as image:
        call(lib.jet2k_recode, image.handle, ffi.NULL, output.pointer)
        assert output.take() == recode(context, image, format=Format.JPH)
        for arguments in (ffi.NULL, ffi.NULL, output.pointer), (image.handle, ffi.NULL, ffi.NULL):
            with refused(Status.ERROR_ARGUMENT, "NULL"):
                call(lib.jet2k_recode, *arguments)
    assert lib.jet2k_recode_batch(context.handle, ffi.NULL, 0) == Status.OK
    assert lib.jet2k_recode_batch(ffi.NULL, ffi.new("jet2k_recode_item[]", 1), 1) == Status.ERROR_ARGUMENT


def test_the_items_of_a_batch_are_as_if_alone(contexts):
    sources = [
        *small_files().values(),
        b"not a picture",
        small_files()["classic"][:-99],
        large.large_file("ht"),
    ]
    choices = [{"format": format, "keep_layers": keep} for format in BARE for keep in (False, True)]
    requests = [(source, options) for options in [*choices, {"quality": 5}] for source in sources]
    expected = [outcome(recode_reported, contexts[-1], source, **options) for source, options in requests]
    for context in contexts[-2:]:
        opened = [(context.open(sources[0]), choices[0]), *requests[1:]]
        status, results = recode_batch(context, opened, [CalledBack() for _ in requests])
        assert status == Status.ERROR_FORMAT
        for result, alone in zip(results, expected, strict=True):
            assert (result.status, result.message) == (alone.status, alone.message)
            assert result.data == getattr(alone, "data", None)


def test_an_image_of_another_context(contexts):
    _, (result,) = recode_batch(contexts[0], [(contexts[1].open(small_files()["ht"]), {})])
    assert result.status == Status.ERROR_ARGUMENT and "another context" in result.message


def test_tiny_tiles_and_tiny_files_share_groups(new_context):
    with new_context(threads=1, profile=True) as context:
        tiled = encode(context, generate.picture((128, 128)), format=Format.J2K, tile=(16, 16), levels=0)
        tiny = encode(context, generate.picture((16, 16)), format=Format.J2K, levels=0)
        for sources in [tiled], [tiny] * 64:
            context.take_profile()
            assert recode_batch(context, [(source, {}) for source in sources])[0] == Status.OK
            figures = context.take_profile()
            assert figures["classic_block_count"] == 64 and figures["dispatch_count"] <= 8


def test_a_file_larger_than_the_memory_limit(new_context, context):
    picture = generate.picture((2400, 2400), [Channel(24)], "noise")
    source = encode(context, picture, format=Format.JHC, block=(32, 32))
    with new_context(threads=1, memory_limit=len(source)) as small:
        classic = recode(small, source, CalledBack(), format=Format.J2K)
        rewritten = recode(small, classic, CalledBack(), format=Format.J2K, packet_lengths=Switch.ON)
        back = recode(small, rewritten, CalledBack(), format=Format.JHC)
    assert_same(context.decode(back, view=View.COMPONENTS).planes, picture.planes)


@pytest.mark.parametrize("format", BARE)
def test_any_memory_limit_gives_the_file_or_a_clean_error(new_context, context, format):
    data, statuses = small_files()["classic"][:-40], set()
    expected = recode_reported(context, data, format=format, keep_layers=True)
    for limit in [*range(8 << 10, 128 << 10, 2 << 10), *range(128 << 10, 4 << 20, 64 << 10)]:
        with new_context(threads=1, memory_limit=limit) as small:
            result = outcome(recode_reported, small, data, format=format, keep_layers=True)
        assert result == expected or result.status == Status.ERROR_LIMIT
        statuses.add(result.status)
    assert statuses == {Status.PARTIAL, Status.ERROR_LIMIT}


def test_profile_rows(new_context, monkeypatch, printed_rows):
    data = large.large_file("classic")
    monkeypatch.setenv("J2K_PROFILE_STAGES", "1")
    with new_context(threads=1) as context:
        sizes = [len(recode(context, data, format=format)) for format in (Format.JHC, Format.J2K)]
        recode_batch(context, [(small_files()["ht"], {}), (b"not a picture", {})])
    (_, changed), (_, copied), (_, batch) = printed_rows()
    for row, size in zip((changed, copied), sizes, strict=True):
        assert (row["op"], row["outcome"], row["codestream_bytes"]) == ("recode", "ok", size)
        stages = sum(row[f"{name}_us"] for name in ("parse", "plan", "read", "recode", "packetize"))
        assert 0 <= row["stage_sum_us"] - stages < 5
    assert changed["recode_us"] > 0 and changed["block_count"] == changed["classic_block_count"] > 0
    assert copied["recode_us"] == copied["block_count"] == copied["payload_bytes"] == 0
    assert (batch["outcome"], batch["request_count"]) == ("mixed", 2)
