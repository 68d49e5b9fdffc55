"""A tile taken apart into bands, precincts and blocks, and put together again as a decoder must."""

from struct import pack

import numpy as np

from . import transforms
from .block import Block
from .settings import cells, intersect, shrink, size_of, within


def bit_length(values):
    return int(np.abs(values).max(initial=0)).bit_length()


class Band:
    def __init__(self, values, area, resolution, gain, bits, coding):
        self.area, self.resolution, self.blocks, self.step = area, resolution, [], None
        if coding.precision is None:
            self.exponent = min(bit_length(values) if coding.tight else bits + gain, 31)
        else:
            self.exponent = coding.precision + coding.levels - max(resolution - 1, 0)
            self.mantissa = 77 * coding.precision
            if not coding.derived:
                self.exponent = coding.precision + (resolution + gain) % 3
                self.mantissa = (701 * resolution + 331 * gain) % 2048
            self.step = 2.0 ** (bits + gain - self.exponent) * (1 + self.mantissa / 2048)
            values = np.trunc(values / self.step).astype(np.int64)
        self.values = values

    def reconstruct(self, layers, shift):
        doubled = np.zeros_like(self.values)
        for block in self.blocks:
            doubled[block.place] = block.doubled(layers)
        if self.step:
            return np.sign(self.values) * doubled * (self.step / 2)
        magnitudes = doubled >> 1
        return np.sign(self.values) * np.where(magnitudes >> shift, magnitudes >> shift, magnitudes)


class TileComponent:
    def __init__(self, samples, area, channel, coding, rng):
        self.channel, self.coding, self.bands = channel, coding, []
        self.areas = [shrink(area, 1 << level) for level in range(coding.levels, -1, -1)]
        for resolution in range(coding.levels, 0, -1):
            area = self.areas[resolution]
            samples, *details = transforms.analyse(samples, area)
            for values, (x, y) in zip(details[::-1], transforms.ORIENTATIONS[:0:-1], strict=True):
                band_area = shrink((area[0] - x, area[1] - y, area[2] - x, area[3] - y), 2)
                self.bands.insert(0, Band(values, band_area, resolution, x + y, channel.bits, coding))
        self.bands.insert(0, Band(samples, self.areas[0], 0, 0, channel.bits, coding))
        self.guard = max(1, *(bit_length(band.values) + 1 - band.exponent for band in self.bands))
        self.shift = max(bit_length(band.values) for band in self.bands) if coding.roi else 0
        if coding.roi:
            generator = np.random.default_rng(rng.getrandbits(32))
            for band in self.bands:
                band.values = band.values << self.shift * generator.integers(0, 2, band.values.shape)

    def planes_of(self, band):
        return self.guard + band.exponent - 1 + self.shift

    def precincts(self, resolution, layers, rng):
        """Yields each one's corner on the reference grid, and for each band its rows of blocks."""
        size = [1 << e for e in (self.coding.precincts[resolution] if self.coding.precincts else (15, 15))]
        scale = [step << self.coding.levels - resolution for step in self.channel.step]
        for row in cells(self.areas[resolution], size):
            for cell in row:
                share = shrink(cell, 2 if resolution else 1)
                bands = [band for band in self.bands if band.resolution == resolution]
                grids = [self.code_blocks(band, intersect(share, band.area), layers, rng) for band in bands]
                yield (cell[0] * scale[0], cell[1] * scale[1]), [grid for grid in grids if grid]

    def code_blocks(self, band, area, layers, rng):
        def code(cell):
            place = within(intersect(cell, area), band.area)
            band.blocks.append(Block(band.values, place, self.planes_of(band), self.coding, layers, rng))
            return band.blocks[-1]

        return [[code(cell) for cell in row] for row in cells(area, self.coding.block)]

    def reconstruct(self, reduce, layers):
        kept = self.coding.levels - reduce
        samples, *details = (band.reconstruct(layers, self.shift) for band in self.bands[: 3 * kept + 1])
        for level in range(kept):
            samples = transforms.synthesise([samples, *details[3 * level :][:3]], self.areas[level + 1])
        return samples

    def coding_fields(self):
        """The precinct flag, and then what COD and COC have in common."""
        coding = self.coding
        block = (side.bit_length() - 3 for side in coding.block)
        fields = [bool(coding.precincts), coding.levels, *block, 0x40 | 8 * coding.causal]
        return bytes([*fields, coding.precision is None, *(y << 4 | x for x, y in coding.precincts or ())])

    def quantisation_fields(self):
        if self.coding.precision is None:
            return bytes([self.guard << 5, *(band.exponent << 3 for band in self.bands)])
        steps = [pack(">H", band.exponent << 11 | band.mantissa) for band in self.bands]
        style, steps = (1, steps[:1]) if self.coding.derived else (2, steps)
        return bytes([self.guard << 5 | style]) + b"".join(steps)


class Tile:
    def __init__(self, picture, area, style, rng):
        self.area, self.style = area, style
        areas, planes = [shrink(area, *channel.step) for channel in picture.channels], []
        for index, (channel, plane) in enumerate(zip(picture.channels, picture.planes, strict=True)):
            dtype = np.int64 if style.coding_of(index).precision is None else np.float64
            samples = plane[within(areas[index], shrink(picture.area, *channel.step))]
            assert samples.shape == size_of(areas[index])
            planes.append(samples.astype(dtype) - channel.middle)
        if style.transform:
            planes[:3] = transforms.decorrelate(*planes[:3])
        self.components = [
            TileComponent(planes[index], areas[index], channel, style.coding_of(index), rng)
            for index, channel in enumerate(picture.channels)
        ]

    def reconstruct(self, reduce, layers):
        planes = [component.reconstruct(reduce, layers) for component in self.components]
        if self.style.transform:
            planes[:3] = transforms.correlate(*planes[:3])
        channels = (component.channel for component in self.components)
        return [np.clip(plane + c.middle, c.low, c.high) for plane, c in zip(planes, channels, strict=True)]
