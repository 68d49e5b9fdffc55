"""The files that the manual's examples name."""

import shutil

import numpy as np
import pydicom.data
from PIL import Image, ImageCms

from . import run


def picture(width, height):
    ramp = np.add.outer(np.arange(height) // 8, np.arange(width) // 8).astype(np.uint8)
    return Image.fromarray(np.stack([ramp, ~ramp, ramp * 3], axis=-1))


def make_samples(folder, program):
    def encode(*arguments):
        run(program, "encode", *arguments, cwd=folder)

    for name in "archive", "masters", "scans", "tiles":
        (folder / name).mkdir()
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    for name in "photo.png", "photo.jpg", "scan.tif", "masters/scan.tif", "tiles/1.jpg", "tiles/2.jpg":
        picture(160, 120).save(folder / name, icc_profile=profile)
    for name in "photo.jph", "scan.jp2", "archive/scan.jp2", "scans/scan.jp2":
        encode("scan.tif", name)
    encode("scan.tif", "master.jp2", "--layers", "4")

    picture(5120, 3072).save(folder / "large.ppm")
    encode("large.ppm", "slide.jph", "--qstep", "0.1")
    run(program, "recode", "slide.jph", "map.jp2", cwd=folder)
    (folder / "large.ppm").unlink()

    volume = np.random.default_rng(1).integers(-1000, 3000, (2, 512, 512), dtype="<i2")
    np.save(folder / "ct.npy", volume)
    volume[0].tofile(folder / "ct.raw")
    shutil.copy(
        pydicom.data.get_testdata_file("MR_small_jp2klossless.dcm", download=False), folder / "ct.dcm"
    )
