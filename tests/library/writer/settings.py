"""What to write. Pairs are (x, y), and areas are (x0, y0, x1, y1) with the far edges excluded."""

from dataclasses import dataclass, field

PROGRESSIONS = ["LRCP", "RLCP", "RPCL", "PCRL", "CPRL"]


def shrink(area, step_x, step_y=None):
    """The standard's rule for every change of grid: all edges round up."""
    return tuple(-(-edge // step) for edge, step in zip(area, (step_x, step_y or step_x) * 2, strict=True))


def size_of(area):
    """As a numpy shape."""
    return area[3] - area[1], area[2] - area[0]


def intersect(a, b):
    return (*map(max, a[:2], b[:2]), *map(min, a[2:], b[2:]))


def within(inner, outer):
    """The index of `inner` in an array that covers `outer`."""
    x0, y0, x1, y1 = (edge - origin for edge, origin in zip(inner, outer[:2] * 2, strict=True))
    return slice(y0, y1), slice(x0, x1)


def cells(area, size, origin=(0, 0)):
    """The cells of a grid that touch `area`, uncut, as a list of rows."""
    if min(size_of(area)) <= 0:
        return []
    xs, ys = (range(area[i] - (area[i] - origin[i]) % size[i], area[i + 2], size[i]) for i in (0, 1))
    return [[(x, y, x + size[0], y + size[1]) for x in xs] for y in ys]


@dataclass(frozen=True)
class Channel:
    bits: int = 8
    signed: bool = False
    step: tuple = (1, 1)

    @property
    def low(self):
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def high(self):
        return self.low + (1 << self.bits) - 1

    @property
    def middle(self):
        return self.low + (1 << self.bits - 1)

    @property
    def depth_byte(self):
        return self.signed << 7 | self.bits - 1


@dataclass
class Picture:
    area: tuple
    channels: list
    planes: list
    tile_size: tuple = None
    tile_origin: tuple = (0, 0)

    def __post_init__(self):
        self.tile_size = self.tile_size or self.area[2:]

    @classmethod
    def of(cls, planes, channels=None, origin=(0, 0), **fields):
        """The first plane must not be subsampled."""
        height, width = planes[0].shape
        area = (*origin, origin[0] + width, origin[1] + height)
        return cls(area, channels or [Channel()] * len(planes), list(planes), **fields)

    @property
    def tiles(self):
        grid = cells(self.area, self.tile_size, self.tile_origin)
        return [intersect(cell, self.area) for row in grid for cell in row]


@dataclass(frozen=True)
class Coding:
    """How one component of one tile is coded."""

    levels: int = 2
    block: tuple = (64, 64)
    precincts: tuple = None  # exponents for each resolution, the lowest first
    causal: bool = False
    precision: int = None  # None: the 5/3 wavelet; else 9/7, with about this many bit-planes in each band
    derived: bool = False  # one step size gives all others
    tight: bool = False  # the 5/3 declares just the bit-planes that each band uses
    roi: bool = False  # random coefficients are shifted above all others
    placeholders: bool = False
    sets: int = 1  # at most so many HT sets in a block
    refined: bool = False  # blocks stop early, many of them with SigProp and MagRef passes


@dataclass
class Style:
    """How one tile is coded."""

    coding: Coding = Coding()
    overrides: dict = field(default_factory=dict)  # component -> Coding
    transform: bool = False
    layers: int = 1
    progression: str = "LRCP"
    # Each is (first resolution, first component, layer end, resolution end, component end, progression).
    changes: tuple = ()
    start_markers: bool = False
    end_markers: bool = False
    parts: int = 1

    def coding_of(self, component):
        return self.overrides.get(component, self.coding)
