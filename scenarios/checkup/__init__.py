"""What this machine can emulate, found by trying it."""

import platform
from collections.abc import Iterator

from ...core import TcplabError
from ...topologies import sandbox
from .finding import Finding


def doctor() -> list[Finding]:
    """Measure this machine. It can record datasets unless a finding's status is `fail`."""
    return list(examine())


def examine() -> Iterator[Finding]:
    """The findings of `doctor`, each as soon as it is known."""
    try:
        words = sandbox.prefix()
    except TcplabError as error:
        cause, _, remedy = str(error).replace(";", "\n", "\n" not in str(error)).partition("\n")
        yield Finding("namespaces", "fail", cause, remedy.strip())
        return
    how = "in user namespaces, without sudo" if "--user" in words else "in namespaces made as root"
    yield Finding("namespaces", "ok", f"labs run {how}, on Linux {platform.release()}")
    from . import features, links

    yield from features.examine()
    try:
        yield from links.examine()
    except TcplabError as error:
        yield Finding(
            "labs", "fail", str(error), "labs need Linux 5.14 or later, with veth and packet sockets"
        )
