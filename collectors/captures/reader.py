"""Reading files into arrays of TCP segments, and saying what is wrong with them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from ...core import InputError, words
from ..records import Array
from .containers import MIN_RECORD, Damaged, container_of
from .frames import FRAME, MAX_HEADERS, decode, fragment_table
from .links import CUT, ENCRYPTED, OTHER, SUPPORTED, TOO_DEEP, UNSUPPORTED
from .ordering import in_time_order
from .segments import KEY_WORDS, SEGMENT
from .streams import Stream

Warn = Callable[[str], None]
Progress = Callable[[int, int | None], None]  # the bytes read, and those in all if that is known

_BLOCK = 1 << 20  # stays in the processor's cache from reading to parsing
_OTHER_FILES = {
    b"PK\x03\x04": "a zip archive; unpack it first",
    b"7z\xbc\xaf": "a 7z archive; unpack it first",
    b"BZh": "compressed with bzip2; unpack it first, or pipe it in with `bzcat FILE | tcplab ... -`",
    b"\x04\x22\x4d\x18": "compressed with lz4; unpack it first, or pipe it in with `lz4cat FILE | tcplab ... -`",
    b"\x1f\x8b": "compressed twice; unpack it once first",
    b"snoop": "a snoop capture; convert it with `editcap -F pcapng`",
    b"GMBU": "a Network Monitor capture; convert it with `editcap -F pcapng`",
    b"PAR1": "a Parquet table, not a capture",
}


def _what_else(head: bytes) -> str:
    if not head:
        return "this file is empty"
    for magic, description in _OTHER_FILES.items():
        if head.startswith(magic):
            return f"this is {description}"
    if head[257:262] == b"ustar":
        return "this is a tar archive; unpack it first"
    if all(letter >= 32 or letter in b"\t\r\n" for letter in head):
        return "this is text, not a pcap or pcapng capture; record one with `tcpdump -w FILE`"
    return "not a pcap or pcapng capture"


class Reader:
    """The TCP segments of one capture, which may lie in several files."""

    def __init__(self, paths: Sequence[str], warn: Warn, progress: Progress | None = None) -> None:
        self._paths, self._warn, self._progress = list(paths), warn, progress
        self._frames = self._segments = 0
        self._skipped = np.zeros(-OTHER, np.int64)
        self._links: set[int] = set()
        self._damage: list[str] = []

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        """Yields segments and their keys, in arrays that the next step overwrites."""
        return in_time_order(self._blocks())

    def _blocks(self) -> Iterator[tuple[Array, Array, Array | None]]:
        first_interface, several = None, False
        paths = sorted(self._paths, key=_first_time) if len(self._paths) > 1 else self._paths
        fragments = fragment_table()
        segments, keys = np.empty(0, SEGMENT), np.empty((0, KEY_WORDS), np.int64)
        done, total = 0, sum(Path(path).stat().st_size for path in paths) if len(paths) > 1 else None
        for path in paths:
            with closing(Stream(path)) as stream:
                for data, frames in self._split(stream):
                    if len(segments) < (most := len(data) // MIN_RECORD):
                        segments, keys = np.empty(most, SEGMENT), np.empty((most, KEY_WORDS), np.int64)
                    count = decode(data, frames, self._frames + 1, segments, keys, *fragments, self._skipped)
                    interfaces = frames["interface"]
                    first_interface = interfaces[0] if first_interface is None else first_interface
                    several = several or bool((interfaces != first_interface).any())
                    own = interfaces[segments["number"][:count] - (self._frames + 1)] if several else None
                    self._frames += len(frames)
                    self._segments += count
                    if self._progress:
                        self._progress(done + stream.position, total or stream.size)
                    yield segments[:count], keys[:count], own
                done += stream.position
        self._conclude(stream.name if len(paths) == 1 else f"{paths[0]} and the files after it")

    def _split(self, stream: Stream) -> Iterator[tuple[Array, Array]]:
        read, errors = stream.unpacked()
        errors = (Damaged, *errors)
        data, frames = np.empty(_BLOCK, np.uint8), np.empty(_BLOCK // MIN_RECORD, FRAME)
        container, filled, whole, problem = None, 0, 0, None
        try:
            while count := read(data.data[filled:]):
                filled += count
                container = container or container_of(data[: min(filled, 4)].tobytes())
                if not container:
                    if filled < 512:
                        continue
                    break
                at = 0
                while (found := container.split(data[at:filled], frames))[1]:
                    self._links |= container.links
                    if found[0]:
                        whole += found[0]
                        yield data[at : at + found[1]], frames[: found[0]]
                    at += found[1]
                data[: filled - at] = data[at:filled]
                filled -= at
                if filled == len(data):  # one record, which `split` has found to be within the limit
                    data = np.concatenate((data, data))
            if not container and (filled or len(self._paths) == 1):  # a set's newest file may still be empty
                raise InputError(_what_else(data[: min(filled, 512)].tobytes()), stream.name)
            if filled:
                raise EOFError
        except EOFError:
            problem = f"cut off after {words.count(whole, 'whole packet')}"
        except errors as error:
            problem = f"damaged after {words.count(whole, 'whole packet')} ({error})"
        if problem:
            self._damage.append(f"{stream.name}: {problem}")

    def _conclude(self, name: str) -> None:
        links = ", ".join(map(str, sorted(self._links)))
        reasons = {
            UNSUPPORTED: f"an unsupported link type (the file has {links}; tcplab reads {SUPPORTED})",
            CUT: "headers cut off by the snap length (capture with `-s 128` or more)",
            ENCRYPTED: "802.11 encryption (decrypt with airdecap-ng, or capture on a host)",
            TOO_DEEP: f"more than the limit of {MAX_HEADERS} nested headers",
        }
        skipped = [
            f"{words.count(int(self._skipped[kind]), 'packet')} with {reason}"
            for kind, reason in reasons.items()
            if self._skipped[kind]
        ]
        if not self._segments:
            if self._damage:
                raise InputError(f"{self._damage[0]}, with no TCP up to there")
            if skipped:
                raise InputError(f"no TCP could be read: {'; '.join(skipped)}", name)
            found = f"no TCP among its {words.count(self._frames, 'packet')}"
            raise InputError(found if self._frames else "this capture holds no packets", name)
        for problem in self._damage:
            self._warn(f"{problem}; the results cover those")
        if skipped:
            self._warn(f"{name}: skipped {'; '.join(skipped)}")


def _first_time(path: str) -> int:
    """A ring of rotated files starts anywhere, and `x10` sorts before `x2`, so names cannot give the order."""
    with closing(Stream(path)) as stream:
        if stream.size is None:
            raise InputError("a pipe cannot be part of a rotated set", stream.name)
        for _, frames in Reader([], lambda _: None)._split(stream):
            return int(frames["time"][0])
    return 1 << 63
