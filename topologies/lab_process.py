"""The first process of a lab's sandbox. It builds the network, hands it over, and lasts until it is let go."""

import contextlib
import json
import os
import socket
import sys

from ..core import TcplabError
from .blueprint import Blueprint, Cable
from .mininet_net import build
from .namespace import Namespace


def main() -> None:
    owner = socket.socket(fileno=sys.stdin.fileno())
    cables, *rest = json.loads(sys.argv[1])
    blueprint = Blueprint(tuple(Cable(*cable) for cable in cables), *rest)
    os.setpriority(os.PRIO_PROCESS, 0, max(5, os.getpriority(os.PRIO_PROCESS, 0)))
    try:
        net = build(blueprint)
    except (TcplabError, OSError) as error:
        owner.send(str(error).encode())
        return
    namespaces = [Namespace.of("self"), *(net[name].namespace for name in blueprint.built_nodes)]
    with contextlib.suppress(ConnectionError):  # the owner has been stopped meanwhile
        socket.send_fds(owner, [b"ready"], [namespace.descriptor for namespace in namespaces])
        owner.recv(1)


if __name__ == "__main__":
    main()
    os._exit(0)  # the kernel clears the sandbox away faster than Mininet would
