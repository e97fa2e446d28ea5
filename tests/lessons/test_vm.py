"""What can be checked without a box; scripts/guest.sh tests the rest."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def validate(folder, **settings):
    shutil.copy(ROOT / "Vagrantfile", folder)
    private = {"VAGRANT_HOME": str(folder / "home"), "VAGRANT_CHECKPOINT_DISABLE": "1"}
    command = ["vagrant", "validate", "--ignore-provider"]
    return subprocess.run(
        command, cwd=folder, env=os.environ | private | settings, capture_output=True, text=True
    )


@pytest.mark.skipif(not shutil.which("vagrant"), reason="Vagrant is not installed")
def test_vagrant_accepts_the_file_and_names_a_bad_setting(tmp_path):
    assert "successfully" in validate(tmp_path, TCPLAB_BOX_URL="file:///class.box").stdout
    assert "TCPLAB_MEMORY must be a whole number" in validate(tmp_path, TCPLAB_MEMORY="4 GB").stderr


@pytest.mark.parametrize("options", [["--user", "no-such-user"], ["--user"], ["--frobnicate"]])
def test_provisioning_refuses_bad_options(options):
    done = subprocess.run(["bash", ROOT / "scripts/provision.sh", *options], capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("tcplab: ")
