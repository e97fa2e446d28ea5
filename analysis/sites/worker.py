"""What runs on a Dask worker.

Rows live in this module and never in a task's result, which Dask would feel free to copy to other workers.
"""

from collections.abc import Sequence
from hashlib import file_digest
from pathlib import Path

from ...core import InputError
from .network import Link, Parcel
from .rows import dataset_file, read_rows
from .site import Site

_sites: dict[tuple[str, int], Site] = {}


def _fingerprint(path: str) -> str | None:
    try:
        with dataset_file(Path(path)).open("rb") as stream:
            return file_digest(stream, "sha256").hexdigest()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        # This worker holds the file, so its site exists. Reading the rows will name the fault.
        return f"unreadable: {error.errno}"


def fingerprints(paths: Sequence[str]) -> list[str | None]:
    return [_fingerprint(path) for path in paths]


def open_site(session: str, site: int, path: str) -> InputError | None:
    """A refusal is returned, because Dask would log a traceback for one that is raised."""
    try:
        _sites[session, site] = Site(read_rows(Path(path)))
    except InputError as error:
        return error
    return None


def open_sites(session: str) -> list[int]:
    return [site for owner, site in list(_sites) if owner == session]


def close_sites(session: str) -> None:
    for site in open_sites(session):
        del _sites[session, site]


def pass_down(request: bytes) -> bytes:
    return request


def answer(session: str, link: Link, request: bytes) -> Parcel:
    reply = _sites[session, link.first_site].answer(request)
    return Parcel(reply, {link: len(reply)})
