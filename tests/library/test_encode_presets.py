"""The presets obey the rules of DICOM and of digital cinema, and refuse what breaks them."""

from struct import iter_unpack

import numpy as np
import pytest

from . import generate, openjpeg, openjph
from .api import Status
from .checks import assert_near, assert_same, psnr, refused
from .encoding import Format, Preset, Progression, Switch, encode
from .markers import Markers
from .writer import Channel, Picture

DICOM = {"format": Format.JHC, "preset": Preset.DICOM_RPCL}
CINEMA_2K = {"format": Format.J2K, "preset": Preset.CINEMA_2K}
CINEMA_4K = {"format": Format.J2K, "preset": Preset.CINEMA_4K}
XYZ = [Channel(12)] * 3


@pytest.mark.parametrize("size", [(1, 1), (64, 64), (65, 65), (512, 512), (2200, 90), (300, 2100)], ids=str)
def test_dicom_rpcl(context, read_back, size):
    source = generate.picture(size, [Channel(12)])
    data = encode(context, source, **DICOM)
    markers = Markers(data)
    assert data.startswith(openjpeg.START) and markers.style & 0x40 and markers.reversible
    assert markers.progression == Progression.RPCL and "TLM" in markers.main
    assert min(size) <= 64 << markers.levels
    assert len(markers.parts) == markers.levels + 1
    assert_same(read_back(data), source.planes)
    assert_same(openjph.decode(data, source), source.planes)


def frame(size, busy_channels=3):
    """Noise that cannot fit the cap. With one busy channel it is gray, which leaves the chroma empty."""
    planes = np.random.default_rng(0).integers(0, 4096, (busy_channels, *size[::-1]), np.uint16)
    return Picture.of([*planes] * (3 // busy_channels), XYZ)


@pytest.mark.parametrize(
    ("preset", "size", "busy_channels", "frame_rate"),
    [
        (CINEMA_2K, (2048, 858), 3, 0),
        (CINEMA_2K, (1998, 1080), 1, 24),
        (CINEMA_2K, (1024, 600), 3, 48),
        (CINEMA_2K, (1024, 600), 1, 48),
        (CINEMA_4K, (4096, 400), 3, 0),
        (CINEMA_4K, (2200, 2160), 1, 24),
    ],
    ids=str,
)
def test_cinema(context, read_back, preset, size, busy_channels, frame_rate):
    is_4k = preset is CINEMA_4K
    data = encode(context, frame(size, busy_channels), frame_rate=frame_rate, **preset)
    markers = Markers(data)
    assert (markers.capabilities, markers.levels, markers.guard_bits) == ((3, 5, 1), (4, 6, 2))[is_4k]
    assert (markers.tile, markers.block, markers.style, markers.layers) == (size, (32, 32), 0, 1)
    assert markers.progression == Progression.CPRL and markers.transform and not markers.reversible
    assert markers.precincts == [(256, 256)] * markers.levels + [(128, 128)]
    assert "TLM" in markers.main and not {"RGN", "COC", "CAP"} & markers.main.keys()
    assert len(markers.parts) == (6 if is_4k else 3) and not any(part.segments for part in markers.parts)
    changes = list(iter_unpack(">BBHBBB", markers.main.get("POC", [b""])[0]))
    assert changes == [(0, 0, 1, 6, 3, Progression.CPRL), (6, 0, 1, 7, 3, Progression.CPRL)] * is_4k

    frame_cap, component_cap = (651041, 520833) if frame_rate == 48 else (1302083, 1041666)
    largest = max(part.length for part in markers.parts[:3])
    assert len(data) <= frame_cap and largest <= component_cap
    assert max(len(data) / frame_cap, largest / component_cap) >= 0.99
    assert_near(read_back(data, reduce=3), openjpeg.decode(data, reduce=3), 1 + openjpeg.allowance(12))


@pytest.mark.parametrize("preset", [CINEMA_2K, CINEMA_4K], ids=["2K", "4K"])
@pytest.mark.parametrize("content", generate.CONTENTS)
def test_cinema_keeps_its_guard_bits_on_any_content(context, read_back, preset, content):
    source = generate.picture((200, 120), XYZ, content)
    data = encode(context, source, **preset)
    assert Markers(data).guard_bits == 1 + (preset is CINEMA_4K)
    assert psnr(read_back(data), source) > 60


def test_cinema_takes_a_lower_cap(context):
    assert 49500 <= len(encode(context, frame((400, 300)), size=50000, **CINEMA_2K)) <= 50000


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({**DICOM, "format": Format.JPH}, "bare HT"),
        ({**DICOM, "format": Format.J2K}, "bare HT"),
        ({**DICOM, "quality": 90}, "lossless"),
        ({**DICOM, "progression": Progression.LRCP}, "RPCL"),
        ({**DICOM, "tile_part_lengths": Switch.OFF}, "TLM"),
        ({**DICOM, "levels": 0}, "levels"),
        ({**DICOM, "frame_rate": 24}, "frame rate"),
        ({**CINEMA_2K, "format": Format.JP2}, "bare classic"),
        ({**CINEMA_2K, "format": Format.JHC}, "bare classic"),
        ({**CINEMA_2K, "levels": 6}, "levels"),
        ({**CINEMA_4K, "levels": 0}, "levels"),
        ({**CINEMA_2K, "block": (64, 64)}, "32x32"),
        ({**CINEMA_2K, "tile": (64, 64)}, "tiles"),
        ({**CINEMA_2K, "layers": 2}, "layers"),
        ({**CINEMA_2K, "block_style": 1}, "style"),
        ({**CINEMA_2K, "precincts": [(64, 64)]}, "precincts"),
        ({**CINEMA_2K, "region_of_interest": (0, 0, 8, 8)}, "interest"),
        ({**CINEMA_2K, "progression": Progression.RPCL}, "CPRL"),
        ({**CINEMA_2K, "component_transform": Switch.OFF}, "transform"),
        ({**CINEMA_2K, "qstep": 0.01}, "cap"),
        ({**CINEMA_2K, "size": 1302084}, "1302083"),
        ({**CINEMA_2K, "frame_rate": 30}, "24 or 48"),
        ({**CINEMA_4K, "frame_rate": 48}, "24"),
    ],
    ids=str,
)
def test_options_against_the_rules(context, options, cause):
    with refused(Status.ERROR_ARGUMENT, cause):
        encode(context, generate.picture((100, 100), XYZ), **options)


@pytest.mark.parametrize(
    ("preset", "size", "channels", "cause"),
    [
        (CINEMA_2K, (2049, 2), XYZ, "2048x1080"),
        (CINEMA_2K, (2, 1081), XYZ, "2048x1080"),
        (CINEMA_4K, (4097, 2), XYZ, "4096x2160"),
        (CINEMA_2K, (8, 8), [Channel(8)] * 3, "12-bit"),
        (CINEMA_2K, (8, 8), [Channel(12)] * 4, "three"),
        (CINEMA_4K, (8, 8), [Channel(12, signed=True)] * 3, "unsigned"),
        (CINEMA_4K, (8, 8), [Channel(12), *[Channel(12, step=(2, 1))] * 2], "subsampling"),
    ],
)
def test_pictures_against_the_rules(context, preset, size, channels, cause):
    with refused(Status.ERROR_ARGUMENT, cause):
        encode(context, generate.picture(size, channels), **preset)
