"""Seeded pictures, and random choices of everything that a codestream can vary."""

import random
from dataclasses import replace

import numpy as np

from .writer import Channel, Coding, Picture, Stream, Style
from .writer.packets import everything
from .writer.settings import PROGRESSIONS, shrink, size_of

CONTENTS = "photo", "noise", "blocky", "checkers", "sparse", "lowest", "highest"
BLOCKS = [(1 << x, 1 << y) for x in range(2, 11) for y in range(2, 13 - x)]


def samples(shape, channel=None, content="photo", seed=0):
    channel, generator = channel or Channel(), np.random.default_rng(seed)
    y, x = np.indices(shape)
    if content == "photo":
        fx, fy, phase = generator.uniform(0.02, 0.2, 3)
        waves = np.sin(fx * x + 30 * phase) * np.cos(fy * y) + (x * fy > y * fx) * 0.6 - 0.3
        level = np.clip(0.5 + 0.36 * waves + generator.normal(0, 0.015, shape), 0, 1)
    elif content == "noise":
        level = generator.random(shape)
    elif content == "blocky":  # two levels in runs, which drives every lifting sum to its limit
        level = generator.integers(0, 2, shape)[y // generator.integers(1, 5), x // generator.integers(1, 5)]
    elif content == "checkers":
        level = (x + y + generator.integers(2)) % 2
    elif content == "sparse":
        level = np.where(generator.random(shape) < 0.02, generator.random(shape), 0.5)
    else:
        level = np.full(shape, content == "highest")
    return channel.low + np.floor(level * float(channel.high - channel.low) + 0.5).astype(np.int64)


def picture(size=(45, 37), channels=1, content="photo", origin=(0, 0), seed=0, **tiling):
    channels = [Channel()] * channels if isinstance(channels, int) else channels
    area = (*origin, origin[0] + size[0], origin[1] + size[1])
    shapes = [size_of(shrink(area, *channel.step)) for channel in channels]
    planes = [samples(shapes[i], channel, content, (seed, i)) for i, channel in enumerate(channels)]
    return Picture(area, channels, planes, **tiling)


def random_tiling(rng, size, most_tiles=3):
    origin = rng.choice([(0, 0), (rng.randrange(70), rng.randrange(70))])
    if rng.random() < 0.4:
        return {"origin": origin}
    tile_size = [rng.randint(-(-side // most_tiles), side) for side in size]
    tile_origin = [rng.randint(max(0, at - side + 1), at) for at, side in zip(origin, tile_size, strict=True)]
    return {"origin": origin, "tile_size": tuple(tile_size), "tile_origin": tuple(tile_origin)}


def random_picture(rng, size, depths):
    def random_channel():
        step = (1, 1) if rng.random() < 0.6 else tuple(min(rng.randint(1, 4), side) for side in size)
        return Channel(rng.choice(depths), rng.random() < 0.3, step)

    channels = [random_channel()] * rng.choice([1, 3]) + [random_channel() for _ in range(rng.randrange(3))]
    content = rng.choice(CONTENTS[:5])
    return picture(size, channels, content, seed=rng.getrandbits(32), **random_tiling(rng, size))


def random_coding(rng, levels, precision, **fields):
    levels = rng.choice(levels)
    sizes = [(rng.randint(2 * bool(r), 6), rng.randint(2 * bool(r), 6)) for r in range(levels + 1)]
    return Coding(
        levels=levels,
        block=rng.choice([(64, 64), (32, 32), (8, 8), rng.choice(BLOCKS)]),
        precincts=rng.choice([None, tuple(sizes)]),
        causal=rng.random() < 0.3,
        precision=precision and rng.randint(4, precision),
        derived=rng.random() < 0.3,
        tight=rng.random() < 0.3,
        **fields,
    )


def random_changes(rng, components, layers):
    """They overlap, and the last takes whatever is left."""
    changes = []
    for _ in range(rng.randint(1, 4)):
        r0, c0 = rng.randrange(3), rng.randrange(components)
        ends = rng.randint(1, layers), rng.randint(r0 + 1, 6), rng.randint(c0 + 1, components)
        changes.append((r0, c0, *ends, rng.choice(PROGRESSIONS)))
    return (*changes, everything(rng.choice(PROGRESSIONS), components))


def random_style(rng, channels, most_layers, **coding):
    layers = rng.randint(1, most_layers)
    return Style(
        coding=random_coding(rng, **coding),
        overrides={c: random_coding(rng, **coding) for c in range(len(channels)) if rng.random() < 0.2},
        transform=channels[:3] == channels[:1] * 3 and rng.random() < 0.7,
        layers=layers,
        progression=rng.choice(PROGRESSIONS),
        changes=random_changes(rng, len(channels), layers) if rng.random() < 0.3 else (),
        start_markers=rng.random() < 0.3,
        end_markers=rng.random() < 0.3,
        parts=rng.choice([1, 1, 2, 5]),
    )


def random_stream(seed, size=None, depths=range(1, 32), levels=range(6), precision=None, layers=3, **coding):
    rng = random.Random(seed)
    source = random_picture(rng, size or (rng.randint(1, 48), rng.randint(1, 48)), depths)

    def style():
        return random_style(rng, source.channels, layers, levels=levels, precision=precision, **coding)

    common = style()
    own = {t: rng.choice([style(), replace(common, coding=style().coding)]) for t in range(len(source.tiles))}
    return Stream(
        source,
        common,
        {tile: own[tile] for tile in own if rng.random() < 0.3},
        packed=rng.choice([None, None, None, "PPM", "PPT"]),
        shuffle=rng.random() < 0.5,
        lengths=rng.choice(["", "", "TLM", "PLT", "TLM PLT"]),
        seed=seed,
    )
