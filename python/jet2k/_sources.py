"""Bytes, paths and file objects as the library's sources."""

import io
import mmap
import os
import stat
import threading
from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

from . import _native
from ._errors import ArgumentTypeError, FileError, MissingFileError


class Readable(Protocol):
    def read(self, size: int = ..., /) -> bytes | None: ...


Bytes: TypeAlias = bytes | bytearray | memoryview | mmap.mmap | NDArray[Any]
Source: TypeAlias = Bytes | str | os.PathLike[str] | os.PathLike[bytes] | Readable

# Several readers may share a file object, and so its position. The lock is chosen by the object's identity.
_locks: "list[threading.RLock]" = []


def _renew_locks() -> None:
    _locks[:] = [threading.RLock() for _ in range(61)]


_renew_locks()
os.register_at_fork(after_in_child=_renew_locks)


class FileReader:
    """Reads ranges of what follows a seekable file's position, and leaves that where it was."""

    def __init__(self, file: Any) -> None:
        self._file = file
        raw = file.raw if type(file) in (io.BufferedReader, io.BufferedRandom) else file
        # Forked processes share a descriptor's position, so that of a plain file is never moved.
        self._is_plain = type(raw) is io.FileIO and stat.S_ISREG(os.fstat(raw.fileno()).st_mode)
        with self._lock():
            self._start: int = file.tell()
            if self._is_plain:
                if file.writable():
                    file.flush()
                end = os.fstat(raw.fileno()).st_size
            else:
                file.seek(0, os.SEEK_END)
                end = file.tell()
                file.seek(self._start)
        self.size: int = max(end - self._start, 0)

    def _lock(self) -> "threading.RLock":
        return _locks[id(self._file) % len(_locks)]

    def _read_some(self, offset: int, size: int) -> bytes | None:
        if self._is_plain:
            return os.pread(self._file.fileno(), size, offset)
        self._file.seek(offset)
        piece: bytes | None = self._file.read(size)
        return piece

    def __call__(self, offset: int, size: int) -> bytes:
        pieces, end = [], offset + size
        with self._lock():
            position = self._file.tell()
            try:
                while offset < end:
                    piece = self._read_some(self._start + offset, end - offset)
                    if not piece:
                        raise FileError(f"the file ends after {offset} of the {self.size} bytes that it had")
                    pieces.append(piece)
                    offset += len(piece)
            finally:
                if not self._is_plain:
                    self._file.seek(position)
        return b"".join(pieces)


def _flat(buffer: Any) -> bytes | memoryview:
    view = memoryview(buffer)
    return view if view.c_contiguous else view.tobytes()


def _read_to_end(file: Readable) -> bytes:
    pieces = []
    while piece := file.read(1 << 24):
        pieces.append(piece)
    if piece is None:
        raise FileError("the file object is non-blocking, and has no bytes ready")
    return b"".join(pieces)


def _is_pipe(path: str) -> bool:
    try:
        mode = os.stat(path).st_mode
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else FileError
        raise kind(error.errno, error.strerror, path) from None
    return stat.S_ISFIFO(mode)


def resolve(source: Any, whole: bool) -> str | bytes | memoryview | FileReader:
    """If the `whole` file is needed, one read is the fastest way to get it from a file object."""
    if type(source) is bytes:
        return source
    if isinstance(source, str | os.PathLike):
        path = os.fsdecode(source)
        if not _is_pipe(path):
            return path
        with open(path, "rb") as pipe:
            return pipe.read()
    if isinstance(source, mmap.mmap) or not hasattr(source, "read"):
        try:
            return _flat(source)
        except TypeError:
            kind = type(source).__name__
            raise ArgumentTypeError(f"a source is bytes, a buffer, a path or a file, not {kind}") from None
    if isinstance(source, io.TextIOBase):
        raise ArgumentTypeError("the file is open as text: open it with mode 'rb'")
    if not (source.seekable() if hasattr(source, "seekable") else hasattr(source, "seek")):
        return _read_to_end(source)
    reader = FileReader(source)
    return reader(0, reader.size) if whole else reader


def image_of(source: str | bytes | memoryview | FileReader, tables: Bytes | None) -> _native.Image:
    size = source.size if isinstance(source, FileReader) else 0
    return _native.Image(source, None if tables is None else _flat(tables), size)
