"""The size tariff (each size's share of a population, with its sampling error), and the demand that it implies."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sloper.core.arrays import Floats, Ints
from sloper.core.survey import compute_effective_size

_MIN_BETA_SHAPE = 1e-3  # applies to a size that everyone surveyed takes
_SUPPORT_RADIUS_SD = 30  # beyond this, even the most skewed demand has negligible probability


@dataclass(frozen=True)
class SizeTariff:
    """Arrays with an entry for each size, and a last one for special orders."""

    shares: Floats
    effective_counts: Floats  # the unweighted sample size that would estimate each share with the same variance

    @staticmethod
    def from_survey(tariff_indices: Ints, weights: Floats, size_count: int) -> "SizeTariff":
        """Estimate the tariff. A size whose wearers have large weights gets an effective count below Kish's."""
        weights = weights / weights.sum()
        sums = [np.bincount(tariff_indices, terms, size_count + 1) for terms in (weights, weights**2)]
        shares, squares = np.array(sums, float)
        variances = squares * (1 - shares) ** 2 + (squares.sum() - squares) * shares**2
        unit_variances = shares * (1 - shares)
        kish_size = compute_effective_size(weights)
        sample_sizes = np.divide(
            unit_variances, variances, out=np.full_like(shares, kish_size), where=unit_variances > 1e-12
        )
        return SizeTariff(shares, np.minimum(sample_sizes, kish_size))

    @property
    def coverage(self) -> float:
        """The share of people who are issued a stock size."""
        return float(self.shares[:-1].sum())

    @property
    def beta_parameters(self) -> tuple[Floats, Floats]:
        """The shape parameters of each share's beta distribution.

        One extra wearer is counted, as in the Clopper-Pearson upper bound, so that the service level also holds for a
        rare size, even one that nobody surveyed takes.
        """
        sample_sizes = self.effective_counts
        return sample_sizes * self.shares + 1, np.maximum(sample_sizes * (1 - self.shares), _MIN_BETA_SHAPE)

    def compute_pooled_weight(self, wearer_count: float) -> float:
        """Return the weight for `blend_history` at which a past wearer counts as much as a fitted surveyed person."""
        return wearer_count / (wearer_count + self.coverage * float(self.effective_counts.max()))

    def blend_history(self, wearer_counts: Floats, weight: float) -> "SizeTariff":
        """Return the tariff blended with past wearers by size. They exclude special orders, whose entry is kept."""
        coverage = self.coverage
        sample_sizes = self.effective_counts
        wearer_total = wearer_counts.sum()
        shares = (1 - weight) * self.shares[:-1] + weight * coverage * wearer_counts / wearer_total
        # A share is the coverage times the conditional share among fitted people, and both factors have errors.
        fit_shares = shares / coverage
        inverse_count = (1 - weight) ** 2 / (coverage * sample_sizes[:-1]) + weight**2 / wearer_total
        dispersion = coverage * (1 - fit_shares) * inverse_count + fit_shares * (1 - coverage) / sample_sizes[-1]
        blended_counts = np.divide(1 - shares, dispersion, out=sample_sizes[:-1].copy(), where=dispersion > 0)
        return SizeTariff(np.append(shares, self.shares[-1]), np.append(blended_counts, sample_sizes[-1]))


@dataclass(frozen=True)
class DemandDistribution:
    """The distribution of the number of people, out of `person_count`, in each entry of `tariff`.

    It is a beta-binomial, which covers both random variation and the survey's sampling error.
    """

    tariff: SizeTariff
    person_count: int

    @property
    def std_devs(self) -> Floats:
        """The standard deviation of each demand."""
        a, b = self.tariff.beta_parameters
        return np.sqrt(self.person_count * a * b * (a + b + self.person_count) / ((a + b) ** 2 * (a + b + 1)))

    def compute_quantiles(self, probability: float) -> Ints:
        """Return the minimum stock that meets each demand with this `probability`."""
        return np.array([support[np.searchsorted(np.cumsum(pmf), probability)] for support, pmf in self._iter_pmfs()])

    def evaluate_stock(self, stock: Ints) -> tuple[Floats, Floats]:
        """Return the probability that `stock` meets each demand, and the expected shortage in people."""
        pairs = [
            (min(pmf[support <= level].sum(), 1), pmf @ np.maximum(support - level, 0))
            for level, (support, pmf) in zip(stock, self._iter_pmfs(), strict=True)
        ]
        service_levels, shortages = np.array(pairs).T
        return service_levels, shortages

    def _iter_pmfs(self) -> Iterator[tuple[Ints, Floats]]:
        """Yield each demand's truncated support, and its probability mass function."""
        n = self.person_count
        for a, b, std_dev in zip(*self.tariff.beta_parameters, self.std_devs, strict=True):
            mean = n * a / (a + b)
            radius = _SUPPORT_RADIUS_SD * (std_dev + 1)
            support = np.arange(max(0, int(mean - radius)), min(n, int(mean + radius)) + 1)
            k = support[:-1]
            log_masses = np.append(0, np.cumsum(np.log((n - k) * (k + a) / ((k + 1) * (n - k - 1 + b)))))
            masses = np.exp(log_masses - log_masses.max())
            yield support, masses / masses.sum()
