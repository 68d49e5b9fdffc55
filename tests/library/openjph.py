"""OpenJPH's tool as an oracle. It writes one or three unsigned channels of one depth, up to 16 bits."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .openjpeg import START


def decode(data, like):
    """The planes of `data`, which have the shapes and the depth of the picture `like`."""
    subsampled = len({channel.step for channel in like.channels}) > 1
    name = "out.yuv" if subsampled else "out.ppm" if len(like.planes) == 3 else "out.pgm"
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "in.j2c"), Path(folder, name)
        source.write_bytes(data[data.index(START) :])
        result = subprocess.run(["ojph_expand", "-i", source, "-o", target], capture_output=True, text=True)
        assert result.returncode == 0, f"OpenJPH refuses it: {result.stdout}{result.stderr}"
        dtype = "u1" if like.channels[0].bits <= 8 else "<u2" if subsampled else ">u2"
        counts = [plane.size for plane in like.planes]
        samples = np.frombuffer(target.read_bytes()[-sum(counts) * np.dtype(dtype).itemsize :], dtype)
    planes = np.split(samples, np.cumsum(counts)[:-1]) if subsampled else samples.reshape(-1, len(counts)).T
    return [plane.reshape(model.shape) for plane, model in zip(planes, like.planes, strict=True)]
