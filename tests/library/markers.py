"""Reads a codestream's markers without the library, and checks that its lengths add up."""

from collections import defaultdict
from dataclasses import dataclass
from struct import iter_unpack, unpack_from

from .openjpeg import START

NAMES = {
    0x50: "CAP", 0x51: "SIZ", 0x52: "COD", 0x53: "COC", 0x55: "TLM", 0x58: "PLT", 0x5C: "QCD", 0x5D: "QCC",
    0x5E: "RGN", 0x5F: "POC", 0x63: "CRG", 0x64: "COM",
}  # fmt: skip
SOT, SOD, EOC = b"\xff\x90", b"\xff\x93", b"\xff\xd9"


def read_segments(data, at, last):
    segments = defaultdict(list)
    while data[at : at + 2] != last:
        prefix, code, length = unpack_from(">BBH", data, at)
        assert prefix == 0xFF
        segments[NAMES[code]].append(data[at + 4 : at + 2 + length])
        at += 2 + length
    return dict(segments), at


@dataclass
class TilePart:
    tile: int
    length: int
    index: int
    count: int
    segments: dict
    body: bytes

    @property
    def packet_lengths(self):
        lengths, value = [], 0
        for byte in b"".join(segment[1:] for segment in self.segments.get("PLT", [])):
            value = value << 7 | byte & 0x7F
            if byte < 0x80:
                lengths.append(value)
                value = 0
        return lengths


class Markers:
    def __init__(self, file):
        data = file[file.index(START) :]
        self.main, at = read_segments(data, 2, SOT)
        self.parts = []
        while data[at : at + 3] != EOC:
            assert data[at : at + 4] == SOT + b"\0\x0a"
            tile, length, index, count = unpack_from(">HIBB", data, at + 4)
            segments, start = read_segments(data, at + 12, SOD)
            self.parts.append(TilePart(tile, length, index, count, segments, data[start + 2 : at + length]))
            at += length

        self.capabilities, *sizes = unpack_from(">H8I", self.main["SIZ"][0])
        self.tile = tuple(sizes[4:6])
        (coding,) = self.main["COD"]
        flags, self.progression, self.layers, self.transform, self.levels = unpack_from(">BBHBB", coding)
        self.start_markers, self.end_markers = bool(flags & 2), bool(flags & 4)
        self.block, self.style, self.reversible = (4 << coding[6], 4 << coding[7]), coding[8], coding[9] == 1
        self.precincts = [(1 << (byte & 15), 1 << (byte >> 4)) for byte in reversed(coding[10:])]
        self.guard_bits = self.main["QCD"][0][0] >> 5
        self.check_lengths()

    @property
    def steps(self):
        """Of a 9/7 file, as fractions of each band's range."""
        codes = iter_unpack(">H", self.main["QCD"][0][1:])
        return [(1 + (code & 2047) / 2048) / 2 ** (code >> 11) for (code,) in codes]

    def listed_parts(self):
        for segment in self.main["TLM"]:
            tile_size, length_size = segment[1] >> 4 & 3, 4 if segment[1] & 0x40 else 2
            for tile, length in iter_unpack(f"{tile_size}s{length_size}s", segment[2:]):
                yield int.from_bytes(tile, "big") if tile else None, int.from_bytes(length, "big")

    def check_lengths(self):
        tiles = defaultdict(list)
        for part in self.parts:
            tiles[part.tile].append((part.index, part.count))
            assert "PLT" not in part.segments or sum(part.packet_lengths) == len(part.body)
        for parts in tiles.values():
            assert parts == [(index, len(parts)) for index in range(len(parts))]
        if "TLM" in self.main:
            listed = [(i if tile is None else tile, n) for i, (tile, n) in enumerate(self.listed_parts())]
            assert listed == [(part.tile, part.length) for part in self.parts]
