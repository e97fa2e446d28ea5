"""Made-up datasets in which the causes overlap a little, as recorded ones do."""

import numpy as np
import pandas as pd

from tcplab.core import SCORES

CENTRES = {
    "ub": (0.03, 0.004, 1.8, 0.2, 0.1),
    "sb": (0.55, 0.02, 1.8, 0.2, 0.15),
    "rw": (0.6, 0.0, 1.05, 0.9, 0.6),
    "cw": (0.6, 0.01, 1.05, 0.1, 0.5),
    "app": (0.6, 0.0, 1.05, 0.1, 0.5),
}
SPREAD = (0.1, 0.008, 0.2, 0.15, 0.15)


def dataset(runs=60, views=("sender",), causes=tuple(CENTRES), features=2, seed=0):
    """`feature_0` tells `app` from `cw`, which the scores cannot; the other features are noise."""
    random = np.random.default_rng(seed)
    run = np.repeat(np.arange(runs), len(views))
    labels = np.array(causes)[run % len(causes)]
    scores = random.normal([CENTRES[label] for label in labels], SPREAD)
    scores[random.random(scores.shape) < 0.01] = np.nan
    extra = random.random((len(run), features))
    extra[:, :1] += 5 * (labels == "app")[:, None]
    return pd.DataFrame(
        {
            "run": [f"run-{number:05}" for number in run],
            "view": np.tile(views, runs),
            "kind": "bulk",
            "label": labels,
            "purity": 1.0,
            **dict(zip(SCORES, scores.T, strict=True)),
            **{f"feature_{number}": column for number, column in enumerate(extra.T)},
            "param_congestion_control": random.choice(["reno", "cubic", "bbr"], runs)[run],
            "param_path": random.choice(["clean", "rough"], runs)[run],
            "truth_cause_code": run % len(causes),
        }
    )
