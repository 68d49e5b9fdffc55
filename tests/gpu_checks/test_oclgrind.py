"""The kernels on Oclgrind, which simulates every access and reports races, overruns and divergent barriers.

It manages a few thousand samples a second, so the files are tiny. Its findings do not change the exit status.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from library import openjpeg
from library.generate import picture
from library.writer import Channel, Coding, Stream, Style, boxes

TESTS = Path(__file__).resolve().parents[1]
LAUNCH_HEADER = TESTS.parent / "src" / "gpu" / "kernels" / "launch.h"
SIZE = 20, 8


def kernels_in(text):
    return set(re.findall(r"\bX\((\w+), \w+\)", text))


def decoding_kernels():
    listed = re.search(r"#define KERNELS\(X\)(.*?)ENCODING_KERNELS", LAUNCH_HEADER.read_text(), re.DOTALL)[1]
    return kernels_in(listed)


def encoding_kernels():
    return kernels_in(LAUNCH_HEADER.read_text()) - decoding_kernels()


def ht(channels=1, size=SIZE, content="noise", transform=False, **coding):
    coding = Coding(**{"block": (16, 8), "levels": 1} | coding)
    return Stream(picture(size, channels, content, origin=(3, 1)), Style(coding, transform=transform))


def classic(arguments, channels=1):
    return openjpeg.encode(picture(SIZE, channels).planes, f"-n 2 -b 8,8 {arguments}")


def tiny_files():
    entries = np.arange(48).reshape(16, 3)
    palette = boxes.palette(entries, [Channel()] * 3), boxes.mapping((0, 0), (0, 1), (0, 2))
    chroma = Channel(step=(2, 2))
    return {
        "rct.jhc": ht(3, transform=True, levels=2),
        "ict.jhc": ht(3, transform=True, precision=8),
        "refined.jhc": ht(refined=True, causal=True),
        "wider_than_a_warp.jhc": ht(size=(134, 5), block=(256, 8), levels=0, refined=True),
        "deep.jhc": ht([Channel(31)], levels=2),
        "empty_blocks.jhc": ht(content="lowest"),
        "palette.jph": boxes.wrap(ht([Channel(4)]), boxes.colour(boxes.SRGB), *palette),
        "ycbcr.jph": boxes.wrap(ht([Channel(), chroma, chroma]), boxes.colour(boxes.SYCC)),
        "every_style.j2k": classic("-M 63"),
        "lossy.j2k": classic("-I -r 2", channels=3),
    }


@pytest.fixture
def oclgrind(tool, tmp_path):
    """An environment in which it is the only platform. Its own launcher breaks a program that uses dlopen."""
    driver = Path(tool("oclgrind")).resolve().parents[1] / "lib" / "oclgrind" / "liboclgrind-rt-icd.so"
    (tmp_path / "vendors").mkdir()
    (tmp_path / "vendors" / "oclgrind.icd").write_text(f"{driver}\n")
    return os.environ | {
        "OCL_ICD_VENDORS": str(tmp_path / "vendors"),
        "OCLGRIND_CHECK_API": "1",
        "OCLGRIND_DATA_RACES": "1",
        "OCLGRIND_UNIFORM_WRITES": "1",
        "OCLGRIND_MAX_ERRORS": "5",
    }


@pytest.fixture
def run_watched(oclgrind, tmp_path):
    """Runs a command, in which nothing may be found. Gives the kernels that ran."""

    def run(*command, **variables):
        log = tmp_path / "log"
        environment = oclgrind | {"OCLGRIND_LOG": str(log), "OCLGRIND_INST_COUNTS": "1", **variables}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert log.exists(), done.stderr
        assert (log.read_text(), done.returncode) == ("", 0), done.stderr
        return set(re.findall(r"for kernel 'k_(\w+)'", done.stdout))

    return run


@pytest.mark.parametrize(
    ("blocks", "window", "idle_kernels"),
    [("device", ["--region", "5,1,13,3"], {"place_blocks"}), ("cpu", [], set())],
    ids=["window", "whole"],
)
def test_decoding(build_folder, run_watched, tmp_path, blocks, window, idle_kernels):
    (tmp_path / "in").mkdir()
    for name, contents in tiny_files().items():
        (tmp_path / "in" / name).write_bytes(bytes(contents))

    def samples_in(folder):
        return {file.name: file.read_bytes() for file in (tmp_path / folder).iterdir()}

    options = "--to=raw", "--threads=1", *window  # Oclgrind runs one kernel at a time
    decode = build_folder / "cli" / "jet2k", "decode", *options, "in"
    subprocess.run([*decode, "cpu"], cwd=tmp_path, check=True)
    kernels = run_watched(*decode, "opencl", "--backend=opencl", JET2K_GPU_BLOCKS=blocks)
    assert samples_in("opencl") == samples_in("cpu")
    assert decoding_kernels() - kernels == idle_kernels


def test_encoding(build_folder, run_watched):
    library = build_folder / "tests" / "libjet2k_for_oclgrind.so"
    command = sys.executable, "-m", "gpu_checks.tiny_encodings", library
    assert encoding_kernels() - run_watched(*command, PYTHONPATH=str(TESTS)) == set()


@pytest.fixture
def list_devices_after(build_folder, oclgrind, tmp_path):
    """Starts the known-answer test, with some text before the kernels' source."""

    def start(text):
        (tmp_path / "fault.h").write_text(text)
        environment = oclgrind | {"OCLGRIND_BUILD_OPTIONS": f"-include {tmp_path / 'fault.h'}"}
        command = build_folder / "cli" / "jet2k", "devices", "--backend", "opencl"
        return subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    return start


def test_a_planted_race_is_found(list_devices_after):
    """With this, warp_sync still waits but orders nothing. The shuffles next to it must not hide that."""
    with list_devices_after("#undef CLK_LOCAL_MEM_FENCE\n#define CLK_LOCAL_MEM_FENCE 0\n") as process:
        finding = next((line for line in process.stderr if line.strip()), "")
        process.kill()
    assert "data race at local memory" in finding


def test_the_compilers_first_error_is_reported(list_devices_after):
    listed, _ = list_devices_after("#error the first\n#error the second\n").communicate()
    assert listed.endswith("not usable: OpenCL could not compile the kernels: error: the first\n")
