"""The C libraries, in this process, through jobs.c."""

import ctypes
import weakref
from ctypes import c_bool, c_char_p, c_double, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache
from pathlib import Path

import jet2k
from timing import Work

from .jobs import Coding, Job, Layout, Refusal, Region, Samples, Source, Tool

BUILD = Path(jet2k.__file__).parents[2]
Size = c_uint32 * 2
Rectangle = c_uint32 * 4


class Bytes(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t))

    def copy(self) -> bytes:
        return ctypes.string_at(self.data, self.size)


class CodingInC(ctypes.Structure):
    _fields_ = (
        *((name, c_double) for name in ("qstep", "ratio")),
        ("size", c_uint64),
        ("layer_ratios", ctypes.POINTER(c_double)),
        *((name, c_uint32) for name in ("layers", "block_style", "levels")),
        *((name, Size) for name in ("tile", "block", "precinct")),
        ("ht", c_bool),
    )


@cache
def load(module: str) -> ctypes.CDLL:
    library = ctypes.CDLL(str(BUILD / "bench" / f"lib{module}.so"))
    for name, result, *arguments in (
        ("create", c_void_p, c_char_p, c_char_p, c_size_t, Rectangle, c_size_t),
        ("destroy", None, c_void_p),
        ("set_coding", None, c_void_p, ctypes.POINTER(CodingInC)),
        ("samples", Bytes, c_void_p, c_size_t),
        ("file", Bytes, c_void_p),
        *((name, c_bool, c_void_p, c_int) for name in ("inspect", "decode", "encode", "recode")),
    ):
        function = getattr(library, f"job_{name}")
        function.restype, function.argtypes = result, arguments
    return library


class JobInC:
    def __init__(self, tool: "Linked", file: bytes, region: Region | None = None, copies: int = 1) -> None:
        self.library, self.file = load(tool.module), file
        self.handle = self.library.job_create(
            tool.name.encode(), file, len(file), Rectangle(*region or ()), copies
        )
        weakref.finalize(self, self.library.job_destroy, self.handle)

    def work(self, operation: str) -> Work:
        function = getattr(self.library, f"job_{operation}")

        def repeat(count: int) -> None:
            if not function(self.handle, count):
                raise Refusal("it fails")

        return repeat

    def writing(self, operation: str, coder: str, coding: Coding) -> Job[bytes]:
        rate, earlier = coding.rate, coding.layer_ratios
        self.coding = CodingInC(
            *(rate.qstep, rate.ratio, rate.size, (c_double * len(earlier))(*earlier)),
            *(len(earlier) and len(earlier) + 1, coding.style_bits, coding.levels),
            *(Size(*size or ()) for size in (coding.tile, coding.block, coding.precinct)),
            coder == "ht",
        )
        self.library.job_set_coding(self.handle, self.coding)
        return Job(self.work(operation), lambda: self.library.job_file(self.handle).copy())


class Linked(Tool):
    """The name is "jet2k", "OpenJPEG" or "OpenJPH". In the module "dropin_jobs", OpenJPEG is our drop-in."""

    def __init__(self, name: str, module: str = "jobs") -> None:
        self.name, self.module = name, module
        self.has_windows, self.takes_size = name != "OpenJPH", name == "jet2k"

    def inspect(self, file: bytes) -> Job[None]:
        return Job(JobInC(self, file).work("inspect"), lambda: None)

    def decode(self, file: bytes, region: Region | None, copies: int) -> Job[list[Samples]]:
        job, layout = JobInC(self, file, region, copies), Layout.of(file)

        def samples(copy: int) -> Samples:
            return layout.read(job.library.job_samples(job.handle, copy).copy(), not layout.subsampled)

        return Job(job.work("decode"), lambda: [samples(copy) for copy in range(copies)])

    def encode(self, source: Source, coder: str, coding: Coding) -> Job[bytes]:
        return JobInC(self, source.file).writing("encode", coder, coding)

    def recode(self, file: bytes, coder: str) -> Job[bytes]:
        return JobInC(self, file).writing("recode", coder, Coding())
