"""The features of stretches, from their sums. All are free of units, and NaN where nothing was measured.

Every module here has a function `features(sums, path, flows)`, and a new module is found by itself.
"""

import importlib
import pkgutil
from functools import cache
from types import ModuleType

from ...records import Array
from ..terms import Columns, Paths


@cache
def _modules() -> list[ModuleType]:
    return [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]


def features_of(sums: Columns, path: Paths, flows: Array) -> Columns:
    """Every argument has one value for each stretch. Call it with division errors silenced."""
    found = (module.features(sums, path, flows) for module in _modules())
    return {f"feature_{name}": values for features in found for name, values in features.items()}
