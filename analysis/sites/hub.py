"""A hub adds up its children's replies. It keeps nothing, so any machine can take a lost hub's place."""

from collections.abc import Sequence

import numpy as np

from . import census, sketch
from .wire import (
    Bounds,
    Kind,
    Query,
    decode_bounds,
    deflate,
    encode_bounds,
    from_varints,
    inflate,
    to_varints,
    unpack,
)


def combine(request: bytes, replies: Sequence[bytes]) -> bytes:
    if len(replies) == 1:
        return replies[0]
    match request[0]:
        case Kind.BOUNDS:
            nodes = zip(Query.decode(request).bounds, *map(decode_bounds, replies), strict=True)
            return encode_bounds(_add_bounds(parts).shortened(ask.listed) for ask, *parts in nodes)
        case Kind.TABLES:
            return to_varints(sum(from_varints(reply) for reply in replies))
        case Kind.HELLO:
            return census.add_up([census.Census.decode(reply) for reply in replies]).encode()
        case Kind.SKETCHES:
            limit, _ = unpack(request[1:])
            columns = zip(*map(inflate, replies), strict=True)
            merged = (
                sketch.merge([sketch.Sketch.unpack(*part) for part in parts], limit) for parts in columns
            )
            return deflate([each.packed() for each in merged])
        case _:
            return b"".join(replies)


def _add_bounds(parts: Sequence[Bounds]) -> Bounds:
    attributes, places = np.unique(np.concatenate([part.attributes for part in parts]), return_inverse=True)
    leads = np.zeros(len(attributes), dtype=np.int64)
    np.add.at(leads, places, np.concatenate([part.leads for part in parts]))
    return Bounds(sum(part.floor for part in parts), attributes, leads)
