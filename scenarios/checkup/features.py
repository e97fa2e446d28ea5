"""The kernel's features and the programs that labs use. Run as a module, it tries them inside a sandbox."""

import json
import os
import platform
import re
import shutil
import socket
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from ...topologies import sandbox
from .finding import Finding

_CONGESTION_CONTROLS = ("reno", "cubic", "bbr")
_QUEUES = ("htb", "netem")
_PACKAGES = {"ping": "iputils-ping", "iperf3": "iperf3", "ss": "iproute2", "tcpdump": "tcpdump"}
_SHORT_SLICES_SINCE = [6, 12]


def examine() -> Iterator[Finding]:
    probe = subprocess.run(
        sandbox.python_command(__name__), env=sandbox.environment(), capture_output=True, text=True
    )
    if probe.returncode:
        yield Finding(
            "labs",
            "fail",
            f"Python does not start inside a lab: {probe.stderr.strip().splitlines()[-1:]}",
            "install tcplab in a folder that you own or that all can read",
        )
        return
    works = json.loads(probe.stdout)
    yield _all_of("congestion controls", _CONGESTION_CONTROLS, works, "sudo modprobe -a", "tcp_{}")
    yield _all_of(
        "kernel links",
        _QUEUES,
        works,
        "only scenarios that ask for kernel links need it; where the kernel has the module: sudo modprobe -a",
        "sch_{}",
    )
    if works["ipv6"]:
        yield Finding("IPv6", "ok", "available")
    else:
        yield Finding("IPv6", "limited", "switched off", "for 'ipv6: true', boot without ipv6.disable=1")
    found = {name: bool(shutil.which(name, path=sandbox.environment()["PATH"])) for name in _PACKAGES}
    yield _all_of("programs for the shell", tuple(_PACKAGES), found, "sudo apt install", "{}")
    yield _priority()


def _all_of(check: str, names: tuple[str, ...], works: dict[str, bool], remedy: str, form: str) -> Finding:
    if not (missing := [name for name in names if not works[name]]):
        return Finding(check, "ok", ", ".join(names))
    needed = " ".join(form.format(_PACKAGES.get(name, name)) for name in missing)
    found = ", ".join(name if works[name] else f"no {name}" for name in names)
    return Finding(check, "limited", found, f"{remedy} {needed}")


def _priority() -> Finding:
    with ThreadPoolExecutor(1) as own_thread:  # a priority belongs to one thread, and ends with it
        refused = own_thread.submit(os.sched_setscheduler, 0, os.SCHED_FIFO, os.sched_param(1)).exception()
    if not refused:
        return Finding("priority", "ok", "the links run at real-time priority")
    if [int(part) for part in re.findall(r"\d+", platform.release())[:2]] >= _SHORT_SLICES_SINCE:
        return Finding("priority", "ok", "no real-time priority, but this kernel wakes the links first")
    return Finding(
        "priority",
        "limited",
        "no real-time priority, so a busy machine has to repeat more runs",
        "use sudo, or add the line 'YOUR_NAME - rtprio 1' to /etc/security/limits.conf and log in again",
    )


def _has_congestion_control(name: str) -> bool:
    try:
        with socket.socket() as trial:
            trial.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, name.encode())
    except OSError:
        return False
    return True


def _has_queue(name: str) -> bool:
    command = ["tc", "qdisc", "replace", "dev", "lo", "root", name]
    return bool(shutil.which("tc")) and not subprocess.run(command, capture_output=True).returncode


def _has_ipv6() -> bool:
    try:
        socket.socket(socket.AF_INET6).close()
    except OSError:
        return False
    return True


if __name__ == "__main__":
    controls = {name: _has_congestion_control(name) for name in _CONGESTION_CONTROLS}
    print(json.dumps(controls | {name: _has_queue(name) for name in _QUEUES} | {"ipv6": _has_ipv6()}))
