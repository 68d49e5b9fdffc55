"""Times the Python package against the C library, as threads against processes, and against its peers.

Rivals take turns, and the best turn of each counts. Races are on one thread, in CPU time.
"""

import argparse
import io
import multiprocessing
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import imagecodecs
import jet2k
import numpy as np
from numpy.typing import NDArray
from openjpeg import utils as openjpeg
from PIL import Image
from sweep.jobs import Coding, Rate, Source, planar
from sweep.linked import Linked
from timing import Work, race, repeated, seconds_each

LOSSY_RATIOS = {"photo-lossy": 16, "slide": 10, "tile": 10}
LOSSY_STEP = 0.02


@dataclass
class Case:
    coder: str
    name: str
    file: bytes
    samples: NDArray[Any]
    bits: int
    qstep: float | None
    ratio: float | None

    def __str__(self) -> str:
        return f"{self.coder} {self.name}"

    def decoder(self) -> Callable[[], Any]:
        return partial(jet2k.decode, self.file, threads=1)

    def encoder(self) -> Callable[[], bytes]:
        options: Any = {"format": "jhc" if self.coder == "ht" else "j2k", "bits": self.bits, "threads": 1}
        loss: Any = {"qstep": self.qstep} if self.qstep else {"ratio": self.ratio} if self.ratio else {}
        return partial(jet2k.encode, self.samples, **options, **loss)


def load_cases(inputs: Path, quick: bool) -> Iterator[Case]:
    for coder in "ht", "classic":
        for path in sorted((inputs / coder).glob("*.j2c")):
            if quick and path.stem not in ("tile", "ct"):
                continue
            file, ratio = path.read_bytes(), LOSSY_RATIOS.get(path.stem)
            loss = (LOSSY_STEP if ratio else None, None) if coder == "ht" else (None, ratio)
            # What has been through a lossy coder once is too easy, so pictures come from the finer file.
            samples = jet2k.decode(path.with_stem(path.stem.replace("-lossy", "-lossless")))
            yield Case(coder, path.stem, file, samples, jet2k.info(file).components[0].bits, *loss)


def print_row(*cells: object) -> None:
    texts = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"{texts[0]:<24}" + "".join(f"{text:>14}" for text in texts[1:]), flush=True)


def works_in_c(case: Case) -> tuple[Work, Work]:
    library = Linked("jet2k")
    decoding = library.decode(case.file, None, 1)
    rate = Rate(case.ratio or 0, case.qstep or 0)
    encoding = library.encode(Source.of(case.samples, case.bits), case.coder, Coding(rate=rate))
    if (
        not np.array_equal(decoding.once()[0], planar(case.decoder()()))
        or encoding.once() != case.encoder()()
    ):
        raise SystemExit(f"{case}: C and Python differ")
    return decoding.work, encoding.work


def against_c(cases: list[Case], seconds: float) -> None:
    print("\nPython, with a new result each time, against C with the same buffer")
    print_row("", "C decode ms", "Python / C", "C encode ms", "Python / C")
    for case in cases:
        cells = []
        for in_c, call in zip(works_in_c(case), (case.decoder(), case.encoder()), strict=True):
            c_time, python_time = race([in_c, repeated(call)], seconds)
            cells += [c_time * 1e3, python_time / c_time]
        print_row(case, *cells)


def pair_seconds(kind: Any, work: Work, count: int) -> float:
    """For each call, while two workers make `count` calls each."""
    barrier = multiprocessing.get_context("fork").Barrier(3)

    def run() -> None:
        work(2)
        barrier.wait()
        work(count)
        barrier.wait()

    workers = [kind(target=run) for _ in range(2)]
    for worker in workers:
        worker.start()
    barrier.wait()
    seconds = seconds_each(lambda _: barrier.wait(), 2 * count, time.perf_counter)
    for worker in workers:
        worker.join()
    return seconds


def scaling(cases: list[Case], seconds: float) -> None:
    print("\nDecoding with two workers, times as fast as with one")
    print_row("", "threads", "processes")
    kinds = threading.Thread, multiprocessing.get_context("fork").Process
    for case in cases:
        if case.name not in ("tile", "photo-lossless"):
            continue
        work = repeated(case.decoder())
        (alone,) = race([work], seconds / 4)
        count = max(int(seconds / 5 / alone), 2)
        turns = [[pair_seconds(kind, work, count) for kind in kinds] for _ in range(5)]
        print_row(case, *(alone / min(times) for times in zip(*turns, strict=True)))


def peer_decoders(case: Case) -> list[Callable[[], Any] | None]:
    in_imagecodecs = imagecodecs.htj2k_decode if case.coder == "ht" else imagecodecs.jpeg2k_decode
    return [
        partial(in_imagecodecs, case.file),
        lambda: np.asarray(Image.open(io.BytesIO(case.file))),
        partial(openjpeg.decode, case.file),
    ]


def peer_encoders(case: Case) -> list[Callable[[], Any] | None]:
    samples, lossless = case.samples, not (case.qstep or case.ratio)
    if case.coder == "ht":
        return [partial(imagecodecs.htj2k_encode, samples, level=case.qstep, reversible=lossless), None, None]
    ratios = [case.ratio] if case.ratio else None
    rgb = samples.ndim == 3

    def in_pillow() -> None:
        options = {"quality_layers": ratios, "irreversible": not lossless, "mct": int(rgb), "no_jp2": True}
        Image.fromarray(samples).save(io.BytesIO(), "JPEG2000", **options)

    in_imagecodecs = partial(imagecodecs.jpeg2k_encode, samples, codecformat="j2k", bitspersample=case.bits)
    return [
        in_imagecodecs if lossless else None,  # it has no target ratio
        in_pillow,
        partial(openjpeg.encode, samples, case.bits, 1 if rgb else 2, rgb, ratios),
    ]


def against_peers(cases: list[Case], seconds: float) -> None:
    for title, ours, theirs in (
        ("Decoding", Case.decoder, peer_decoders),
        ("Encoding", Case.encoder, peer_encoders),
    ):
        print(f"\n{title}: times as fast as each peer")
        print_row("", "jet2k ms", "imagecodecs", "Pillow", "pylibjpeg")
        for coder in "ht", "classic":
            columns: list[list[float]] = [[], [], []]
            for case in (case for case in cases if case.coder == coder):
                peers = {index: peer for index, peer in enumerate(theirs(case)) if peer}
                own, *times = race([repeated(call) for call in (ours(case), *peers.values())], seconds)
                ratios = {index: taken / own for index, taken in zip(peers, times, strict=True)}
                for index, ratio in ratios.items():
                    columns[index].append(ratio)
                print_row(case, own * 1e3, *(ratios.get(index, "-") for index in range(3)))
            means = (statistics.geometric_mean(column) if column else "-" for column in columns)
            print_row(f"{coder}, geometric mean", "", *means)


def main() -> None:
    parts = {"c": against_c, "threads": scaling, "peers": against_peers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=Path, required=True, help="the folder that make_inputs.py filled")
    parser.add_argument("--quick", action="store_true", help="two small cases, and short races")
    parser.add_argument("--seconds", type=float, help="for each race; 2, or 0.2 if quick")
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    cases = list(load_cases(arguments.inputs, arguments.quick))
    if not cases:
        parser.error(f"{arguments.inputs} has no speed cases")
    for name in [arguments.only] if arguments.only else parts:
        parts[name](cases, arguments.seconds or (0.2 if arguments.quick else 2))


if __name__ == "__main__":
    main()
