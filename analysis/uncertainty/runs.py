"""The verdicts on the targets that a dataset's scenarios state."""

from collections import Counter, defaultdict
from os import PathLike
from typing import Any

from ...labeling.runs import open_runs


def judge_runs(dataset: str | PathLike[str]) -> list[dict[str, Any]]:
    """For each case, flow and target: how often it was met, violated and undecided, and the share that failed.

    Where the captures were not kept or show no TCP data, a run's targets count as undecided.
    """
    tallies: dict[tuple[str, str | None, str | None, str], Counter[str]] = defaultdict(Counter)
    for run in open_runs(dataset):
        scenario = run.record["scenario"]
        if not scenario.get("targets"):
            continue
        from .flows import monitor_qos  # most scenarios state no target, and need not load this

        flows = list(monitor_qos(run.folder)) if "sender" in run.captures else []
        for flow in flows:
            for judgement in flow.judgements:
                belief, target = judgement.belief, judgement.target
                tally = tallies[scenario["name"], run.record["case"], flow.name, target.text]
                tally.update(failures=int(belief.failures), trials=int(belief.trials))
                tally[belief.verdict(target.share)] += 1
        for text in () if flows else scenario["targets"]:
            tallies[scenario["name"], run.record["case"], None, text]["undecided"] += 1
    return [
        dict(zip(("scenario", "case", "flow", "target"), key, strict=True))
        | {verdict: tally[verdict] for verdict in ("met", "violated", "undecided")}
        | {"failed_percent": 100 * tally["failures"] / tally["trials"] if tally["trials"] else None}
        for key, tally in tallies.items()
    ]
