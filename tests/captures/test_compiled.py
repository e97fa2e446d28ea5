import os
import subprocess
import sys

MODULE = """
from tcplab.core.compiled import kernel
from part import factor

@kernel
def scaled(value):
    return factor() * value

print(scaled(7))
"""
PART = "from tcplab.core.compiled import helper\nFACTOR = {}\n@helper\ndef factor():\n    return FACTOR\n"


def test_a_read_only_install_compiles_once_and_again_after_a_change_in_another_file(tmp_path):
    install, cache = tmp_path / "install", tmp_path / "cache"
    install.mkdir()
    (install / "main.py").write_text(MODULE)
    (install / "__pycache__").touch()  # no folder can be made here, not even by root
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def run(factor):
        (install / "part.py").write_text(PART.format(factor))
        done = subprocess.run(
            [sys.executable, install / "main.py"],
            env=environment | {"XDG_CACHE_HOME": str(cache)},
            capture_output=True,
            text=True,
            check=True,
        )
        return int(done.stdout), "compiling" in done.stderr

    assert [run(2), run(2), run(3)] == [(14, True), (14, False), (21, True)]
    assert len(list(cache.glob("tcplab/*.nbc"))) == 1
