"""Trees written by hand: their YAML form, and the same tree with other thresholds."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ...core import SCORES, Cause
from ...core.errors import suggest
from ...core.tables import column_name
from ...core.yamlfile import Document, Location, plain_key, read_yaml
from ..models import Leaf, Node, Split, TreeEnsemble

SHIPPED_TREE = Path(__file__).with_name("handcrafted.yaml")
MAX_TESTS = 200

_KEYS = ("if", "then", "else")
_TEST = re.compile(r"([^<>=]+?)\s*([<>]=?)\s*(\S.*)")
_CAUSES = {column_name(name): cause.value for cause in Cause for name in (cause.value, cause.words)}


@dataclass(frozen=True)
class Rule:
    """A test of one score, and where to go from it: to a cause or to another test."""

    score: str
    comparison: str
    threshold: float
    then: "Rule | str"
    otherwise: "Rule | str"

    def __str__(self) -> str:
        return f"{self.score} {self.comparison} {self.threshold!r}"

    def tests(self) -> Iterator["Rule"]:
        """All tests, in the order in which a file lists them."""
        yield self
        for branch in (self.then, self.otherwise):
            if isinstance(branch, Rule):
                yield from branch.tests()

    def causes(self) -> set[str]:
        return {end for test in self.tests() for end in (test.then, test.otherwise) if isinstance(end, str)}

    def with_thresholds(self, thresholds: Iterable[float]) -> "Rule":
        """The same tree with `thresholds`, given in the order of `tests`."""
        remaining = iter(thresholds)
        threshold = float(next(remaining))
        then, otherwise = (
            branch.with_thresholds(remaining) if isinstance(branch, Rule) else branch
            for branch in (self.then, self.otherwise)
        )
        return replace(self, threshold=threshold, then=then, otherwise=otherwise)

    def to_yaml(self) -> str:
        def content(node: Rule | str) -> Any:
            if isinstance(node, str):
                return node
            return {"if": str(node), "then": content(node.then), "else": content(node.otherwise)}

        return yaml.safe_dump(content(self), sort_keys=False, allow_unicode=True)

    def to_model(self, features: Sequence[str], classes: Sequence[str]) -> TreeEnsemble:
        def convert(node: Rule | str) -> Node:
            if isinstance(node, str):
                return Leaf([float(name == node) for name in classes])
            # A model knows only "at most", and "below x" is "at most the number just before x".
            strict = node.comparison in ("<", ">=")
            limit = float(np.nextafter(node.threshold, -np.inf)) if strict else node.threshold
            then, otherwise, column = convert(node.then), convert(node.otherwise), features.index(node.score)
            if node.comparison.startswith("<"):
                return Split(column, limit, then, otherwise)
            return Split(column, limit, otherwise, then, missing_left=True)

        return TreeEnsemble.from_tree(convert(self), features, classes)


def label_name(text: str) -> str:
    """A cause's short name however it is typed (`RW`, `Receiver window`); other labels in lower case."""
    return _CAUSES.get(column_name(text), " ".join(text.casefold().split()))


def read_tree(source: Rule | str | PathLike[str] | None = None, labels: Iterable[str] = ()) -> Rule:
    """Read a tree file, or the shipped one. Its leaves name causes, or any of the data's own `labels`."""
    if isinstance(source, Rule):
        return source
    document = read_yaml(Path(source or SHIPPED_TREE))
    tree = _rule(document, document.content, (), {*_CAUSES.values(), *labels})
    if sum(1 for _ in tree.tests()) > MAX_TESTS:
        raise document.error(f"more than the limit of {MAX_TESTS} tests")
    return tree


def _rule(document: Document, content: Any, location: Location, labels: set[str]) -> Rule:
    if not isinstance(content, dict):
        raise document.error("expected the keys 'if', 'then' and 'else'", location)
    given: dict[str, Any] = {}
    for typed, value in content.items():
        key = plain_key(typed)
        if key not in _KEYS:
            raise document.error(f"unknown key; {suggest(key, _KEYS)}", (*location, key))
        if key in given:
            raise document.error("this key is given twice", (*location, key))
        given[key] = value
    for key in _KEYS:
        if given.get(key) is None:
            raise document.error(f"'{key}' is missing or empty", (*location, key))

    def branch(key: str) -> Rule | str:
        if not isinstance(given[key], str):
            return _rule(document, given[key], (*location, key), labels)
        if (label := label_name(given[key])) not in labels:
            raise document.error(f"'{given[key]}' is not a cause; {suggest(label, labels)}", (*location, key))
        return label

    try:
        test = _parse_test(str(given["if"]))
    except ValueError as error:
        raise document.error(str(error), (*location, "if")) from None
    return Rule(*test, branch("then"), branch("else"))


def _parse_test(text: str) -> tuple[str, str, float]:
    match = _TEST.fullmatch(text.strip().replace("≤", "<=").replace("≥", ">="))
    if not match:
        raise ValueError(f"'{text}' is not a test like 'dispersion < 0.2'")
    if (score := column_name(match[1])) not in SCORES:
        raise ValueError(f"'{match[1]}' is not a score; {suggest(score, SCORES)}")
    try:
        threshold = float(match[3].removesuffix("%")) / (100 if match[3].endswith("%") else 1)
    except ValueError:
        threshold = math.nan
    if not math.isfinite(threshold):
        raise ValueError(f"'{match[3]}' is not one number with a decimal point, like 0.2")
    return score, match[2], threshold
