"""A genetic algorithm that keeps a handcrafted tree's shape and tunes its thresholds."""

from os import PathLike

import numpy as np
from numpy.typing import NDArray

from .handcrafted import HandcraftedTree
from .recipe import Recipe
from .rules import Rule
from .thresholds import ThresholdSpace

Population = NDArray[np.int64]


class GeneticTree(HandcraftedTree):
    """An individual is one threshold for each test, from the values in the data; its fitness is its accuracy.

    The paper's hyperparameters: `n_pop` individuals, of which the `n_elite` best survive unchanged. Each of
    the others is the winner of a duel, crossed with another winner with probability `p_cross`, and each of
    its thresholds then mutates with probability `p_mut`. `history_` is the best accuracy by generation.
    """

    def __init__(
        self,
        tree: Rule | str | PathLike[str] | None = None,
        *,
        n_pop: int = 100,
        n_elite: int = 2,
        p_cross: float = 0.8,
        p_mut: float = 0.25,
        generations: int = 100,
        random_state: int | None = None,
    ) -> None:
        self.tree = tree
        self.n_pop = n_pop
        self.n_elite = n_elite
        self.p_cross = p_cross
        self.p_mut = p_mut
        self.generations = generations
        self.random_state = random_state

    def _tuned(self, tree: Rule, scores: dict[str, NDArray[np.float64]], labels: NDArray[np.str_]) -> Rule:
        if not (0 <= self.n_elite < self.n_pop and 0 <= self.p_cross <= 1 and 0 <= self.p_mut <= 1):
            raise ValueError("n_elite must be from 0 to n_pop - 1, and p_cross and p_mut from 0 to 1")
        random = np.random.default_rng(self.random_state)
        space = ThresholdSpace(tree, scores, labels)
        population = random.integers(space.sizes, size=(self.n_pop, len(space.sizes)))
        fitness = space.accuracies(population)
        history = [fitness.max()]
        for _ in range(self.generations):
            elite = np.argsort(-fitness, kind="stable")[: self.n_elite]
            mothers, fathers = (population[self._duel_winners(fitness, random)] for _ in range(2))
            children = self._mutated(self._crossed(mothers, fathers, random), space.sizes, random)
            population = np.concatenate([population[elite], children])
            fitness = np.concatenate([fitness[elite], space.accuracies(children)])
            history.append(fitness.max())
        self.history_ = np.array(history)
        return space.tree_of(population[fitness.argmax()])

    def _duel_winners(self, fitness: NDArray[np.float64], random: np.random.Generator) -> NDArray[np.int64]:
        first, second = random.integers(self.n_pop, size=(2, self.n_pop - self.n_elite))
        return np.asarray(np.where(fitness[first] >= fitness[second], first, second))

    def _crossed(self, mothers: Population, fathers: Population, random: np.random.Generator) -> Population:
        crossing = random.random((len(mothers), 1)) < self.p_cross
        return np.where(crossing & (random.random(mothers.shape) < 0.5), fathers, mothers)

    def _mutated(
        self, children: Population, sizes: NDArray[np.int64], random: np.random.Generator
    ) -> Population:
        # Jumps to anywhere leave a local optimum; steps of every scale, down to the next value, refine one.
        jumped = random.integers(sizes, size=children.shape)
        steps = (sizes ** random.random(children.shape)).astype(np.int64) * random.choice(
            (-1, 1), children.shape
        )
        mutants = np.where(
            random.random(children.shape) < 0.5, jumped, np.clip(children + steps, 0, sizes - 1)
        )
        return np.where(random.random(children.shape) < self.p_mut, mutants, children)


RECIPE = Recipe(
    "Genetic algorithm",
    lambda settings: GeneticTree(settings.tree, random_state=settings.seed),
    paper_accuracy=0.79,
)
