"""Choosing flows by host, port and size."""

import ipaddress
from collections.abc import Iterable

import numpy as np

from ...collectors.records import Array
from ...core import InputError

_LOW_HALF = (1 << 64) - 1
_MAPPED_IPV4 = 0xFFFF << 32


def _network(host: str) -> tuple[Array, Array]:
    """An address and its mask, each in two halves, as flows store them."""
    try:
        network = ipaddress.ip_network(host.strip().removeprefix("[").removesuffix("]"), strict=False)
    except ValueError:
        raise InputError(
            f"the host '{host}' is not an address or a network, like 192.0.2.7, 10.0.0.0/8 or 2001:db8::1"
        ) from None
    address = int(network.network_address) | (_MAPPED_IPV4 if network.version == 4 else 0)
    mask = (1 << 128) - 1 - int(network.hostmask)
    halves = np.array([(number >> 64, number & _LOW_HALF) for number in (address, mask)], np.uint64)
    return halves[0], halves[1]


def _bytes(size: str | float) -> float:
    try:
        amount = float(size)
    except ValueError:
        from ...core import units  # loads Pint, which most calls do without

        try:
            amount = units.parse(size, "byte").value
        except ValueError as error:
            raise InputError(f"the smallest size: {error}") from None
    if not amount >= 0:
        raise InputError(f"the smallest size must be zero or more, not {size}")
    return amount


class Selection:
    """Chooses the flows that are big enough, and have one of the hosts and one of the ports at an end."""

    def __init__(self, host: str | Iterable[str], port: int | Iterable[int], min_size: str | float) -> None:
        self._networks = [_network(text) for text in ([host] if isinstance(host, str) else host)]
        self._ports = list(port) if isinstance(port, Iterable) else [port]
        self._min_size = _bytes(min_size)
        for number in self._ports:
            if not isinstance(number, int | np.integer) or not 0 <= number <= 0xFFFF:
                raise InputError(f"a port is a number from 0 to 65535, not {number!r}")

    def rows(self, flows: Array) -> Array:
        chosen = flows["payload_bytes"] >= self._min_size
        if self._ports:
            chosen &= np.isin(flows["sender_port"], self._ports) | np.isin(
                flows["receiver_port"], self._ports
            )
        if self._networks:
            ends = flows["sender"], flows["receiver"]
            chosen &= np.any(
                [(end & mask == address).all(axis=1) for address, mask in self._networks for end in ends],
                axis=0,
            )
        return np.flatnonzero(chosen)
