"""Encodes tiny pictures on OpenCL with the library that is named, and wants the CPU's bytes."""

import sys

from library.api import ffi
from library.encoding import BlockStyle, Format, Job, OnDevice
from library.generate import picture
from library.gpu import Backend, Gpu
from library.writer import Channel

SIZE = 18, 7
HT = {"format": Format.JHC, "levels": 1, "block": (16, 8)}
CLASSIC = HT | {"format": Format.J2K}


def jobs():
    gray, colour = picture(SIZE), picture((13, 6), 3)
    yield Job(colour, **HT | {"levels": 2})
    yield Job(picture((20, 10)), size=200, **HT)  # this search narrows to levels, and then to blocks
    yield Job(picture((20, 10)), psnr=30, **HT)
    for coder in HT, CLASSIC:
        yield Job(colour, qstep=0.05, **coder)
        yield Job(gray, size=180, **coder | {"block": (8, 4)})
        yield Job(picture((10, 7)), region_of_interest=(3, 2, 6, 4), **coder)
        yield Job(picture((5, 5), [Channel(24)]), **coder | {"levels": 0})
        yield Job(picture(SIZE, 1, "lowest"), **coder)
        yield Job(picture((134, 5), [Channel(3)]), **coder | {"levels": 0, "block": (256, 8)})
    yield Job(gray, psnr=30, **CLASSIC)
    yield Job(gray, layers=3, start_of_packet_markers=True, end_of_header_markers=True, **CLASSIC)
    yield Job(gray, size=190, block_style=BlockStyle.BYPASS, **CLASSIC)
    yield Job(picture((9, 5)), block_style=sum(BlockStyle), tile=(6, 5), **CLASSIC)


def main(library):
    with Gpu(ffi.dlopen(library), Backend.OPENCL, threads=1) as gpu:
        for index, job in enumerate(jobs()):
            expected = job.encode(gpu)
            job.options.backend = gpu.backend
            found = job.encode(gpu, OnDevice(gpu, len(expected)), gpu=gpu) if index % 3 else job.encode(gpu)
            assert found == expected, f"job {index}"


if __name__ == "__main__":
    main(sys.argv[1])
