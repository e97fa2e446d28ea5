"""Mininet's prompt in a scenario's network."""

import contextlib
import json
import os
import socket
import subprocess
import tempfile
from collections.abc import Iterable

from ...core import InputError, TcplabError
from ...core.errors import suggest
from ...topologies import priority, sandbox
from ..loading import Source, load_sweeps


def open_shell(
    scenario: Source, commands: Iterable[str] | None = None, *, run: int = 0, part: str | None = None
) -> str:
    """Build the network of run number `run`, without its traffic, and take commands until `exit`.

    With `commands`, they take the place of the keyboard, and what they print is returned.
    `part` picks one scenario of a campaign; the default is its first.
    """
    sweeps = {sweep.name: sweep for sweep in load_sweeps(scenario)}
    if part is not None and part not in sweeps:
        raise InputError(f"the campaign has no scenario '{part}'; {suggest(part, sweeps)}")
    sweep = sweeps[part or next(iter(sweeps))]
    if not 0 <= run < sweep.runs:
        raise InputError(f"{sweep.name} has the runs 0 to {sweep.runs - 1}, and no run {run}")
    plan = sweep.plan(run)
    order = {"scenario": plan.content, "traces": plan.traces, "seed": plan.seed}
    if commands is None:
        _attend(order, None, None)
        return ""
    with tempfile.TemporaryFile() as typed, tempfile.TemporaryFile() as printed:
        typed.write("".join(f"{command}\n" for command in commands).encode())
        typed.seek(0)
        try:
            _attend(order, typed.fileno(), printed.fileno())
        except InputError as error:
            printed.seek(0)
            raise InputError(f"{error}:\n{printed.read().decode(errors='replace').rstrip()}") from None
        printed.seek(0)
        return printed.read().decode(errors="replace")


def _command(leash: int) -> list[str]:
    """As a mapped root, tcpdump would try to become another user, and stop. Root's powers alone will do."""
    words = sandbox.python_command(__name__, str(leash))
    user = [f"--map-user={os.getuid() or 1000}", f"--map-group={os.getgid() or 1000}", "--keep-caps"]
    return [new for word in words for new in (user if word == "--map-root-user" else [word])]


def _attend(order: dict[str, object], stdin: int | None, stdout: int | None) -> None:
    """The sandbox ends when the leash closes, so it cannot outlive this process."""
    leash, far_end = socket.socketpair()
    with leash:
        with far_end:
            process = subprocess.Popen(
                _command(far_end.fileno()),
                stdin=stdin,
                stdout=stdout,
                stderr=stdout,
                pass_fds=[far_end.fileno()],
                env=sandbox.environment(),
            )
        with contextlib.suppress(ConnectionError):  # the status tells
            leash.sendall(json.dumps(order).encode() + b"\n")
            if leash.recv(1):
                priority.favour(process.pid)
        while process.returncode is None:
            with contextlib.suppress(
                KeyboardInterrupt
            ):  # the prompt gets Ctrl-C too, and knows what it means
                process.wait()
    if process.returncode == InputError.exit_status:
        raise InputError("the prompt refused a command")
    if process.returncode:
        raise TcplabError("the shell's network stopped")
