"""What a dataset holds, and where its labels differ from what the scenarios expected."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..core import words
from .rows import Row
from .runs import Run


@dataclass
class Tally:
    runs: int = 0
    periods: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    expecting: int = 0
    as_expected: int = 0


@dataclass
class Summary:
    """Periods are counted once, in the sender's capture."""

    folder: Path
    scenarios: dict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    unlabelled: Counter[str] = field(default_factory=Counter)
    """Periods by the reason why they have no label."""
    surprises: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    """Flows by scenario, expected cause and true cause."""
    labelled_seconds: float = 0.0
    repeated: int = 0
    """Runs that had to be recorded more than once."""
    systems: list[dict[str, str]] = field(default_factory=list)

    def add(self, run: Run, rows: list[Row]) -> None:
        scenario = run.record["scenario"]["name"]
        tally = self.scenarios[scenario]
        tally.runs += 1
        self.repeated += run.record["attempts"] > 1
        if run.record["system"] not in self.systems:
            self.systems.append(run.record["system"])
        held: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for row in (row for row in rows if row["view"] == "sender"):
            tally.periods += 1
            held[row["flow"]][row["label"] or "no label"] += row["end"] - row["start"]
            if row["label"]:
                tally.labels[row["label"]] += 1
                self.labelled_seconds += row["end"] - row["start"]
            else:
                self.unlabelled[row["truth_reason"]] += 1
        outcomes = [
            (
                flow["expect"],
                max(held[flow["name"]].items(), key=lambda item: item[1], default=("no label",))[0],
            )
            for flow in run.record["flows"]
            if flow["expect"] and (flow["name"] in held or flow is run.record["flows"][0])
        ]
        missed = [(scenario, expected, found) for expected, found in outcomes if expected != found]
        self.surprises.update(missed)
        tally.expecting += bool(outcomes)
        tally.as_expected += bool(outcomes) and not missed

    def table(self) -> list[dict[str, Any]]:
        return [
            {
                "scenario": name,
                "runs": tally.runs,
                "as_expected": tally.as_expected if tally.expecting else None,
                "periods": tally.periods,
                "labels": ", ".join(f"{count} {cause}" for cause, count in tally.labels.most_common()),
            }
            for name, tally in self.scenarios.items()
        ]

    def remarks(self) -> list[str]:
        by_scenario: dict[tuple[str, str], list[str]] = defaultdict(list)
        for (scenario, expected, found), count in self.surprises.most_common():
            by_scenario[scenario, expected].append(f"{found} for {words.count(count, 'flow')}")
        return [
            *(f"{name} expected {expected}, but the counters give {' and '.join(found)}"
              for (name, expected), found in sorted(by_scenario.items())),
            *(f"{words.count(count, 'period')} without a label: {reason}"
              for reason, count in self.unlabelled.most_common()),
        ]  # fmt: skip
