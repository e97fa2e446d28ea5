"""Files that are written whole or not at all, and that carry the version of their format."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The name keeps its suffix, because numpy, pandas and matplotlib choose the format by it.
    draft = path.with_name(f".draft-{os.getpid()}-{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_text(path: Path, max_bytes: int) -> str:
    try:
        with path.open("rb") as stream:
            content = stream.read(max_bytes + 1)
        if len(content) > max_bytes:
            raise InputError(f"larger than the limit of {max_bytes:,} bytes", path)
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(error.strerror or str(error), path) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("not UTF-8 text; save the file with the encoding UTF-8", path, line) from None


def stamp(kind: str, version: int) -> dict[str, Any]:
    """The two keys that open every stored description."""
    return {"format": f"tcplab {kind}", "format_version": version}


def check_stamp(content: object, kind: str, version: int, path: Path) -> dict[str, Any]:
    """Return `content` if it describes a `kind` of file that this release can read."""
    if not isinstance(content, dict) or content.get("format") != f"tcplab {kind}":
        raise InputError(f"not a tcplab {kind}", path)
    found = content.get("format_version")
    if not isinstance(found, int) or found < 1:
        raise InputError(f"this {kind} is damaged: it has no format version", path)
    if found > version:
        raise InputError(
            f"this {kind} has format version {found}, and this tcplab reads up to {version}; upgrade tcplab",
            path,
        )
    return content


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def read_json(path: Path, kind: str, version: int) -> dict[str, Any]:
    """Read a stamped JSON file."""
    try:
        content = json.loads(read_text(path, max_bytes=64_000_000))
    except json.JSONDecodeError as error:
        fault = error.msg.removesuffix(" at").removesuffix(" starting")  # json would go on with the place
        raise InputError(f"this {kind} is damaged: {fault}", path, error.lineno) from None
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError(f"this {kind} is damaged", path) from None
    return check_stamp(content, kind, version, path)
