"""The command lines, as whole processes."""

import resource
import subprocess
import tempfile
from abc import abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path

import imagecodecs
import numpy as np
from make_inputs import write_source

from .jobs import BARE_FORMATS, Coding, Job, Layout, Refusal, Region, Result, Samples, Source, Tool, planar
from .linked import BUILD

Command = Sequence[object]


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def listed(values: Sequence[object], separator: str = ",") -> str:
    return separator.join(map(str, values))


def flags(named: dict[str, object]) -> list[object]:
    """Those that have a value."""
    return [word for name, value in named.items() if value for word in (name, value)]


def pnm_suffix(layout: Layout) -> str | None:
    if layout.dtype.kind == "u" and not layout.subsampled:
        return {1: "pgm", 3: "ppm"}.get(len(layout.channels))
    return None


def read_output(stem: Path, suffix: str, layout: Layout, interleaved: bool) -> Samples:
    if suffix == "pgx":
        paths = (Path(f"{stem}_{index}.pgx") for index in range(len(layout.channels)))
        big_endian = layout.dtype.newbyteorder(">")
        return planar([np.frombuffer(path.read_bytes().split(b"\n", 1)[1], big_endian) for path in paths])
    data = stem.with_suffix(f".{suffix}").read_bytes()
    if suffix in ("pgm", "ppm"):
        _, _, _, data = data.replace(b"\n#", b" #", data[2:4] == b"\n#").split(b"\n", 3)
        return layout._replace(dtype=layout.dtype.newbyteorder(">")).read(data, True)
    if suffix in ("png", "tif"):
        return planar((imagecodecs.png_decode if suffix == "png" else imagecodecs.tiff_decode)(data))
    return layout.read(data, interleaved)


class Program(Tool):
    """Pictures come and go in the given format; else as PNM where that holds them, and else raw."""

    interleaves_raw = False

    def __init__(self, scratch: Path, programs: Path, picture_format: str | None) -> None:
        self.scratch, self.programs, self.picture_format = scratch, programs, picture_format

    @abstractmethod
    def raw_suffix(self, layout: Layout, writing: bool) -> str: ...

    @abstractmethod
    def decoding(self, files: list[Path], suffix: str, region: Region | None) -> list[Command]:
        """Each output goes beside its file."""

    @abstractmethod
    def encoding(self, picture: Path, file: Path, source: Source, coder: str, coding: Coding) -> Command: ...

    def job(self, folder: Path, commands: list[Command], result: Callable[[], Result]) -> Job[Result]:
        inputs = set(folder.iterdir())

        def work(count: int) -> None:
            for _ in range(count):
                for output in set(folder.iterdir()) - inputs:
                    output.unlink()
                for program, *arguments in commands:
                    words = [str(self.programs / str(program)), *map(str, arguments)]
                    if subprocess.run(words, capture_output=True).returncode:
                        raise Refusal("it fails")

        def read() -> Result:
            try:
                return result()
            except (OSError, ValueError) as error:
                raise Refusal("its output is missing or malformed") from error

        return Job(work, read)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def save(self, file: bytes, copies: int = 1) -> list[Path]:
        folder = self.new_folder()
        paths = [folder / f"{index}.{'j2c' if file[0] else 'jp2'}" for index in range(copies)]
        for path in paths:
            path.write_bytes(file)
        return paths

    def decode(self, file: bytes, region: Region | None, copies: int) -> Job[list[Samples]]:
        paths, layout = self.save(file, copies), Layout.of(file)
        suffix = self.picture_format or pnm_suffix(layout) or self.raw_suffix(layout, True)
        return self.job(
            paths[0].parent,
            self.decoding(paths, suffix, region),
            lambda: [
                read_output(path.with_suffix(""), suffix, layout, self.interleaves_raw) for path in paths
            ],
        )

    def encode(self, source: Source, coder: str, coding: Coding) -> Job[bytes]:
        folder, layout = self.new_folder(), Layout.of(source.file)
        picture = folder / f"source.{self.picture_format or self.raw_suffix(layout, False)}"
        if self.picture_format:
            imagecodecs.imwrite(picture, source.samples)
        elif pnm_suffix(layout):
            picture = write_source(folder, np.asarray(source.samples), source.bits)
        else:
            planar(source.samples).tofile(picture)
        file = folder / "coded.j2c"
        return self.job(folder, [self.encoding(picture, file, source, coder, coding)], file.read_bytes)

    def header_job(self, file: bytes, *command: str) -> Job[None]:
        (path,) = self.save(file)
        return self.job(path.parent, [[*command, path]], lambda: None)


class OurProgram(Program):
    interleaves_raw = True

    def __init__(self, scratch: Path, picture_format: str | None) -> None:
        super().__init__(scratch, BUILD / "cli", picture_format)

    def raw_suffix(self, layout: Layout, writing: bool) -> str:
        return "pgx" if writing and layout.subsampled else "raw"

    def inspect(self, file: bytes) -> Job[None]:
        return self.header_job(file, "jet2k", "info")

    def decoding(self, files: list[Path], suffix: str, region: Region | None) -> list[Command]:
        first = files[0]
        places = [first, first.with_suffix(f".{suffix}")] if len(files) == 1 else [first.parent] * 2
        options = flags({"--threads": 1, "--to": suffix, "--region": listed(region or ())})
        return [["jet2k", "decode", *places, *options]]

    def encoding(self, picture: Path, file: Path, source: Source, coder: str, coding: Coding) -> Command:
        rate = {f"--{name}": value for name, value in coding.rate._asdict().items()}
        if coding.layer_ratios:
            rate = {"--ratio": listed([ratio or "lossless" for ratio in source.ratios(coding)])}
        sizes = {"--tile": coding.tile, "--block": coding.block, "--precincts": coding.precinct}
        options = ["--threads", 1, "--to", BARE_FORMATS[coder], "--levels", coding.levels, *flags(rate)]
        options += flags({name: listed(size or (), "x") for name, size in sizes.items()})
        options += flags({"--block-style": listed(coding.block_style)})
        if picture.suffix == ".raw":
            layout = Layout.of(source.file)
            first = layout.channels[0]
            options += ["--raw", listed([first.width, first.height, len(layout.channels)], "x")]
            options += ["--bits", source.bits, *["--signed"] * source.signed]
            options += ["--subsample", "2x2"] if layout.subsampled else ["--planar"]
        return ["jet2k", "encode", picture, file, *options]

    def recode(self, file: bytes, coder: str) -> Job[bytes]:
        (path,) = self.save(file)
        result = path.with_suffix(f".{BARE_FORMATS[coder]}")
        return self.job(path.parent, [["jet2k", "recode", path, result, "--threads", 1]], result.read_bytes)


class OpenjpegPrograms(Program):
    def raw_suffix(self, layout: Layout, writing: bool) -> str:
        return "raw" if writing else "rawl"  # both are little-endian

    def inspect(self, file: bytes) -> Job[None]:
        return self.header_job(file, "opj_dump", "-i")

    def decoding(self, files: list[Path], suffix: str, region: Region | None) -> list[Command]:
        if len(files) > 1:
            return [["opj_decompress", "-ImgDir", files[0].parent, "-OutFor", suffix]]
        area = region and listed([*region[:2], region[0] + region[2], region[1] + region[3]])
        return [
            ["opj_decompress", "-i", files[0], "-o", files[0].with_suffix(f".{suffix}"), *flags({"-d": area})]
        ]

    def encoding(self, picture: Path, file: Path, source: Source, coder: str, coding: Coding) -> Command:
        ratios = listed([ratio or 1 for ratio in source.ratios(coding)])
        options = ["-n", coding.levels + 1, "-r", ratios, *["-I"] * any(coding.rate)]
        options += flags(
            {"-t": listed(coding.tile or ()), "-b": listed(coding.block or ()), "-M": coding.style_bits}
        )
        if coding.precinct:
            options += ["-c", listed([f"[{listed(coding.precinct)}]"] * (coding.levels + 1))]
        if picture.suffix == ".rawl":
            channels = Layout.of(source.file).channels
            steps = listed([f"{channel.step_x}x{channel.step_y}" for channel in channels], ":")
            shape = listed(
                [channels[0].width, channels[0].height, len(channels), source.bits, "us"[source.signed]]
            )
            options += ["-F", f"{shape}@{steps}", "-mct", int(len(channels) == 4)]
        return ["opj_compress", "-i", picture, "-o", file, *options]


class OpenjphPrograms(Program):
    has_windows = False

    def raw_suffix(self, layout: Layout, writing: bool) -> str:
        return "raw" if len(layout.channels) == 1 else "yuv"

    def decoding(self, files: list[Path], suffix: str, region: Region | None) -> list[Command]:
        return [["ojph_expand", "-i", file, "-o", file.with_suffix(f".{suffix}")] for file in files]

    def encoding(self, picture: Path, file: Path, source: Source, coder: str, coding: Coding) -> Command:
        def pair(values: Sequence[int] | None) -> str | None:
            return f"{{{listed(values)}}}" if values else None

        sizes = {"-tile_size": coding.tile, "-block_size": coding.block, "-precincts": coding.precinct}
        options = ["-num_decomps", coding.levels, *flags({name: pair(size) for name, size in sizes.items()})]
        options += ["-qstep", coding.rate.qstep] if coding.rate.qstep else ["-reversible", "true"]
        if picture.suffix in (".raw", ".yuv"):
            channels = Layout.of(source.file).channels
            options += [
                "-dims",
                pair(channels[0][:2]),
                "-num_comps",
                len(channels),
                "-bit_depth",
                source.bits,
            ]
            options += ["-signed", str(source.signed).lower()]
            options += ["-downsamp", listed([pair((channel.step_x, channel.step_y)) for channel in channels])]
        return ["ojph_compress", "-i", picture, "-o", file, *options]
