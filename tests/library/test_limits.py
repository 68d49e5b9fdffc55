"""The limits that a context takes: each lets its own value through, and refuses one more by name."""

from functools import partial

import pytest

from . import generate, jpeg
from .api import Status, call, ffi
from .capped import run_capped
from .checks import refused
from .encoding import Format, Job
from .operations import OPERATIONS, RECODING, WHOLE, inspect, status_of
from .pathologies import LABEL, ODD_STEPS, mapped
from .shapes import blank, coding, header, nested, tile_part, wrapped
from .writer import Coding, Stream, Style
from .writer.stream import EOC

capped = partial(run_capped, megabytes=400, seconds=5)

# The limit's name, its option, what the file declares, and the file.
CASES = {
    "pixels": ("pixels", "pixel_limit", 600, lambda: blank((30, 20))),
    "JPEG pixels": ("pixels", "pixel_limit", 83 * 61, jpeg.cjpeg),
    "components": ("components", "component_limit", 5, lambda: blank(8, components=5)),
    "JPEG components": ("components", "component_limit", 3, jpeg.cjpeg),
    "channels": ("components", "component_limit", 7, lambda: wrapped(blank(8), mapped(7))),
    "tiles": ("tiles", "tile_limit", 12, lambda: blank((30, 20), 8, tiles=12)),
    "packets": ("packets", "packet_limit", 3 * 4 * 5 * 4, lambda: blank(64, 32, 3, 4, tiles=4, layers=4)),
    "precincts": ("packets", "packet_limit", 64, lambda: blank(64, 32, tiles=4, precincts=b"\x33")),
    "boxes": ("box_depth", "box_depth_limit", 40, lambda: wrapped(blank(8), others=nested(40, LABEL))),
}


@pytest.mark.parametrize("case", CASES)
def test_a_file_past_a_limit_is_refused_at_opening(new_context, case):
    name, option, amount, make = CASES[case]
    data = make()

    def check():
        context = new_context(**{option: amount})
        assert {status_of(operation, context, data) for operation in OPERATIONS} == {Status.OK}
        with refused(Status.ERROR_LIMIT, f' {amount} .*"{name}" limit is {amount - 1}$'):
            new_context(**{option: amount - 1}).open(data)

    capped(check)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (blank((2**19, 2**18 + 1)), f'"pixels" limit is {2**37}'),
        (blank(2**15, precincts=b"\0", layers=2), f'"packets" limit is {2**30}'),
        (wrapped(blank(8), mapped(16385)), '"components" limit is 16384'),
        (wrapped(blank(8), others=nested(17, LABEL)), '"box_depth" limit is 16'),
    ],
    ids=["pixels", "packets", "components", "box_depth"],
)
def test_the_defaults(new_context, data, message):
    def check():
        with refused(Status.ERROR_LIMIT, message):
            new_context().open(data)

    capped(check)


def test_the_memory_limit(new_context):
    def check():
        with refused(Status.ERROR_LIMIT, "working memory .* limit of 1000000 bytes"):
            new_context(memory_limit=10**6).open(blank((10**6, 500))).decode_rows(lambda _: True)

    capped(check)


def test_the_memory_limit_raises_what_a_small_file_may_declare(new_context):
    data = blank(2048, precincts=b"\x01")
    with refused(Status.ERROR_LIMIT, r'1/32 of the "memory" limit is 33554432'):
        new_context(memory_limit=1 << 30).decode(data, region=(0, 0, 1, 1))
    assert new_context(memory_limit=4 << 30).decode(data, region=(0, 0, 1, 1)).status == Status.OK


@pytest.mark.parametrize(("limit", "claim"), [(99, "a tile declares 100 "), (399, "at least 400 ")])
def test_packets_that_only_the_tiles_declare(new_context, limit, claim):
    data = header(16, 8) + b"".join(tile_part(b"", tile, coding(layers=100)) for tile in range(4)) + EOC

    def check():
        context = new_context(packet_limit=limit)
        with context.open(data) as image, refused(Status.ERROR_LIMIT, f'{claim}.*"packets" limit is {limit}'):
            image.decode()
        for operation in inspect, *WHOLE, *RECODING:
            assert status_of(operation, context, data) == Status.ERROR_LIMIT
            assert status_of(operation, new_context(packet_limit=400), data) == Status.OK

    capped(check)


@pytest.mark.parametrize("tile", [(1, 40), (3, 5), (7, 2), (16, 16), (23, 19)])
def test_the_main_header_never_counts_for_more_packets_than_there_are(context, new_context, tile):
    picture = generate.picture((23, 19), 2, origin=(5, 3), tile_size=tile, tile_origin=(5, 3))
    data = bytes(Stream(picture, Style(Coding(3, precincts=((1, 2), (2, 1), (2, 2), (3, 3))))))
    with context.open(data) as image:
        packets = image.inspect()[1].packets
    assert status_of(inspect, new_context(packet_limit=packets), data) == Status.OK
    assert status_of(inspect, new_context(packet_limit=packets - 1), data) == Status.ERROR_LIMIT


def test_subsampled_components_count_only_where_they_have_samples(new_context):
    data = blank(20, 1, tiles=400, components=6, steps=ODD_STEPS)
    packets = 3 + 20 + 20 + 400
    assert status_of(inspect, new_context(packet_limit=packets), data) == Status.OK
    with refused(Status.ERROR_LIMIT, f"at least {packets} packets"):
        new_context(packet_limit=packets - 1).open(data)


@pytest.mark.parametrize(("option", "amount"), [("pixel_limit", 600), ("component_limit", 3)])
@pytest.mark.parametrize("way", [Job.encode, Job.push])
def test_encoding_keeps_to_the_limits(new_context, way, option, amount):
    job = Job(generate.picture((30, 20), 3))
    assert way(job, new_context(**{option: amount})) == way(job, new_context())
    with refused(Status.ERROR_LIMIT, f"the picture has {amount} .* limit is {amount - 1}"):
        way(job, new_context(**{option: amount - 1}))


@pytest.mark.parametrize(
    ("width", "height", "options", "name"),
    [
        (400_000_000, 1000, {}, "pixels"),
        (400_000_000, 100, {}, "memory"),
        (100_000, 100_000, {"precincts": [(4, 4)]}, "memory|code-blocks"),
        (10_000, 10_000, {"precincts": [(64, 64)], "layers": 65535, "format": Format.J2K}, "memory"),
    ],
)
def test_an_absurd_picture_is_refused_before_its_first_row(new_context, width, height, options, name):
    job = Job(generate.picture((1, 1)), {"width": width, "height": height}, **options)

    def check():
        context = new_context()
        with refused(Status.ERROR_LIMIT, name):
            call(
                context.lib.jet2k_encoder_create,
                context.handle,
                job.picture,
                job.options,
                ffi.new("jet2k_encoder **"),
            )

    capped(check)


def test_low_limits_do_not_fail_the_test_of_a_device(new_cuda):
    with new_cuda(pixel_limit=64, component_limit=1, packet_limit=1) as gpu:
        assert gpu.assert_as_on_cpu(blank(8)).status == Status.OK
        job = Job(generate.picture((8, 8)), backend=gpu.backend)
        assert job.encode(gpu) == Job(job.source).encode(gpu)


def test_limits_change_for_images_that_are_open(new_context):
    context = new_context()

    def set_limits(text):
        call(context.lib.jet2k_context_set_limits, context.handle, text)

    with context.open(blank(512)) as image:
        set_limits(b"memory=9k")
        with refused(Status.ERROR_ARGUMENT, "whole number"):
            set_limits(b"memory=0,tiles=many")
        with refused(Status.ERROR_LIMIT, "limit of 9000 bytes"):
            image.decode()
        assert context.lib.jet2k_context_memory_limit(context.handle) == 9000
        set_limits(b"memory=0")
        assert context.lib.jet2k_context_memory_limit(context.handle) == 16 << 30
        assert image.decode().status == Status.OK


def test_the_environment_sets_the_limits_that_the_options_leave(new_context, monkeypatch):
    monkeypatch.setenv("JET2K_LIMITS", "tiles=3,pixels=1k,packets=4e1")
    with refused(Status.ERROR_LIMIT, '"pixels" limit is 1000$'):
        new_context().open(blank(32))
    with refused(Status.ERROR_LIMIT, '"packets" limit is 40$'):
        new_context(pixel_limit=1024).open(blank(32, layers=41))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (text, "whole number")
        for text in ("pixels", "pixels=", "tiles=-1", "memory=1.5G", "memory=2GB", "tiles=1e")
    ]
    + [(text, "there is no limit") for text in ("pixel=1", "pixelsx=1", "=1", "tiles=1,,pixels=2")],
)
def test_a_malformed_setting_is_an_error(new_context, monkeypatch, text, cause):
    monkeypatch.setenv("JET2K_LIMITS", text)
    with refused(Status.ERROR_ARGUMENT, f"JET2K_LIMITS: .*{cause}"):
        new_context()
