"""One answer: the bytes depend on the picture and the options, and on nothing else."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from . import generate
from .api import Status
from .checks import assert_same, refused
from .encoding import BARE, Allocated, Buffered, CalledBack, Job, encode, encode_batch
from .generate_options import random_cuts, random_job, random_surface
from .writer import Channel, Picture


@pytest.mark.parametrize(
    ("seed", "size"),
    [(seed, None) for seed in range(150)] + [(seed, (150, 600)) for seed in range(150, 180)],
    ids=str,
)
def test_every_way_of_encoding(contexts, context, seed, size):
    job, rng = random_job(context, seed, size)
    expected = job.encode(context)
    for other in contexts:
        output = rng.choice([Allocated(), Buffered(len(expected)), CalledBack()])
        surface = random_surface(rng, job.source)
        if rng.random() < 0.5:
            assert job.encode(other, output, **surface) == expected, (other, surface)
        else:
            cuts = random_cuts(rng, job.picture.height)
            assert job.push(other, cuts, output, **surface) == expected, (other, surface, cuts)


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize("loss", [{}, {"quality": 60}, {"psnr": 38}, {"ratio": 12}], ids=str)
def test_any_number_of_threads_on_a_tall_picture(new_context, format, loss):
    source, wide = generate.picture((260, 1500), 3), new_context(threads=7)
    expected = encode(wide, source, format=format, threads=1, **loss)
    for threads in 2, 7:
        job = Job(source, format=format, threads=threads, **loss)
        assert job.encode(wide) == job.push(wide, range(97, 1500, 97)) == expected, threads


def test_a_push_of_no_rows_changes_nothing(context):
    job = Job(generate.picture((40, 30), 3))
    assert job.push(context, [0, 10, 10, 30]) == job.encode(context)


def test_a_batch_gives_each_file_and_fails_items_alone(contexts, context):
    jobs = [random_job(context, seed)[0] for seed in range(24)]
    expected = [job.encode(context) for job in jobs]
    for other in contexts:
        outputs = [(Allocated(), Buffered(len(file)), CalledBack())[i % 3] for i, file in enumerate(expected)]
        assert encode_batch(other, jobs, outputs) == (Status.OK, expected)
    jobs[5] = Job(generate.picture(), quality=101)
    status, results = encode_batch(context, jobs, [Allocated() for _ in jobs])
    assert status == results[5].status == Status.ERROR_ARGUMENT and "quality" in results[5].message
    assert results[:5] + results[6:] == expected[:5] + expected[6:]


def test_callers_share_a_context(context):
    jobs = [random_job(context, seed, (80, 200))[0] for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda job: job.encode(context), jobs)) == [job.encode(context) for job in jobs]


@pytest.fixture(scope="module")
def large_noise():
    """It codes to about 25 MB."""
    return Picture.of(
        np.random.default_rng(0).integers(0, 1 << 16, (1, 8000, 1500), np.uint16), [Channel(16)]
    )


@pytest.mark.parametrize("format", BARE)
@pytest.mark.parametrize(
    ("pushed", "memory_limit", "loss"),
    [(True, 0, {}), (False, 80 << 20, {}), (False, 80 << 20, {"ratio": 3}), (True, 80 << 20, {"ratio": 3})],
    ids=str,
)
def test_the_temporary_file(
    new_context, context, read_back, large_noise, monkeypatch, tmp_path, format, pushed, memory_limit, loss
):
    job = Job(large_noise, format=format, **loss)
    expected = job.encode(context)
    if pushed and not loss:
        assert_same(read_back(expected), large_noise.planes)
    limited = new_context(threads=2, memory_limit=memory_limit)

    def spill():
        return job.push(limited, range(500, 8000, 500), CalledBack()) if pushed else job.encode(limited)

    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert spill() == expected
    assert not list(tmp_path.iterdir())
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    with refused(Status.ERROR_IO, "temporary file in .*absent"):
        spill()
