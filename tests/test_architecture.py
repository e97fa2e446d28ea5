import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
STAGES = {"core", "topologies", "collectors", "labeling"}
MAY_IMPORT = {
    "core": set(),
    "topologies": {"core"},
    "collectors": {"core"},
    "labeling": {"core", "collectors"},
    "scenarios": STAGES,
    "analysis": {"core", "collectors", "labeling"},
    "lessons": STAGES | {"scenarios", "analysis"},
    "workflows": STAGES | {"scenarios", "analysis", "lessons"},
    "cli": STAGES | {"scenarios", "analysis", "lessons", "workflows"},
}


def imported_folders(file):
    package = ".".join(("tcplab", *file.parent.relative_to(ROOT).parts))
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        else:
            continue
        yield from (name.split(".")[1] for name in names if name.startswith("tcplab."))


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_a_folder_imports_only_what_the_design_allows(folder):
    files = [*(ROOT / folder).rglob("*.py"), *(ROOT / folder).rglob("*.pyi")]
    assert files
    for file in files:
        assert set(imported_folders(file)) <= MAY_IMPORT[folder] | {folder}, file
