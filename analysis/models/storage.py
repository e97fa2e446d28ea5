"""The model file: a NumPy archive of plain arrays, with a JSON description among them."""

import json
import zipfile
import zlib
from dataclasses import fields
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ...core import InputError
from ...core.files import check_stamp, replacing, stamp
from .base import Model

FORMAT_VERSION = 1
MAX_BYTES = 2_000_000_000

# Each kind's module, relative to this package, and its class. Only the kind that a file names is imported.
KINDS = {
    "committee": ("..diagnosis.committee", "Committee"),
    "trees": (".trees", "TreeEnsemble"),
    "packets": ("..packets.model", "PacketModel"),
    "boosted": ("..losses.boosted", "BoostedTrees"),
}

_EXTRA = "extra."


def save_model(model: Model, path: str | PathLike[str]) -> None:
    values = {field.name: getattr(model, field.name) for field in fields(model) if field.name != "extras"}
    arrays: dict[str, Any] = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    plain = {name: value for name, value in values.items() if name not in arrays}
    description = stamp("model", FORMAT_VERSION) | {"kind": model.kind, "fields": plain}
    arrays |= {_EXTRA + name: np.asarray(array) for name, array in model.extras.items()}
    arrays["description"] = np.frombuffer(json.dumps(description, allow_nan=False).encode(), np.uint8)
    with replacing(Path(path)) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, array in arrays.items():
            # Unlike numpy.savez, this gives the same bytes for the same model on any day.
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as stream:
                np.lib.format.write_array(stream, array, allow_pickle=False)


def load_model(path: str | PathLike[str]) -> Model:
    """Read a model that `tcplab train`, `tcplab sites` or `save_model` wrote."""
    path = Path(path)
    try:
        arrays = _read_arrays(path)
        content = json.loads(arrays.pop("description").tobytes()) if "description" in arrays else None
        description = check_stamp(content, "model", FORMAT_VERSION, path)
        if description["kind"] not in KINDS:
            raise InputError(f"this tcplab knows no model of the kind '{description['kind']}'", path)
        module, name = KINDS[description["kind"]]
        extras = {key.removeprefix(_EXTRA): arrays.pop(key) for key in list(arrays) if key.startswith(_EXTRA)}
        kind: type[Model] = getattr(import_module(module, __package__), name)
        return kind(**description["fields"], **arrays, extras=extras)
    except InputError:
        raise
    except (KeyError, TypeError):
        raise InputError("this model is damaged: a part is missing or of the wrong type", path) from None
    except (ValueError, EOFError, MemoryError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"this model is damaged: {error}", path) from None
    except OSError as error:
        raise InputError(error.strerror or str(error), path) from None


def _read_arrays(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise InputError("not a tcplab model; `tcplab train` writes them as DIR/models/*.npz", path)
        if not zipfile.is_zipfile(file):
            raise InputError("this model is damaged: the file is cut short", path)
        with zipfile.ZipFile(file) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise InputError(f"this model unpacks to more than the limit of {MAX_BYTES:,} bytes", path)
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
                if name.endswith(".npy")
            }
