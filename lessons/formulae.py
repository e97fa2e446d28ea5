"""The arithmetic of answer keys: Jinja's expressions in its sandbox, so that a lesson stays data."""

import math
from collections.abc import Mapping
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ..core import words


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(["*", "**"])

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        # In floating point, neither 9**9**9 nor a repeated text can fill the memory.
        return super().call_binop(context, operator, float(left), float(right))


def _fairness(*shares: float) -> float:
    """Jain's index."""
    return sum(shares) ** 2 / (len(shares) * sum(share**2 for share in shares))


_SANDBOX = _Sandbox(undefined=jinja2.StrictUndefined)
_SANDBOX.globals = {
    "sqrt": math.sqrt,
    "min": min,
    "max": max,
    "fairness": _fairness,
    "largest": lambda **values: max(values, key=values.__getitem__),
    "smallest": lambda **values: min(values, key=values.__getitem__),
}
_SANDBOX.filters.update(
    rate=words.rate,
    size=words.size,
    duration=words.duration,
    percent=lambda share: f"{100 * share:.3g}%",
    number=lambda value: f"{value:.3g}",
)
MISTAKES = (jinja2.TemplateError, ArithmeticError, TypeError, ValueError)


def render(template: str, names: Mapping[str, Any]) -> str:
    return _SANDBOX.from_string(template).render(names)


def check_formula(formula: str) -> str:
    try:
        _SANDBOX.compile_expression(formula)
    except jinja2.TemplateSyntaxError as error:
        raise ValueError(f"not a formula: {error.message}") from None
    return formula


def check_text(text: str) -> str:
    try:
        _SANDBOX.from_string(text)
    except jinja2.TemplateSyntaxError as error:
        raise ValueError(f"a formula in this text is wrong: {error.message}") from None
    return text


def evaluate(formula: str, names: Mapping[str, Any]) -> Any:
    return _SANDBOX.compile_expression(formula, undefined_to_none=False)(names)
