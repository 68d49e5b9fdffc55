"""The pictures and files of the sweep. Most have about a quarter of a million samples."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from make_inputs import Pictures, mirrored

from .jobs import Coding, Rate, Samples

USUAL_LOSS = Rate(ratio=12, qstep=0.02)


@dataclass(frozen=True)
class Case:
    name: str
    samples: Callable[[], Samples | list[Samples]]
    bits: int = 8
    coding: Coding = Coding()  # noqa: RUF009 (frozen)
    coders: tuple[str, ...] = ("ht", "classic")
    picture_format: str | None = None  # for the commands
    recoded: bool = False  # the file is the other coder's, recoded


# Files of the test data, with what no encoder here is asked to write.
WILD = (
    "geo_palette.jp2",
    "pdf_palette_4bit.jp2",
    "ht_kakadu_420_tiles.jph",
    "wsi_aperio_33005_blank.j2k",
    "dicom_seg_1bit.j2k",
    "dicom_nm_s16_lossy.j2k",
    "grib2_ncep_flux.j2k",
)


class Content:
    """Parts of the test data's pictures, in any size."""

    def __init__(self, pictures: Pictures) -> None:
        self.pictures = pictures

    def part(self, name: str, width: int, height: int) -> Samples:
        whole = self.pictures.read(name)
        top, left = (
            max(side - wanted, 0) // 2 for side, wanted in zip(whole.shape, (height, width), strict=False)
        )
        return np.ascontiguousarray(mirrored(whole[top : top + height, left : left + width], width, height))

    def rgb(self, width: int, height: int) -> Samples:
        return self.part("photo_kodim05", width, height)

    def gray(self, width: int, height: int) -> Samples:
        return self.rgb(width, height)[..., 1].copy()

    def with_alpha(self, colours: Samples) -> Samples:
        return np.dstack([colours, self.part("document_page_gray", *colours.shape[1::-1])])

    def planes_420(self, width: int, height: int) -> list[Samples]:
        rgb = self.rgb(width, height)
        return [rgb[..., 1].copy(), *(rgb[::2, ::2, c] // 2 + (255 - rgb[::2, ::2, 1]) // 2 for c in (2, 0))]

    def bands(self, side: int, count: int) -> Samples:
        scene = self.part("satellite_landsat8_16bit", side + count, side)
        return np.dstack([scene[:, band : band + side] for band in range(count)])

    def deep(self, bits: int) -> Samples:
        """Measurements, whose low bits are noise."""
        low = np.random.default_rng(0).integers(1 << bits - 16, size=(384, 384), dtype=np.int32)
        return self.part("satellite_landsat8_16bit", 384, 384).astype(np.int32) << bits - 16 | low


def shapes(content: Content) -> Iterator[Case]:
    for name, width, height in (
        ("32x32", 32, 32),
        ("64x64", 64, 64),
        ("128x128", 128, 128),
        ("333x217", 333, 217),
        ("8192x8", 8192, 8),
        ("8x8192", 8, 8192),
        ("32768x1", 32768, 1),
        ("1x32768", 1, 32768),
    ):
        # OpenJPEG wants a tile with room for all the levels.
        coding = Coding(tile=(max(width, 32), max(height, 32)) if min(width, height) < 32 else None)
        yield Case(f"gray-{name}", partial(content.gray, width, height), coding=coding)
        yield Case(f"rgb-{name}", partial(content.rgb, width, height), coding=coding)


def depths(content: Content) -> Iterator[Case]:
    yield Case("page-1bit", lambda: content.part("document_page_gray", 1024, 768) >> 7, 1)
    yield Case("gray-4bit", lambda: content.gray(512, 512) >> 4, 4)
    yield Case("signed-16bit", lambda: (content.part("ct_chest_16bit", 512, 512) - 1024).view(np.int16), 16)
    yield Case("rgb-16bit", partial(content.part, "hdr_room_16bit", 256, 256), 16)
    for bits in 24, 31:
        yield Case(f"gray-{bits}bit", partial(content.deep, bits), bits)


def channels(content: Content) -> Iterator[Case]:
    yield Case("gray-alpha", lambda: content.with_alpha(content.gray(384, 320)))
    yield Case("rgba", lambda: content.with_alpha(content.rgb(256, 256)))
    yield Case("bands-5", lambda: (content.bands(224, 5) >> 6).astype(np.uint8))
    yield Case("bands-13", partial(content.bands, 128, 13), 16)
    yield Case("bands-200", partial(content.bands, 32, 200), 16)
    yield Case("420", partial(content.planes_420, 480, 360))
    yield Case("420-tiles-64", partial(content.planes_420, 480, 360), coding=Coding(tile=(64, 64)))


def codings(content: Content) -> Iterator[Case]:
    photo = Case("", partial(content.rgb, 320, 256))
    for name, coding in {
        "tiles-16": Coding(levels=3, tile=(16, 16)),
        "tiles-64": Coding(tile=(64, 64)),
        "tiles-64-lossy": Coding(USUAL_LOSS._replace(ratio=6), tile=(64, 64)),
        "precincts-16": Coding(precinct=(16, 16)),
        "precincts-64": Coding(precinct=(64, 64)),
        "blocks-4x4": Coding(block=(4, 4)),
        "blocks-16x16": Coding(block=(16, 16)),
        "blocks-1024x4": Coding(block=(1024, 4)),
        "blocks-4x1024": Coding(block=(4, 1024)),
        "no-levels": Coding(levels=0),
        "rate-high": Coding(Rate(2.5, 0.0005)),
    }.items():
        yield replace(photo, name=name, coding=coding)
    for name, coding in {
        "layers-24": Coding(layer_ratios=tuple(round(15 * 1.15**n, 1) for n in range(23, 0, -1))),
        "bypass-terminate": Coding(block_style=("bypass", "reset", "terminate-all", "causal")),
    }.items():
        yield replace(photo, name=name, coding=coding, coders=("classic",))
    yield replace(photo, name="refinement", coding=Coding(USUAL_LOSS), coders=("ht",), recoded=True)
    yield Case("rate-low", partial(content.rgb, 512, 384), coding=Coding(Rate(300, 0.5)))
    yield Case("noise", lambda: np.random.default_rng(0).integers(256, size=(384, 384), dtype=np.uint8))
    yield Case("flat", partial(np.full, (512, 512), 200, np.uint8))
    for picture_format in "png", "tif":
        yield replace(photo, name=picture_format, picture_format=picture_format)


def all_cases(pictures: Pictures, huge: bool) -> Iterator[Case]:
    content = Content(pictures)
    for group in shapes, depths, channels, codings:
        yield from group(content)
    if huge:
        yield Case("250-megapixels", lambda: mirrored(content.gray(768, 512), 20000, 12500))
