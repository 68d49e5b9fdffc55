import subprocess

import jet2k
import numpy as np
import pytest
from pydicom.pixels import convert_color_space


@pytest.fixture
def encode_422(tmp_path):
    """Codes RGB as lossless YCbCr 4:2:2 with OpenJPEG. Gives the file and the RGB that it holds."""

    def encode(rgb, format="j2k"):
        ycbcr = convert_color_space(rgb, "RGB", "YBR_FULL")
        ycbcr[:, 1::2, 1:] = ycbcr[:, ::2, 1:]
        raw, coded = tmp_path / "planes.raw", tmp_path / "planes.j2k"
        raw.write_bytes(ycbcr[..., 0].tobytes() + np.moveaxis(ycbcr[:, ::2, 1:], -1, 0).tobytes())
        layout = f"{rgb.shape[1]},{rgb.shape[0]},3,8,u@1x1:2x1:2x1"
        command = ["opj_compress", "-i", raw, "-o", coded, "-F", layout, "-n", "3", "-mct", "0"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        file = jet2k.recode(coded, format=format, ycbcr=format == "jp2")
        return file, convert_color_space(ycbcr, "YBR_FULL", "RGB")

    return encode
