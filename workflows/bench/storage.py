"""Time and memory for finishing and relabelling datasets of 1,000 and of 10,000 runs."""

import os
from collections.abc import Iterator
from pathlib import Path

from ._measuring import TCPLAB, Measurement, timed

_SCENARIO = """\
name: copied
topology: {{bottleneck: {{rate: 2 Mbit/s, rtt: 80 ms}}}}
flows: [{{name: download, duration: 2 s}}]
runs: {runs}
"""
_MAX_GROWTH = 1.25


def multiply(dataset: Path, runs: int) -> None:
    """Fill a dataset up to `runs` with copies of its first run."""
    from ...core.files import write_json
    from ...labeling.folder import claim
    from ...labeling.runs import RECORD, open_runs

    first = next(open_runs(dataset))
    with claim(dataset) as folder:
        for index in range(runs):
            if not folder.holds(name := folder.run_name(first.record["scenario"]["name"], index)):
                write_json(folder.runs / name / RECORD, first.record | {"run": name, "index": index})
                for file in first.folder.iterdir():
                    if file.name != RECORD:
                        os.link(file, folder.runs / name / file.name)


def run(folder: Path, scale: float) -> Iterator[Measurement]:
    scenario, dataset = folder / "copied.yaml", folder / "dataset"
    commands: dict[str, list[str | Path]] = {
        "finish": [*TCPLAB, "run", scenario, "-o", dataset],
        "relabel": [*TCPLAB, "relabel", dataset],
    }
    scenario.write_text(_SCENARIO.format(runs=1))
    timed(commands["finish"])
    smaller: dict[str, float] = {}
    for runs in (max(round(1000 * scale), 1), max(round(10_000 * scale), 2)):
        multiply(dataset, runs)
        scenario.write_text(_SCENARIO.format(runs=runs))
        for job, command in commands.items():
            seconds, memory = timed(command)
            target = f"memory <= {_MAX_GROWTH} times that of a tenth" if job in smaller else None
            met = memory <= _MAX_GROWTH * smaller[job] if job in smaller else None
            yield Measurement(f"{job} {runs:,} runs", seconds, "s", memory_mb=memory, target=target, met=met)
            smaller[job] = memory
