"""A TCP connection of a flow, with both of its sockets."""

import asyncio
import socket
from dataclasses import dataclass

from ...core import TcplabError, fields, words
from ...core.units import Quantity
from ...topologies.network import Path
from ..traffic.tcp import OverTcp
from .pump import End

SO_BUF_LOCK, SEND_BUFFER_LOCKED, RECEIVE_BUFFER_LOCKED = 72, 1, 2


def amount_in_bytes(amount: Quantity, path: Path) -> int:
    return max(round(fields.in_bytes(amount, path.goodput, path.rtt, path.segment)), 2 * path.segment, 4608)


def endpoint(address: tuple[str, int]) -> str:
    host, port = address[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


@dataclass
class Connection:
    number: int
    path: Path
    sending: socket.socket
    receiving: socket.socket
    writer: End
    reader: End
    send_buffer: Quantity | None
    widest_window: int | None
    window: int | None = None

    def set_buffers(self, flow: OverTcp) -> None:
        self.window = (
            amount_in_bytes(flow.receive_window, self.path) if flow.receive_window else self.widest_window
        )
        self.hold_window()
        if flow.send_buffer == self.send_buffer:
            return
        self.send_buffer = flow.send_buffer
        if not flow.send_buffer:
            self.sending.setsockopt(socket.SOL_SOCKET, SO_BUF_LOCK, 0)  # the kernel tunes it again
            return
        half = amount_in_bytes(flow.send_buffer, self.path) // 2  # the kernel doubles what it is given
        self.sending.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, half)
        if self.sending.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF) < 2 * half:
            raise TcplabError(
                f"a timeline's send buffer of {words.size(2 * half)} needs: sudo sysctl net.core.wmem_max={half}"
            )

    def hold_window(self) -> None:
        """Call it often: the kernel lifts the clamp whenever it revises what a packet costs in memory."""
        if self.window:
            self.receiving.setsockopt(socket.IPPROTO_TCP, socket.TCP_WINDOW_CLAMP, self.window)

    async def delivered(self, byte_count: float) -> None:
        while (missing := byte_count - self.reader.done) > 0:
            await asyncio.sleep(max(missing * 4 / self.path.rate, 0.005))

    async def finish(self) -> None:
        """Close as applications do, with a FIN each way."""
        self.sending.shutdown(socket.SHUT_WR)
        await asyncio.sleep(self.path.rtt / 2 + 0.002)
        self.receiving.shutdown(socket.SHUT_WR)
        await asyncio.sleep(self.path.rtt + 0.005)
