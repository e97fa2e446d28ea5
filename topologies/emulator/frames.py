"""The little that a link must know about the frames that it carries."""

from typing import Any

from ...core.compiled import helper
from ...core.drops import FIRST_PORT, MAX_FLOWS
from ...core.native import load_u8
from .state import OTHER_TRAFFIC

_IP = 14
_IPV4, _IPV6, _TCP, _UDP = 0x0800, 0x86DD, 6, 17


@helper
def _read16(address: int) -> int:
    return int(load_u8(address) << 8 | load_u8(address + 1))


@helper
def identify(packet: Any, frame: int) -> None:
    """Note the flow that the frame at this address belongs to, and its sequence number and payload."""
    packet["flow"], packet["to_port"], packet["seq"], packet["payload"] = OTHER_TRAFFIC, 0, 0, 0
    ether_type = _read16(frame + 12)
    if ether_type == _IPV4:
        protocol, transport = load_u8(frame + _IP + 9), _IP + 4 * (load_u8(frame + _IP) & 15)
    elif ether_type == _IPV6:
        protocol, transport = load_u8(frame + _IP + 6), _IP + 40
    else:
        return
    if protocol == _TCP and packet["length"] >= transport + 20:
        packet["seq"] = _read16(frame + transport + 4) << 16 | _read16(frame + transport + 6)
        packet["payload"] = packet["length"] - transport - 4 * (load_u8(frame + transport + 12) >> 4)
    elif protocol == _UDP and packet["length"] >= transport + 8:
        packet["payload"] = packet["length"] - transport - 8
    else:
        return
    for to_port in range(2):
        flow = _read16(frame + transport + 2 * to_port) - FIRST_PORT
        if 0 <= flow < MAX_FLOWS:
            packet["flow"], packet["to_port"] = flow, to_port


@helper
def mark_congestion(frame: Any) -> bool:
    """Set ECN's Congestion Experienced, if the sender understands it (RFC 3168)."""
    ether_type = frame[12] << 8 | frame[13]
    if ether_type == _IPV6 and frame[_IP + 1] & 0x30:
        frame[_IP + 1] |= 0x30
        return True
    if ether_type != _IPV4 or not frame[_IP + 1] & 3:
        return False
    frame[_IP + 1] |= 3
    frame[_IP + 10] = frame[_IP + 11] = 0
    total = 0
    for at in range(_IP, _IP + 4 * int(frame[_IP] & 15), 2):
        total += int(frame[at]) * 256 + int(frame[at + 1])
    while total >> 16:
        total = (total & 0xFFFF) + (total >> 16)
    frame[_IP + 10], frame[_IP + 11] = ~total >> 8 & 255, ~total & 255
    return True
