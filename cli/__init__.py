"""The `tcplab` command. Each module in `commands/` is one command, named like its file."""

import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated

import typer
from typer.models import CommandInfo

from ..core import TcplabError
from . import commands

EXAMPLES = """\b
Examples:
  tcplab demo                       record, train and report in a few minutes
  tcplab diagnose slow.pcap         name the cause for each flow in a capture
  tcplab run paper -o results       record the dataset of a shipped campaign
  tcplab --install-completion       let this shell complete commands and options
"""


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tcplab {version('tcplab')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Why was this TCP transfer slow? Emulate known limits, learn them, and find them in any capture."""


def _examples_of(group: str, part: CommandInfo, examples: str) -> str:
    """The lines of a group's examples that show one of its commands."""
    start = f"  tcplab {group} {part.name or getattr(part.callback, '__name__', '')} "
    return "\n".join(["\b", "Examples:", *(line for line in examples.splitlines() if line.startswith(start))])


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """The whole program, or only the command that `arguments` name, which starts sooner."""
    app = typer.Typer(
        name="tcplab",
        epilog=EXAMPLES,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_root)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [name for name in names if name in arguments[:1]] or names:
        module = importlib.import_module(f"{commands.__name__}.{name}")
        if isinstance(module.command, typer.Typer):
            for part in module.command.registered_commands:
                part.epilog = _examples_of(name, part, module.EXAMPLES)
            app.add_typer(module.command, name=name, epilog=module.EXAMPLES)
        else:
            app.command(name, epilog=module.EXAMPLES)(module.command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a letter of a user's name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app(arguments)(arguments, prog_name="tcplab")
    except TcplabError as error:
        print(f"tcplab: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"tcplab: {place}{error.strerror or error}", file=sys.stderr)
        sys.exit(1)
