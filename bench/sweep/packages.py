"""The Python packages."""

from collections.abc import Callable
from functools import partial
from typing import Any

import imagecodecs
import jet2k

from .jobs import BARE_FORMATS, Coding, Job, Layout, Refusal, Region, Result, Samples, Source, Tool, planar


def job_of(call: Callable[[], Any], convert: Callable[[Any], Result]) -> Job[Result]:
    results = [None]

    def work(count: int) -> None:
        try:
            for _ in range(count):
                results[0] = call()
        except (RuntimeError, ValueError) as error:
            raise Refusal(error) from error

    return Job(work, lambda: convert(results[0]))


def all_planar(pictures: Any) -> list[Samples]:
    return [planar(picture) for picture in pictures]


class Package(Tool):
    def inspect(self, file: bytes) -> Job[None]:
        return job_of(partial(jet2k.info, file), lambda _: None)

    def decode(self, file: bytes, region: Region | None, copies: int) -> Job[list[Samples]]:
        options: Any = {"threads": 1, **({"view": "components"} if Layout.of(file).subsampled else {})}
        if copies > 1:
            return job_of(partial(jet2k.decode_batch, [file] * copies, **options), all_planar)
        return job_of(partial(jet2k.decode, file, region=region, **options), lambda one: [planar(one)])

    def encode(self, source: Source, coder: str, coding: Coding) -> Job[bytes]:
        rate = coding.rate._asdict()
        if coding.layer_ratios:
            rate = {"ratio": [ratio or "lossless" for ratio in source.ratios(coding)]}
        wanted = {
            **rate,
            "tile": coding.tile,
            "block": coding.block,
            "precincts": coding.precinct and [coding.precinct],
            "block_style": coding.block_style,
        }
        options: Any = {name: value for name, value in wanted.items() if value}
        options |= {"format": BARE_FORMATS[coder], "bits": source.bits}
        return job_of(
            partial(jet2k.encode, source.samples, levels=coding.levels, threads=1, **options), bytes
        )

    def recode(self, file: bytes, coder: str) -> Job[bytes]:
        return job_of(partial(jet2k.recode, file, format=BARE_FORMATS[coder], threads=1), bytes)


class Imagecodecs(Tool):
    has_windows = False

    def __init__(self, coder: str) -> None:
        self.decoder: Any = imagecodecs.htj2k_decode if coder == "ht" else imagecodecs.jpeg2k_decode

    def decode(self, file: bytes, region: Region | None, copies: int) -> Job[list[Samples]]:
        return job_of(lambda: [self.decoder(file, planar=False) for _ in range(copies)], all_planar)

    def encode(self, source: Source, coder: str, coding: Coding) -> Job[bytes]:
        samples, rate = source.samples, coding.rate
        if (
            isinstance(samples, list)
            or coding.block
            or coding.precinct
            or coding.layer_ratios
            or coding.block_style
        ):
            raise Refusal("it has no such setting")
        options: Any = {"planar": False, "tile": coding.tile, "reversible": not any(rate)}
        if coder == "ht":
            if not coding.levels:
                raise Refusal("to it, 0 levels mean the default")
            options |= {"level": rate.qstep or None, "resolutions": coding.levels}
            return job_of(partial(imagecodecs.htj2k_encode, samples, **options), bytes)
        # It takes no ratio, so it gets the PSNR that this one gives.
        if rate.ratio:
            options["level"] = source.psnr(Package().encode(source, coder, coding).once())
        options |= {"codecformat": "j2k", "bitspersample": source.bits, "resolutions": coding.levels + 1}
        return job_of(partial(imagecodecs.jpeg2k_encode, samples, **options), bytes)
