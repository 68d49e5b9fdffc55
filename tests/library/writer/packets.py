"""Packet headers, and the order of packets."""

from dataclasses import dataclass
from struct import pack

from .bits import high_first, pack_terminated

NEVER = 1 << 16


class TagTree:
    def __init__(self, rows):
        self.values, self.bounds, self.known = {}, {}, set()
        self.height = (max(len(rows), len(rows[0])) - 1).bit_length()
        for y, row in enumerate(rows):
            for x, value in enumerate(row):
                for node in self.path(x, y):
                    self.values[node] = min(value, self.values.get(node, value))

    def path(self, x, y):
        return [(level, x >> level, y >> level) for level in range(self.height, -1, -1)]

    def bits(self, x, y, threshold):
        """Tells a leaf's value if it is below the threshold, or else that it is not."""
        bits, bound = "", 0
        for node in self.path(x, y):
            bound = max(bound, self.bounds.get(node, 0))
            reached = max(bound, min(self.values[node], threshold))
            bits += "0" * (reached - bound)
            bound = self.bounds[node] = reached
            if self.values[node] < threshold and node not in self.known:
                self.known.add(node)
                bits += "1"
        return bits


def count_bits(passes):
    prefix = ""
    for first, width in (1, 1), (2, 1), (3, 2), (6, 5):
        if passes - first < (1 << width) - 1:
            return prefix + high_first(passes - first, width)
        prefix += "1" * width
    return prefix + high_first(passes - 37, 7)


def segments(block, new):
    """The (bytes, passes) that get a length each, when a packet adds the passes numbered in `new`."""
    first_real = next(index for index, coded in enumerate(block.passes) if coded.data)
    found, length, count = [], 0, 0
    for index in new:
        length, count = length + len(block.passes[index].data), count + 1
        if index == new[-1] or (index >= first_real and index % 3 != 1):
            found.append((length, count))
            length = count = 0
    return found


class PrecinctBand:
    def __init__(self, rows):
        self.blocks = [(x, y, block) for y, row in enumerate(rows) for x, block in enumerate(row)]
        self.inclusion = TagTree([[b.passes[0].layer if b.passes else NEVER for b in row] for row in rows])
        self.missing_planes = TagTree([[block.missing_planes for block in row] for row in rows])
        self.length_bits = {}

    def data(self, layer):
        return [p.data for _, _, block in self.blocks for p in block.passes if p.layer == layer]

    def header_bits(self, layer, rng):
        for x, y, block in self.blocks:
            new = [index for index, coded in enumerate(block.passes) if coded.layer == layer]
            yield str(int(bool(new))) if block in self.length_bits else self.inclusion.bits(x, y, layer + 1)
            if not new:
                continue
            if block not in self.length_bits:
                yield self.missing_planes.bits(x, y, NEVER)
            lengths = [(length, count.bit_length() - 1) for length, count in segments(block, new)]
            before = self.length_bits.get(block, 3)
            width = max(before, *(length.bit_length() - extra for length, extra in lengths))
            width = self.length_bits[block] = width + (width < 16 and rng.random() < 0.1)
            yield count_bits(len(new)) + "1" * (width - before) + "0"
            yield from (high_first(length, width + extra) for length, extra in lengths)


@dataclass
class Packet:
    coordinates: dict  # by the letters that name the progressions
    header: bytes
    body: bytes
    start_marker: bytes = b""
    change: int = 0  # the progression change that it belongs to


def code_packet(bands, layer, rng):
    data = [piece for band in bands for piece in band.data(layer)]
    # An empty packet may say so at once, or block by block.
    if not data and rng.random() < 0.8:
        return b"\0", b""
    bits = "1" + "".join(bit for band in bands for bit in band.header_bits(layer, rng))
    return pack_terminated(bits, 1), b"".join(data)


def all_packets(tile, rng):
    style = tile.style
    for index, component in enumerate(tile.components):
        for resolution in range(component.coding.levels + 1):
            for (x, y), grids in component.precincts(resolution, style.layers, rng):
                bands = [PrecinctBand(grid) for grid in grids]
                position = max(y, tile.area[1]), max(x, tile.area[0])
                for layer in range(style.layers):
                    header, body = code_packet(bands, layer, rng)
                    coordinates = {"L": layer, "R": resolution, "C": index, "P": position}
                    yield Packet(coordinates, header + b"\xff\x92" * style.end_markers, body)


def everything(order, components):
    return 0, 0, 65535, 33, components, order


def ordered_packets(tile, rng):
    left, ordered = list(all_packets(tile, rng)), []
    changes = tile.style.changes or [everything(tile.style.progression, len(tile.components))]
    for number, (r0, c0, l1, r1, c1, order) in enumerate(changes):
        chosen, rest = [], []
        for packet in left:
            at = packet.coordinates
            (chosen if at["L"] < l1 and r0 <= at["R"] < r1 and c0 <= at["C"] < c1 else rest).append(packet)
            packet.change = number
        ordered += sorted(chosen, key=lambda packet, order=order: [packet.coordinates[k] for k in order])
        left = rest
    assert not left
    for number, packet in enumerate(ordered):
        # Scod only allows the marker: a packet may go without.
        if tile.style.start_markers and rng.random() < 0.9:
            packet.start_marker = pack(">HHH", 0xFF91, 4, number % 65536)
    return ordered
