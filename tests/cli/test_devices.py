"""Decoding and encoding on a GPU, and the list of devices."""

import json
import re

import pytest

from .encoding import noise, png_of, pnm_of, scene
from .pictures import stream_of


def test_decode_and_verify(jet2k, gpu_name, gpu_environment):
    expected = jet2k.decode(stream_of(), "cpu.ppm").read_bytes()
    environment = {**gpu_environment, "J2K_GPU_ROUTE_PROFILE": "1"}
    options = {"env": environment, "says": f"op=gpu_route path={gpu_name} "}
    assert jet2k.decode(stream_of(), "gpu.ppm", "--backend", gpu_name, **options).read_bytes() == expected
    assert jet2k("verify", "in.jph", "--backend", gpu_name, "--device", 0, **options) == b"in.jph: ok\n"


@pytest.mark.parametrize(
    "arguments",
    ["--to jph", "--to jp2 --verify", "--to jhc --size 2k --verify", "--to j2k --ratio 20,8 --tile 64x32"],
)
def test_encode(jet2k, gpu_name, gpu_environment, arguments):
    picture, verifies = pnm_of(scene((90, 70))), "--verify" in arguments
    expected = jet2k.encode(picture, "cpu", *arguments.split(), says="verified" if verifies else None)
    verdict = jet2k.messages.removeprefix("cpu")
    options = {"env": {**gpu_environment, "J2K_PROFILE_STAGES": "1"}, "says": f"op=encode path={gpu_name} "}
    found = jet2k.encode(picture, "gpu", *arguments.split(), "--backend", gpu_name, **options)
    assert found.read_bytes() == expected.read_bytes()
    assert verdict in jet2k.messages


@pytest.mark.parametrize(
    "arguments", ["decode --to raw", "encode --to jph --verify", "encode --to jp2 --quality 70"]
)
def test_a_folder(jet2k, gpu_name, gpu_environment, arguments):
    command, *options = arguments.split()
    for channels in range(1, 5):
        if command == "decode":
            jet2k.put(f"in/{channels}.jph", stream_of(channels))
        else:
            jet2k.put(f"in/{channels}.png", png_of(noise(channels)))
    jet2k(command, "in", "cpu", "-q", *options)
    environment = {**gpu_environment, "J2K_GPU_ROUTE_PROFILE": "1"}
    jet2k(command, "in", "gpu", "-q", *options, "--backend", gpu_name, env=environment, says="gpu_route")
    assert jet2k.messages.count(f"op=gpu_route path={gpu_name} ") >= len(jet2k.files("gpu")) == 4
    for name in jet2k.files("gpu"):
        assert (jet2k.folder / "gpu" / name).read_bytes() == (jet2k.folder / "cpu" / name).read_bytes()


def test_profile(jet2k, gpu_name, gpu_environment):
    jet2k.decode(
        stream_of(), "a.png", "--backend", gpu_name, "--profile", env=gpu_environment, says="Profile"
    )
    for name in "h2d_bytes", "ht_cleanup_dispatch_count":
        assert re.search(rf"^  {name} +[1-9]\d*$", jet2k.messages, re.MULTILINE)


def test_a_missing_device_is_told_once(jet2k, gpu_name, gpu_environment):
    for index in range(3):
        jet2k.put(f"in/{index}.jph", stream_of())
    for command in ("decode", "in", "out", "--to", "png"), ("verify", "in"):
        options = {"env": gpu_environment, "code": 1, "says": "device 99"}
        assert jet2k(*command, "--backend", gpu_name, "--device", 99, **options) == b""
        assert jet2k.messages.count("\n") == 1
    assert jet2k.files("out") == []


def test_a_back_end_that_cannot_do_the_work_says_why(jet2k):
    jet2k.decode(stream_of(), "a.png", "--backend", "metal", code=1, says="no metal back end")
    jet2k.encode(b"P5 1 1 255\n0", "a.jph", "--backend", "metal", code=1, says="no metal back end")
    assert jet2k.files() == ["in", "in.jph"]


def test_the_list(jet2k, gpu_name, gpu_environment):
    text = jet2k("devices", "--backend", gpu_name, env=gpu_environment).decode()
    line = jet2k("devices", "--backend", gpu_name, "--device", 0, "--json", env=gpu_environment)
    device = json.loads(line)
    assert text.startswith(f"{gpu_name} 0: {device.pop('name')}, {device.pop('memory') / 2**30:.1f} GiB\n")
    assert device == {"backend": gpu_name, "device": 0, "usable": True, "reason": None}
    text = jet2k("devices", "--backend", gpu_name, "--device", 99, env=gpu_environment, code=1).decode()
    assert re.fullmatch(f"{gpu_name} 99: not usable: .*device 99.*\n", text)


@pytest.mark.usefixtures("standin_path")
@pytest.mark.parametrize(
    ("setting", "value", "line"),
    [
        ("DEVICES", "0", "cuda: not usable: .*device"),
        ("CAPABILITY", "61", "cuda 0: .+: not usable: .*compute capability 6.1"),
        ("SPOIL_KERNELS", "1", "cuda 0: .+: not usable: .*known-answer"),
    ],
)
def test_the_list_says_why_not(jet2k, gpu_environment, setting, value, line):
    options = {"env": {**gpu_environment, f"STANDIN_{setting}": value}, "code": 1}
    assert re.match(line, jet2k("devices", "--backend", "cuda", **options).decode())
    jet2k.decode(stream_of(), "a.png", "--backend", "cuda", says="--backend cuda: ", **options)
    assert jet2k.files() == ["in.jph"]


def test_the_list_has_every_back_end(jet2k):
    entries = [json.loads(line) for line in jet2k("devices", "--json").splitlines()]
    assert list(dict.fromkeys(entry["backend"] for entry in entries)) == ["cuda", "opencl", "metal"]
    assert all(entry["usable"] != bool(entry["reason"]) for entry in entries)
    assert jet2k("devices", "--backend", "metal", code=1).startswith(b"metal: not usable: this build")


@pytest.mark.parametrize("backend", ["auto", "cpu", "named"])
def test_only_a_named_gpu_loads_its_driver(jet2k, gpu_name, gpu_environment, backend):
    options = {"env": {**gpu_environment, "LD_DEBUG": "files"}, "says": "libc.so"}
    jet2k.decode(stream_of(), "a.png", "--backend", gpu_name if backend == "named" else backend, **options)
    loaded = set(re.findall(r"file=lib(cuda|opencl)\.so", jet2k.messages.lower()))
    assert loaded == ({gpu_name} if backend == "named" else set())
