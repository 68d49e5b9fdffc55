"""The picture and its tiles may start anywhere on the reference grid."""

import random

import pytest

from . import generate
from .api import Status, View
from .checks import assert_same, psnr, refused
from .encoding import BARE, Format, Job, encode
from .generate_options import random_cuts, random_surface
from .writer import Channel


@pytest.mark.parametrize("seed", range(60))
def test_origins(context, read_back, seed):
    rng = random.Random(seed)
    size = rng.randint(4, 90), rng.choice([rng.randint(4, 90), 700])
    source = generate.random_picture(rng, size, range(1, 17))
    x, y = source.tile_origin
    tiling = {"tile": source.tile_size, "tile_origin_x": x, "tile_origin_y": y}
    job = Job(source, format=rng.choice(list(Format)), levels=rng.randrange(6), **tiling)
    data = job.encode(context, **random_surface(rng, source))
    assert_same(read_back(data), source.planes)
    assert job.push(context, random_cuts(rng, size[1])) == data
    with context.open(data) as image:
        info = image.info
        assert (info.origin_x, info.origin_y, info.tile_origin_x, info.tile_origin_y) == (
            *source.area[:2],
            x,
            y,
        )


def test_a_psnr_at_an_origin_holds_for_pushed_rows(context, read_back):
    source = generate.picture((1500, 700), [Channel(), Channel(step=(2, 2))], origin=(1001, 77))
    job = Job(source, psnr=40, threads=1)
    data = job.push(context, [1, 350])
    assert 40 <= psnr(read_back(data), source) < 40.3
    assert data == job.encode(context)


@pytest.mark.parametrize("options", [{"tile_origin_x": 21}, {"tile": (20, 64)}])
def test_the_first_tile_holds_the_origin(context, options):
    with refused(Status.ERROR_ARGUMENT, "first tile"):
        encode(context, generate.picture(origin=(20, 3)), **options)


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize("loss", [{}, {"psnr": 40}], ids=["lossless", "psnr"])
def test_a_plane_with_rows_but_no_columns(context, format, loss):
    source = generate.picture((1, 40), [Channel(), Channel(step=(2, 1))], origin=(1, 0))
    job = Job(source, format=format, **loss)
    data = job.encode(context)
    assert job.push(context, [7]) == data
    decoded = context.decode(data, view=View.COMPONENTS).planes
    assert psnr(decoded, source) >= 40 if loss else (decoded[0] == source.planes[0]).all()
