"""Makes the benchmark's inputs with the peers' encoders. Files that exist are kept."""

import argparse
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import imagecodecs
import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.integer]

HUGE_SIDE = 16384
WINDOW_SIDE = 512
TILE_SIDE = 256

HT_LOSSLESS = "ojph_compress -reversible true"
HT_LOSSY = "ojph_compress -qstep 0.02"
CLASSIC_LOSSLESS = "opj_compress"
PHOTO_COMMANDS = {
    ("ht", "lossless"): HT_LOSSLESS,
    ("ht", "lossy"): HT_LOSSY,
    ("classic", "lossless"): CLASSIC_LOSSLESS,
    ("classic", "lossy"): "opj_compress -I -r 16",
}
SLIDE_COMMANDS = {"ht": HT_LOSSY, "classic": "opj_compress -I -r 10"}
LOSSLESS_COMMANDS = {"ht": HT_LOSSLESS, "classic": CLASSIC_LOSSLESS}


@dataclass
class Recipe:
    name: str
    command: str
    samples: Callable[[], Samples]  # called only if the file is missing; flat for raw planes
    bits: int = 8


class Pictures:
    """The source pictures, each read or built once."""

    def __init__(self, data: Path) -> None:
        self.data = data
        self.read = cache(self._read)
        self.huge = cache(self._huge)

    def _read(self, name: str) -> Samples:
        return np.asarray(imagecodecs.png_decode((self.data / "images" / f"{name}.png").read_bytes()))

    def photo(self) -> Samples:
        return self.read("photo_2k_truck")

    def slide_tile(self, x: int, y: int) -> Samples:
        return self.read("pathology_he")[y : y + TILE_SIDE, x : x + TILE_SIDE]

    def video_422_10bit(self) -> Samples:
        """A 1080p frame as BT.709 planes, one after another."""
        rgb = self.photo()[:1080, :1920] * (1023 / 255)
        luma = rgb @ [0.2126, 0.7152, 0.0722]
        chroma = [(rgb[..., 2] - luma) / 1.8556 + 511.5, (rgb[..., 0] - luma) / 1.5748 + 511.5]
        planes = [luma, *((plane[:, 0::2] + plane[:, 1::2]) / 2 for plane in chroma)]
        return np.concatenate([plane.ravel() for plane in planes]).round().astype("<u2")

    def rgb_12bit(self) -> Samples:
        return mirrored(self.read("hdr_room_16bit") >> 4, 2048, 1080)

    def tenfold(self) -> Samples:
        height, width, _ = self.photo().shape
        return mirrored(self.photo(), 2 * width, 5 * height)

    def _huge(self, reduce: int) -> Samples:
        if reduce == 0:
            gray = (self.photo() @ [0.299, 0.587, 0.114]).round().astype(np.uint8)
            return mirrored(gray, HUGE_SIDE, HUGE_SIDE)
        larger = self.huge(reduce - 1)
        total = sum(larger[y::2, x::2].astype(np.uint16) for y in (0, 1) for x in (0, 1))
        return np.asarray((total + 2) // 4, np.uint8)

    def window(self, reduce: int, x: int, y: int) -> Samples:
        return self.huge(reduce)[y : y + WINDOW_SIDE, x : x + WINDOW_SIDE]


def mirrored(samples: Samples, width: int, height: int) -> Samples:
    """Grows a picture without seams, keeping its statistics."""
    padding = [(0, height - samples.shape[0]), (0, width - samples.shape[1]), (0, 0)]
    return np.pad(samples, padding[: samples.ndim], mode="symmetric")


def photo_recipes(pictures: Pictures) -> Iterator[Recipe]:
    for (coder, mode), command in PHOTO_COMMANDS.items():
        yield Recipe(f"{coder}/photo-{mode}", command, pictures.photo)


def speed_recipes(pictures: Pictures) -> Iterator[Recipe]:
    yield from photo_recipes(pictures)
    for folder, command in {**SLIDE_COMMANDS, "originals": HT_LOSSLESS}.items():
        yield Recipe(f"{folder}/slide", command, partial(pictures.read, "pathology_he"))
        yield Recipe(f"{folder}/tile", command, partial(pictures.slide_tile, 0, 0))
    for coder, command in LOSSLESS_COMMANDS.items():
        for name, source, bits in (
            ("radiograph", "radiograph_ankle_14bit", 14),
            ("ct", "ct_chest_16bit", 16),
            ("satellite", "satellite_landsat8_16bit", 16),
            ("page", "document_page_gray", 8),
        ):
            yield Recipe(f"{coder}/{name}", command, partial(pictures.read, source), bits)


def recode_recipes(pictures: Pictures) -> Iterator[Recipe]:
    yield from speed_recipes(pictures)
    for name, source, bits, ratios in (
        ("photo", "photo_2k_truck", 8, (8, 40, 100)),
        ("slide", "pathology_he", 8, (25,)),
        ("radiograph", "radiograph_ankle_14bit", 14, (20,)),
        ("page", "document_page_gray", 8, (20,)),
    ):
        for ratio in ratios:
            command = f"opj_compress -I -r {ratio}"
            yield Recipe(f"classic-lossy/{name}-{ratio}", command, partial(pictures.read, source), bits)


def shape_recipes(pictures: Pictures) -> Iterator[Recipe]:
    video = (
        "-dims {1920,1080} -num_comps 3 -signed false,false,false -bit_depth 10,10,10 "
        "-downsamp {1,1},{2,1},{2,1}"
    )
    for mode, command in (("lossless", HT_LOSSLESS), ("lossy", HT_LOSSY)):
        yield Recipe(f"ht-shapes/block-32x32-{mode}", f"{command} -block_size {{32,32}}", pictures.photo)
        yield Recipe(f"ht-shapes/block-128x32-{mode}", f"{command} -block_size {{128,32}}", pictures.photo)
        yield Recipe(f"ht-shapes/tiles-256-{mode}", f"{command} -tile_size {{256,256}}", pictures.photo)
    for mode, command in (("lossless", HT_LOSSLESS), ("lossy", "ojph_compress -qstep 0.005")):
        yield Recipe(f"ht-shapes/422-10bit-{mode}", f"{command} {video}", pictures.video_422_10bit)
    yield Recipe("ht-shapes/rgb-12bit-lossy", "ojph_compress -qstep 0.002", pictures.rgb_12bit, 12)


def batch_recipes(pictures: Pictures) -> Iterator[Recipe]:
    step = 51  # odd, so that tiles which overlap still share no coefficients
    for coder, command in SLIDE_COMMANDS.items():
        for i in range(256):
            tile = partial(pictures.slide_tile, i % 16 * step, i // 16 * step)
            yield Recipe(f"batch/{coder}/{i:03}", command, tile)


def huge_recipes(pictures: Pictures) -> Iterator[Recipe]:
    yield from photo_recipes(pictures)
    for (coder, mode), command in PHOTO_COMMANDS.items():
        yield Recipe(f"huge/tenfold/{coder}-{mode}", command, pictures.tenfold)
    indexed = f"{CLASSIC_LOSSLESS} -p RPCL -c {','.join(['[256,256]'] * 6)} -TLM -PLT"
    for name, command in {**LOSSLESS_COMMANDS, "classic-tlm-plt": indexed}.items():
        yield Recipe(f"huge/{name}", command, partial(pictures.huge, 0))
    for reduce in range(6):
        room = (HUGE_SIDE >> reduce) - WINDOW_SIDE
        for place, (across, down) in enumerate(((0.07, 0.11), (0.93, 0.83), (0.23, 0.95), (0.71, 0.29))):
            x, y = int(room * across), int(room * down)
            for coder, command in LOSSLESS_COMMANDS.items():
                window = partial(pictures.window, reduce, x, y)
                yield Recipe(f"huge/windows/{coder}/{reduce}-{place}-{x}-{y}", command, window)


RECIPES = {
    "ht": speed_recipes,
    "classic": speed_recipes,
    "ht-shapes": shape_recipes,
    "encode": speed_recipes,
    "recode": recode_recipes,
    "threads": photo_recipes,
    "batch": batch_recipes,
    "huge": huge_recipes,
}


def write_source(folder: Path, samples: Samples, bits: int) -> Path:
    """Writes PGM, PPM or raw planes, which is what the encoders read."""
    path = folder / ("source.yuv", "source.pgm", "source.ppm")[samples.ndim - 1]
    with path.open("wb") as file:
        if samples.ndim > 1:
            height, width = samples.shape[:2]
            file.write(f"P{samples.ndim + 3}\n{width} {height}\n{2**bits - 1}\n".encode())
            samples = samples.astype(">u2" if bits > 8 else "u1")
        samples.tofile(file)
    return path


def encode(recipe: Recipe, output: Path, tools: Path, scratch: Path) -> None:
    program, *options = recipe.command.split()
    source, coded = write_source(scratch, recipe.samples(), recipe.bits), scratch / "coded.j2c"
    result = subprocess.run(
        [tools / program, "-i", source, "-o", coded, *options], capture_output=True, text=True
    )
    if result.returncode or not coded.exists():
        raise SystemExit(f"{recipe.command} failed on {recipe.name}:\n{result.stdout}{result.stderr}")
    output.parent.mkdir(parents=True, exist_ok=True)
    coded.rename(output)


def make_suite(suite: str, pictures: Pictures, folder: Path, tools: Path, scratch: Path) -> None:
    missing = [recipe for recipe in RECIPES[suite](pictures) if not (folder / f"{recipe.name}.j2c").exists()]
    if missing:
        print(f"Encoding {len(missing)} inputs for the suite '{suite}'", flush=True)
    for recipe in missing:
        encode(recipe, folder / f"{recipe.name}.j2c", tools, scratch)
    original = folder / "huge" / "original.pgm"
    if suite == "huge" and not original.exists():
        write_source(scratch, pictures.huge(0), 8).rename(original)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the test data, with images/ and wild/")
    parser.add_argument("--peers", type=Path, required=True, help="the prefix that has the encoders in bin/")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("suites", nargs="*")
    arguments = parser.parse_args()
    data, folder = arguments.data.resolve(), arguments.output
    if arguments.suites and not (data / "images").is_dir():
        parser.error(f"no test data in {data}: set JET2K_DATA")

    folder.mkdir(parents=True, exist_ok=True)
    pictures = Pictures(data)
    for suite in arguments.suites:
        group = suite.partition("-")[0] if suite.startswith(("huge-", "encode-", "recode-")) else suite
        if suite in ("wild", "jpeg"):
            (folder / suite).unlink(missing_ok=True)
            (folder / suite).symlink_to(data / suite if suite == "wild" else data / "images" / suite)
        elif group in RECIPES:
            # Beside the outputs, so that a finished file moves into place in one step.
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                make_suite(group, pictures, folder, arguments.peers / "bin", Path(scratch))
        else:
            parser.error(f"unknown suite '{suite}'")


if __name__ == "__main__":
    main()
