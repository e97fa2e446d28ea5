"""What counts as the right answer to a question, and how a typed answer is held against it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from ..core import Cause, units
from .sheets import Answer

_BASE_UNITS = ("bit/s", "s", "byte", "packet", "percent")
_REASON = re.compile(r"\b(?:because|since|due to)\b|\s#", re.IGNORECASE)
_FILLER = re.compile(
    r"(?:(?:about|around|roughly|approx\w*\.?|ca\.|i think|it is|it's|the|an?)\s+|[~≈*`_ ])*", re.I
)
_NUMBER = re.compile(r"([-+]?(?:\d+(?:[.,' ]\d+)*|\.\d+)(?:e[-+]?\d+)?)\s*(.*)", re.IGNORECASE)
_NO_PACKET = ("none", "no", "0", "zero", "n/a", "na", "nothing", "never")

CAUSE_CHOICES = {
    Cause.UB.value: [Cause.UB.words, "unshared", "unshared link", "full link"],
    Cause.SB.value: [Cause.SB.words, "shared", "shared link", "cross traffic"],
    Cause.RW.value: [Cause.RW.words, "receive window", "receivers window", "rwnd", "slow reader"],
    Cause.CW.value: [Cause.CW.words, "congestion window", "cwnd", "random loss"],
    Cause.APP.value: [Cause.APP.words],
    Cause.SNDBUF.value: [Cause.SNDBUF.words, "sender buffer", "senders buffer", "sendbuf", "snd buf"],
    Cause.POLICER.value: ["policing", "policed", "token bucket"],
}


class Verdict(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    BLANK = "blank"
    UNREADABLE = "unreadable"
    OPEN = "compare"


@dataclass(frozen=True)
class Mark:
    verdict: Verdict
    typed: str = ""
    remark: str = ""


def _claim(typed: str) -> str:
    """The answer itself, without the working before it and the reasons after it."""
    claim = _REASON.split(typed.splitlines()[0])[0]
    claim = re.sub(r"\([^()]*=[^()]*\)\W*$", "", claim).rpartition("=")[2]
    return claim[_FILLER.match(claim).end() :].rstrip(" .,;*`_")  # type: ignore[union-attr]


def _says_none(claim: str) -> bool:
    return re.split(r"[\s,;(]", claim.casefold())[0] in _NO_PACKET


def _number(digits: str, whole: bool) -> float:
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        if whole:
            return float(re.sub(r"\D", "", digits))
        if "," in digits:
            raise ValueError(f"the comma in '{digits}' is ambiguous; use a decimal point and no separator")
    if grouped := re.fullmatch(r"(\d{1,3}(?:[,' ]\d{3})+)(\.\d+)?", digits):
        digits = digits if digits.startswith("0,") else re.sub(r"\D", "", grouped[1]) + (grouped[2] or "")
    try:
        return float(digits.replace(",", "."))
    except ValueError:
        raise ValueError(f"'{digits}' is not one number") from None


def _number_and_rest(claim: str, whole: bool) -> tuple[float, str]:
    match = _NUMBER.fullmatch(claim)
    if not match:
        raise ValueError("it does not start with a number")
    rest = re.split(r"[(;]|, (?!\d)| - (?!\d)", f" {match[2]}")[0].strip()
    if re.search(r"\d", rest):
        raise ValueError("give one number, not several")
    return _number(match[1], whole), rest


def in_base_units(unit: str) -> units.Quantity:
    """How much one `unit` is in bit/s, seconds, bytes or packets; a percent is a share of 0.01."""
    if not unit:
        return units.Quantity(1.0, "")
    one = units.parse(f"1 {unit}", *_BASE_UNITS)
    return one._replace(value=0.01) if one.unit == "percent" else one


class Amount(BaseModel):
    """A number in `unit`, right if within `tolerance` (a share) or within `margin` (in `unit`)."""

    kind: Literal["amount"] = "amount"
    value: float
    unit: str = ""
    tolerance: float = 0.1
    margin: float = 0.0

    @property
    def allowance(self) -> float:
        return max(self.tolerance * abs(self.value), self.margin)

    def __str__(self) -> str:
        value, allowance = (f"{float(f'{number:.3g}'):g}" for number in (self.value, self.allowance))
        return f"{value} {self.unit}".strip() + (f" (within {allowance})" if self.allowance else "")

    def accepts(self, typed: str) -> bool:
        asked = in_base_units(self.unit)
        claim, is_count = _claim(typed), asked.unit == "packet"
        number, unit = _number_and_rest("0" if is_count and _says_none(claim) else claim, whole=is_count)
        unit = re.sub(r"\s+per\s+", "/", unit)
        if not self.unit and unit.casefold() not in ("", "x", "\N{MULTIPLICATION SIGN}", "times", "fold"):
            raise ValueError("give a plain number, with no unit")
        as_asked = ("", self.unit.casefold(), "segments" if is_count else "")
        if self.unit and unit.casefold() not in as_asked:
            given = units.parse("1 " + re.sub(r"(?i)(bit|byte)s", r"\1", unit), asked.unit)
            number *= given.value / units.parse(f"1 {self.unit}", asked.unit).value
        # Tables print a share as 0.75, and whoever copies that means 75%.
        is_share = asked.unit == "percent" and not unit and number <= 1
        readings = (number, 100 * number) if is_share else (number,)
        return any(abs(reading - self.value) <= self.allowance * (1 + 1e-9) for reading in readings)


class Choice(BaseModel):
    """One of a few words. `choices` gives each one's other names."""

    kind: Literal["choice"] = "choice"
    value: str
    choices: dict[str, list[str]]

    def __str__(self) -> str:
        return (
            f"{self.value} ({self.choices[self.value][0]})" if self.choices == CAUSE_CHOICES else self.value
        )

    def accepts(self, typed: str) -> bool:
        return named_choice(typed, self.choices) == self.value


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"['\u2019]", "", text.casefold())))


def named_choice(typed: str, choices: Mapping[str, Sequence[str]]) -> str:
    """The choice with which `typed` starts. Naming two, or denying one, is no answer."""
    meaning = {_words(name): choice for choice, names in choices.items() for name in (choice, *names)}
    pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, sorted(meaning, key=len, reverse=True)))})\b")
    claim = _words(_claim(typed))
    named = {meaning[name] for name in pattern.findall(claim)}
    if len(named) != 1 or not pattern.match(claim):
        raise ValueError(f"name exactly one of {', '.join(choices)}")
    return named.pop()


class Packet(BaseModel):
    """A packet's number in a capture: any of `numbers`, or "none" if there are none."""

    kind: Literal["packet"] = "packet"
    numbers: list[int]

    def __str__(self) -> str:
        if not self.numbers:
            return "none"
        return f"packet {self.numbers[0]}" + (
            f" (or one of {len(self.numbers) - 1} others)" * (len(self.numbers) > 1)
        )

    def accepts(self, typed: str) -> bool:
        claim = re.sub(r"(?i)^(?:(?:packet|frame|pkt|number|no|nr)\.?\s*|#\s*)+(?=\d)", "", _claim(typed))
        if _says_none(claim):
            return not self.numbers
        return _number_and_rest(claim, whole=True)[0] in self.numbers


Expected = Annotated[Amount | Choice | Packet, Field(discriminator="kind")]


def mark(answer: Answer | None, expected: Expected | None) -> Mark:
    """Judge an answer. Without `expected` the question is open, and left to a reader."""
    if answer is None:
        return Mark(Verdict.BLANK)
    if answer.repeated_on:
        remark = f"answered twice, on lines {answer.line} and {answer.repeated_on}; keep one"
        return Mark(Verdict.UNREADABLE, answer.text, remark)
    if expected is None:
        return Mark(Verdict.OPEN, answer.text)
    try:
        # No answer is this long, and the patterns above would be slow on a page of digits.
        return Mark(Verdict.RIGHT if expected.accepts(answer.text[:500]) else Verdict.WRONG, answer.text)
    except ValueError as error:
        return Mark(Verdict.UNREADABLE, answer.text, f"line {answer.line}: {error}")
