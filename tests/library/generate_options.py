"""Random choices of pictures and of everything that the encoder can vary."""

import random

from . import generate
from .api import Layout
from .encoding import BlockStyle, Division, Format, Job, Progression, Switch, encode, is_ht, sample_types
from .writer import Channel
from .writer.settings import cells, intersect, shrink, size_of

OPENJPEG_BITS = 24
OUTERMOST = {
    Progression.LRCP: Division.LAYER,
    Progression.RLCP: Division.RESOLUTION,
    Progression.RPCL: Division.RESOLUTION,
    Progression.PCRL: 0,
    Progression.CPRL: Division.COMPONENT,
}


def random_size(rng, most=70):
    return tuple(rng.choice([rng.randint(1, 4), *[rng.randint(1, most)] * 4]) for _ in range(2))


def random_source(rng, depths=range(1, 32), size=None):
    def random_channel():
        step = (1, 1) if rng.random() < 0.7 else (rng.randint(1, 4), rng.randint(1, 4))
        return Channel(rng.choice(depths), rng.random() < 0.3, step)

    channels = [random_channel()] * rng.choice([1, 1, 2, 3, 3, 4])
    channels += [random_channel() for _ in range(rng.choice([0, 0, 0, 1, 2, 5]))]
    content = rng.choice(generate.CONTENTS + generate.CONTENTS[:3])
    return generate.picture(size or random_size(rng), channels, content, seed=rng.getrandbits(32))


def random_region(rng, size):
    x, y = (rng.randrange(side) for side in size)
    return x, y, rng.randint(1, size[0] - x), rng.randint(1, size[1] - y)


def random_options(rng, source, format=None, levels=(*range(7), *range(7), 8, 16, 31, 32), most_tiles=4):
    """Valid ones, with no loss and no region of interest. About half are left to their defaults."""
    format, size = rng.choice(list(Format)) if format is None else format, source.area[2:]
    levels, progression = rng.choice(levels), rng.choice(list(Progression))
    choices = {
        "tile": tuple(rng.randint(-(-side // most_tiles), side + 3) for side in size),
        "block": rng.choice(generate.BLOCKS),
        "levels": levels,
        "block_style": BlockStyle.CAUSAL if is_ht(format) else rng.randrange(64),
        "layers": 1 if is_ht(format) else rng.randint(2, 5),
        "start_of_packet_markers": True,
        "end_of_header_markers": True,
        "tile_part_lengths": rng.choice(list(Switch)),
        "packet_lengths": rng.choice(list(Switch)),
        "component_transform": Switch.OFF,
        "comment": bytes(rng.choices(b"abc \xe9", k=rng.randint(1, 40))),
    }
    options = {name: value for name, value in choices.items() if rng.random() < 0.5}
    if "levels" in options and rng.random() < 0.6:
        count = rng.randint(1, min(levels, 6) + 1)
        options["precincts"] = [(2 << rng.randrange(8), 2 << rng.randrange(8)) for _ in range(count)]
    if options.get("layers", 1) > 1 and rng.random() < 0.5:
        options["layer_ratios"] = sorted(rng.sample(range(2, 200), options["layers"] - 1), reverse=True)
    if rng.random() < 0.7:
        packets = options.get("layers", 1) * (options.get("levels", 5) + 1) * len(source.channels)
        any_division = packets <= 255 and "precincts" not in options  # a tile has at most 255 parts
        division = rng.randrange(8) if any_division else OUTERMOST[progression]
        options.update(progression=progression, tile_parts=rng.choice([0, division]))
    return {"format": format, **options}


def tile_areas(source, options):
    rows = cells(source.area, options.get("tile", source.area[2:]))
    return [intersect(cell, source.area) for row in rows for cell in row]


def openjpeg_reads(source, options):
    """False for the valid files that OpenJPEG gets wrong."""
    bits = max(channel.bits for channel in source.channels)
    has_empty_tile = any(
        all(0 in size_of(shrink(area, *channel.step)) for channel in source.channels)
        for area in tile_areas(source, options)
    )
    # Version 2.5.0 overflows when it steps through such precincts; 2.5.4 does not.
    by_position = options.get("progression", Progression.RPCL) >= Progression.RPCL
    if bits > OPENJPEG_BITS or has_empty_tile or (by_position and options.get("levels", 0) >= 15):
        return False
    # It holds 30 bit-planes, and leaves the shift out when it counts the planes before bypass starts.
    plain_classic = not is_ht(options["format"]) and not options.get("block_style", 0) & BlockStyle.BYPASS
    return "region_of_interest" not in options or (plain_classic and bits <= 10)


def random_loss(rng):
    """Of the kinds that every picture can meet, which a cap is not."""
    return rng.choice(
        [
            {"quality": rng.randint(1, 100)},
            {"qstep": 2 ** rng.uniform(-16, 0)},
            {"psnr": rng.uniform(15, 70)},
        ]
    )


def random_job(context, seed, size=None):
    rng = random.Random(seed)
    goal = rng.choice(["lossless", "lossless", "lossy", "lossy", "cap", "cap", "interest"])
    depths = rng.choice([[8], range(1, 17), range(1, 17 if goal == "interest" else 32)])
    source = random_source(rng, depths, size and (rng.randint(*size), rng.randint(*size)))
    options = random_options(rng, source)
    if size:
        options.pop("precincts", None)  # tiny ones only make this slow
    if goal == "lossy":
        options.update(random_loss(rng))
    elif goal == "interest":
        options["region_of_interest"] = random_region(rng, source.area[2:])
    elif goal == "cap":
        options.pop("layer_ratios", None)
        least, most = (len(encode(context, source, **options, qstep=step)) for step in (1, 2**-9))
        options["size"] = least + rng.randint(50, 50 + abs(most - least))
    return Job(source, **options), rng


def random_cuts(rng, height):
    count = min(height - 1, rng.choice([0, 1, 5, 200]))
    return sorted(rng.sample(range(1, height), count))


def random_surface(rng, source):
    layout = rng.choice([*Layout, None])
    return {
        "sample": rng.choice(sample_types(source.channels)),
        "layout": layout,
        "padding": rng.choice([0, 5]),
    }
