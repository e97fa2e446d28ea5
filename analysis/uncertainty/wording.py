"""QoS results as lines for people and as flat rows for spreadsheets."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...core import words
from .imprecise import Verdict

SUMMARISED = ("rtt", "delay", "jitter", "rfc3550_jitter", "throughput")
STATISTICS = ("mean", "min", "median", "p95", "max")
_VERDICT_COLUMNS = (
    "target", "verdict", "target_failures", "target_trials", "target_low", "target_high", "more_trials",
    "more_seconds", "reason",
)  # fmt: skip


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def _interval(belief: Mapping[str, Any], level: float) -> str:
    low, high = belief["interval"]
    return f"{level * 100:g}% interval {percent(low)} to {percent(high)}"


def describe_target(result: Mapping[str, Any], level: float, trial: str) -> str:
    """The verdict, its evidence and what would settle it; `trial` is the noun for what was counted."""
    if result.get("reason"):
        return f"{result['verdict']}: {result['reason']}"
    text = f"{result['verdict']}: {result['failures']:,} of {words.count(result['trials'], trial)} failed"
    text += f", {_interval(result, level)}"
    if result["verdict"] != Verdict.UNDECIDED:
        return text
    if result["more_trials"] is None:
        return f"{text}; the rate is so near the target that no amount of data would decide"
    time = f" ({words.duration(result['more_seconds'])})" if result.get("more_seconds") else ""
    return (
        f"{text}; about {words.count(result['more_trials'], f'more {trial}')}{time} like these would decide"
    )


def describe_measures(result: Mapping[str, Any], level: float) -> Iterator[tuple[str, str]]:
    """A name and a line for each measure in a flow's `to_dict()`."""
    loss = result["loss"]
    if loss["trials"]:
        counted = f"{loss['failures']:,} of {words.count(loss['trials'], 'packet')}"
        yield "loss", f"{counted} ({percent(loss['failures'] / loss['trials'])}), {_interval(loss, level)}"
    way = "one way" if result["one_way"] else "round trip"
    guessed = "" if result["clocks_agree"] else "; the clocks differ, so the lowest is taken as half the RTT"
    lines = {
        "rtt": ("RTT", ""),
        "delay": ("one-way delay", guessed),
        "jitter": ("jitter", f" ({way})"),
        "rfc3550_jitter": ("RFC 3550 jitter", f" ({way})"),
    }
    for key, (name, remark) in lines.items():
        if found := result[key]:
            median, high, highest = (words.duration(found[rank]) for rank in ("median", "p95", "max"))
            yield name, f"median {median}, 95th percentile {high}, highest {highest}{remark}"
    if found := result["throughput"]:
        mean, lowest, highest = (words.rate(found[rank]) for rank in ("mean", "min", "max"))
        yield "throughput", f"mean {mean}, lowest {lowest}, highest {highest}"


def describe_counts(result: Mapping[str, Any], level: float) -> Iterator[tuple[str, str]]:
    yield "lower probability", f"{result['lower']:.6g}"
    yield "upper probability", f"{result['upper']:.6g}"
    yield "imprecision", f"{result['imprecision']:.6g}"
    yield f"{level * 100:g}% interval", "{:.6g} to {:.6g}".format(*result["interval"])


def flat_rows(result: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """A row for each target, or one if there is none. The columns are the same whatever was measured."""
    common: dict[str, Any] = {}
    for name, value in _with_ends(result).items():
        if name in SUMMARISED:
            common |= {f"{name}_{statistic}": value and value[statistic] for statistic in STATISTICS}
        elif name == "loss":
            common |= {f"loss_{key}": part for key, part in _with_ends(value).items()}
        elif name != "targets":
            common[name] = value
    for found in map(_with_ends, result["targets"] or [{}]):
        yield common | {name: found.get(name.removeprefix("target_")) for name in _VERDICT_COLUMNS}


def _with_ends(result: Mapping[str, Any]) -> dict[str, Any]:
    ends = dict(zip(("low", "high"), result.get("interval", ()), strict=False))
    return {name: value for name, value in result.items() if name != "interval"} | ends
