import re

import pytest
import typer

from tcplab.cli import build_app


def commands(command, name):
    yield pytest.param(name, command, id=name)
    for word, part in getattr(command, "commands", {}).items():
        yield from commands(part, f"{name} {word}")


@pytest.mark.parametrize(("name", "command"), [*commands(typer.main.get_command(build_app()), "tcplab")])
def test_help_has_examples_whose_options_exist(name, command):
    examples = re.findall(rf"{name}\b(.*?)(?:  |'|$)", command.epilog, re.MULTILINE)
    assert examples
    if not hasattr(command, "commands"):
        known = {
            option for parameter in command.params for option in parameter.opts + parameter.secondary_opts
        }
        assert set(re.findall(r"(?<!\S)--?[a-z][\w-]*", " ".join(examples))) <= known
