"""The doctor, and machines that differ from the usual one."""

import json
import os
from contextlib import closing

import pytest
from factory.support import TCPLAB, assert_complete, tiny

from tcplab.scenarios import load_sweeps
from tcplab.scenarios.checkup import features, links
from tcplab.scenarios.engine.client import EngineClient

# The limit belongs to the user namespace that is made here, and not to the machine.
FORBIDDING = (
    "unshare", "--user", "--map-user=1000", "--map-group=1000", "--keep-caps", "sh", "-c",
    'echo 0 >/proc/sys/user/max_user_namespaces && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"', "sh",
)  # fmt: skip


@pytest.mark.emulation
def test_where_user_namespaces_are_forbidden_the_remedies_are_named(family, tmp_path):
    doctor = family.start(*FORBIDDING, *TCPLAB, "doctor", "--format", "jsonl")
    campaign = family.start(*FORBIDDING, *TCPLAB, "run", tiny(tmp_path), "-o", tmp_path / "out")
    finding, message = json.loads(doctor.communicate()[0]), campaign.communicate()[1]
    assert (doctor.returncode, campaign.returncode) == (1, 1)
    assert (finding["check"], finding["status"]) == ("namespaces", "fail")
    for text in (finding["remedy"], message):
        assert "with sudo" in text and "apparmor_restrict_unprivileged_userns" in text
    assert not (tmp_path / "out").exists()


@pytest.mark.emulation
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_under_sudo_the_output_belongs_to_the_caller(family, tmp_path):
    out, caller = tmp_path / "new" / "out", {"SUDO_UID": "4321", "SUDO_GID": "4322"}
    process = family.start(*TCPLAB, "run", tiny(tmp_path, runs=1), "-o", out, env=caller)
    assert process.wait() == 0, process.communicate()
    assert_complete(out, 1)
    assert {(path.stat().st_uid, path.stat().st_gid) for path in (out.parent, *out.parent.rglob("*"))} == {
        (4321, 4322)
    }


@pytest.mark.emulation
def test_the_doctor_finds_the_kernels_features():
    found = {finding.check: finding for finding in features.examine()}
    assert found["congestion controls"].found.startswith("reno, cubic")
    assert all(finding.remedy for finding in found.values() if finding.status != "ok")
    assert not features._has_congestion_control("imaginary")


@pytest.mark.emulation
def test_the_doctor_notices_a_link_that_is_not_as_set(tmp_path):
    setting = links.Setting(4e6, 0.04, 1.2)
    with closing(EngineClient(1500)) as engine:
        (run,) = links.Trials(engine, tmp_path).play([setting])
    figures = links.judge(setting, run).figures
    assert abs(figures["rtt_error"]) < 0.005 and abs(figures["goodput_error"]) < 0.05
    for claimed in (setting._replace(rate=5e6), setting._replace(rtt=0.05)):
        assert links.judge(claimed, run).status == "fail"


@pytest.mark.parametrize(
    ("limit", "status", "words"), [(30e6, "ok", "20 Mbit/s held; at 40"), (1, "limited", "at 10")]
)
def test_the_ladder_finds_the_limit_despite_a_chance_miss(limit, status, words):
    class Machine:
        def fault(self, settings):
            return "the links were late" if settings[0].rate > limit or settings[0].rate == 10e6 else None

    finding = links.climb(Machine(), "fastest link", 1, (10e6, 20e6, 40e6, 80e6))
    assert finding.status == status and words in finding.found


def test_the_doctor_tries_even_its_fastest_link_on_the_emulator():
    plan = load_sweeps(links.Setting(1.6e9, 0.02, 1).scenario())[0].plan(0)
    assert plan.scenario.topology.shaping == "emulator"
