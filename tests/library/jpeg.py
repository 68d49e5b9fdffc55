"""JPEG files for tests, and libjpeg-turbo's own tools as their oracle."""

import subprocess
from functools import cache

import imagecodecs
import numpy as np

SOF0, DHT, SOS, DQT, APP0, COM = 0xC0, 0xC4, 0xDA, 0xDB, 0xE0, 0xFE
SOI, EOI = b"\xff\xd8", b"\xff\xd9"


def picture(width=83, height=61, channels=3, bits=8, seed=0):
    """Slopes with noise, so that every sample and its upsampling matter."""
    y, x, c = np.ogrid[:height, :width, :channels]
    waves = 0.5 + 0.35 * np.sin(x / (5 + 3 * c) + c + seed) * np.cos(y / (9 - 2 * c))
    noisy = waves + np.random.default_rng(seed).uniform(-0.14, 0.14, waves.shape)
    return (noisy * (2**bits - 1)).astype(np.uint8 if bits <= 8 else np.uint16)


def planes_of(pixels):
    return list(np.moveaxis(np.atleast_3d(pixels), 2, 0))


def run(command, data):
    return subprocess.run(command, input=data, capture_output=True, check=False).stdout


@cache
def cjpeg(arguments="", width=83, height=61, seed=0):
    header = f"P6 {width} {height} 255\n".encode()
    data = run(["cjpeg", *arguments.split()], header + picture(width, height, seed=seed).tobytes())
    assert data.endswith(EOI)
    return data


def djpeg(data, arguments=""):
    kind, size, _, samples = run(["djpeg", *arguments.split()], data).split(b"\n", 3)
    width, height = map(int, size.split())
    return planes_of(np.frombuffer(samples, np.uint8).reshape(height, width, 3 if kind == b"P6" else 1))


def segment(marker, contents):
    return bytes([0xFF, marker]) + (len(contents) + 2).to_bytes(2, "big") + contents


def split(data):
    """The segments before the first scan, and the rest."""
    segments, at = [], 2
    while data[at + 1] != SOS:
        end = at + 2 + int.from_bytes(data[at + 2 : at + 4], "big")
        segments.append(data[at:end])
        at = end
    return segments, data[at:]


def edited(data, add=(), remove=()):
    segments, scans = split(data)
    return SOI + b"".join([*add, *(kept for kept in segments if kept[1] not in remove)]) + scans


def scan_offsets(data):
    return [at for at in range(len(data)) if data[at : at + 2] == bytes([0xFF, SOS])]


def with_frame(data, at, replacement):
    """`at` counts from the frame's marker: 1 is its kind, 4 the depth, 5 the height and 7 the width."""
    frame = next(found for found in split(data)[0] if found[1] in (SOF0, 0xC1, 0xC2, 0xC9))
    return data.replace(frame, frame[:at] + replacement + frame[at + len(replacement) :], 1)


def with_size(data, width, height):
    return with_frame(data, 5, height.to_bytes(2, "big") + width.to_bytes(2, "big"))


def profile_segments(profile, part_size):
    parts = [profile[at : at + part_size] for at in range(0, len(profile), part_size)]
    return [
        segment(APP0 + 2, b"ICC_PROFILE\0" + bytes([number, len(parts)]) + part)
        for number, part in enumerate(parts, 1)
    ]


def adobe_cmyk(inks, space):
    """As Photoshop stores it: inverted."""
    return bytes(imagecodecs.jpeg8_encode(255 - inks, 97, colorspace="CMYK", outcolorspace=space))


class Callback:
    """A source that fails from `broken_from` on."""

    def __init__(self, data, broken_from=None):
        self.data, self.size, self.broken_from = data, len(data), broken_from or len(data)

    def read(self, offset, size):
        assert offset + size <= self.size
        return self.data[offset : offset + size] if offset + size <= self.broken_from else None
