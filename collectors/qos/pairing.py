"""Find each flow of the sender's capture again in the receiver's."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..results import Flow


def pair_flows(near: Iterable[Flow], far: Iterable[Flow]) -> Iterator[tuple[Flow, Flow | None]]:
    """Each flow of `near`, with its counterpart if there is one."""
    by_ends: dict[tuple[str, str], list[Flow]] = defaultdict(list)
    by_first_byte: dict[int, list[Flow]] = defaultdict(list)
    for flow in far:
        by_ends[flow.sender, flow.receiver].append(flow)
        by_first_byte[int(flow.record["first_seq"])].append(flow)
    for flow in near:
        same_ends = by_ends.get((flow.sender, flow.receiver), [])
        # Address translation changes the ends but keeps the sequence numbers, which are random.
        same_start = by_first_byte.get(int(flow.record["first_seq"]), [])
        candidates = [other for other in same_start if other in same_ends] or same_ends or same_start
        yield flow, min(candidates, key=lambda other: abs(other.origin - flow.origin), default=None)
