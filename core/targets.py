"""Quality-of-service targets as people write them, such as `RTT over 100 ms for under 5% of packets`."""

import re
from dataclasses import dataclass
from typing import Literal

from .errors import suggest

Metric = Literal["loss", "rtt", "delay", "jitter", "throughput"]

MAX_LENGTH = 200

_METRICS: dict[str, Metric] = {
    "loss": "loss", "losses": "loss", "packet loss": "loss", "loss rate": "loss", "packet loss rate": "loss",
    "rtt": "rtt", "round trip time": "rtt",
    "delay": "delay", "one way delay": "delay", "latency": "delay", "one way latency": "delay",
    "jitter": "jitter", "delay variation": "jitter",
    "throughput": "throughput", "goodput": "throughput",
}  # fmt: skip
_EXAMPLES: dict[Metric, str] = {
    "loss": "loss under 1%",
    "rtt": "RTT over 100 ms for under 5% of packets",
    "delay": "delay over 50 ms for under 5% of packets",
    "jitter": "jitter over 10 ms for under 5% of packets",
    "throughput": "throughput under 5 Mbit/s for under 10% of the time",
}
_UNDER = r"(?:<=?|≤|\b(?:under|below|less than|at most|no more than)\b)"
_OVER = r"(?:>=?|≥|\b(?:over|above|more than|greater than|at least)\b)"
_TARGET = re.compile(
    rf"(?P<metric>[a-z _-]+?)(?: is)? ?(?:(?P<under>{_UNDER})|{_OVER}) ?(?P<limit>.+?)"
    rf"(?: (?:for|in) (?:(?P<rarely>{_UNDER})|(?P<mostly>{_OVER}))? ?(?P<share>.+?)"
    r"(?: of (?:the |all )?(?P<trials>.+?))?)?\.?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Target:
    """Fewer than `share` of all trials may fail. A trial is a packet or, for throughput, a slice of time."""

    text: str
    metric: Metric
    share: float
    limit: float | None = None
    """A trial fails above this many seconds, or below this many bit/s. Loss has no limit."""


def parse_target(text: str) -> Target:
    """Read a target, or raise a ValueError that shows how to write it."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a target may have at most {MAX_LENGTH} characters")
    text = " ".join(text.split())
    match = _TARGET.fullmatch(text)
    if not match:
        raise ValueError(f"'{text}' is not a target, like '{_EXAMPLES['loss']}' or '{_EXAMPLES['rtt']}'")
    name = re.sub("[_-]", " ", match["metric"]).strip().lower()
    if name not in _METRICS:
        raise ValueError(f"'{match['metric']}' in '{text}' cannot be measured; {suggest(name, _EXAMPLES)}")
    metric = _METRICS[name]
    try:
        if metric == "loss":
            return Target(text, metric, _allowed_loss(match))
        return Target(text, metric, _allowed_failures(match, metric), _limit(match["limit"], metric))
    except ValueError as error:
        raise ValueError(f"in the target '{text}': {error}") from None


def _allowed_loss(match: re.Match[str]) -> float:
    if not match["under"] or match["share"]:
        raise ValueError(f"loss takes one upper limit, like '{_EXAMPLES['loss']}'")
    return _share(re.sub(r"(?i) of (?:the |all )?packets$", "", match["limit"]))


def _allowed_failures(match: re.Match[str], metric: Metric) -> float:
    """`Over 100 ms for under 5%` and `under 100 ms for 95%` are the same target."""
    example = f"like '{_EXAMPLES[metric]}'"
    if not match["share"]:
        raise ValueError(f"say how often the limit may be missed, {example}")
    trials = "time" if metric == "throughput" else "packets"
    if (match["trials"] or trials).lower() != trials:
        raise ValueError(f"the share must be one of the {trials}, {example}")
    names_failures = bool(match["under"]) == (metric == "throughput")
    if names_failures != bool(match["rarely"]):
        raise ValueError(f"this asks for bad service; write it {example}")
    share = _share(match["share"])
    return share if names_failures else round(1 - share, 12)


def _quantity(text: str, unit: str) -> float:
    from . import units  # slow to import, and many callers need only the type Target

    return units.parse(text, unit).value


def _share(text: str) -> float:
    percent = _quantity(text, "percent")
    if not 0 < percent < 100:
        raise ValueError(f"no measurement can prove a share of {text}; choose one between 0% and 100%")
    return percent / 100


def _limit(text: str, metric: Metric) -> float:
    limit = _quantity(text, "bit/s" if metric == "throughput" else "s")
    if limit <= 0:
        raise ValueError(f"the limit must be above zero, not {text}")
    return limit
