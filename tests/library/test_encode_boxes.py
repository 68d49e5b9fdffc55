"""JP2 and JPH files are valid, and what they say of the picture comes back."""

import random
from struct import pack

import pytest
from PIL import ImageCms

from . import generate
from .api import Colour, Container, View, ffi
from .checks import assert_exact, failed_checks
from .encoding import BOXED, Format, encode
from .generate_options import random_loss, random_options, random_source
from .writer import Channel

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + b"<x:xmpmeta xmlns:x='adobe:ns:meta/'/>"


def with_lookup_table(profile):
    return profile.replace(b"chrm", b"A2B0", 1)


def for_device(profile, kind, space):
    return profile[:12] + kind + space + profile[20:]


def box_contents(image, data, kind):
    boxes = image.info.boxes[0 : image.info.box_count]
    return [data[box.offset : box.offset + box.size] for box in boxes if ffi.string(box.type) == kind]


@pytest.mark.parametrize("seed", range(120))
def test_random_files_are_valid(context, seed):
    rng = random.Random(seed)
    source, format = random_source(rng), rng.choice(BOXED)
    options = random_options(rng, source, format) | rng.choice([{}, random_loss(rng)])
    assert failed_checks(encode(context, source, **options), format) == [], options


@pytest.mark.parametrize("format", BOXED)
def test_the_signature_and_the_brand(context, format):
    brand = f"{format.name.lower()} ".encode()
    expected = b"\0\0\0\x0cjP  \r\n\x87\n" + pack(">I4s4sI4s", 20, b"ftyp", brand, 0, brand)
    assert encode(context, generate.picture(), format=format).startswith(expected)


@pytest.mark.parametrize("format", BOXED)
@pytest.mark.parametrize(
    ("count", "about", "colour"),
    [
        (1, {}, Colour.GRAY),
        (2, {}, Colour.GRAY),
        (2, {"has_alpha": True}, Colour.GRAY),
        (3, {}, Colour.RGB),
        (3, {"colour": Colour.GRAY}, Colour.GRAY),
        (4, {}, Colour.RGB),
        (4, {"has_alpha": True}, Colour.RGB),
        (4, {"has_alpha": True, "premultiplied": True}, Colour.RGB),
        (6, {"has_alpha": True, "colour": Colour.RGB}, Colour.RGB),
        (4, {"colour": Colour.CMYK}, Colour.CMYK),
        (5, {"colour": Colour.CMYK, "has_alpha": True}, Colour.CMYK),
        (3, {"colour": Colour.LAB}, Colour.LAB),
    ],
    ids=str,
)
def test_colour_and_alpha_come_back(context, format, count, about, colour):
    source = generate.picture(channels=count, content="noise")
    data = encode(context, source, about, format=format)
    with context.open(data) as image:
        decoded = image.decode(strict=True)
        extended = colour in (Colour.CMYK, Colour.LAB)
        assert (image.info.container == Container.JPX) == (extended and format == Format.JP2)
    assert_exact(decoded, source.planes)
    shape = decoded.shape
    assert shape.colour == colour
    assert (shape.has_alpha, shape.premultiplied) == ("has_alpha" in about, "premultiplied" in about)
    assert extended or failed_checks(data, format) == []


@pytest.mark.parametrize("format", BOXED)
def test_subsampled_channels_are_ycbcr(context, format):
    source = generate.picture((46, 38), [Channel(), *[Channel(step=(2, 2))] * 2])
    with context.open(encode(context, source, format=format)) as image:
        assert (image.info.colour, image.info.component_transform) == (Colour.YCBCR, False)
        assert_exact(image.decode(view=View.COMPONENTS), source.planes)


def test_lab_ranges_come_back(context):
    about = {"colour": Colour.LAB, "lab_range": [100, 255, 255], "lab_offset": [0, 128, 128]}
    with context.open(encode(context, generate.picture(channels=3), about, format=Format.JP2)) as image:
        assert (list(image.info.lab_range), list(image.info.lab_offset)) == ([100, 255, 255], [0, 128, 128])


@pytest.mark.parametrize("format", BOXED)
@pytest.mark.parametrize(
    ("profile", "count", "colour", "method"),
    [
        (SRGB, 3, Colour.RGB, 2),
        (for_device(SRGB, b"scnr", b"GRAY"), 1, Colour.GRAY, 2),
        (with_lookup_table(SRGB), 3, Colour.RGB, 3),
        (for_device(SRGB, b"spac", b"RGB "), 3, Colour.RGB, 3),
        (for_device(with_lookup_table(SRGB), b"prtr", b"CMYK"), 4, Colour.CMYK, 3),
    ],
    ids=["matrix", "gray", "lookup table", "colour space", "CMYK"],
)
def test_icc_profiles_are_kept(context, format, profile, count, colour, method):
    source = generate.picture(channels=count)
    data = encode(context, source, {"icc_profile": profile}, format=format)
    with context.open(data) as image:
        assert ffi.buffer(image.info.icc_profile, image.info.icc_profile_size)[:] == profile
        assert image.info.colour == colour and image.shape().icc_applies
        assert box_contents(image, data, b"colr")[0][0] == method
        assert_exact(image.decode(strict=True), source.planes)
        if method == 3 and format == Format.JP2:
            (brands,) = box_contents(image, data, b"ftyp")
            assert brands.startswith(b"jpx ") and b"jp2 " not in brands and data[36:40] == b"rreq"
        else:
            assert failed_checks(data, format) == []


@pytest.mark.parametrize("format", BOXED)
def test_metadata_and_the_comment_come_back(context, format):
    metadata = [
        (b"uuid", XMP),
        (b"xml ", b"<scan>" + b"x" * 300_000 + b"</scan>"),
        (b"uuid", bytes(range(40))),
    ]
    comment = b"caf\xe9 " * 13106
    data = encode(context, generate.picture(), {"metadata": metadata}, format=format, comment=comment)
    with context.open(data) as image:
        for kind in b"uuid", b"xml ":
            assert box_contents(image, data, kind) == [body for type, body in metadata if type == kind]
        (found,) = image.info.comments[0 : image.info.comment_count]
        assert found.is_text and ffi.buffer(found.data, found.size)[:] == comment
    assert failed_checks(data, format) == []


@pytest.mark.parametrize("across", [72 / 0.0254, 300 / 0.0254, 1 / 0.2521e-6, 1 / 30, 3779.5, 1.0])
def test_the_resolution_comes_back(context, across):
    about = {"pixels_per_metre_x": across, "pixels_per_metre_y": 2 * across}
    data = encode(context, generate.picture(), about, format=Format.JP2)
    with context.open(data) as image:
        found = image.info.pixels_per_metre_x, image.info.pixels_per_metre_y
    assert found == pytest.approx((across, 2 * across), rel=2**-16)  # the box has 16-bit fractions
    assert failed_checks(data, Format.JP2) == []
