"""The connection to a Dask scheduler, for every command that takes `--cluster`."""

import shlex
import sys
from typing import Any

from .errors import InputError, TcplabError

try:
    import distributed
except ImportError:
    raise TcplabError(
        f"this needs Dask; install it with: {shlex.quote(sys.executable)} -m pip install 'dask[distributed]' msgpack"
    ) from None

PATIENCE = 15.0
"""Seconds to wait for a scheduler, or for a worker to turn up."""


def open_client(address: Any) -> Any:
    """A Dask client for an address or a cluster object. Close it, or use it in a `with` block."""
    if not address:  # Dask would start a cluster of its own
        raise InputError("'' is not an address like tcp://10.0.0.1:8786")
    if isinstance(address, str):
        _check_encryption(address)
    try:
        return distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except ValueError as error:
        raise InputError(f"'{address}' is not an address like tcp://10.0.0.1:8786: {error}") from None
    except OSError:
        raise TcplabError(f"no Dask scheduler answers at {address}") from None


def _check_encryption(address: str) -> None:
    """Dask finds these mistakes too late to close its client."""
    try:
        settings = distributed.Security().get_connection_args("client")
    except (OSError, ValueError) as error:
        raise InputError(f"the certificate or key in Dask's configuration cannot be read: {error}") from None
    if address.startswith("tls://") and not settings["ssl_context"]:
        raise InputError(f"{address} needs a certificate; set distributed.comm.tls in Dask's configuration")
    if settings["require_encryption"] and not address.startswith("tls://"):
        raise InputError(f"Dask's configuration requires encryption, so '{address}' must start with tls://")
