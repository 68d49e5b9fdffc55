"""On worker processes of a local cluster, which the tests share since it is slow to start."""

import os
import runpy
import signal

import dask.array
import jet2k
import numpy as np
import pytest
import zarr
from distributed import Client, LocalCluster
from jet2k.numcodecs import Jet2k as NumcodecsCodec
from jet2k.zarr import Jet2k as ZarrCodec

from . import EXAMPLES
from .pictures import noise, photo

pytestmark = pytest.mark.unsanitized
recode_archive = runpy.run_path(str(EXAMPLES / "recode_archive.py"))["recode_archive"]


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its HTTP port is otherwise fixed
            local_directory=str(tmp_path_factory.mktemp("dask")),
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_lazy_array(client, tmp_path):
    (tmp_path / "photo.jph").write_bytes(jet2k.encode(photo()))
    blocks = dask.array.from_array(jet2k.open(tmp_path / "photo.jph"), chunks=(25, 40, 3))
    np.testing.assert_array_equal(client.compute(blocks).result(), photo(), strict=True)


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_codecs(zarr_format, client, tmp_path):
    data = noise((4, 40, 50), np.int16)
    codecs = (
        {"compressors": None, "serializer": ZarrCodec()}
        if zarr_format == 3
        else {"compressors": NumcodecsCodec()}
    )
    array = zarr.create_array(
        tmp_path, shape=data.shape, dtype=data.dtype, chunks=(2, 32, 32), zarr_format=zarr_format, **codecs
    )
    dask.array.store(dask.array.from_array(data, array.chunks), array, lock=False, scheduler=client)
    np.testing.assert_array_equal(client.compute(dask.array.from_zarr(array)).result(), data)


def test_archive_survives_a_killed_worker(client, tmp_path):
    source, target, evidence = tmp_path / "source", tmp_path / "target", tmp_path / "killed"
    pictures = {f"box{index % 3}/scan.{index:03}": photo() + index for index in range(12)}
    for name, picture in pictures.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / f"{name}.jp2").write_bytes(jet2k.encode(picture, format="jp2"))
    (source / "cut.jp2").write_bytes(jet2k.encode(photo(), format="jp2")[:2000])

    def die_in_the_first_write():
        def fsync(descriptor, original=os.fsync):
            try:
                evidence.touch(exist_ok=False)
            except FileExistsError:
                return original(descriptor)
            os.ftruncate(descriptor, 100)
            os.kill(os.getpid(), signal.SIGKILL)

        os.fsync = fsync

    client.run(die_in_the_first_write)
    failures = recode_archive(client, source, target)

    assert evidence.exists()
    assert list(failures) == [source / "cut.jp2"] and isinstance(failures[source / "cut.jp2"], jet2k.Error)
    written = {str(path.relative_to(target)) for path in target.rglob("*")}
    assert written == {"box0", "box1", "box2", *(f"{name}.jph" for name in pictures)}
    for name, picture in pictures.items():
        assert jet2k.info(target / f"{name}.jph").coder == "HT"
        np.testing.assert_array_equal(jet2k.decode(target / f"{name}.jph"), picture)

    kept, lost = target / "box0/scan.000.jph", target / "box1/scan.001.jph"
    kept.write_bytes(b"not to be harmed")
    lost.unlink()
    recode_archive(client, source, target)
    assert kept.read_bytes() == b"not to be harmed" and lost.exists()


def test_archive_with_clashing_names_is_refused(tmp_path):
    for name in "scan.jp2", "scan.j2k":
        (tmp_path / name).touch()
    with pytest.raises(ValueError, match="would both become"):
        recode_archive(None, tmp_path, tmp_path / "target")
    assert not (tmp_path / "target").exists()
