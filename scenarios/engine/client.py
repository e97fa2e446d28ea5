"""Starts the engine in its sandbox and talks to it."""

import contextlib
import json
import queue
import subprocess
import threading
from pathlib import Path
from typing import Any

from ...core import TcplabError
from ...topologies import priority, sandbox
from ..jobs import Job

_SILENCE = 900.0  # the first start compiles, which is slow in a virtual machine


class EngineClient:
    def __init__(self, largest_mtu: int) -> None:
        self._process = subprocess.Popen(
            sandbox.python_command(__package__, str(largest_mtu)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=sandbox.environment(),
            process_group=0,  # Ctrl-C is for the campaign, which then closes the engine's input
        )
        self._messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        try:
            self.receive()
        except BaseException:
            self.close()
            raise
        priority.favour(self._process.pid)

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                self._messages.put(line)
        self._messages.put(b"")

    def start(self, job: Job, folder: Path, cautious: bool = False) -> None:
        folder.mkdir(parents=True)
        planned = {key: job["record"][key] for key in ("run", "scenario", "seed")}
        self.send(
            **planned,
            cautious=cautious,
            traces=job["traces"],
            packet_rate=job["packet_rate"],
            folder=str(folder),
        )

    def send(self, **job: Any) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):  # `receive` reports it
            self._process.stdin.write(json.dumps(job).encode() + b"\n")
            self._process.stdin.flush()

    def receive(self) -> dict[str, Any]:
        """Returns several times a second, since the engine keeps reporting its load."""
        with contextlib.suppress(queue.Empty):
            if (line := self._messages.get(timeout=_SILENCE)).endswith(b"\n"):
                return dict(json.loads(line))
        raise TcplabError(
            "the lab engine stopped; finished runs are kept, and the same command does the rest"
        )

    def close(self) -> None:
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()
        try:
            self._process.wait(timeout=10)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
