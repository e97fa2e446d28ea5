"""Pre-training by masking, training on labels, and asking a network."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...collectors.records import Array
from ...collectors.sequences import BINS, FIELDS, WINDOW_PACKETS, Passages
from .networks import BLOCK, HIDDEN, WIDTH, Classifier, Pert, Tensor, functional, nn, repeatable, torch

Weights = dict[str, Array]

EPOCHS = 20
_MOST_STEPS = 100  # in an epoch
_LEARNING_RATE = 6e-3
_MASKED_SHARE, _MASKED_RUN = 0.15, 4
_BLOCKS_A_STEP = 96
_PACKETS_AT_ONCE = 8192  # when only answering


@dataclass(frozen=True)
class Schedule:
    """An epoch is a number of steps on windows drawn afresh, since a period holds thousands of windows."""

    epochs: int
    steps: int
    batch: int = 32
    length: int = WINDOW_PACKETS
    places: tuple[float, float] = (0.0, 1.0)
    """Windows come from between these shares of a passage's duration."""

    @classmethod
    def for_rows(cls, count: int) -> Self:
        """More rows deserve more steps, but far fewer than in proportion."""
        return cls(EPOCHS, round(min(math.sqrt(count), _MOST_STEPS)))

    @property
    def pretraining_steps(self) -> int:
        return 2 * self.epochs * self.steps


def weights_of(network: nn.Module) -> Weights:
    return {name: value.numpy().copy() for name, value in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Weights) -> None:
    network.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})


def _descend(network: nn.Module, loss: Callable[[], Tensor], steps: int) -> Iterator[int]:
    """Yields the number of steps taken, after each. The rate rises briefly and then falls to nothing."""
    parameters = list(network.parameters())
    optimiser = torch.optim.AdamW(parameters, weight_decay=0.05, betas=(0.9, 0.98), fused=True)
    for step in range(1, steps + 1):
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(20 * step / steps, 1.02 - step / steps)
        optimiser.zero_grad()
        torch.autograd.backward(loss())
        nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
        optimiser.step()
        yield step


def _masked_blocks(passages: Passages, count: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Blocks, and which values to hide. Half go in runs, since a neighbour often has the same value."""
    # By the root of its size, so that a capture's thousand tiny flows do not drown its one transfer.
    chances = np.sqrt(np.minimum(passages.sizes, 10_000))
    rows = random.choice(len(passages), count, p=chances / chances.sum())
    blocks = passages.cut(rows, random.random(count), BLOCK)
    runs = random.random((count, BLOCK // _MASKED_RUN, len(FIELDS))) < _MASKED_SHARE / 2
    hidden = (random.random(blocks.shape) < _MASKED_SHARE / 2) | runs.repeat(_MASKED_RUN, axis=1)
    return blocks, hidden & (blocks[..., :1] > 0)


class _Guesser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.guess = Pert(), nn.Linear(WIDTH, len(FIELDS) * BINS)

    def forward(self, blocks: Array, hidden: Array) -> Tensor:
        """Logits for each hidden value."""
        states = self.encoder.states(torch.from_numpy(np.where(hidden, HIDDEN, blocks)))
        return (
            self.guess.forward(states)
            .view(-1, BINS)
            .index_select(0, torch.from_numpy(np.flatnonzero(hidden)))
        )


def pretrain(
    passages: Passages, held_out: Passages, steps: int, seed: int
) -> tuple[Weights, dict[str, float]]:
    """An encoder that has learned to fill in hidden fields, and how well it does so on `held_out`."""
    random = np.random.default_rng(seed)
    with repeatable(seed):
        guesser = _Guesser()

        def loss() -> Tensor:
            blocks, hidden = _masked_blocks(passages, _BLOCKS_A_STEP, random)
            return functional.cross_entropy(guesser(blocks, hidden), torch.from_numpy(blocks[hidden]).long())

        for _ in _descend(guesser, loss, steps):
            pass
        seen = _masked_blocks(passages, 1024, random)[0]
        blocks, hidden = _masked_blocks(held_out, 1024, random)
        with torch.inference_mode():
            guesses = guesser(blocks, hidden).log_softmax(dim=1).numpy()
    return weights_of(guesser.encoder), _against_baselines(guesses, blocks, hidden, seen)


def _against_baselines(guesses: Array, blocks: Array, hidden: Array, seen: Array) -> dict[str, float]:
    """Beside each field's frequencies in `seen`, and beside copying the nearest value that is not hidden."""
    truth, fields = blocks[hidden], np.nonzero(hidden)[2]
    counts = 1 + (seen.reshape(-1, len(FIELDS), 1) == np.arange(BINS)).sum(axis=0)
    distances = np.abs(np.arange(BLOCK)[:, None] - np.arange(BLOCK))
    nearest = (distances[:, :, None] + BLOCK * hidden[:, None]).argmin(axis=2)
    return {
        "loss": float(-guesses[np.arange(len(truth)), truth].mean()),
        "frequency_loss": float(-np.log(counts / counts.sum(axis=1, keepdims=True))[fields, truth].mean()),
        "accuracy": float(np.mean(guesses.argmax(axis=1) == truth)),
        "neighbour_accuracy": float(np.mean(np.take_along_axis(blocks, nearest, axis=1)[hidden] == truth)),
    }


def fit(
    name: str,
    passages: Passages,
    labels: Array,
    classes: int,
    schedule: Schedule,
    seed: int,
    encoder: Weights | None = None,
    after_epoch: Callable[[Classifier], object] = lambda network: None,
) -> Classifier:
    """Train on windows of `passages`, whose `labels` are below `classes`. `encoder` is pre-trained."""
    random = np.random.default_rng(seed)
    chances = np.bincount(labels)[labels] ** -0.5  # a rare cause is heard, without drowning the others
    rows = random.choice(
        len(labels), (schedule.epochs * schedule.steps, schedule.batch), p=chances / chances.sum()
    )
    batches = zip(rows, random.uniform(*schedule.places, rows.shape), strict=True)
    with repeatable(seed):
        network = Classifier(name, schedule.length, classes)
        if encoder:
            load_weights(network.encoder, encoder)

        def loss() -> Tensor:
            chosen, places = next(batches)
            logits = network(torch.from_numpy(passages.cut(chosen, places, schedule.length)))
            return functional.cross_entropy(logits, torch.from_numpy(labels[chosen]))

        for step in _descend(network, loss, len(rows)):
            if step % schedule.steps == 0:
                after_epoch(network)
    return network


def shares(network: Classifier, windows: Array) -> Array:
    """From an array of passages, windows, packets and fields: each passage's mean class probabilities."""
    flat, step = windows.reshape(-1, *windows.shape[2:]), math.ceil(_PACKETS_AT_ONCE / windows.shape[2])
    with repeatable(), torch.inference_mode():
        logits = [network(torch.tensor(flat[begin : begin + step])) for begin in range(0, len(flat), step)]
        each = torch.cat(logits).double().softmax(dim=1).numpy()
    return np.asarray(each.reshape(*windows.shape[:2], -1).mean(axis=1))
