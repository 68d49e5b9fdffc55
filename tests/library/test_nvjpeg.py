"""JPEG for CUDA surfaces, against the stand-in for nvJPEG."""

import ctypes.util
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from . import jpeg
from .api import CANARY, Batch, Buffer, Layout, Sample, Status, View
from .checks import refused
from .drivers import CU_STREAM_NON_BLOCKING, Driver, address, ffi
from .gpu import Backend
from .jpeg import APP0, DHT, DQT, EOI, SOI, cjpeg, edited

HARDWARE, HYBRID = "nvjpeg_hardware", "nvjpeg_hybrid"
REPEATS_CHROMA, OVERRUNS_ROWS, IGNORES_ADOBE, WRITES_NOTHING = 1, 2, 4, 8
ALLOCATOR_FAILURE, EXECUTION_FAILED, INTERNAL_ERROR = 5, 6, 8
REGION = {"region": (9, 5, 50, 40)}


@pytest.fixture(scope="session")
def nvjpeg_library(standin_library, nvjpeg_path):
    return Driver(nvjpeg_path)


@pytest.fixture
def new(nvjpeg_library, new_cuda, monkeypatch, capfd):
    monkeypatch.setenv("J2K_GPU_ROUTE_PROFILE", "1")
    return lambda: new_cuda(threads=2)


@pytest.fixture
def cuda(new):
    with new() as context:
        yield context


def decode_batch(gpu, requests, on_device, surface):
    """The reports, and each item's bytes."""
    sizes = []
    for source, options in requests:
        with gpu.open(source) as image:
            sizes.append(image.shape(**options).size * 2 + 61 * 3 * surface.get("row_pitch", 0))
    buffers = [gpu.buffer(size) if on_device else Buffer(size) for size in sizes]
    batch = Batch(
        gpu,
        [
            (source, {**options, "backend": options.get("backend", 0) * on_device})
            for source, options in requests
        ],
    )
    batch.decode([{**buffer.fields, **surface} for buffer in buffers])
    samples = [buffer.bytes.astype(int) for buffer in buffers]
    for buffer in buffers if on_device else ():
        buffer.close()
    return batch.reports(), samples


@pytest.fixture
def reasons(printed_rows):
    """Decodes to the device, compares with the CPU, and returns the reasons of the routes."""

    def run(gpu, requests, **surface):
        expected_reports, expected = decode_batch(gpu, requests, False, surface)
        printed_rows()
        reports, found = decode_batch(gpu, requests, True, surface)
        rows = [row for _, row in printed_rows()]
        assert reports == expected_reports
        for row, got, wanted in zip(rows, found, expected, strict=True):
            by_nvjpeg = row["reason"] in (HARDWARE, HYBRID)
            assert (row["path"], row["decision"]) == (("cuda", "device") if by_nvjpeg else ("cpu", "upload"))
            assert np.abs(got - wanted).max() <= (3 if by_nvjpeg else 0), row
        return [row["reason"] for row in rows]

    return run


@pytest.mark.parametrize(
    "surface", [{}, {"layout": Layout.PLANAR}, {"row_pitch": 301}, {"row_pitch": 99, "layout": Layout.PLANAR}]
)
@pytest.mark.parametrize("hardware", [0, 1])
def test_every_sampling_and_output(cuda, standin, reasons, surface, hardware):
    standin["nvjpeg_hardware"] = hardware
    kinds = ["-grayscale", "-rgb", "-restart 2B", *(f"-sample {s}" for s in ("1x1", "2x1", "1x2", "4x1"))]
    requests = [
        (kind, options)
        for kind in kinds
        for options in ({}, {"view": View.RGB, "components": [2, 1, 0], "backend": Backend.CUDA}, REGION)
    ]
    requests += [
        ("", {"view": View.GRAY}),
        ("-grayscale", {"view": View.RGB}),
        ("", {"view": View.COMPONENTS}),
    ]
    assert reasons(cuda, [(cjpeg(kind), options) for kind, options in requests], **surface) == [
        HARDWARE if hardware and "4x1" not in kind and options != REGION else HYBRID
        for kind, options in requests
    ]


def test_the_rest_goes_to_the_cpu_with_a_reason(cuda, reasons):
    cases = [
        (cjpeg(), {"reduce": 1}, "reduction"),
        (cjpeg(), {}, HARDWARE),
        (cjpeg(), {"view": View.RGBA}, "view"),
        (cjpeg(), {"components": [1]}, "view"),
        (cjpeg(), {"view": View.COMPONENTS, **REGION}, "view"),
        (cjpeg("-sample 1x1"), {"view": View.COMPONENTS}, "view"),
        (cjpeg("-rgb"), {"view": View.GRAY}, "view"),
        (cjpeg("-rgb"), {"ycbcr": True}, "jpeg_components"),
        (cjpeg(), {"strict": True}, "strict"),
        (cjpeg("-progressive"), {}, "several_scans"),
        (cjpeg("-arithmetic"), {}, "jpeg_process"),
        (cjpeg("-sample 3x2"), {}, "jpeg_components"),
        (cjpeg("-sample 2x1,2x1,2x1"), {}, "jpeg_components"),
        (jpeg.adobe_cmyk(jpeg.picture(channels=4), "CMYK"), {}, "jpeg_components"),
        (cjpeg(), {"backend": Backend.CPU}, "named_backend"),
        (cjpeg(), {"backend": Backend.CUDA}, HARDWARE),
    ]
    assert reasons(cuda, [case[:2] for case in cases]) == [case[2] for case in cases]
    assert reasons(cuda, [(cjpeg(), {})], type=Sample.U16) == ["sample_type"]


def as_tile(data):
    tables = SOI + b"".join(found for found in jpeg.split(data)[0] if found[1] in (DQT, DHT)) + EOI
    return edited(data, remove=[DQT, DHT, APP0, APP0 + 14]), tables


def test_tiles_with_different_tables_share_a_batch(cuda, standin, reasons, tmp_path):
    (tmp_path / "a.jpg").write_bytes(cjpeg())
    tiles = [as_tile(cjpeg(kind)) for kind in ("-quality 30", "-quality 90 -optimize", "-rgb")]
    sources = [*tiles, (jpeg.Callback(tiles[0][0]), tiles[0][1]), tmp_path / "a.jpg"]
    for _ in range(2):
        standin["nvjpeg_batches"] = 0
        assert reasons(cuda, [(source, {}) for source in sources]) == [HARDWARE] * 5
    assert standin["nvjpeg_batches"] == 1


def test_nvjpeg_gets_no_other_frame_than_the_one_that_was_opened(cuda, printed_rows):
    small, taller = cjpeg(), cjpeg("", 83, 62)
    changing = jpeg.Callback(small.ljust(2 * len(small), b"\0"))
    cases = (changing, Status.ERROR_IO, "changed"), ((small, taller), Status.ERROR_DAMAGED, "hold a picture")
    for source, status, cause in cases:
        with cuda.open(source) as image, cuda.buffer(image.shape().size) as buffer:
            changing.data = taller.ljust(changing.size, b"\0")
            with refused(status, cause):
                image.decode_into(buffer.fields)
            assert (buffer.bytes == CANARY).all()
        assert [row["reason"] for _, row in printed_rows()] == ["irregular_file"]


def test_damaged_files_get_the_cpu_s_statuses_and_samples(cuda, reasons):
    whole, restarted = cjpeg(), cjpeg("-restart 2B")
    cases = [
        (whole, HARDWARE),
        (whole[:-700], "irregular_file"),
        (whole[:-2], "irregular_file"),
        (whole[:-1], "irregular_file"),
        (whole + b"trailer", HARDWARE),
        (whole[:-700] + EOI, "nvjpeg_failed"),
        (whole[:-700] + b"\xff\xd3" + whole[-698:], "irregular_file"),
        (restarted[:-700] + EOI, "irregular_file"),
        (restarted.replace(b"\xff\xd2", b"\xff\xd3"), "irregular_file"),
        (jpeg.with_size(whole, 1000, 1000), "irregular_file"),
        (restarted, HARDWARE),
    ]
    assert reasons(cuda, [(data, {}) for data, _ in cases]) == [reason for _, reason in cases]


@pytest.mark.parametrize(
    ("flaw", "spared"),
    [
        (REPEATS_CHROMA, [0, 1, 1]),
        (IGNORES_ADOBE, [1, 0, 1]),
        (OVERRUNS_ROWS, [0] * 3),
        (WRITES_NOTHING, [0] * 3),
    ],
)
def test_a_back_end_gets_only_what_it_does_right(new, standin, reasons, flaw, spared):
    requests = [(cjpeg(kind), {}) for kind in ("", "-rgb", "-grayscale")]
    for flaws, otherwise in (flaw, HYBRID), (flaw | flaw << 8, "nvjpeg_wrong_answer"):
        standin["nvjpeg_flaws"] = flaws
        with new() as gpu:
            assert reasons(gpu, requests) == [HARDWARE if is_spared else otherwise for is_spared in spared]


def test_a_batch_that_does_not_fit_is_halved(cuda, standin, reasons):
    standin["nvjpeg_largest_batch"] = 3
    assert reasons(cuda, [(cjpeg(seed=seed % 3), {}) for seed in range(11)]) == [HARDWARE] * 11


def test_a_tensor_of_more_pictures_than_a_batch_holds(cuda, standin):
    files = [cjpeg("", 8, 8, seed) for seed in range(3)]
    status, places = cuda.tensor(
        Batch(cuda, [(data, {}) for data in files] * 400), (8, 8, 3), Sample.U8, Layout.PLANAR, 192
    )
    expected = np.reshape([cuda.decode(data).planes for data in files] * 400, (-1, 192))
    assert status == Status.OK and np.abs(places.astype(int) - expected).max() <= 3
    assert (standin["nvjpeg_batches"], standin["nvjpeg_pictures"]) == (3, 1201)


@pytest.mark.parametrize(
    ("failure", "status"),
    [
        (ALLOCATOR_FAILURE, Status.ERROR_MEMORY),
        (INTERNAL_ERROR, Status.ERROR_DEVICE),
        (EXECUTION_FAILED, Status.OK),
    ],
)
def test_a_failure_of_any_call_has_its_status_and_passes(new, standin, failure, status):
    requests, seen = [(cjpeg(), REGION)], set()
    standin["nvjpeg_failure"] = failure
    for call in range(1, 15):
        with new() as gpu:
            (expected,) = decode_batch(gpu, requests, False, {})[1]
            standin["nvjpeg_fail_call"] = call
            for is_first in True, False:
                (report,), (found,) = decode_batch(gpu, requests, True, {})
                assert report.status in (Status.OK, status * is_first), report.message
                assert "nvjpeg" in report.message if report.status else np.abs(found - expected).max() <= 3
                seen.add(report.status)
                last_was_reached, standin["nvjpeg_fail_call"] = standin["nvjpeg_fail_call"] <= 0, 0
                assert not (is_first and call == 14 and last_was_reached)
    assert seen == {Status.OK, status}


def test_a_lost_device_fails_every_item(cuda, standin):
    with cuda.buffer(83 * 61 * 3) as buffer:
        batch = Batch(cuda, [(cjpeg(), {}), (cjpeg(), {"reduce": 1}), (cjpeg(), {})])
        assert batch.decode([buffer.fields] * 3) == Status.OK
        standin["lose_device"] = 3
        batch.decode([buffer.fields] * 3)
        assert [report.status for report in batch.reports()] == [Status.ERROR_DEVICE] * 3


@pytest.mark.parametrize("hardware", [0, 1])
def test_the_work_follows_the_caller_s_stream_and_is_complete(cuda, standin, hardware):
    standin["nvjpeg_hardware"] = hardware
    size = 83 * 61 * 3
    with cuda.buffer(size) as buffer, cuda.open(cjpeg()) as image:
        image.decode_into(buffer.fields)
        expected = buffer.bytes
        standin.call("cuCtxPushCurrent_v2", standin.get("cuDevicePrimaryCtxRetain", "void *", 0))
        stream = standin.get("cuStreamCreate", "void *", CU_STREAM_NON_BLOCKING)
        start = int(ffi.cast("uintptr_t", buffer.data)) + buffer.fields["offset"]
        standin.call("cuMemsetD8Async", start, 7, size, stream)
        image.decode_into({**buffer.fields, "stream": address(stream)})
        assert standin["queued"] == 0
        standin.call("cuStreamDestroy_v2", stream)
        standin.get("cuCtxPopCurrent_v2", "void *")
        standin.call("cuDevicePrimaryCtxRelease_v2", 0)
        assert np.array_equal(buffer.bytes, expected)


def test_threads_share_a_context_and_its_sessions_are_reused(cuda, standin):
    def decode(seed):
        return decode_batch(cuda, [(cjpeg(seed=seed % 3), {})] * 4, True, {})[1]

    expected = [decode(seed) for seed in range(3)]
    of_one_session = standin["live_nvjpeg_objects"]
    with ThreadPoolExecutor(3) as pool:
        assert np.array_equal(list(pool.map(decode, range(24))), expected * 8)
    assert 0 < standin["live_nvjpeg_objects"] <= 3 * of_one_session


WITHOUT_THE_LIBRARY = """
import sys
from library import api, drivers, gpu, jpeg
driver = drivers.Standin(sys.argv[1])
with gpu.Gpu(api.ffi.dlopen(sys.argv[2]), gpu.Backend.CUDA) as cuda, cuda.open(jpeg.cjpeg()) as image:
    with cuda.buffer(image.shape().size) as buffer:
        image.decode_into({**buffer.fields, "layout": api.Layout.PLANAR}, backend=cuda.backend)
        assert buffer.bytes.tobytes() == gpu.planar_bytes(image.decode())
"""


def test_without_the_library_the_cpu_uploads(nvjpeg_library, standin_path, build_folder):
    if ctypes.util.find_library("nvjpeg"):
        pytest.skip("this machine has the real nvJPEG")
    command = [sys.executable, "-c", WITHOUT_THE_LIBRARY, standin_path, build_folder / "src" / "libjet2k.so"]
    environment = {**os.environ, "J2K_GPU_ROUTE_PROFILE": "1", "LD_LIBRARY_PATH": ""}
    result = subprocess.run(
        command, cwd=Path(__file__).parents[1], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0 and "decision=upload reason=no_nvjpeg" in result.stderr, result.stderr
