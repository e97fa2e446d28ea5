"""Measures the emulated links with real TCP: how true they are, and how much traffic they carry."""

import itertools
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core import TcplabError, words
from ...labeling import fidelity
from ...labeling.runs import Run
from ..engine.client import EngineClient
from ..jobs import job_for
from ..loading import load_sweeps
from .finding import Finding

MAX_RTT_ERROR, MAX_GOODPUT_ERROR = 0.001, 0.03
_FRAME, _SEGMENT = 1514, 1448
_LABS_AT_ONCE = 8
_SECONDS_FOR_A_LADDER = 9.0
_CALM = "close busy programs; in a virtual machine, give it two cores and hardware virtualisation"


class Setting(NamedTuple):
    rate: float
    rtt: float
    seconds: float

    def scenario(self) -> dict[str, Any]:
        """The window fills the link and fits the queue, so no loss disturbs the measurement."""
        link = {"rate": f"{self.rate} bit/s", "rtt": f"{self.rtt} s", "queue": "8 bdp"}
        flow = {"duration": f"{self.seconds} s", "congestion_control": "reno", "receive_window": "3 bdp"}
        topology = {"shaping": "emulator", "bottleneck": link}
        return {"name": "trial", "topology": topology, "flows": [{"name": "download"} | flow]}


class Trials:
    def __init__(self, engine: EngineClient, folder: Path) -> None:
        self._engine, self._folder, self._numbers = engine, folder, itertools.count()

    def play(self, settings: Sequence[Setting]) -> list[Run]:
        """Records all at once, whatever load that comes to."""
        runs = {}
        for setting in settings:
            job = job_for(load_sweeps(setting.scenario())[0].plan(0), name := str(next(self._numbers)))
            runs[name] = Run(self._folder / name, job["record"])
            self._engine.start(job, runs[name].folder)
        while not all("fidelity" in run.record for run in runs.values()):
            message = self._engine.receive()
            if message["event"] == "failed":
                raise TcplabError(message["error"])
            if message["event"] == "recorded":
                runs[message["run"]].record.update(message["measured"])
        return list(runs.values())

    def fault(self, settings: Sequence[Setting]) -> str | None:
        """A miss gets a second chance, as a campaign's run does."""
        for _ in range(2):
            faults = [found for run in self.play(settings) if (found := fidelity.fault(run.record))]
            if not faults:
                return None
        return faults[0]


def examine() -> Iterator[Finding]:
    with tempfile.TemporaryDirectory(prefix="tcplab-") as folder, closing(EngineClient(1500)) as engine:
        trials = Trials(engine, Path(folder))
        slow, usual, fast = Setting(1e6, 0.2, 4), Setting(10e6, 0.04, 4), Setting(100e6, 0.005, 2)
        findings = _accuracy(trials, [slow, usual], "fail")
        yield from findings
        if any(finding.status == "fail" for finding in findings):
            return
        yield from _accuracy(trials, [fast], "limited")
        yield climb(trials, "fastest link", 1, (25e6, 100e6, 200e6, 400e6, 800e6, 1600e6))
        yield climb(trials, "load", _LABS_AT_ONCE, (2e6, 10e6, 25e6, 50e6, 100e6, 200e6))


def _accuracy(trials: Trials, settings: list[Setting], if_missed: Any) -> list[Finding]:
    for _ in range(2):
        findings = [judge(*pair, if_missed) for pair in zip(settings, trials.play(settings), strict=True)]
        if all(finding.status == "ok" for finding in findings):
            break
    return findings


def judge(setting: Setting, run: Run, if_missed: Any = "fail") -> Finding:
    """Compares the sending kernel's own figures with the link's setting."""
    check = f"link of {words.rate(setting.rate)}, {words.duration(setting.rtt)}"
    samples = run.counters["tcp_info"]
    steady = samples[samples["time"] > run.record["ended"] - setting.seconds / 2]
    if len(steady) < 3 or not steady["bytes_acked"][-1]:
        return Finding(check, if_missed, "no data came through", _CALM)
    # The shortest RTT is the handshake's, whose two small frames take little time to send.
    rtt_error = float(steady["min_rtt"][-1] - setting.rtt - 2 * 74 * 8 / setting.rate)
    goodput = 8 * float(np.polyfit(steady["time"] - steady["time"][0], steady["bytes_acked"], 1)[0])
    goodput_error = goodput / (setting.rate * _SEGMENT / _FRAME) - 1
    lateness, fault = run.record["fidelity"]["lateness_p99"], fidelity.fault(run.record)
    found = (
        f"RTT {rtt_error * 1e3:+.2f} ms, goodput {goodput_error * 100:+.1f} %, "
        f"99 % of packets under {words.duration(lateness)} late"
    )
    figures = {"rtt_error": rtt_error, "goodput_error": goodput_error, "lateness_p99": lateness}
    if abs(rtt_error) <= MAX_RTT_ERROR and abs(goodput_error) <= MAX_GOODPUT_ERROR and not fault:
        return Finding(check, "ok", found, figures=figures)
    return Finding(check, if_missed, f"{found}; {fault}" if fault else found, _CALM, figures)


def climb(trials: Trials, check: str, labs: int, rates: Sequence[float]) -> Finding:
    """Raises the rate until two in a row do not hold, since one may be another program's doing."""
    deadline, held, end = time.monotonic() + _SECONDS_FOR_A_LADDER, 0.0, None
    for rate in rates:
        if time.monotonic() > deadline:
            break
        if not (fault := trials.fault([Setting(rate, 0.02, 1)] * labs)):
            held, end = rate, None
        elif end:
            break
        else:
            end = f"at {words.rate(rate)} {fault}"
    if not held:
        return Finding(check, "limited", f"with {words.count(labs, 'lab')} {end}", _CALM)
    found = words.rate(held) if labs == 1 else f"{labs} labs at once with {words.rate(held)} each"
    return Finding(
        check, "ok", f"{found} held; {end or 'more was not tried'}", figures={"labs": labs, "rate": held}
    )
