"""The files that the rows are about, and the samples that they hold."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import jet2k
import numpy as np

from .cases import Case
from .jobs import OTHER_CODER, Coding, Layout, Refusal, Region, Samples, Source, planar
from .linked import Linked

LINKED_PEERS = {"ht": Linked("OpenJPH"), "classic": Linked("OpenJPEG")}


@dataclass
class Subject:
    coder: str
    file: bytes
    samples: Samples  # the source's if the file is lossless, and else a peer's
    tolerance: int
    source: Source | None = None
    coding: Coding = Coding()  # noqa: RUF009 (frozen)

    def coding_for(self, coder: str) -> Coding:
        coding = replace(self.coding, rate=self.coding.rate.of(coder))
        return replace(coding, layer_ratios=(), block_style=()) if coder == "ht" else coding

    def window(self) -> tuple[Region, Samples]:
        """A ninth of the picture, from its middle."""
        channels = Layout.of(self.file).channels
        x, y = (side // 6 * 2 for side in channels[0][:2])
        width, height = max(x, 1), max(y, 1)
        planes = np.split(
            self.samples, np.cumsum([channel.width * channel.height for channel in channels[:-1]], dtype=int)
        )
        crops = [
            plane.reshape(-1, c.width)[
                y // c.step_y : (y + height) // c.step_y, x // c.step_x : (x + width) // c.step_x
            ]
            for plane, c in zip(planes, channels, strict=True)
        ]
        return (x, y, width, height), planar(crops)

    def matches(self, samples: Samples, expected: Samples) -> bool:
        if samples.shape != expected.shape or not self.tolerance:
            return np.array_equal(samples, expected)
        return bool(np.abs(samples.astype(np.int64) - expected).max() <= self.tolerance)


def as_the_peer_reads(file: bytes) -> Subject:
    info = jet2k.info(file)
    coder = info.coder.lower()
    (samples,) = LINKED_PEERS[coder].decode(file, None, 1).once()
    # OpenJPEG's 9/7 has a constant that is slightly off.
    lossy_tolerance = 1 + (1 << info.components[0].bits >> 13)
    return Subject(coder, file, samples, 0 if info.reversible else lossy_tolerance)


def wild_subject(path: Path) -> Subject:
    file = path.read_bytes()
    info = jet2k.info(file)
    codestreams = (file[box.offset : box.offset + box.size] for box in info.boxes if box.type == "jp2c")
    return as_the_peer_reads(file if info.palette_entries else next(codestreams, file))


def lossless_file(source: Source, coder: str, coding: Coding) -> bytes:
    """The peer's, if that is exact."""
    with suppress(Refusal):
        file = LINKED_PEERS[coder].encode(source, coder, coding).once()
        if source.psnr(file) == np.inf:
            return file
    return Linked("jet2k").encode(source, coder, coding).once()


def made_subject(case: Case, coder: str) -> Subject:
    source = Source.of(case.samples(), case.bits)
    subject = Subject(coder, b"", planar(source.samples), 0, source, case.coding)
    writer = OTHER_CODER[coder] if case.recoded else coder
    coding = subject.coding_for(writer)
    if any(coding.rate):
        file = LINKED_PEERS[writer].encode(source, writer, coding).once()
        subject = replace(as_the_peer_reads(file), coder=coder, source=source, coding=case.coding)
    else:
        subject.file = lossless_file(source, writer, coding)
    if case.recoded:
        subject.file = Linked("jet2k").recode(subject.file, coder).once()
    return subject
