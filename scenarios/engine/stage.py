"""What a kind of traffic gets to work with during a run: sockets on its two hosts, and the pump."""

import asyncio
import pathlib
import random
import socket
import struct
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from ...collectors.recording import tcp_info
from ...core import TcplabError
from ...core.drops import FIRST_PORT
from ...topologies.lab import Lab
from ...topologies.network import Path
from ..hosts import BUFFER_SYSCTLS
from ..traffic import Flow
from ..traffic.tcp import OverTcp
from .connection import (
    RECEIVE_BUFFER_LOCKED,
    SEND_BUFFER_LOCKED,
    SO_BUF_LOCK,
    Connection,
    amount_in_bytes,
    endpoint,
)
from .pump import End, Pump

_ABORT_ON_CLOSE = struct.pack("ii", 1, 0)


@dataclass
class Log:
    """What the flows of one run have in common."""

    folder: pathlib.Path
    connections: list[dict[str, Any]] = field(default_factory=list)
    samples: list[tuple[float, int, bool, bytes]] = field(default_factory=list)


class Stage:
    def __init__(
        self, number: int, flow: Flow, path: Path, lab: Lab, pump: Pump, log: Log, seed: int
    ) -> None:
        self.number, self.path, self.lab, self.log = number, path, lab, log
        self.flow = flow
        """As it stands now; a timeline replaces it."""
        self.port = FIRST_PORT + number
        self.random = random.Random(seed)
        self.widest_window: int | None = None
        """Set only where a timeline changes the window."""
        self.connections: list[Connection] = []
        self.ends: list[End] = []
        self.samplers: list[Callable[[float], None]] = []
        """For sockets that the stage did not make."""
        self._sockets: list[socket.socket] = []
        self._pump = pump

    def socket_on(self, host: str, kind: int) -> socket.socket:
        made = self.lab.nodes[host].socket(
            socket.AF_INET6 if self.lab.blueprint.ip_version == 6 else socket.AF_INET, kind
        )
        self._sockets.append(made)
        made.setblocking(False)
        return made

    def pump(self, end: socket.socket, writing: bool) -> End:
        self.ends.append(self._pump.open(end, writing, self.random.getrandbits(62)))
        return self.ends[-1]

    def datagram_sockets(self) -> tuple[socket.socket, socket.socket]:
        """The sending and the receiving UDP socket, connected to each other."""
        sending, receiving = (
            self.socket_on(host, socket.SOCK_DGRAM) for host in (self.flow.source, self.flow.target)
        )
        receiving.bind((self.lab.blueprint.address(self.flow.target), self.port))
        sending.bind((self.lab.blueprint.address(self.flow.source), 0))
        sending.connect(receiving.getsockname())
        receiving.connect(sending.getsockname())
        return sending, receiving

    async def connect(self, flow: OverTcp) -> Connection:
        sending, receiving = self._sending_socket(flow), self._receiving_socket(flow)
        by_sender = flow.opened_by == "sender"
        client, listener = (sending, receiving) if by_sender else (receiving, sending)
        client_host, server_host = (flow.source, flow.target) if by_sender else (flow.target, flow.source)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((self.lab.blueprint.address(server_host), self.port))
        listener.listen()
        client.bind((self.lab.blueprint.address(client_host), 0))
        opened = time.time()
        client.connect_ex(listener.getsockname())
        server, _ = await asyncio.get_running_loop().sock_accept(listener)
        self._sockets.append(server)
        listener.close()
        sending, receiving = (client, server) if by_sender else (server, client)
        in_use = sending.getsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, 16).rstrip(b"\0").decode()
        if in_use != flow.congestion_control:
            raise TcplabError(f"the kernel uses {in_use} although {flow.congestion_control} was set")
        number = self.register(
            endpoint(sending.getsockname()), endpoint(receiving.getsockname()), opened, in_use
        )
        writer, reader = self.pump(sending, writing=True), self.pump(receiving, writing=False)
        self.connections.append(
            Connection(
                number, self.path, sending, receiving, writer, reader, flow.send_buffer, self.widest_window
            )
        )
        self.connections[-1].set_buffers(flow)
        self.sample(time.time())
        return self.connections[-1]

    def register(self, sender: str, receiver: str, opened: float, congestion_control: str) -> int:
        """Make a TCP connection known to the run; its samples in the log carry the number returned."""
        self.log.connections.append({
            "flow": self.number, "sender": sender, "receiver": receiver, "opened": opened,
            "congestion_control": congestion_control,
        })  # fmt: skip
        return len(self.log.connections) - 1

    def sample(self, now: float) -> None:
        for sampler in self.samplers:
            sampler(now)
        for connection in self.connections:
            connection.hold_window()
            self.log.samples.append(
                (now, connection.number, connection.writer.blocked, tcp_info.read(connection.sending))
            )

    async def close(self) -> None:
        """Abort all sockets, so that nothing of them lingers into the lab's next run."""
        self.sample(time.time())
        self.connections = []
        await self._pump.release(self.ends)
        for made in self._sockets:
            if made.fileno() >= 0:
                made.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _ABORT_ON_CLOSE)
                made.close()
        self.ends, self._sockets = [], []

    def _sending_socket(self, flow: OverTcp) -> socket.socket:
        size = amount_in_bytes(flow.send_buffer, self.path) if flow.send_buffer else None
        made = self._tcp_socket(flow.source, "ipv4/tcp_wmem", size, SEND_BUFFER_LOCKED)
        made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, flow.nodelay)
        made.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, flow.congestion_control.encode())
        return made

    def _receiving_socket(self, flow: OverTcp) -> socket.socket:
        window = amount_in_bytes(flow.receive_window, self.path) if flow.receive_window else None
        window = self.widest_window or window  # the handshake fixes the window's scale for good
        # Autotuning would lift a clamp, so a clamped window gets a fixed buffer with room to spare.
        size = 2**25 if window else None
        size = amount_in_bytes(flow.receive_buffer, self.path) if flow.receive_buffer else size
        made = self._tcp_socket(flow.target, "ipv4/tcp_rmem", size, RECEIVE_BUFFER_LOCKED)
        if window:
            made.setsockopt(socket.IPPROTO_TCP, socket.TCP_WINDOW_CLAMP, window)
        return made

    def _tcp_socket(self, host: str, sysctl: str, buffer: int | None, lock: int) -> socket.socket:
        """SO_SNDBUF and SO_RCVBUF stop at a limit that only root can raise; a namespace's default does not."""
        if buffer is None:
            return self.socket_on(host, socket.SOCK_STREAM)
        self.lab.nodes[host].set_sysctls({sysctl: f"4096 {buffer} {buffer}"})
        made = self.socket_on(host, socket.SOCK_STREAM)
        self.lab.nodes[host].set_sysctls({sysctl: BUFFER_SYSCTLS[sysctl]})
        made.setsockopt(socket.SOL_SOCKET, SO_BUF_LOCK, lock)
        return made
