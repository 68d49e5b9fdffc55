"""Each operation gives our work and the peer's, having checked the results of both."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import inf

from timing import Work

from .cases import USUAL_LOSS
from .jobs import OTHER_CODER, Coding, Job, Rate, Refusal, Region, Samples, Source, Tool, decoded
from .subjects import Subject

BATCH = 8
MOST_SAMPLES_FOR_A_BATCH = 80_000
PSNR_SLACK = 1.0  # dB under the peer's, at its size or its step


@dataclass
class Match:
    """Our tool and the peers, on one file. An operation that does not apply leaves `our_work` empty."""

    subject: Subject
    ours: Tool
    peers: dict[str, Tool]  # by coder
    our_work: Work | None = None
    peer_work: Work | None = None
    note: str = ""

    @contextmanager
    def peer(self) -> Iterator[Tool]:
        """A peer's refusal only costs the row its ratio."""
        try:
            yield self.peers[self.subject.coder]
        except Refusal as refusal:
            self.note = f"the peer: {refusal}"


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise Refusal(fault)


def inspect(match: Match) -> None:
    def reading(tool: Tool) -> Work:
        job = tool.inspect(match.subject.file)
        job.once()
        return job.work

    match.our_work = reading(match.ours)
    with match.peer() as peer:
        match.peer_work = reading(peer)


def decoding(
    tool: Tool, subject: Subject, window: tuple[Region, Samples] | None = None, copies: int = 1
) -> Work:
    region, expected = window if window and tool.has_windows else (None, subject.samples)
    job = tool.decode(subject.file, region, copies)
    require(all(subject.matches(samples, expected) for samples in job.once()), "wrong samples")
    return job.work


def decode(match: Match, window: tuple[Region, Samples] | None = None, copies: int = 1) -> None:
    match.our_work = decoding(match.ours, match.subject, window, copies)
    with match.peer() as peer:
        match.peer_work = decoding(peer, match.subject, window, copies)


def window(match: Match) -> None:
    decode(match, match.subject.window())


def batch(match: Match) -> None:
    if match.subject.samples.size <= MOST_SAMPLES_FOR_A_BATCH:
        decode(match, copies=BATCH)


def encoding(tool: Tool, source: Source, coder: str, coding: Coding) -> tuple[Job[bytes], bytes, float]:
    job = tool.encode(source, coder, coding)
    file = job.once()
    psnr = source.psnr(file)
    require(psnr == inf or (any(coding.rate) and psnr > 0), "wrong samples")
    return job, file, psnr


def encode_at(match: Match, source: Source, coding: Coding, capped: bool) -> None:
    coder, peer_psnr = match.subject.coder, 0.0
    with match.peer() as peer:
        job, file, peer_psnr = encoding(peer, source, coder, coding)
        match.peer_work = job.work
        if capped and match.ours.takes_size:
            coding = replace(coding, rate=Rate(size=len(file)))
    if capped and not peer_psnr:
        return
    job, file, psnr = encoding(match.ours, source, coder, coding)
    require(len(file) <= (coding.rate.size or inf), "over the cap")
    if psnr < peer_psnr - PSNR_SLACK:
        match.note = f"{psnr:.1f} dB against the peer's {peer_psnr:.1f}"
    match.our_work = job.work


def encode(match: Match) -> None:
    subject = match.subject
    coding = subject.coding_for(subject.coder)
    if subject.source and not coding.rate.ratio:
        encode_at(match, subject.source, coding, False)


def cap(match: Match) -> None:
    """Our cap is the size of the peer's lossy file."""
    subject = match.subject
    coding = subject.coding_for(subject.coder)
    if subject.source:
        rate = coding.rate if any(coding.rate) else USUAL_LOSS.of(subject.coder)
        encode_at(match, subject.source, replace(coding, rate=rate), True)


def recode(match: Match) -> None:
    """The peers need a decode and an encode."""
    subject, coder = match.subject, OTHER_CODER[match.subject.coder]
    if not subject.source:
        return
    job = match.ours.recode(subject.file, coder)
    require(subject.matches(decoded(job.once()), subject.samples), "wrong samples")
    match.our_work = job.work
    with match.peer() as peer:
        first = decoding(peer, subject)
        second, _, _ = encoding(match.peers[coder], subject.source, coder, subject.coding_for(coder))
        match.peer_work = lambda count: (first(count), second.work(count))


OPERATIONS: dict[str, Callable[[Match], None]] = {
    operation.__name__: operation for operation in (inspect, decode, window, batch, encode, cap, recode)
}
