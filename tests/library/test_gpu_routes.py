"""Which route a call takes, and what the profile says of it."""

import pytest

from . import large
from .api import Batch, Buffer, Layout, Status, call, ffi
from .checks import refused
from .gpu import Backend, outcome, planar_bytes
from .test_batches import thumbnail
from .test_contexts import in_child

HT, CLASSIC = 0, 3  # seeds of thumbnails
SIZE = 48 * 40 * 3
DEVICE_FIGURES = {"flatten_us", "status_d2h_us", "output_d2h_us", "idwt_dispatch_count"}


def decode_to(gpu, seed, backend, on_device):
    buffer = gpu.buffer(SIZE) if on_device else Buffer(SIZE)
    with gpu.open(thumbnail(seed)) as image:
        image.decode_into({**buffer.fields, "layout": Layout.PLANAR}, backend=backend)
    found = buffer.bytes.tobytes()
    if on_device:
        buffer.close()
    return found


@pytest.fixture
def rows_of(gpu, new_gpu, printed_rows, monkeypatch):
    """Does some work in a fresh context under these variables, and returns the fields of its rows."""

    def run(work, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        with new_gpu(threads=1) as context:
            work(context)
        return [fields for _, fields in printed_rows()]

    return run


@pytest.mark.parametrize(
    ("backend", "on_device", "seed", "blocks", "decision", "reason"),
    [
        ("auto", False, HT, "", "cpu", "host_output"),
        ("auto", False, HT, "device", "cpu", "host_output"),
        ("cpu", False, HT, "", "cpu", "named_backend"),
        ("cpu", True, HT, "", "upload", "named_backend"),
        ("auto", True, HT, "", "device", "device_surface"),
        ("auto", True, CLASSIC, "", "hybrid", "few_blocks"),
        ("auto", True, CLASSIC, "device", "device", "forced_blocks"),
        ("named", True, CLASSIC, "", "device", "named_backend"),
        ("named", False, CLASSIC, "", "device", "named_backend"),
        ("named", False, CLASSIC, "cpu", "hybrid", "forced_blocks"),
    ],
)
def test_decisions(gpu, rows_of, backend, on_device, seed, blocks, decision, reason):
    name, expected = gpu.backend.name.lower(), planar_bytes(gpu.decode(thumbnail(seed)))
    backend = gpu.backend if backend == "named" else Backend[backend.upper()]

    def work(context):
        assert decode_to(context, seed, backend, on_device) == expected

    route, stages = rows_of(work, J2K_GPU_ROUTE_PROFILE="on", J2K_PROFILE_STAGES="1", JET2K_GPU_BLOCKS=blocks)
    on_gpu = decision in ("device", "hybrid")
    place = {"path": name if on_gpu else "cpu", "residency": name if on_device else "host"}
    assert route.pop("request").upper() == backend.name
    picture = {"codec": "j2k", "op": "gpu_route", "fmt": "Rgb8", "width": 48, "height": 40}
    assert route == {**picture, **place, "decision": decision, "reason": reason}

    assert stages.items() >= {"op": "decode", "outcome": "ok", **place}.items()
    assert stages.get("route", "cpu") == decision
    assert DEVICE_FIGURES & set(stages) == (DEVICE_FIGURES if on_gpu else set())
    if not on_gpu:
        assert stages.get("h2d_bytes") == (SIZE if on_device else None)
    else:
        launches = {key: value for key, value in stages.items() if key.endswith("_dispatch_count")}
        assert stages["dispatch_count"] == sum(launches.values()) > 0 < stages["h2d_bytes"]
        assert bool(launches["classic_tier1_dispatch_count"]) == (seed == CLASSIC and decision == "device")
        assert bool(launches["ht_cleanup_dispatch_count"]) == bool(stages["ht_block_count"]) == (seed == HT)
        assert stages["processor"] == {"device": "gpu", "hybrid": "hybrid"}[decision]
        assert stages["store_us"] > 0 and (stages["output_d2h_us"] == 0 or not on_device)


@pytest.mark.parametrize("name", ["classic gray", "classic lossy tiles", "ht lossy gray"])
def test_blocks_from_the_cpu_give_the_same_samples(new_gpu, monkeypatch, name):
    monkeypatch.setenv("JET2K_GPU_BLOCKS", "cpu")
    with new_gpu() as gpu:
        for options in {"reduce": 1}, {"region": (231, 187, 99, 71), "layers": 2}:
            assert gpu.assert_as_on_cpu(large.large_file(name), **options).status == Status.OK
        data = large.large_file(name)
        assert gpu.assert_as_on_cpu(data[: len(data) // 9], reduce=2).status == Status.PARTIAL


def test_a_batch_runs_each_stretch_of_one_route_together(gpu, rows_of):
    def work(context):
        backends = [gpu.backend] * 3 + [Backend.AUTO] * 2 + [gpu.backend]
        requests = [(thumbnail(HT), {"backend": backend}) for backend in backends]
        requests[1] = b"not a picture", {}
        buffers = [Buffer(SIZE) for _ in requests]
        assert Batch(context, requests).decode([buffer.fields for buffer in buffers]) == Status.ERROR_FORMAT

    name, keys = gpu.backend.name.lower(), ("backend", "processor", "route", "request_count", "output_count")
    rows = [tuple(row[key] for key in keys) for row in rows_of(work, J2K_PROFILE_STAGES="1")]
    assert rows == [(name, "gpu", "device", 3, 2), ("cpu", "cpu", "cpu", 2, 2), (name, "gpu", "device", 1, 1)]


def test_summaries_go_by_route(gpu, rows_of):
    def work(context):
        for backend in gpu.backend, Backend.AUTO, gpu.backend:
            decode_to(context, HT, backend, False)
        outcome(context.decode, thumbnail(HT), backend=gpu.backend, device=99)

    name = gpu.backend.name.lower()
    rows = rows_of(work, J2K_PROFILE_STAGES="summary", J2K_GPU_ROUTE_PROFILE="Summary")
    assert [(r["op"], r["path"], r.get("reason") or r["outcome"], r["count"]) for r in rows] == [
        ("gpu_route", name, "named_backend", 2),
        ("decode", name, "ok", 2),
        ("gpu_route", "cpu", "host_output", 1),
        ("decode", "cpu", "ok", 1),
        ("gpu_route", name, "no_device", 1),
        ("decode", name, "error", 1),
    ]
    assert rows[4]["decision"] == "refused"
    assert "h2d_us_avg" in rows[1] and "h2d_us_avg" not in rows[3]


def test_refusals_have_rows(rows_of):
    def work(context):
        with context.open(thumbnail(HT)) as image, context.buffer(SIZE) as buffer:
            outcome(image.decode_into, buffer.fields, backend=Backend.METAL)
            outcome(image.decode_into, {**buffer.fields, "size": buffer.size + 1})
            outcome(image.decode_into, buffer.fields, reduce=30)

    rows = [(row["decision"], row["reason"]) for row in rows_of(work, J2K_GPU_ROUTE_PROFILE="1")]
    assert rows == [("refused", "wrong_backend"), ("refused", "wrong_surface")]


def test_the_known_answer_test_leaves_no_figures(rows_of, new_gpu):
    assert rows_of(lambda gpu: gpu.check(), J2K_PROFILE_STAGES="1", J2K_GPU_ROUTE_PROFILE="1") == []
    with new_gpu(profile=True) as gpu:
        info = gpu.check()
        assert ffi.string(info.name) and info.memory > 1 << 20
        assert set(gpu.take_profile().values()) == {0}


def test_a_named_back_end_never_falls_back(gpu):
    count = ffi.new("uint32_t *")
    call(gpu.lib.jet2k_count_devices, gpu.backend, count)
    buffer = Buffer(SIZE)
    untouched = buffer.whole.tobytes()
    with gpu.open(thumbnail(HT)) as image:
        for options, status, cause in [
            ({"backend": gpu.backend, "device": count[0]}, Status.ERROR_DEVICE, f"device {count[0]}"),
            ({"backend": Backend.METAL}, Status.ERROR_DEVICE, "no metal back end"),
            ({"backend": 7}, Status.ERROR_ARGUMENT, "unknown back end 7"),
        ]:
            with refused(status, cause):
                image.decode_into(buffer.fields, **options)
    assert buffer.whole.tobytes() == untouched


def test_only_gpu_back_ends_have_devices(lib):
    names = [lib.jet2k_backend_name(value) for value in range(len(Backend) + 1)]
    assert [ffi.string(name).decode() for name in names[:-1]] == [b.name.lower() for b in sorted(Backend)]
    assert names[-1] == ffi.NULL
    for backend in Backend.AUTO, Backend.CPU, 99:
        with refused(Status.ERROR_ARGUMENT, "back end"):
            call(lib.jet2k_count_devices, backend, ffi.new("uint32_t *"))


def test_an_unknown_place_for_blocks_is_refused(new_context, monkeypatch):
    monkeypatch.setenv("JET2K_GPU_BLOCKS", "abacus")
    with refused(Status.ERROR_ARGUMENT, "JET2K_GPU_BLOCKS.*abacus"):
        new_context()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_keeps_the_cpu_and_leaves_the_devices(new_gpu):
    data = thumbnail(HT)

    def child():
        for context in gpu, new_gpu():
            with refused(Status.ERROR_DEVICE, "fork"):
                context.decode(data, backend=gpu.backend)
            assert planar_bytes(context.decode(data)) == expected
        with refused(Status.ERROR_DEVICE, "fork"):
            buffer.read(0, 1)
        buffer.close()
        gpu.close()

    with new_gpu() as gpu, gpu.buffer(SIZE) as buffer:
        expected = planar_bytes(gpu.assert_as_on_cpu(data))
        in_child(child)
        assert decode_to(gpu, HT, gpu.backend, True) == expected
