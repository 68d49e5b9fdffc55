"""What the tools are asked to do, in terms that all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, log10
from typing import Any, Generic, NamedTuple, TypeVar

import jet2k
import numpy as np
from numpy.typing import NDArray
from timing import Work

Samples = NDArray[Any]
Region = tuple[int, int, int, int]
Result = TypeVar("Result")

BARE_FORMATS = {"ht": "jhc", "classic": "j2k"}
OTHER_CODER = {"ht": "classic", "classic": "ht"}
STYLE_BITS = {"bypass": 1, "reset": 2, "terminate-all": 4, "causal": 8}


class Refusal(Exception):
    """The tool cannot do this job, or fails at it."""


class Rate(NamedTuple):
    """Lossless if all are zero. The peers take a ratio for classic blocks and a step for HT, and no size."""

    ratio: float = 0
    qstep: float = 0
    size: int = 0

    def of(self, coder: str) -> "Rate":
        return self._replace(ratio=0) if coder == "ht" else self._replace(qstep=0)


@dataclass(frozen=True)
class Coding:
    rate: Rate = Rate()  # noqa: RUF009 (a tuple)
    levels: int = 5
    tile: tuple[int, int] | None = None
    block: tuple[int, int] | None = None
    precinct: tuple[int, int] | None = None
    layer_ratios: tuple[float, ...] = ()  # of all layers but the last; these two are for classic blocks
    block_style: tuple[str, ...] = ()

    @property
    def style_bits(self) -> int:
        return sum(STYLE_BITS[name] for name in self.block_style)


def planar(samples: Samples | Sequence[Samples]) -> Samples:
    """One plane after another, which is how results are compared."""
    if isinstance(samples, np.ndarray):
        return np.moveaxis(np.atleast_3d(samples), 2, 0).ravel()
    return np.concatenate([plane.ravel() for plane in samples])


def decoded(file: bytes) -> Samples:
    try:
        return planar(jet2k.decode(file, view="components", threads=1))
    except jet2k.Error as error:
        raise Refusal(error) from error


@dataclass
class Source:
    """A picture to encode."""

    samples: Samples | list[Samples]  # a list for 4:2:0
    bits: int
    signed: bool
    file: bytes  # a lossless one

    @classmethod
    def of(cls, samples: Samples | list[Samples], bits: int) -> "Source":
        signed = samples[0].dtype.kind == "i" and bool(planar(samples).min() < 0)
        return cls(
            samples, bits, signed, jet2k.encode(samples, format="jhc", bits=bits, signed=signed, threads=1)
        )

    def psnr(self, file: bytes) -> float:
        """Infinite if the file is exact, and 0 if it has another shape."""
        ours, theirs = planar(self.samples), decoded(file)
        if np.array_equal(ours, theirs):
            return inf
        if ours.shape != theirs.shape:
            return 0
        return 10 * log10((2**self.bits - 1) ** 2 / np.mean(np.square(ours - theirs.astype(float))))

    def ratios(self, coding: Coding) -> list[float]:
        """One for each layer, and 0 for a lossless one."""
        rate = coding.rate
        last = planar(self.samples).size * self.bits / 8 / rate.size if rate.size else rate.ratio
        return [*coding.layer_ratios, last]


class Layout(NamedTuple):
    """What decoding a file gives."""

    channels: Sequence[jet2k.Channel]
    dtype: np.dtype[Any]
    has_palette: bool

    @classmethod
    def of(cls, file: bytes) -> "Layout":
        info = jet2k.info(file)
        assert info.picture
        has_palette = info.palette_entries > 0
        return cls(info.picture.channels if has_palette else info.components, info.picture.dtype, has_palette)

    @property
    def subsampled(self) -> bool:
        return len({(channel.width, channel.height) for channel in self.channels}) > 1

    def read(self, data: bytes, interleaved: bool) -> Samples:
        samples = np.frombuffer(data, self.dtype)
        return samples.reshape(-1, len(self.channels)).T.ravel() if interleaved else samples


@dataclass
class Job(Generic[Result]):
    work: Work
    result: Callable[[], Result]  # of the last time that it worked

    def once(self) -> Result:
        self.work(1)
        return self.result()


class Tool(ABC):
    """A codec through one interface. Making a job or running it may raise `Refusal`."""

    has_windows = True
    takes_size = True  # or else it gets the peer's ratio

    def inspect(self, file: bytes) -> Job[None]:
        raise Refusal("it cannot read a header alone")

    @abstractmethod
    def decode(self, file: bytes, region: Region | None, copies: int) -> Job[list[Samples]]: ...

    @abstractmethod
    def encode(self, source: Source, coder: str, coding: Coding) -> Job[bytes]: ...

    def recode(self, file: bytes, coder: str) -> Job[bytes]:
        raise Refusal("it cannot recode")
