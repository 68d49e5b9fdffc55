"""The options of `encode`, and its files, pipes and folders."""

import os
import re
import subprocess

import numpy as np
import pytest

from .encoding import assert_exact, decoded, facts, noise, png_of, pnm_of, scene, tiff_of

SCENE = scene()
PPM = pnm_of(SCENE)


def psnr(pixels):
    return 10 * np.log10(255**2 / np.mean((pixels - SCENE.astype(float)) ** 2))


@pytest.mark.parametrize(
    ("arguments", "container", "coder"),
    [
        ("a.jph", "JPH", "HT"),
        ("a.JHC", "codestream", "HT"),
        ("a.jp2", "JP2", "classic"),
        ("a.j2k", "codestream", "classic"),
        ("a.j2c", "codestream", "classic"),
        ("a.j2c --ht", "codestream", "HT"),
        ("a.jp2 --to jph", "JPH", "HT"),
    ],
)
def test_the_name_chooses_the_format(jet2k, arguments, container, coder):
    name, *options = arguments.split()
    assert_exact(jet2k, PPM, SCENE, *options, name=name)
    assert [facts(jet2k, name)[key] for key in ("container", "coder", "lossless")] == [container, coder, True]


@pytest.mark.parametrize(
    ("arguments", "key", "value"),
    [
        ("--tile 64x50", "tiles", [4, 3]),
        ("--tile 39x53 --levels 5", "tile_size", [39, 53]),
        ("--block 128x8", "block_size", [128, 8]),
        ("--levels 0", "levels", 0),
        ("--precincts 64x64,32x16", "precincts", True),
        ("--progression cprl", "progression", "CPRL"),
        ("--layers 3", "layers", 3),
        ("--ratio 40,10,lossless", "layers", 3),
        ("--sop --eph --tlm --plt", "markers", ["SOP", "EPH", "TLM", "PLT"]),
        ("--no-tlm --no-plt", "markers", []),
        ("--no-mct", "component_transform", False),
        ("--comment café", "comments", [{"text": "café", "binary": False}]),
        ("--roi 10,10,50,40", "lossless", True),
    ],
)
def test_coding_options(jet2k, arguments, key, value):
    assert_exact(jet2k, PPM, SCENE, *arguments.split(), name="a.jp2")
    assert facts(jet2k, "a.jp2")[key] == value


def test_each_block_style_sets_its_bit(jet2k):
    names = ["bypass", "reset", "terminate-all", "causal", "predictable", "segmentation-symbols"]
    for bits, styles in [*((1 << i, name) for i, name in enumerate(names)), (63, ",".join(names))]:
        data = jet2k.encode(pnm_of(noise()), "a.j2k", "--block-style", styles).read_bytes()
        assert data[data.index(b"\xff\x52") + 12] == bits


@pytest.mark.parametrize(("division", "count"), [("resolution", 6), ("resolution,component", 18)])
def test_tile_parts(jet2k, division, count):
    assert_exact(jet2k, PPM, SCENE, "--tile-parts", division)
    assert facts(jet2k)["structure"]["tile_parts"] == count


def test_the_region_of_interest_comes_first(jet2k):
    def error_inside(*options):
        jet2k.encode(PPM, "a.jp2", "--ratio", 15, *options)
        return np.abs(decoded(jet2k, "a.jp2") - SCENE.astype(int))[20:50, 100:140].mean()

    assert error_inside("--roi", "100,20,40,30") < error_inside() / 2


def test_presets(jet2k):
    assert_exact(jet2k, PPM, SCENE, "--preset", "dicom-rpcl", name="a.jhc")
    assert "TLM" in facts(jet2k, "a.jhc")["markers"]
    frame = pnm_of(np.zeros((1080, 2048, 3)) + np.arange(2048)[:, None], 12)
    jet2k.encode(frame, "a.j2c", "--preset", "cinema-2k", "--frame-rate", 48, "--verify", says="verified")
    assert facts(jet2k, "a.j2c")["capabilities"] == 3


@pytest.mark.parametrize("name", ["a.jph", "a.jp2"])
@pytest.mark.parametrize("target", ["--size 9k", "--size 0.009M", "--ratio 10", "--bpp 2.4"])
def test_a_cap_counts_the_whole_file(jet2k, name, target):
    assert 8500 < jet2k.encode(PPM, name, *target.split()).stat().st_size <= 9000


@pytest.mark.parametrize("name", ["a.jph", "a.jp2"])
@pytest.mark.parametrize(
    ("option", "low", "high"), [("quality", 30, 90), ("qstep", 0.1, 0.01), ("psnr", 30, 40)]
)
def test_verify_reports_the_psnr(jet2k, name, option, low, high):
    results = []
    for value in low, high:
        jet2k("encode", "-", name, f"--{option}", value, "--verify", feed=PPM, says="verified: PSNR")
        reported = float(re.search(r"([\d.]+) dB", jet2k.messages)[1])
        results.append(psnr(decoded(jet2k, name)))
        assert reported == pytest.approx(results[-1], abs=0.006)
    assert results[0] + 2 < results[1]


@pytest.mark.parametrize("name", ["a.jph", "a.jp2"])
@pytest.mark.parametrize(
    "pixels",
    [noise(size=(1, 1)), noise(size=(1, 70)), noise(size=(70, 1)), noise(1, 16, True), noise() * 0 + 255],
    ids=["1x1", "column", "row", "signed noise", "flat"],
)
def test_extreme_pictures(jet2k, name, pixels):
    assert_exact(jet2k, tiff_of(pixels), pixels, name=name)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("a.png", 2, "or --to, must be jph"),
        ("- --to png", 2, "--to takes jph"),
        ("a.jp2 --ht", 2, "has classic blocks"),
        ("a.jph --quality 0", 2, "--quality takes"),
        ("a.jph --qstep nan", 2, "--qstep takes"),
        ("a.jph --size 3x", 2, "--size takes"),
        ("a.jph --size 0", 2, "--size takes"),
        ("a.jp2 --ratio 10,20", 2, "--ratio takes"),
        ("a.jp2 --ratio 20,10 --layers 3", 2, "lists 2 layers"),
        ("a.jph --quality 50 --bpp 1", 2, "only one of"),
        ("a.jph --tlm --no-tlm", 2, "not both"),
        ("a.jph --tile 64", 2, "--tile takes WxH"),
        ("a.jph --block-style lazy", 2, "--block-style takes"),
        ("a.jph --comment \u4e00", 2, "Latin-1"),
        ("a.jph --signed", 2, "--raw"),
        ("a.jph --layers 2", 1, "classic"),
        ("a.jph --block-style bypass", 1, "classic"),
        ("a.jph --block 48x48", 1, "power of two"),
        ("a.jph --size 20", 1, "bytes"),
        ("a.jp2 --roi 190,0,20,20", 1, "outside"),
        ("a.j2k --preset cinema-4k", 1, "12"),
        ("a.jph --frame-rate 48", 1, "cinema"),
        ("in --to jph", 1, "same file"),
    ],
)
def test_what_cannot_be_honoured_is_refused(jet2k, arguments, code, message):
    jet2k.encode(PPM, *arguments.split(), code=code, says=message)
    assert jet2k.files() == ["in"]


@pytest.mark.parametrize(
    "contents", [PPM, png_of(SCENE), tiff_of(SCENE, photometric="rgb")], ids=lambda c: c[1:3]
)
def test_pipes_and_threads_change_no_byte(jet2k, contents):
    expected = jet2k.encode(PPM, "a.jph", "--threads", 1).read_bytes()
    assert jet2k("encode", "-", "-", "--to", "jph", "--threads", 3, feed=contents) == expected
    assert jet2k("encode", "-", "-", "--to", "jph", "--verify", "-q", feed=contents) == expected


def test_a_full_disk_fails(jet2k):
    jet2k.encode(PPM, "/dev/full", "--to", "jph", code=1, says="No space left")


@pytest.mark.unsanitized
def test_memory_follows_the_width_even_from_a_pipe_and_with_verify(jet2k):
    def peak_megabytes(height):
        file = jet2k.put("in", pnm_of(np.tile(noise(1, 6, size=(2048, 64)), (height // 64, 1, 1))))
        with subprocess.Popen(["cat", file], stdout=subprocess.PIPE) as source:
            command = ["time", "-f%M", jet2k.program, "encode", "-", os.devnull, "--to=jph", "--verify", "-q"]
            result = subprocess.run(
                [*command, "--threads=2"], stdin=source.stdout, capture_output=True, check=True
            )
        return int(result.stderr) / 1024

    assert peak_megabytes(36864) - peak_megabytes(12288) < 12  # the second picture has 48 MB less


def test_a_folder(jet2k):
    files = {"scan.001.png": png_of(noise()), "scan.002.png": png_of(noise(1, 16), bitdepth=16)}
    files |= {"deep/misnamed.dat": tiff_of(noise(2)), "bad.tif": b"II*\0", "notes.txt": b"Plain text"}
    for name, contents in files.items():
        jet2k.put(f"in/{name}", contents)
    jet2k("encode", "in", "out", "--to", "jph", code=1, says="3 encoded, 1 failed, 1 not PNG")
    assert "in/bad.tif: the TIFF file is damaged" in jet2k.messages
    expected = {"deep/misnamed.dat.jph": noise(2), "scan.001.jph": noise(), "scan.002.jph": noise(1, 16)}
    assert jet2k.files("out") == list(expected)
    for name, pixels in expected.items():
        assert np.array_equal(decoded(jet2k, f"out/{name}"), pixels)
    jet2k("encode", "in", "out", "--to", "jph", code=1, says="0 encoded, 3 skipped")
    jet2k("encode", "in", "out", "--to", "jph", "--force", code=1, says="3 encoded")


def test_two_inputs_for_one_output_are_refused(jet2k):
    jet2k.put("in/a.ppm", PPM)
    jet2k.put("in/a.png", png_of(noise()))
    jet2k("encode", "in", "out", "--to", "jp2", code=1, says="would both become out/a.jp2")
    assert jet2k.files() == ["in/a.png", "in/a.ppm"]


def test_profile(jet2k):
    jet2k.encode(PPM, "a.jph", "--profile", says="Profile (")
    assert re.search(r"^  total +\d+\.\d{3} ms$", jet2k.messages, re.MULTILINE)
