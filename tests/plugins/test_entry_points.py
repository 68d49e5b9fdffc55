import os
import subprocess
import sys

import tomllib

from . import EXAMPLES
from .dicom import BUNDLED

PROGRAM = """
import sys
import jet2k
hosts = {"PIL", "numcodecs", "pydicom", "pylibjpeg", "zarr"}
assert not hosts & {part for name in sys.modules for part in name.split(".")[:2] if name.startswith("jet2k")}
assert not hosts & set(sys.modules)

import numcodecs, pydicom.pixels, pylibjpeg.utils, zarr.registry
assert type(numcodecs.get_codec({"id": "jet2k"})).__module__ == "jet2k.numcodecs"
assert zarr.registry.get_codec_class("jet2k").__module__ == "jet2k.zarr"

decoders = pylibjpeg.utils.get_pixel_data_decoders(version=2)
assert sum("jet2k.pylibjpeg" in found for found in decoders.values()) == 5
decode, calls = jet2k.decode, []
jet2k.decode = lambda *arguments, **options: calls.append(1) or decode(*arguments, **options)
assert pydicom.pixels.pixel_array(sys.argv[1]).shape == (64, 64) and calls

import jet2k.pillow
from PIL import Image
Image.init()
assert Image.OPEN["JPEG2000"][0] is jet2k.pillow.Jet2kImageFile
"""


def test_hosts_find_the_plugins_and_jet2k_imports_none(tmp_path):
    """In a new process, with the metadata that an installation would have."""
    groups = tomllib.loads((EXAMPLES.parent / "pyproject.toml").read_text())["project"]["entry-points"]
    lines = []
    for group, points in groups.items():
        lines += [f"[{group}]", *map(" = ".join, points.items())]
    (metadata := tmp_path / "jet2k-0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: jet2k\nVersion: 0\n")
    (metadata / "entry_points.txt").write_text("\n".join(lines))
    environment = {**os.environ, "PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}"}
    command = [sys.executable, "-c", PROGRAM, BUNDLED / "MR_small_jp2klossless.dcm"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
