"""The programs `ip` and `tc`."""

import contextlib
import subprocess
from collections.abc import Iterable

from ..core import TcplabError
from .namespace import Namespace


def run_batch(tool: str, commands: Iterable[str], inside: Namespace | None = None) -> str:
    """Run `ip` or `tc` commands in one process, and fail on the first that fails."""
    with inside.entered() if inside else contextlib.nullcontext():
        result = subprocess.run(
            [tool, "-json", "-batch", "-"],
            input="".join(f"{command}\n" for command in commands),
            capture_output=True,
            text=True,
        )
    if result.returncode:
        raise TcplabError(f"{tool} failed while a lab was set up: {' '.join(result.stderr.split())}")
    return result.stdout
