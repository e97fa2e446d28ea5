"""A lesson's results in one small file, for students who cannot run the lab."""

import gzip
import io
import lzma
import tempfile
import zipfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from ..core import InputError
from ..core.files import replacing
from .catalogue import RECORDING, RESULTS, find_lesson, lesson_in
from .keys import answer_key, contradictions

MAX_BYTES = 500_000_000
_MOST_RUNS_KEPT = 8
"""Of a larger campaign, only the tables are kept."""


def _repacked(archive: bytes, compression: int) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as source, zipfile.ZipFile(buffer, "w", compression) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name))
    return buffer.getvalue()


def _members(results: Path) -> Iterator[tuple[str, bytes]]:
    """Compressed files are opened, because LZMA then makes them a third smaller."""
    runs = list(results.glob("runs/*"))
    files = [*results.glob("dataset.*"), *(results.glob("runs/*/*") if len(runs) <= _MOST_RUNS_KEPT else ())]
    for file in sorted(files):
        name, content = file.relative_to(results).as_posix(), file.read_bytes()
        if name.endswith(".pcap.gz"):
            yield name.removesuffix(".gz"), gzip.decompress(content)
        elif name.endswith(".npz"):
            yield name, _repacked(content, zipfile.ZIP_STORED)
        elif name != "plot.html" and not name.endswith("/plot.html"):
            yield name, content


def record(name: str | Path, folder: str | Path = ".") -> Path:
    """Keep the results in `folder`, where the lesson `name` was done, as that lesson's recording."""
    lesson, key, results = find_lesson(name), answer_key(folder), Path(folder, RESULTS)
    if lesson_in(Path(folder)).plan.title != lesson.plan.title:
        raise InputError(f"another lesson than '{lesson.name}' was started here", Path(folder).resolve())
    flaws = [f"question {one.label}: {one.why}" for one in key.solutions if one.waiting]
    if flaws := flaws + key.warnings + contradictions(key):
        raise InputError(f"not fit to be a recording: {flaws[0]}", results)
    with replacing(lesson.folder / RECORDING) as draft, zipfile.ZipFile(draft, "w") as archive:
        for member, content in _members(results):
            archive.writestr(zipfile.ZipInfo(member), content, zipfile.ZIP_LZMA)
    return lesson.folder / RECORDING


def _unpack(recording: Path, target: Path) -> None:
    try:
        with zipfile.ZipFile(recording) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"unpacks to more than the limit of {MAX_BYTES:,} bytes", recording)
            archive.extractall(target)
    except (zipfile.BadZipFile, lzma.LZMAError, EOFError) as error:
        raise InputError(f"this recording is damaged: {error}", recording) from None
    for capture in list(target.glob("runs/*/*.pcap")):
        capture.with_name(f"{capture.name}.gz").write_bytes(gzip.compress(capture.read_bytes(), 1))
        capture.unlink()


def replay(folder: str | Path = ".") -> Path | None:
    """Fill `results` from the lesson's recording. Returns where earlier results were set aside."""
    recording, results = lesson_in(Path(folder)).folder / RECORDING, Path(folder, RESULTS)
    if not recording.is_file():
        raise InputError("this lesson has no recording; its author can add one with 'tcplab lesson record'")
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as draft:
        _unpack(recording, Path(draft, RESULTS))
        places = (Path(folder, f"{RESULTS}-{number}") for number in count(1))
        aside = (
            results.rename(next(place for place in places if not place.exists()))
            if results.exists()
            else None
        )
        Path(draft, RESULTS).rename(results)
    return aside
