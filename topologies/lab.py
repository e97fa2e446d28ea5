"""A lab: one Mininet network in a sandbox of its own, seen from the process that uses it."""

import json
import socket
import subprocess

from ..core import TcplabError
from . import sandbox
from .blueprint import Blueprint
from .namespace import Namespace

_BUILD_TIMEOUT = 300.0  # generous, for virtual machines without hardware support


class Lab:
    """The caller must itself be in a sandbox, since only there may it enter the lab's namespaces."""

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint = blueprint
        self._leash, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with far_end:
            command = sandbox.python_command(f"{__package__}.lab_process", json.dumps(blueprint))
            self._process = subprocess.Popen(command, stdin=far_end.fileno(), stdout=subprocess.DEVNULL)
        self._leash.settimeout(_BUILD_TIMEOUT)
        try:
            message, descriptors, _, _ = socket.recv_fds(self._leash, 4096, len(blueprint.built_nodes) + 1)
        except TimeoutError:
            message, descriptors = b"it took too long", []
        if not descriptors:
            self._process.kill()
            self._process.wait()
            raise TcplabError(f"a lab could not be built: {message.decode() or 'its process ended'}")
        self.wires, *nodes = map(Namespace, descriptors)
        self.nodes = dict(zip(blueprint.built_nodes, nodes, strict=True))

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def close(self) -> None:
        for namespace in (self.wires, *self.nodes.values()):
            namespace.close()
        self._leash.close()
        self._process.wait()
