"""The user's own programs as traffic. They run only where the caller has allowed it."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator, Field

from ...core import fields
from .base import Flow
from .tcp import SIZED_TIME_LIMIT, End

if TYPE_CHECKING:
    from ...topologies.network import Path
    from ..engine.stage import Stage


def _as_words(given: object) -> object:
    if isinstance(given, str):
        raise ValueError("give a list of arguments, like [iperf3, -c, '{to}']; no shell reads it")
    if isinstance(given, list) and any(isinstance(word, dict) for word in given):
        raise ValueError("put an argument with braces in quotes, like '{to}'")
    return [str(word) for word in given] if isinstance(given, list) else given


Command = Annotated[list[str], Field(min_length=1), BeforeValidator(_as_words)]
_GUESSED_SECONDS = 10.0


class Program(Flow):
    """In an argument, `{from}` and `{to}` become the hosts' addresses, and `{port}` the flow's port.

    TCP connections on that port are labelled, in the direction from `from` to `to`.
    """

    kind: Literal["program"] = "program"
    command: Command
    """The flow ends when this does."""
    server: Command | None = None
    """Starts first, on the other host."""
    opened_by: Annotated[End, fields.choice(End)] = "sender"
    """Where `command` runs: on `from` for an upload, or as `receiver` on `to` for a download."""

    @property
    def time_limit(self) -> float | None:
        return self.duration or SIZED_TIME_LIMIT

    def expected_duration(self, path: "Path") -> float | None:
        return self.duration or _GUESSED_SECONDS

    async def drive(self, stage: "Stage") -> None:
        from ..engine.programs import play  # Linux only

        await play(self, stage)
