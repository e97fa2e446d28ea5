"""What bare counts of failures and trials can prove."""

import math
from collections.abc import Iterable
from typing import Any

from ...core import InputError
from .imprecise import LEVEL, PRIOR_STRENGTH, ImpreciseBeta
from .monitor import belief_to_dict, read_targets, verdict_to_dict


def judge_counts(
    failures: int,
    trials: int,
    targets: Iterable[str] = (),
    *,
    prior_strength: float = PRIOR_STRENGTH,
    level: float = LEVEL,
    burst: float | None = None,
) -> dict[str, Any]:
    """Counts do not show how failures cluster: they are independent unless `burst` gives their mean run."""
    if burst is not None and not 1 <= burst < math.inf:
        raise InputError(f"a burst is at least 1 trial long, not {burst:g}")
    # Bursts of geometric length multiply the variance of a count of rare failures by this.
    design_effect = 1.0 if burst is None else 2 * burst - 1
    belief = ImpreciseBeta(failures, trials, prior_strength, level, design_effect)
    return belief_to_dict(belief) | {
        "prior_strength": prior_strength,
        "level": level,
        "targets": [verdict_to_dict(belief, target) for target in read_targets(targets)],
    }
