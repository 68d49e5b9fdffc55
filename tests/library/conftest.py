import gc
from functools import cache, partial

import imagecodecs
import numpy as np
import pytest

from .api import Context, Failure, Status, View, ffi
from .checks import assert_same
from .drivers import Standin
from .gpu import Backend, Gpu
from .writer import Channel, Picture


@pytest.fixture(scope="session")
def lib(build_folder):
    return ffi.dlopen(str(build_folder / "src" / "libjet2k.so"))


@pytest.fixture(scope="session")
def new_context(lib):
    return partial(Context, lib)


@pytest.fixture(scope="session")
def contexts(new_context):
    """One thread on each instruction set that this CPU has, and then several threads on the best."""
    usable = [new_context("portable", threads=1)]
    for name in "neon", "avx2", "avx512":
        try:
            usable.append(new_context(name, threads=1))
        except Failure as failure:
            assert name in failure.message
    return [*usable, new_context(threads=3)]


@pytest.fixture(scope="session")
def context(contexts):
    return contexts[-1]


@pytest.fixture(scope="session")
def decode(contexts):
    """Decodes in every context, which must agree. The view is that of the components unless stated."""

    def decode_everywhere(source, view=View.COMPONENTS, **options):
        first = contexts[0].decode(source, view=view, **options)
        for context in contexts[1:]:
            other = context.decode(source, view=view, **options)
            assert (other.status, other.warnings) == (first.status, first.warnings), context
            assert_same(other.planes, first.planes, f"{context} against {contexts[0]}")
        return first

    return decode_everywhere


@pytest.fixture(scope="session")
def read_back(context):
    """The components of a file that must be flawless."""

    def decode_strictly(data, **options):
        decoded = context.decode(data, view=View.COMPONENTS, strict=True, **options)
        assert (decoded.status, decoded.warnings) == (Status.OK, 0), decoded.message
        return decoded.planes

    return decode_strictly


@pytest.fixture(scope="session")
def natural(data_folder):
    """A picture of the test data, or its top left corner."""

    @cache
    def read(name, side=None):
        samples = imagecodecs.png_decode((data_folder / "images" / f"{name}.png").read_bytes())
        planes = np.moveaxis(np.atleast_3d(samples)[:side, :side], 2, 0)
        bits = int(name.removesuffix("bit").rpartition("_")[2]) if name.endswith("bit") else 8
        return Picture.of(planes, [Channel(bits)] * len(planes))

    return read


@pytest.fixture(scope="session")
def standin_library(standin_path):
    """Once it is loaded, the library finds it by its name."""
    return Standin(standin_path)


@pytest.fixture
def standin(standin_library):
    """With its default settings. The test must leave nothing behind in it."""
    gc.collect()  # earlier tests may have left handles to the collector
    before = standin_library.live()
    standin_library.lib.standin_reset()
    yield standin_library
    standin_library.lib.standin_reset()
    gc.collect()
    assert standin_library.live() == before


@pytest.fixture
def new_cuda(lib, standin):
    return partial(Gpu, lib, Backend.CUDA)


@pytest.fixture(scope="session")
def new_gpu(request, lib, gpu_name):
    if gpu_name == "cuda":
        request.getfixturevalue("standin_library")
    return partial(Gpu, lib, Backend[gpu_name.upper()])


@pytest.fixture(scope="session")
def gpu(new_gpu):
    with new_gpu(threads=2) as context:
        yield context


@pytest.fixture
def printed_rows(capfd):
    """The profile rows that have been printed, as (kind, fields)."""

    def read():
        printed = capfd.readouterr()
        assert not printed.out
        rows = [line.split(" ") for line in printed.err.splitlines()]
        pairs = [(kind, [field.split("=") for field in fields]) for kind, *fields in rows]
        return [(kind, {k: int(v) if v.isdigit() else v for k, v in fields}) for kind, fields in pairs]

    return read
