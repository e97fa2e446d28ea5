"""Two encoders of a block of packets, and two ways of merging the blocks of a window."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ...collectors.sequences import BINS, FIELDS
from ...core import TcplabError

try:
    import torch
    from torch import Tensor, nn
    from torch.nn import functional
except ImportError:
    raise TcplabError(
        f"the packet models need PyTorch; install it with: {shlex.quote(sys.executable)} -m pip install torch"
    ) from None

# The other modules take PyTorch from here, so that its absence is always told in the same words.
__all__ = ["Tensor", "functional", "nn", "torch"]

BLOCK = 16  # packets; a block stands where the paper has the bytes of one packet
WIDTH, HEADS, DEPTH = 32, 2, 2
HIDDEN = BINS  # the value of a masked field


@contextmanager
def repeatable(seed: int = 0) -> Iterator[None]:
    """One thread, so that sums round alike on any number of cores. The caller's settings come back."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


class Embedding(nn.Module):
    """The sum of one vector for each field. A bin's vector is the one below it plus a step, so that
    neighbouring bins start out alike and share what they learn."""

    codes: Tensor

    def __init__(self) -> None:
        super().__init__()
        codes = (torch.arange(BINS + 1)[:, None] > torch.arange(BINS)).float() - 0.5
        codes[:, -1], codes[HIDDEN] = 0.0, 0.0
        codes[HIDDEN, -1] = 1.0
        self.register_buffer("codes", codes, persistent=False)
        self.steps = nn.Linear(len(FIELDS) * BINS, WIDTH)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.steps.forward(functional.embedding(tokens.int(), self.codes).flatten(-2))


class Pert(nn.Module):
    """A transformer whose layers share their weights, as ALBERT's do."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = Embedding()
        self.positions = nn.Parameter(0.3 * torch.randn(BLOCK, WIDTH))
        self.layer = nn.TransformerEncoderLayer(
            WIDTH, HEADS, 2 * WIDTH, dropout=0.0, batch_first=True, norm_first=True
        )
        self.norm = nn.LayerNorm(WIDTH)

    def states(self, blocks: Tensor) -> Tensor:
        """A vector for each packet."""
        states = self.embedding(blocks) + self.positions[: blocks.shape[1]]
        for _ in range(DEPTH):
            states = self.layer(states)
        return self.norm.forward(states)

    def forward(self, blocks: Tensor) -> Tensor:
        return self.states(blocks).mean(dim=1)


class Hast(nn.Module):
    """HAST-II's encoder: two branches, each of two tanh convolutions, a maximum and a dense layer."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = Embedding()
        half = WIDTH // 2
        self.branches = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(WIDTH, half, span, padding=span // 2),
                nn.Tanh(),
                nn.MaxPool1d(2, ceil_mode=True),
                nn.Conv1d(half, WIDTH, 5, padding=2),
                nn.Tanh(),
                nn.AdaptiveMaxPool1d(1),
                nn.Flatten(),
                nn.Linear(WIDTH, half),
                nn.ReLU(),
            )
            for span in (5, 7)
        )

    def forward(self, blocks: Tensor) -> Tensor:
        embedded = self.embedding(blocks).transpose(1, 2)
        return torch.cat([branch(embedded) for branch in self.branches], dim=1)


class Classifier(nn.Module):
    """From windows of `length` packets, at most BLOCK or a multiple of it, to a logit for each class."""

    def __init__(self, name: str, length: int, classes: int) -> None:
        super().__init__()
        encoder, merging = name.split("_")
        self.block = min(BLOCK, length)
        self.encoder = Pert() if encoder == "pert" else Hast()
        self.lstm = nn.LSTM(WIDTH, WIDTH, num_layers=2, batch_first=True) if merging == "lstm" else None
        self.answer = nn.Linear(WIDTH if self.lstm else WIDTH * (length // self.block), classes)

    def forward(self, windows: Tensor) -> Tensor:
        encoded = self.encoder(windows.reshape(-1, self.block, len(FIELDS))).reshape(len(windows), -1, WIDTH)
        if self.lstm:
            return self.answer.forward(self.lstm(encoded)[0][:, -1])
        # Unscaled, a step of the optimiser would move a long window's logits many times as far.
        return self.answer.forward(encoded.flatten(1) / encoded.shape[1] ** 0.5)
