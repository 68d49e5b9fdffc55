"""A program outside the checkout uses the library in each of the ways that the project offers."""

import random
import re
import shlex
import shutil
from pathlib import Path

import pytest

from . import ROOT, run

HEADER = b"P6\n97 61\n255\n"
PIXELS = random.Random(1).randbytes(97 * 61 * 3)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    (folder / "noise.ppm").write_bytes(HEADER + PIXELS)
    run("ojph_compress", "-i", folder / "noise.ppm", "-o", folder / "noise.j2c", "-reversible", "true")
    return folder / "noise.j2c"


@pytest.fixture
def consumer(tmp_path):
    return shutil.copytree(Path(__file__).parent / "consumer", tmp_path / "consumer")


def needed_libraries(binary):
    return set(re.findall(r"NEEDED\s+(\S+)", run("objdump", "-p", binary).decode()))


def check_cmake_consumer(consumer, sample, setting):
    build = consumer / "build"
    run("cmake", "-G", "Ninja", "-S", consumer, "-B", build, setting)
    run("cmake", "--build", build)
    for program, is_shared in (("decode_shared", True), ("decode_static", False)):
        assert run(build / program, sample) == PIXELS
        assert ("libjet2k.so.0" in needed_libraries(build / program)) == is_shared
    return build


@pytest.mark.parametrize("linking", [[], ["--static"]], ids=["shared", "static"])
def test_pkg_config(libraries, consumer, sample, linking):
    flags = run(
        "pkg-config", "--cflags", "--libs", *linking, "jet2k", PKG_CONFIG_PATH=libraries / "pkgconfig"
    )
    program = consumer / "decode"
    strict = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    run("cc", *strict, *linking, "-o", program, consumer / "decode.c", *shlex.split(flags.decode()))
    assert run(program, sample, LD_LIBRARY_PATH=libraries) == PIXELS
    assert ("libjet2k.so.0" in needed_libraries(program)) == (not linking)


def test_find_package(prefix, consumer, sample):
    check_cmake_consumer(consumer, sample, f"-DCMAKE_PREFIX_PATH={prefix}")


def test_add_subdirectory_gives_just_the_library(consumer, sample, tmp_path):
    build = check_cmake_consumer(consumer, sample, f"-DJET2K_SOURCE={ROOT}")
    assert {path.name for path in (build / "jet2k").iterdir() if path.is_dir()} <= {"src", "CMakeFiles"}
    run("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_header_is_valid_cplusplus(prefix):
    run("c++", "-fsyntax-only", "-Wall", "-Wpedantic", "-Werror", "-x", "c++", prefix / "include" / "jet2k.h")


def test_installed_command_decodes(prefix, sample, tmp_path):
    run(prefix / "bin" / "jet2k", "decode", sample, tmp_path / "noise.ppm")
    assert (tmp_path / "noise.ppm").read_bytes().endswith(PIXELS)


def defined_symbols(*options):
    return set(run("nm", "--defined-only", "--format=just-symbols", *options).decode().split())


def test_shared_library_exports_exactly_the_header(prefix, libraries):
    declared = set(
        re.findall(r"JET2K_API [^(]*\b(jet2k_\w+)\(", (prefix / "include" / "jet2k.h").read_text())
    )
    assert "jet2k_decode" in declared
    assert defined_symbols("--dynamic", libraries / "libjet2k.so") == declared


def test_static_library_keeps_to_its_prefixes(libraries):
    symbols = defined_symbols("--extern-only", libraries / "libjet2k.a")
    assert "jet2k_decode" in symbols
    assert not {symbol for symbol in symbols if not symbol.startswith(("jet2k_", "jk_"))}


def test_shared_library_needs_only_libc_and_libjpeg(libraries):
    needed = {name.split(".")[0] for name in needed_libraries(libraries / "libjet2k.so")}
    allowed = {"libc", "libm", "libpthread", "libjpeg"}
    assert {name for name in needed if not name.startswith("ld-linux")} <= allowed


def test_the_dropin_is_on_no_search_path(libraries):
    assert list(libraries.rglob("libopenjp2*")) == [libraries / "jet2k" / "openjpeg" / "libopenjp2.so.7"]
