"""A binary genetic algorithm: roulette-wheel selection, single-point crossover, bit-flip mutation and elitism."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from sloper.core.arrays import Floats, Mask
from sloper.sizing.published.settings import GeneticSettings

_MIN_FITNESS = 0.05  # of the worst chromosome; the best has about 1


@dataclass(frozen=True)
class ParameterRange:
    """The search range of one parameter. If `low` equals `high`, the parameter is fixed and uses no bits."""

    low: float
    high: float
    logarithmic: bool = False

    def interpolate_value(self, fraction: float) -> float:
        """Return the value at `fraction` of the range, from 0 for `low` to 1 for `high`."""
        if self.logarithmic:
            return float(self.low ** (1 - fraction) * self.high**fraction)
        return self.low + fraction * (self.high - self.low)


@dataclass(frozen=True)
class GenerationStats:
    """The losses of one generation."""

    best_loss: float
    mean_loss: float


@dataclass(frozen=True)
class GeneticSearchResult:
    """The best parameter values found, and the search's history."""

    best_values: tuple[float, ...]
    history: tuple[GenerationStats, ...]
    evaluation_count: int  # distinct parameter values evaluated


def run_genetic_search(
    loss: Callable[..., float], ranges: Sequence[ParameterRange], settings: GeneticSettings, seed: int
) -> GeneticSearchResult:
    """Minimise `loss`, which takes one value per range and returns a finite number. Its results are memoised."""
    rng = np.random.default_rng(seed)
    cached_loss = cache(loss)
    bit_count = settings.bits * sum(bounds.low < bounds.high for bounds in ranges)
    population = rng.random((settings.population, bit_count)) < 0.5
    history: list[GenerationStats] = []
    while True:
        candidates = [decode_chromosome(chromosome, ranges, settings.bits) for chromosome in population]
        losses = np.array([cached_loss(*values) for values in candidates])
        history.append(GenerationStats(float(losses.min()), float(losses.mean())))
        has_stalled = len(history) > settings.patience and losses.min() == history[-1 - settings.patience].best_loss
        if has_stalled or len(history) == settings.generations or not bit_count:
            return GeneticSearchResult(candidates[losses.argmin()], tuple(history), cached_loss.cache_info().currsize)
        elite = population[losses.argmin()]
        population = apply_crossover(population[select_by_roulette(losses, rng)], settings.crossover_rate, rng)
        population = apply_mutation(population, settings.mutation_rate, settings.flip_rate, rng)
        population[0] = elite


def decode_chromosome(chromosome: Mask, ranges: Sequence[ParameterRange], bit_count: int) -> tuple[float, ...]:
    """Return one value per range. Each range that is not fixed consumes `bit_count` bits, most significant first."""
    integers = chromosome.reshape(-1, bit_count) @ 2 ** np.arange(bit_count)[::-1]
    fractions = iter((integers / (2**bit_count - 1)).tolist())
    return tuple(
        bounds.interpolate_value(next(fractions)) if bounds.low < bounds.high else bounds.low for bounds in ranges
    )


def select_by_roulette(losses: Floats, rng: np.random.Generator) -> list[int]:
    """Return parent indices, drawn with a fitness that is linear in the improvement over the worst loss.

    Losses differ by only a few percent, so a fitness of 1 / loss would select almost uniformly.
    """
    fitness = (losses.max() - losses) / (np.ptp(losses) or 1) + _MIN_FITNESS
    return rng.choice(len(losses), len(losses), p=fitness / fitness.sum()).tolist()


def apply_crossover(parents: Mask, rate: float, rng: np.random.Generator) -> Mask:
    """Return the children of consecutive pairs of `parents`, crossed at one point with probability `rate`."""
    children = parents.copy()
    for i in range(0, len(parents) - 1, 2):
        if parents.shape[1] > 1 and rng.random() < rate:
            point = rng.integers(1, parents.shape[1])
            children[[i, i + 1], point:] = parents[[i + 1, i], point:]
    return children


def apply_mutation(population: Mask, rate: float, flip_rate: float, rng: np.random.Generator) -> Mask:
    """Mutate each chromosome with probability `rate`: flip each bit with probability `flip_rate`, and at least one."""
    chromosome_count, bit_count = population.shape
    flips = rng.random((chromosome_count, bit_count)) < flip_rate
    flips[np.arange(chromosome_count), rng.integers(bit_count, size=chromosome_count)] |= ~flips.any(axis=1)
    return population ^ (flips & (rng.random((chromosome_count, 1)) < rate))
