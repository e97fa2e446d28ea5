"""Runs a flow's programs on its hosts, and samples the sockets that they open."""

import asyncio
import contextlib
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator

from ...collectors.recording import sockets
from ...core import TcplabError
from ..traffic.program import Program
from .connection import endpoint
from .stage import Stage

# In a PID namespace of its own, a program takes all its children with it when it ends.
_CONFINED = ("nice", "-n", "10", "unshare", "--pid", "--fork", "--kill-child", "--")
_POLL = 0.02
_TIME_TO_LISTEN = 5.0


class _Process:
    def __init__(self, stage: Stage, host: str, command: list[str], role: str) -> None:
        addresses = stage.lab.blueprint.address
        values = {"{from}": addresses(stage.flow.source), "{to}": addresses(stage.flow.target)}
        for placeholder, value in (values | {"{port}": str(stage.port)}).items():
            command = [word.replace(placeholder, value) for word in command]
        if not shutil.which(command[0]):
            raise TcplabError(f"there is no program '{command[0]}'")
        self._name, self._output = command[0], stage.log.folder / f"flow-{stage.number}-{role}.log"
        with self._output.open("wb") as output, stage.lab.nodes[host].entered():
            self._process = subprocess.Popen(
                [*_CONFINED, *command], stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )

    def is_running(self) -> bool:
        if status := self._process.poll():
            last_words = self._output.read_text(errors="replace").strip().rpartition("\n")[2][-200:]
            raise TcplabError(f"{self._name} ended with status {status}: {last_words or 'no message'}")
        return status is None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()


class _Observer:
    def __init__(self, stage: Stage, host: str) -> None:
        self._stage = stage
        self._numbers: dict[tuple[str, str], int] = {}
        with stage.lab.nodes[host].entered():
            self._channel = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, sockets.NETLINK_SOCK_DIAG)

    def on_the_port(self, states: int) -> Iterator[sockets.Socket]:
        found = sockets.tcp_sockets(self._channel, states)
        return (one for one in found if self._stage.port in (one.local[1], one.remote[1]))

    def sample(self, now: float) -> None:
        for one in self.on_the_port(sockets.SENDING):
            ends = endpoint(one.local), endpoint(one.remote)
            if ends not in self._numbers:
                self._numbers[ends] = self._stage.register(*ends, now, one.congestion_control)
            self._stage.log.samples.append((now, self._numbers[ends], one.full, one.info))

    def close(self) -> None:
        self._channel.close()


async def play(flow: Program, stage: Stage) -> None:
    hosts = (flow.source, flow.target)
    client_host, server_host = hosts if flow.opened_by == "sender" else hosts[::-1]
    with contextlib.ExitStack() as stack:
        sender = stack.enter_context(contextlib.closing(_Observer(stage, flow.source)))
        stage.samplers.append(sender.sample)
        stack.callback(stage.samplers.remove, sender.sample)
        if flow.server:
            server = stack.enter_context(
                contextlib.closing(_Process(stage, server_host, flow.server, "server"))
            )
            watcher = stack.enter_context(contextlib.closing(_Observer(stage, server_host)))
            deadline = time.monotonic() + _TIME_TO_LISTEN  # a server for UDP never listens
            while server.is_running() and time.monotonic() < deadline:
                if any(watcher.on_the_port(sockets.LISTENING)):
                    break
                await asyncio.sleep(_POLL)
        client = stack.enter_context(
            contextlib.closing(_Process(stage, client_host, flow.command, "command"))
        )
        # What a program wrote last is still under way when it ends.
        while client.is_running() or any(sender.on_the_port(sockets.CLOSING)):
            await asyncio.sleep(_POLL)
