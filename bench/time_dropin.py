"""Times unchanged programs on OpenJPEG and on the drop-in libopenjp2, and prints a Markdown table."""

import argparse
import importlib
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import imagecodecs


def timed_python(setup: str, statement: str) -> str:
    """A command that prints how long the statement took."""
    code = (
        f"import time; {setup}; start = time.perf_counter(); {statement}; print(time.perf_counter() - start)"
    )
    return shlex.join(["/usr/bin/python3", "-c", code])


PILLOW = "from PIL import Image; Image.init()"
GDAL = "from osgeo import gdal; gdal.UseExceptions()"
CASES = {
    "Pillow, `Image.open().load()`": timed_python(PILLOW, "Image.open('photo.jp2').load()"),
    "GDAL, `Open().ReadRaster()`": timed_python(GDAL, "gdal.Open('photo.jp2').ReadRaster()"),
    "`gdal_translate` to TIFF": "gdal_translate -q photo.jp2 out.tif",
    "ImageMagick, `convert` to PPM": "convert photo.jp2 out.ppm",
    "`vips jp2kload`": "vips jp2kload photo.jp2 out.v",
    "poppler, `pdftoppm`": "pdftoppm -singlefile -r 72 photo.pdf out",
    "`openslide-write-png`": "openslide-write-png slide.svs 0 0 0 1024 1024 out.png",
    "`opj_decompress` to raw": "opj_decompress -i photo.jp2 -o out.raw",
    "Writing: Pillow, `save()`": timed_python(
        f"{PILLOW}; image = Image.open('photo.ppm'); image.load()", "image.save('out.jp2')"
    ),
    "Writing: `gdal_translate`": "gdal_translate -q -of JP2OpenJPEG -co REVERSIBLE=YES -co QUALITY=100 "
    "photo.ppm out.jp2",
    "Writing: `convert`": "convert photo.ppm out.jp2",
    "Writing: `vips jp2ksave`": "vips jp2ksave photo.ppm out.jp2 --lossless",
    "Writing: `opj_compress`": "opj_compress -i photo.ppm -o out.jp2",
}


def make_inputs(images: Path, folder: Path) -> None:
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
    documents = importlib.import_module("dropin.documents")
    photo = imagecodecs.png_decode((images / "photo_2k_truck.png").read_bytes())
    height, width = photo.shape[:2]
    (folder / "photo.ppm").write_bytes(b"P6\n%d %d\n255\n" % (width, height) + photo.tobytes())
    seconds("opj_compress -i photo.ppm -o photo.jp2", folder, {})
    documents.write_pdf(folder / "photo.pdf", (folder / "photo.jp2").read_bytes(), width, height)
    tissue = imagecodecs.png_decode((images / "pathology_he.png").read_bytes())
    documents.write_slide(folder / "slide.svs", list(tissue.transpose(2, 0, 1)), 256, "-I -r 10")


def seconds(command: str, folder: Path, variables: dict[str, str]) -> float:
    start = time.perf_counter()
    result = subprocess.run(
        shlex.split(command), cwd=folder, env=os.environ | variables, capture_output=True, check=True
    )
    return float(result.stdout) if "perf_counter" in command else time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of test data")
    parser.add_argument("--dropin", type=Path, default=Path("build/release/compat/openjpeg"))
    parser.add_argument("--runs", type=int, default=9)
    arguments = parser.parse_args()
    libraries = [{}, {"LD_LIBRARY_PATH": str((arguments.dropin / "libopenjp2.so.7").resolve(True).parent)}]
    print("| Program | OpenJPEG ms | Drop-in ms | Gain |\n| --- | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make_inputs(arguments.data / "images", folder)
        for title, command in CASES.items():
            runs = [
                [seconds(command, folder, library) for library in libraries] for _ in range(arguments.runs)
            ]
            theirs, ours = map(min, zip(*runs, strict=True))
            print(f"| {title} | {1000 * theirs:.0f} | {1000 * ours:.0f} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
