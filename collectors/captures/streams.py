"""A capture's bytes, from a file or standard input, unpacked if they are compressed."""

import io
import os
import stat
import sys
from collections.abc import Callable
from typing import Any

from ...core import InputError

STANDARD_INPUT = "-"


class Stream(io.RawIOBase):
    """Reads what is there without waiting for more, and counts the bytes taken from the file."""

    def __init__(self, path: str) -> None:
        self.name = "standard input" if path == STANDARD_INPUT else path
        self._file: io.FileIO | None = None
        try:
            self._file = (
                io.FileIO(sys.stdin.fileno(), closefd=False) if path == STANDARD_INPUT else io.FileIO(path)
            )
        except OSError as error:
            raise InputError(error.strerror or str(error), self.name) from None
        if self._file.isatty():
            raise InputError(
                "this is a terminal; pipe a capture in, as in `tcpdump -w - | tcplab ...`", self.name
            )
        status = os.fstat(self._file.fileno())
        self.size = status.st_size if stat.S_ISREG(status.st_mode) else None
        self.position = 0
        self._head = b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        assert self._file
        if self._head:
            count = min(len(buffer), len(self._head))
            buffer[:count], self._head = self._head[:count], self._head[count:]
        else:
            count = self._file.readinto(buffer) or 0
        self.position += count
        return count

    def close(self) -> None:
        if self._file:
            self._file.close()
        super().close()

    def unpacked(self) -> tuple[Callable[[memoryview], int], tuple[type[Exception], ...]]:
        """A function that fills a buffer with the next bytes, and what it raises if they are damaged."""
        assert self._file
        while len(self._head) < 6 and (more := self._file.read(6 - len(self._head))):
            self._head += more
        reader: Any
        if self._head.startswith(b"\x1f\x8b"):
            from isal import igzip, isal_zlib

            reader = igzip.open(self)  # type: ignore[no-untyped-call]
            return reader.readinto1, (igzip.BadGzipFile, isal_zlib.error)
        if self._head.startswith(b"\xfd7zXZ\0"):
            import lzma

            reader = lzma.LZMAFile(io.BufferedReader(self))
            return reader.readinto1, (lzma.LZMAError,)
        if self._head.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
            import zstandard

            reader = zstandard.ZstdDecompressor().stream_reader(
                io.BufferedReader(self), read_across_frames=True
            )
            return reader.readinto1, (zstandard.ZstdError,)
        return self.readinto, ()
