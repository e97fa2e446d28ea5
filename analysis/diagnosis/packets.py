"""The packets of a few flows, for their graphs and for the cause of their losses, in bounded memory."""

from pathlib import Path

import numpy as np

from ...collectors import Batch, scan
from ...collectors.flows.storage import join
from ...collectors.records import PACKET, RETRANSMITTED, Array

MOST_KEPT = 500_000
_THINNED_TO = 200_000  # packets of one flow


class KeptPackets:
    """The first packets of a capture, which for most captures are all. Call it with each batch."""

    def __init__(self) -> None:
        self._batches: list[tuple[Array, Array]] = []
        self._count = 0
        self.complete = True

    def __call__(self, batch: Batch) -> None:
        if self._count > MOST_KEPT:
            self.complete = False
        else:
            self._batches.append((batch.flows, batch.packets))
            self._count += len(batch.packets)

    def of(self, flow_id: int) -> Array:
        return join([part for batch in self._batches for part in _chunks(*batch, flow_id)], PACKET)


def _chunks(flows: Array, packets: Array, flow_id: int) -> list[Array]:
    return [packets[row["packets_begin"] : row["packets_stop"]] for row in flows[flows["id"] == flow_id]]


def can_read_again(paths: list[str]) -> bool:
    return all(path != "-" and Path(path).is_file() for path in paths)


def read_thinned(paths: list[str], flows: Array) -> list[Array]:
    """Read the capture again for `flows`. A long one keeps a random sample, richer in retransmissions."""
    random = np.random.default_rng(0)
    parts: list[list[Array]] = [[] for _ in flows]
    for batch in scan(paths, warn=lambda _: None):
        for own, flow in zip(parts, flows, strict=True):
            share = _THINNED_TO / (flow["data_packets"] + flow["ack_packets"] + 1)
            resent_share = _THINNED_TO / 10 / (flow["retransmitted_packets"] + 1)
            for chunk in _chunks(batch.flows, batch.packets, flow["id"]):
                chances = np.where(chunk["flags"] & RETRANSMITTED, max(share, resent_share), share)
                own.append(chunk.compress(random.random(len(chunk)) < chances))
    return [join(own, PACKET) for own in parts]
