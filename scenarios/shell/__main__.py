"""The first process of a shell's sandbox. When it ends, so does all that the user started inside."""

import json
import os
import signal
import socket
import sys
import threading

from ...core import InputError, TcplabError


def _end_with(leash: socket.socket) -> None:
    try:
        leash.recv(1)
    finally:
        os._exit(1)


def main() -> None:
    signal.signal(signal.SIGINT, lambda *_: os._exit(1))
    leash = socket.socket(fileno=int(sys.argv[1]))
    leash.set_inheritable(False)
    order = json.loads(leash.makefile("rb").readline())
    threading.Thread(target=_end_with, args=[leash], daemon=True).start()
    from .network import LiveNetwork
    from .prompt import Prompt

    try:
        network = LiveNetwork(order["scenario"], order["traces"], order["seed"])
    except (TcplabError, OSError) as error:
        print(f"tcplab: {error}", file=sys.stderr)
        os._exit(1)
    leash.send(b"!")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    failed = Prompt(network).failed
    sys.stdout.flush()
    # Here, while the emulator's loop still has its rings. The kernel clears the sandbox away.
    os._exit(InputError.exit_status if failed else 0)


if __name__ == "__main__":
    main()
