import os
import pty
import re
import select
import shutil

import pytest
from factory.support import TCPLAB, tiny, wait_for

from tcplab.core import InputError
from tcplab.scenarios import open_shell

pytestmark = pytest.mark.emulation


def test_the_usual_programs_work_and_links_change(tmp_path, monkeypatch):
    if missing := [name for name in ("ping", "iperf3", "tcpdump") if not shutil.which(name)]:
        pytest.skip(f"needs {missing}")
    monkeypatch.chdir(tmp_path)
    commands = [
        "sender tcpdump -n -i sender-eth0 -c 2 icmp >seen 2>said &",
        "sender until [ -s said ]; do sleep 0.02; done",
        "sender ping -c 2 -i 0.1 receiver",
        "set bottleneck.rtt 20 ms",
        "set topology.bottleneck.rate = 4 Mbit/s",
        "link r1 r2 down",
        "sender ping -c 1 -W 0.1 receiver",
        "link r1 r2 up",
        "sender ping -c 3 -i 0.1 receiver",
        "iperf 1",
        "sender ss -s",
        "set bottleneck.rate 4",
        "sh touch too-late",
    ]
    with pytest.raises(InputError, match="'4' needs a unit") as refusal:
        open_shell(tiny(tmp_path), commands)
    printed = str(refusal.value)
    before, after = map(float, re.findall(r"mdev = ([\d.]+)", printed))
    assert 80 <= before < 100 and 20 <= after < 40
    assert "100% packet loss" in printed and "TCP:" in printed
    assert 2 < float(re.search(r"with cubic: ([\d.]+) Mbit/s", printed)[1]) < 4
    assert "ICMP echo reply" in (tmp_path / "seen").read_text()
    assert not (tmp_path / "too-late").exists()


def test_ctrl_c_stops_one_program_and_sigkill_leaves_nothing(family, tmp_path):
    keyboard, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal, "start_new_session": False}
    process = family.start(
        "setsid", "--ctty", *TCPLAB, "shell", tiny(tmp_path), env={"HOME": str(tmp_path)}, **streams
    )

    def answer(keys, expected):
        os.write(keyboard, keys.encode())
        screen = b""
        while expected.encode() not in screen:
            assert select.select([keyboard], [], [], 120)[0], screen
            screen += os.read(keyboard, 4096)
        return screen.decode()

    assert "r1>r2: 2 Mbit/s, delay 40 ms" in answer("", "mininet> ")
    assert "put a node before it" in answer("sleep 1\n", "mininet> ")
    answer("receiver setsid sleep 500 &\n", "mininet> ")
    answer("sender ping receiver\n", "bytes from")
    assert "packets transmitted" in answer("\x03", "mininet> ")
    assert "receiver" in answer("nodes\n", "mininet> ")
    wait_for(lambda: family.members("500"))
    networks = family.networks()
    process.kill()
    process.wait()
    family.assert_gone(networks)
    os.close(keyboard)
    os.close(terminal)


def test_a_run_or_part_that_is_not_there(tcplab):
    assert "runs 0 to 11" in tcplab("shell", "ub", "--run", 12).err
    assert "the choices are cw, rw, sb, ub" in tcplab("shell", "paper", "--part", "video").err
