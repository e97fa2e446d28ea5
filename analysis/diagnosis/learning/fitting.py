"""From examples to a committee of networks."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from ....collectors.features import column_names
from ....collectors.records import Array
from ..committee import Committee, encoded
from ..model import with_ranges
from .examples import LEAST_PURITY, Examples

NETWORKS, EPOCHS = 5, 14
_LAYERS = (128, 64)
_BATCH, _LEAST_STEPS = 256, 600
_RATE, _DECAY = 3e-3, 0.02
# Another network or stack shifts a few features and spoils others, so no verdict may hang on one of them.
_NOISE, _SWAPPED = 0.15, 0.06


def fit(examples: Examples, seed: int = 0, networks: int = NETWORKS, epochs: int = EPOCHS) -> Committee:
    matrix, facts = examples.where(examples.facts["purity"] >= LEAST_PURITY)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a column may be all NaN
        low, high = np.nanquantile(matrix, (0.002, 0.998), axis=0)
        usual = np.clip(matrix, low, high)
        centres, scales = np.nan_to_num(np.nanmean(usual, axis=0)), np.fmax(np.nanstd(usual, axis=0), 0.02)
    inputs = encoded(matrix, centres, scales)
    classes, labels = np.unique(facts["label"], return_inverse=True)
    chances = _chances(facts, labels)
    trained = [
        _network(inputs, labels, chances, np.random.default_rng((seed, number)), epochs)
        for number in range(networks)
    ]
    first, second, last = (np.stack(layers) for layers in zip(*trained, strict=True))
    model = Committee(
        features=column_names(), classes=tuple(classes), centres=centres, scales=scales,
        first=first, second=second, last=last,
    )  # fmt: skip
    return with_ranges(model, matrix)


def _chances(facts: Array, labels: Array) -> Array:
    """How often each row is drawn. Whole periods count most, and rare causes are made up for in part."""
    weights = np.where(facts["whole"], 2.5, 1.0)
    weights /= np.sqrt(np.bincount(labels, weights))[labels]
    return np.asarray(weights / weights.sum())


def _disturbed(inputs: Array, rows: Array, random: np.random.Generator) -> Array:
    batch, count = inputs[rows], inputs.shape[1] // 2
    swaps = int(_SWAPPED * len(rows) * count)
    places, donors, columns = (
        random.integers(limit, size=swaps) for limit in (len(rows), len(inputs), count)
    )
    for column in (columns, columns + count):
        batch[places, column] = inputs[donors, column]
    batch[:, :count] += _NOISE * random.standard_normal((len(rows), count), np.float32)
    return np.asarray(batch)


def _network(
    inputs: Array, labels: Array, chances: Array, random: np.random.Generator, epochs: int
) -> list[Array]:
    size = max(len(labels), _LEAST_STEPS * _BATCH // epochs)
    network = MLPClassifier(
        _LAYERS, alpha=_DECAY, batch_size=_BATCH, max_iter=1, shuffle=False, warm_start=True,
        random_state=int(random.integers(1 << 31)),
    )  # fmt: skip
    each_class = np.unique(labels, return_index=True)[1]
    for epoch in range(epochs):
        rows = np.concatenate((each_class, random.choice(len(labels), size, p=chances)))
        network.set_params(learning_rate_init=_RATE * (1 + np.cos(np.pi * epoch / epochs)) / 2)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(_disturbed(inputs, rows, random), labels[rows])
    layers = [np.vstack(parts) for parts in zip(network.coefs_, network.intercepts_, strict=True)]
    if len(each_class) == 2:  # scikit-learn then keeps one output: the second class's lead over the first
        layers[-1] = np.hstack((np.zeros_like(layers[-1]), layers[-1]))
    return layers
