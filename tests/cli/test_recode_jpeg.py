"""The recode command, from JPEG."""

import json

import numpy as np
import pytest
from library import jpeg
from library.jpeg import cjpeg

INKS = jpeg.picture(channels=4)
FILES = {
    "ycbcr": lambda: cjpeg(),
    "gray": lambda: cjpeg("-grayscale -progressive"),
    "cmyk": lambda: jpeg.adobe_cmyk(INKS, "CMYK"),
    "ycck": lambda: jpeg.adobe_cmyk(INKS, "YCCK"),
}


@pytest.mark.parametrize("name", FILES)
def test_verifying(jet2k, name):
    jet2k.put("in.jpg", FILES[name]())
    jet2k("recode", "in.jpg", "out.jph", "--verify", says="verified: exact")
    assert "three to five times larger" in jet2k.messages.splitlines()[0]
    jet2k("recode", "in.jpg", "half.jp2", "--verify", "--reduce=1", "--psnr=40", says="verified: PSNR")
    assert float(jet2k.messages.split()[-2]) >= 40
    assert "larger" not in jet2k.messages


def test_the_picture_comes_back(jet2k):
    data = cjpeg("-sample 1x1")
    recoded = jet2k("recode", "-", "-", "--to=jph", "--quiet", feed=data)
    samples = jet2k("decode", "-", "-", "--to=ppm", feed=recoded)[-83 * 61 * 3 :]
    found = jpeg.planes_of(np.frombuffer(samples, np.uint8).reshape(61, 83, 3))
    assert np.abs(np.subtract(found, jpeg.djpeg(data), dtype=int)).max() <= 1


def test_a_folder_with_a_damaged_file(jet2k):
    jet2k.put("in/a.jpg", cjpeg())
    jet2k.put("in/b.jpeg", cjpeg()[:-700])
    jet2k("recode", "in", "out", "--to=jph", code=3, says="cut short")
    assert jet2k.files("out") == ["a.jph", "b.jph"]
    jet2k("verify", "out/a.jph", "out/b.jph", "--quiet")


@pytest.mark.parametrize(
    ("arguments", "layers"),
    [("--to=jp2", 3), ("--to=jp2 --ratio=5", 3), ("--to=jp2 --ratio=20,10,5", 3), ("--to=jph", 1)],
)
def test_layers_are_made(jet2k, arguments, layers):
    recoded = jet2k("recode", "-", "-", "--layers=3", "--quiet", *arguments.split(), feed=cjpeg())
    assert json.loads(jet2k("info", "-", "--json", feed=recoded))["layers"] == layers


@pytest.mark.parametrize("layers", [1, 3])
def test_layers_must_agree_with_the_ratios(jet2k, layers):
    arguments = "-", "out.jp2", "--ratio=20,10", f"--layers={layers}"
    jet2k("recode", *arguments, feed=cjpeg(), code=1, says=f"2 layers are listed, but {layers} are asked for")


def test_a_bare_codestream_warns_once(jet2k):
    jet2k("recode", "-", "out.jhc", "--quality=80", feed=cjpeg(), says="cannot say what colours")
    assert len(jet2k.messages.splitlines()) == 1


def test_on_a_gpu(jet2k, gpu_name, gpu_environment):
    arguments = "recode", "-", "-", "--to=jph", "--quiet"
    on_gpu = jet2k(*arguments, "--backend", gpu_name, feed=cjpeg(), env=gpu_environment)
    assert on_gpu == jet2k(*arguments, feed=cjpeg())
