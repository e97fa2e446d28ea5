"""A capture's bytes, from a file or standard input, unpacked if they are compressed."""

import io
import os
import stat
import sys
from collections.abc import Callable
from typing import Any

from ...core import InputError

STANDARD_INPUT = "-"
MAX_DICTIONARY = 256 << 20  # of xz and zstd; their highest presets need half of it

_PIECE = 1 << 17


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
        if self._head.startswith(b"\x1f\x8b"):
            from isal import igzip_lib

            members = _Members(self, lambda: igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP))
            return members.readinto, (igzip_lib.IsalError,)  # type: ignore[return-value]  # wrong in its stub
        if self._head.startswith(b"\xfd7zXZ\0"):
            import lzma

            members = _Members(self, lambda: lzma.LZMADecompressor(memlimit=MAX_DICTIONARY))
            return members.readinto, (lzma.LZMAError,)
        if self._head.startswith((b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")):
            import zstandard

            unpacker = zstandard.ZstdDecompressor(max_window_size=MAX_DICTIONARY)
            reader = unpacker.stream_reader(self, read_across_frames=True)

            def read(buffer: memoryview) -> int:
                count: int = reader.readinto1(buffer)
                if not reader.tell():  # the library takes a cut for the end
                    raise EOFError
                return count

            return read, (zstandard.ZstdError,)
        return self.readinto, ()


class _Members:
    """Compressed streams, one after another. The libraries' file objects drop what they hold at a cut."""

    def __init__(self, source: Stream, start: Callable[[], Any]) -> None:
        self._source, self._start, self._member = source, start, start()

    def readinto(self, buffer: memoryview) -> int:
        unpacked = b""
        while not unpacked:
            if self._member.eof:
                packed = self._member.unused_data
                while not (packed := packed.lstrip(b"\0")):  # both formats allow padding
                    if not (packed := self._source.read(_PIECE)):
                        return 0
                self._member = self._start()
                wanted = False
            else:
                wanted = self._member.needs_input
                packed = self._source.read(_PIECE) if wanted else b""
            unpacked = self._member.decompress(packed, min(len(buffer), 4 * _PIECE))
            if wanted and not (packed or unpacked or self._member.eof):
                raise EOFError
        buffer[: len(unpacked)] = unpacked
        return len(unpacked)
