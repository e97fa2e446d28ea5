"""The one loop that serves every lane of every lab.

The kernel stamps each frame on arrival, and queues are worked out from those stamps, so how soon the loop
looks does not change what happens to a packet. Only delivery can be late, and that is measured.
"""

import math
from typing import Any

from ...core import native, ring
from ...core.compiled import helper, kernel
from ...core.drops import DropReason
from . import impairments
from .frames import identify, mark_congestion
from .state import (
    BINS_PER_OCTAVE,
    CLOSING,
    CODEL,
    FREE,
    LATENESS_BINS,
    LATENESS_FLOOR,
    NO_PACKET,
    OPEN,
    RED,
)

_LONGEST_SLEEP = 400e-6
# Waking costs more than a packet does, so near deliveries share one, the more so as lanes are added.
_SLEEP_PER_LANE, _SHORTEST_SLEEP = 4e-6, (20e-6, 120e-6)
_LATE = 1e-3
_DONT_WAIT = 0x40


@helper
def _push(flights: Any, loop: Any, packet: int, due: float) -> None:
    """Add to the heap of frames under way, in which equal times keep their order."""
    at = loop["flying"]
    loop["flying"] += 1
    loop["order"] += 1
    while at and flights[(at - 1) // 2]["due"] > due:
        flights[at] = flights[(at - 1) // 2]
        at = (at - 1) // 2
    flights[at]["due"], flights[at]["order"], flights[at]["packet"] = due, loop["order"], packet


@helper
def _is_sooner(one: Any, other: Any) -> bool:
    return bool(one["due"] < other["due"] or (one["due"] == other["due"] and one["order"] < other["order"]))


@helper
def _pop(flights: Any, loop: Any) -> None:
    loop["flying"] -= 1
    last, at = loop["flying"], 0
    while 2 * at + 1 < last:
        child = 2 * at + 1
        if child + 1 < last and _is_sooner(flights[child + 1], flights[child]):
            child += 1
        if _is_sooner(flights[last], flights[child]):
            break
        flights[at] = flights[child]
        at = child
    flights[at] = flights[last]


@helper
def _release(packets: Any, loop: Any, index: int) -> None:
    packets[index]["next"], loop["free"] = loop["free"], index


@helper
def _drop(loop: Any, lane: Any, packets: Any, drops: Any, index: int, reason: int, now: float) -> None:
    packet, entry = packets[index], drops[loop["drops"] % len(drops)]
    entry["lane"], entry["generation"], entry["reason"] = packet["lane"], lane["generation"], reason
    entry["flow"], entry["to_port"], entry["time"] = packet["flow"], packet["to_port"], now
    entry["seq"], entry["payload"] = packet["seq"], packet["payload"]
    loop["drops"] += 1
    lane["dropped"] += 1
    _release(packets, loop, index)


@helper
def _is_marked(lane: Any, frame: Any) -> bool:
    marked = bool(lane["ecn"]) and mark_congestion(frame)
    lane["marked"] += marked
    return marked


@helper
def _refusal(lane: Any, packet: Any, frame: Any) -> int:
    """Why an arriving packet is dropped, or -1."""
    now, length = packet["arrived"], packet["length"]
    if packet["flow"] == 0 and packet["payload"] > 0:
        lane["data_packets"] += 1
        if lane["data_packets"] == lane["drop_packet"]:
            return DropReason.PLANNED.value
    if not lane["loss_after"] and impairments.is_lost(lane):
        return DropReason.RANDOM.value
    if impairments.is_policed(lane, length, now):
        return DropReason.POLICER.value
    if lane["rate"] > 0 and lane["backlog"] + length > lane["queue"]:
        return DropReason.QUEUE.value
    if lane["discipline"] == RED and impairments.red_signals(lane, now) and not _is_marked(lane, frame):
        return DropReason.EARLY.value
    return -1


@helper
def serve(loop: Any, lane: Any, packets: Any, frames: Any, flights: Any, drops: Any, until: float) -> None:
    """Send on their way the queued packets whose turn comes by `until`."""
    while lane["first"] != NO_PACKET and lane["free_at"] <= until:
        index = lane["first"]
        packet = packets[index]
        start = max(lane["free_at"], packet["arrived"])
        lane["first"] = packet["next"]
        lane["backlog"] -= packet["length"]
        if (
            lane["discipline"] == CODEL
            and impairments.codel_signals(lane, start - packet["arrived"], start)
            and not _is_marked(lane, frames[index])
        ):
            _drop(loop, lane, packets, drops, index, DropReason.EARLY.value, start)
            continue
        packet["queued"] = start > packet["arrived"]
        lane["free_at"] = impairments.transmit(lane, packet["length"], start)
        lane["served"] += packet["length"]
        lane["served_by_flow"][packet["flow"]] += packet["length"]
        if lane["loss_after"] and impairments.is_lost(lane):
            _drop(loop, lane, packets, drops, index, DropReason.RANDOM.value, start)
        else:
            _push(flights, loop, index, impairments.arrival(lane, lane["free_at"]))


@helper
def admit(
    loop: Any, lanes: Any, packets: Any, frames: Any, flights: Any, drops: Any,
    number: int, source: int, length: int, arrived: float,
) -> None:  # fmt: skip
    """Lane `number` gets the frame at the address `source`."""
    lane = lanes[number]
    serve(loop, lane, packets, frames, flights, drops, arrived)
    if loop["free"] != NO_PACKET:
        index = loop["free"]
        loop["free"] = packets[index]["next"]
    elif loop["fresh"] < len(packets):
        index = loop["fresh"]
        loop["fresh"] += 1
    else:
        lane["overloads"] += 1
        return
    packet = packets[index]
    packet["lane"], packet["generation"], packet["next"] = number, lane["generation"], NO_PACKET
    packet["length"], packet["arrived"] = min(length, frames.shape[1]), arrived
    native.memmove(frames[index].ctypes.data, source, packet["length"])
    identify(packet, source)
    reason = _refusal(lane, packet, frames[index])
    if reason >= 0:
        _drop(loop, lane, packets, drops, index, reason, arrived)
        return
    if lane["first"] == NO_PACKET:
        lane["first"] = index
    else:
        packets[lane["last"]]["next"] = index
    lane["last"] = index
    lane["backlog"] += packet["length"]


@helper
def _deliver(loop: Any, lane: Any, packet: Any, frame: Any, due: float, now: float) -> None:
    if native.send(lane["exit"], frame.ctypes.data, packet["length"], _DONT_WAIT) != packet["length"]:
        lane["overloads"] += 1
    octaves = math.log2(max(now - due, LATENESS_FLOOR) / LATENESS_FLOOR)
    lane["lateness"][min(int(octaves * BINS_PER_OCTAVE), LATENESS_BINS - 1)] += 1
    loop["sent"] += 1
    loop["late"] += now - due > _LATE
    if packet["queued"] and lane["last_sent_at"] > 0:
        lane["planned_gaps"] += due - lane["last_sent_due"]
        lane["real_gaps"] += now - lane["last_sent_at"]
    lane["last_sent_due"], lane["last_sent_at"] = due, now


@kernel
def run(loops: Any, lanes: Any, packets: Any, frames: Any, flights: Any, drops: Any, timespec: Any) -> None:
    loop = loops[0]
    epoch = loop["epoch"]
    while not loop["stop"]:
        woke = native.now(timespec, epoch)
        for number in range(loop["lanes_used"]):
            lane = lanes[number]
            status = native.load_u32(lanes.ctypes.data + number * lanes.itemsize)
            if status == CLOSING:
                while lane["first"] != NO_PACKET:
                    index = lane["first"]
                    lane["first"] = packets[index]["next"]
                    _release(packets, loop, index)
                native.store_u32(lanes.ctypes.data + number * lanes.itemsize, FREE)
            if status != OPEN:
                continue
            while native.load_u32(lane["ring"] + lane["cursor"] * lane["slot_size"]) & ring.FILLED:
                slot = lane["ring"] + lane["cursor"] * lane["slot_size"]
                arrived = (
                    native.load_u32(slot + ring.SECONDS)
                    - epoch
                    + native.load_u32(slot + ring.NANOSECONDS) * 1e-9
                )
                source = slot + native.load_u16(slot + ring.FRAME_OFFSET)
                length = native.load_u32(slot + ring.KEPT_LENGTH)
                admit(loop, lanes, packets, frames, flights, drops, number, source, length, arrived)
                native.store_u32(slot, 0)
                lane["cursor"] = (lane["cursor"] + 1) % lane["slots"]
            if lane["first"] != NO_PACKET and lane["free_at"] <= woke:
                serve(loop, lane, packets, frames, flights, drops, woke)

        now = native.now(timespec, epoch)
        # A backlog of deliveries must not keep the loop from the rings until they overflow.
        give_way = now + _LONGEST_SLEEP
        while loop["flying"] and flights[0]["due"] <= now < give_way:
            index, due = flights[0]["packet"], flights[0]["due"]
            _pop(flights, loop)
            packet = packets[index]
            lane = lanes[packet["lane"]]
            if lane["status"] == OPEN and lane["generation"] == packet["generation"]:
                _deliver(loop, lane, packet, frames[index], due, now)
                now = native.now(timespec, epoch)
            _release(packets, loop, index)

        pause = min(flights[0]["due"] - now, _LONGEST_SLEEP) if loop["flying"] else _LONGEST_SLEEP
        if pause > 0:
            least = min(max(loop["lanes_used"] * _SLEEP_PER_LANE, _SHORTEST_SLEEP[0]), _SHORTEST_SLEEP[1])
            native.sleep(timespec, max(pause, least))
