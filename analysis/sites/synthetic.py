"""Data like the paper's: many binary attributes, of which a few decide the class."""

import numpy as np
import pandas as pd


def snp_sites(
    sites: int = 16,
    rows: int = 1000,
    attributes: int = 1000,
    *,
    outliers: float = 0.05,
    white_noise: float = 0.0,
    seed: int = 0,
) -> tuple[list[pd.DataFrame], list[str]]:
    """Each site's rows, and the five relevant attributes a to e. The class is (a and b) or (c and d and e).

    `outliers` is the share of rows with the wrong class, and `white_noise` that of attribute values flipped.
    """
    random = np.random.default_rng(seed)
    names = [f"snp{index}" for index in range(attributes)]
    relevant = random.choice(attributes, 5, replace=False)
    frames = []
    for _ in range(sites):
        values = random.random((rows, attributes)) < 0.5
        a, b, c, d, e = values[:, relevant].T
        label = (a & b | c & d & e) ^ (random.random(rows) < outliers)
        values ^= random.random(values.shape) < white_noise
        frames.append(pd.DataFrame(np.c_[values, label].astype(np.uint8), columns=[*names, "label"]))
    return frames, [names[index] for index in relevant]
