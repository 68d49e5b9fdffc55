"""JP2, JPH and JPX boxes."""

from struct import pack

CMYK, LAB, SRGB, GRAY, SYCC = 12, 14, 16, 17, 18


def box(kind, *contents):
    body = b"".join(contents)
    return pack(">I4s", len(body) + 8, kind) + body


def long_box_header(kind, size):
    return pack(">I4sQ", 1, kind, size + 16)


def colour(space, parameters=b""):
    return box(b"colr", pack(">3BI", 1, 0, 0, space), parameters)


def icc_profile(profile, method=2):
    return box(b"colr", bytes([method, 0, 0]), profile)


def palette(entries, channels):
    """`entries` has a column for each of `channels`."""
    values = (
        int(value).to_bytes((channel.bits + 7) // 8, "big", signed=channel.signed)
        for entry in entries
        for value, channel in zip(entry, channels, strict=True)
    )
    depths = bytes(channel.depth_byte for channel in channels)
    return box(b"pclr", pack(">HB", len(entries), len(channels)), depths, *values)


def mapping(*channels):
    """Each channel is (component, palette column or None)."""
    return box(b"cmap", *(pack(">HBB", index, column is not None, column or 0) for index, column in channels))


def definitions(*channels):
    """Each is (channel, type, association)."""
    return box(b"cdef", pack(">H", len(channels)), *(pack(">3H", *channel) for channel in channels))


def resolution(kind, vertical, horizontal):
    """Each is (numerator, denominator, power of ten)."""
    return box(kind, pack(">4H2b", *vertical[:2], *horizontal[:2], vertical[2], horizontal[2]))


def preamble(picture, *header_boxes, brand=b"jph "):
    """Everything that must come before the codestream's box."""
    depths = [channel.depth_byte for channel in picture.channels]
    mixed = len(set(depths)) > 1
    x0, y0, x1, y1 = picture.area
    image = box(b"ihdr", pack(">IIH4B", y1 - y0, x1 - x0, len(depths), 255 if mixed else depths[0], 7, 0, 0))
    header = box(b"jp2h", image, box(b"bpcc", bytes(depths)) * mixed, *header_boxes)
    return box(b"jP  ", b"\r\n\x87\n") + box(b"ftyp", brand, bytes(4), brand) + header


def wrap(stream, *header_boxes, brand=b"jph "):
    return preamble(stream.picture, *header_boxes, brand=brand) + box(b"jp2c", bytes(stream))
