"""Markers and tile-parts. Tests may change a Stream's members before they ask for its bytes."""

import random
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from struct import pack

import numpy as np

from .packets import everything, ordered_packets
from .settings import PROGRESSIONS, Style, shrink, size_of, within
from .tile import Tile
from .transforms import UnspecifiedRounding

CAP, SIZ, COD, COC, TLM, PLT, QCD, QCC, RGN, POC, PPM, PPT = (
    0xFF00 | code for code in (0x50, 0x51, 0x52, 0x53, 0x55, 0x58, 0x5C, 0x5D, 0x5E, 0x5F, 0x60, 0x61)
)
SOC, SOT, SOD, EOC = b"\xff\x4f", b"\xff\x90", b"\xff\x93", b"\xff\xd9"


def segment(marker, body):
    return pack(">HH", marker, len(body) + 2) + body


def series(marker, entries, prefix=b"", first=0):
    """Numbered segments. There are several wherever there are several entries, and no entry is split."""
    size = min(len(entries) // 3 + 1, 10000)
    groups = (b"".join(entries[start : start + size]) for start in range(0, len(entries), size))
    return [segment(marker, bytes([number]) + prefix + group) for number, group in enumerate(groups, first)]


def single_bytes(data):
    return [bytes([byte]) for byte in data]


def seven_bit_groups(value):
    shifts = range((max(value.bit_length(), 1) - 1) // 7 * 7, -1, -7)
    return bytes(value >> shift & 0x7F | bool(shift) << 7 for shift in shifts)


@dataclass
class TilePart:
    tile: int
    index: int
    count: int
    segments: list
    packets: list
    headers_apart: bool
    packet_lengths: list = None
    length: int = None  # Psot, if not the true one

    def packet_data(self):
        return [p.start_marker + (b"" if self.headers_apart else p.header) + p.body for p in self.packets]

    def packet_headers(self):
        return b"".join(packet.header for packet in self.packets)

    def __bytes__(self):
        lengths = series(PLT, [seven_bit_groups(length) for length in self.packet_lengths or []])
        rest = b"".join([*self.segments, *lengths, SOD, *self.packet_data()])
        length = 12 + len(rest) if self.length is None else self.length
        return SOT + pack(">HHIBB", 10, self.tile, length, self.index, self.count) + rest


class Stream:
    """`tile_styles` maps tiles to their own styles. `packed` is None, "PPM" or "PPT"."""

    def __init__(self, picture, style=None, tile_styles=None, packed=None, shuffle=False, lengths="", seed=0):
        self.picture, self.rng, self.end = picture, random.Random(seed), EOC
        styles = [(tile_styles or {}).get(index, style or Style()) for index in range(len(picture.tiles))]
        self.tiles = [Tile(picture, *pair, self.rng) for pair in zip(picture.tiles, styles, strict=True)]
        self.component_format = "B" if len(picture.channels) < 257 else "H"
        # The main header describes a random tile, and the others say how they differ.
        self.main = self.rng.choice(self.tiles)
        self.segments = [self.size_segment(), self.capabilities(), *self.parameters(self.main, None)]
        if self.main.style.changes:
            self.segments.append(self.progression_changes(self.main.style.changes))
        queues = [self.tile_parts(index, packed) for index in range(len(self.tiles))]
        turns = [queue for queue in queues for _ in queue]
        if shuffle:
            self.rng.shuffle(turns)
        self.parts = [queue.pop(0) for queue in turns]
        if packed == "PPM":
            headers = [part.packet_headers() for part in self.parts]
            entries = [entry for data in headers for entry in [pack(">I", len(data)), *single_bytes(data)]]
            self.segments += series(PPM, entries)
        self.describe_lengths(lengths)

    def describe_lengths(self, markers):
        for part in self.parts if "PLT" in markers else []:
            part.packet_lengths = [len(data) for data in part.packet_data()]
        self.part_lengths = [(p.tile, len(bytes(p))) for p in self.parts] if "TLM" in markers else []

    def size_segment(self):
        picture = self.picture
        grid = *picture.area[2:], *picture.area[:2], *picture.tile_size, *picture.tile_origin
        channels = b"".join(bytes([channel.depth_byte, *channel.step]) for channel in picture.channels)
        return segment(SIZ, pack(">H8IH", 0x4000, *grid, len(picture.channels)) + channels)

    def capabilities(self):
        components = [component for tile in self.tiles for component in tile.components]
        planes = max(component.planes_of(band) for component in components for band in component.bands)
        flags = max(planes - 8, 0) if planes < 28 else 19 + (planes - 24) // 4
        flags |= (len(self.tiles) > 1) << 11
        for coding in {component.coding for component in components}:
            flags |= (coding.sets > 1) << 13 | coding.roi << 12 | (coding.precision is not None) << 5
        return segment(CAP, pack(">IH", 0x20000, flags))

    def parameters(self, tile, inherited):
        """The COD, COC, QCD, QCC and RGN that turn `inherited` into `tile`."""

        def tile_fields(style):
            flags = style.start_markers << 1 | style.end_markers << 2
            return flags, pack(">BHB", PROGRESSIONS.index(style.progression), style.layers, style.transform)

        def cod(fields):
            flags, rest = tile_fields(tile.style)
            return segment(COD, bytes([flags | fields[0]]) + rest + fields[1:])

        restyled = inherited is None or tile_fields(inherited.style) != tile_fields(tile.style)
        found = []
        for fields_of, marker, default, needed in (
            (lambda c: c.coding_fields(), COC, cod, restyled),
            (lambda c: c.quantisation_fields(), QCC, lambda fields: segment(QCD, fields), inherited is None),
            (lambda c: bytes([0, c.shift]), RGN, None, False),
        ):
            wanted = [fields_of(component) for component in tile.components]
            current = [fields_of(c) for c in inherited.components] if inherited else [b"\0\0"] * len(wanted)
            # A tile's default outranks the main header's segments for single components.
            if default and (needed or (wanted != current and self.rng.random() < 0.5)):
                current = [self.rng.choice(wanted)] * len(wanted)
                found.append(default(current[0]))
            for index, fields in enumerate(wanted):
                if fields != current[index]:
                    found.append(segment(marker, pack(f">{self.component_format}", index) + fields))
        return found

    def progression_changes(self, changes):
        layout = f">B{self.component_format}HB{self.component_format}B"
        limit = 256 if self.component_format == "B" else 65536
        entries = (pack(layout, *c[:4], c[4] % limit, PROGRESSIONS.index(c[5])) for c in changes)
        return segment(POC, b"".join(entries))

    def tile_parts(self, number, packed):
        tile, parts = self.tiles[number], []
        packets, count = ordered_packets(tile, self.rng), tile.style.parts
        changes = tile.style.changes or [everything(tile.style.progression, len(tile.components))]
        if tile.style.changes == self.main.style.changes:
            changes = []
        cuts = [0, *sorted(self.rng.choices(range(len(packets) + 1), k=count - 1)), len(packets)]
        told = 0
        for index, (start, end) in enumerate(pairwise(cuts)):
            segments = [] if index else self.parameters(tile, self.main)
            # A progression change comes as late as it can: with the first packet that needs it.
            needed = packets[end - 1].change + 1 if end else 1
            if changes[told:needed]:
                segments.append(self.progression_changes(changes[told:needed]))
                told = needed
            parts.append(TilePart(number, index, count, segments, packets[start:end], bool(packed)))
        first = 0
        # PPT numbers start again in each header by the standard, and run on through the tile in practice.
        run_on = self.rng.random() < 0.5
        for part in parts if packed == "PPT" else []:
            headers = series(PPT, single_bytes(part.packet_headers()), first=first * run_on)
            part.segments += headers
            first += len(headers)
        return parts

    def main_header(self):
        tiles = [tile for tile, _ in self.part_lengths]
        index_size = 0 if tiles == list(range(len(self.tiles))) else 1 if len(self.tiles) < 256 else 2
        wide = any(length > 0xFFFF for _, length in self.part_lengths)
        entries = [
            (tile.to_bytes(index_size, "big") if index_size else b"") + length.to_bytes(2 << wide, "big")
            for tile, length in self.part_lengths
        ]
        return b"".join([SOC, *self.segments, *series(TLM, entries, bytes([wide << 6 | index_size << 4]))])

    def patch(self, marker, offset, replacement):
        """Overwrites bytes of a main header segment, counting from after its length."""
        index = [found[:2] for found in self.segments].index(pack(">H", marker))
        old, start = self.segments[index], 4 + offset
        self.segments[index] = old[:start] + replacement + old[start + len(replacement) :]
        return bytes(self)

    def __bytes__(self):
        return b"".join([self.main_header(), *map(bytes, self.parts), self.end])

    @property
    def levels(self):
        return min(component.coding.levels for tile in self.tiles for component in tile.components)

    def expected(self, reduce=0, layers=0):
        """The components that a decoder must give: not rounded for the 9/7, and NaN where unspecified."""
        steps = [[step << reduce for step in channel.step] for channel in self.picture.channels]
        areas = [shrink(self.picture.area, *step) for step in steps]
        planes = [np.full(size_of(area), np.nan) for area in areas]
        for tile in self.tiles:
            with suppress(UnspecifiedRounding):
                for index, samples in enumerate(tile.reconstruct(reduce, layers or tile.style.layers)):
                    planes[index][within(shrink(tile.area, *steps[index]), areas[index])] = samples
        return planes
