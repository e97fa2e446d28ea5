"""What a lesson.yaml may say."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from ..core import units
from ..core.yamlfile import MistakeAt, Strict
from .formulae import check_formula, check_text
from .marking import CAUSE_CHOICES, in_base_units


def _known_unit(unit: str) -> str:
    in_base_units(unit)
    return unit


def _as_list(given: object) -> object:
    return [given] if isinstance(given, str) else given


def _as_choices(given: object) -> object:
    if given == "causes":
        return CAUSE_CHOICES
    return {name: [] for name in given} if isinstance(given, list) else given


Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]
Share = Annotated[float, BeforeValidator(lambda text: units.parse(text, "percent").value / 100), Field(ge=0)]


class Question(Strict):
    ask: str
    answer: Annotated[str, AfterValidator(check_formula)] | None = None
    """A formula over the results, in bit/s, seconds, bytes or a share. Without one the question is open."""
    unit: Annotated[str, AfterValidator(_known_unit)] = ""
    tolerance: Share = 0.1
    margin: float = Field(0.0, ge=0)
    """An error that is always allowed, in `unit`."""
    choices: Annotated[
        dict[str, Annotated[list[str], BeforeValidator(_as_list)]], BeforeValidator(_as_choices)
    ] = Field(default_factory=dict)
    """The words of which `answer` gives one, or `causes`."""
    theory: str | None = None
    """What a student who reasons rightly would type. A recording must bear it out."""
    why: Annotated[str, AfterValidator(check_text)]
    """The explanation or model answer. It may hold formulae in {{ }}."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.answer is None and (needless := self.model_fields_set - {"ask", "why"}):
            raise MistakeAt("this needs an 'answer' beside it", min(needless))
        if self.choices and self.unit:
            raise MistakeAt("a question has either a unit or choices", "unit")
        return self

    @property
    def wording(self) -> str:
        offered = sum(f"`{choice}`" in self.ask for choice in self.choices) > 1
        form = f"in {self.unit}" if self.unit else "" if offered else ", ".join(self.choices)
        return " ".join(self.ask.split()) + (f" ({form})" if form else "")


class Plan(Strict):
    title: str
    order: int = 1000
    minutes: int = Field(gt=0)
    objectives: list[str] = Field(min_length=1)
    files: dict[Name, str] = Field(default_factory=dict)
    """JSON or JSON-lines files that the hand-out's commands write, for formulae to read."""
    questions: dict[Name, list[Question]] = Field(min_length=1)
    """Groups such as predict, run and explain. The hand-out places each with {{ its_name }}."""

    def numbered(self) -> dict[str, Question]:
        in_order = (question for group in self.questions.values() for question in group)
        return {str(number): question for number, question in enumerate(in_order, 1)}
