"""Programs in their own user, network, mount and PID namespaces, which vanish with them."""

import os
import shutil
import subprocess
import sys
from functools import cache

from ..core import TcplabError

# When the first process of a PID namespace ends, the kernel kills the others; the network goes with them.
_NAMESPACES = ("--net", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child")
_AS_MAPPED_ROOT = ("--user", "--map-root-user")

REMEDIES = """\
Any one of these mends it:
  - run the same command with sudo; the output will still belong to you
  - on Ubuntu 24.04 and later: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
  - elsewhere: sudo sysctl user.max_user_namespaces=15000 kernel.unprivileged_userns_clone=1
  - in Docker: start the container with --privileged"""


def environment() -> dict[str, str]:
    """Debian keeps `ip` and `tc` outside an ordinary user's PATH. One BLAS thread is all that a lab needs."""
    path = os.pathsep.join((os.environ.get("PATH", os.defpath), "/usr/sbin", "/sbin"))
    return os.environ | {"PATH": path, "OPENBLAS_NUM_THREADS": "1"}


@cache
def prefix() -> tuple[str, ...]:
    """The words that put a command in a sandbox. Raises, with the remedies, where that cannot be done."""
    if sys.platform != "linux":
        raise TcplabError("emulation needs Linux; on this system, use the Vagrant VM or WSL2")
    for program, package in (("unshare", "util-linux"), ("nsenter", "util-linux"), ("ip", "iproute2")):
        if not shutil.which(program, path=environment()["PATH"]):
            raise TcplabError(f"emulation needs the program '{program}'; install the package {package}")
    candidates: list[tuple[str, ...]] = [("unshare", *_AS_MAPPED_ROOT, *_NAMESPACES)]
    if os.geteuid() == 0:
        # Inside a user namespace, root could no longer read the home folder of the user who called sudo.
        candidates.insert(0 if "SUDO_UID" in os.environ else 1, ("unshare", *_NAMESPACES))
    for words in candidates:
        probe = [*words, "ip", "link", "add", "probe0", "type", "veth", "peer", "name", "probe1"]
        result = subprocess.run(probe, env=environment(), capture_output=True, text=True, timeout=60)
        if result.returncode == 0:
            return words
    raise TcplabError(
        f"this machine forbids the namespaces that labs run in ({result.stderr.strip()}).\n{REMEDIES}"
    )


def succeeds(*command: str) -> bool:
    return subprocess.run([*prefix(), *command], env=environment(), capture_output=True).returncode == 0


def python_command(module: str, *arguments: str) -> list[str]:
    # -P keeps the current folder off the import path, so a student's random.py breaks nothing.
    return [*prefix(), sys.executable, "-P", "-m", module, *arguments]
