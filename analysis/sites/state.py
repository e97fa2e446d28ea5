"""What the root keeps of one tree, so that the next can start from it. It holds counts, and no rows."""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any
from zlib import compress, decompress

import numpy as np

from ...core import InputError
from ...core.files import read_json, stamp, write_json
from .bins import Bins
from .evidence import Memory
from .wire import bins_from_plain, bins_to_plain, pack, unpack

_KIND, _VERSION = "sites state", 1


@dataclass(frozen=True)
class State:
    basis: str
    """A digest of the criterion, the number of bins, and the sites' columns, classes and categories."""
    bins: Bins
    rows_binned: int
    sites: dict[str, tuple[int, bytes]]
    """Each site's number of rows, and their digest."""
    nodes: dict[int, Memory]

    def save(self, path: Path) -> None:
        nodes = [
            [
                node,
                each.split,
                each.least.astype("<f8").tobytes(),
                each.known.tolist(),
                each.table.ravel().tolist(),
            ]
            for node, each in self.nodes.items()
        ]
        packed = compress(pack([self.basis, bins_to_plain(self.bins), self.rows_binned, self.sites, nodes]))
        content = {"digest": blake2b(packed).hexdigest(), "content": b64encode(packed).decode()}
        write_json(path, stamp(_KIND, _VERSION) | content)

    @classmethod
    def load(cls, path: Path) -> "State":
        stored = read_json(path, _KIND, _VERSION)
        try:
            packed = b64decode(stored["content"])
            intact = blake2b(packed).hexdigest() == stored["digest"]
        except (KeyError, TypeError, ValueError):
            intact = False
        if not intact:
            raise InputError(f"this {_KIND} is damaged; learn the tree afresh", path)
        basis, plain_bins, rows_binned, sites, nodes = unpack(decompress(packed))
        bins = bins_from_plain(*plain_bins)
        memories = {node: _memory(len(bins.classes), *rest) for node, *rest in nodes}
        return cls(basis, bins, rows_binned, {name: tuple(site) for name, site in sites.items()}, memories)


def _memory(classes: int, split: int | None, least: bytes, known: list[bool], cells: list[Any]) -> Memory:
    table = np.array(cells, dtype=np.int64).reshape(-1, classes)
    return Memory(split, np.frombuffer(least, "<f8"), np.array(known), table)
