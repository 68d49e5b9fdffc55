"""Files from the peers' encoders that are large enough for many strips, threads and full lanes."""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from . import generate, openjpeg

SIZE = 701, 613


def encode_ht(planes, arguments):
    """An HT codestream of one or three 8-bit planes."""
    height, width = planes[0].shape
    magic, name = (5, "in.pgm") if len(planes) == 1 else (6, "in.ppm")
    with TemporaryDirectory() as folder:
        source, target = Path(folder, name), Path(folder, "out.j2c")
        source.write_bytes(
            f"P{magic} {width} {height} 255\n".encode() + np.dstack(planes).astype("u1").tobytes()
        )
        command = ["ojph_compress", "-i", source, "-o", target, *arguments.split()]
        subprocess.run(command, check=True, capture_output=True)
        return target.read_bytes()


RECIPES = {
    "classic": (openjpeg.encode, 3, ""),
    "classic gray": (openjpeg.encode, 1, "-b 32,32 -r 30,8,1 -d 131,77 -M 5 -PLT -c [128,128] -p RPCL"),
    "classic lossy": (openjpeg.encode, 3, "-I -r 60,20,8 -d 3,1"),
    "classic lossy tiles": (openjpeg.encode, 3, "-I -r 30,10 -t 250,201 -d 9,7 -T 2,1 -TP R -TLM -PLT"),
    "ht": (encode_ht, 3, "-reversible true"),
    "ht gray tiles": (encode_ht, 1, "-reversible true -tile_size {256,200} -block_size {128,32}"),
    "ht lossy": (encode_ht, 3, "-qstep 0.02 -block_size {32,32} -precincts {64,64},{128,128}"),
    "ht lossy gray": (encode_ht, 1, "-qstep 0.005"),
}


@cache
def large_file(name):
    encode, channels, arguments = RECIPES[name]
    return encode(generate.picture(SIZE, channels).planes, arguments)
