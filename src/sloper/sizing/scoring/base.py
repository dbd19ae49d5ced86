"""The interface of an objective function over a bootstrap sample.

Sizes are integers, in ticks of `SizingProblem.resolution`. Each value of each measurement has an *encoding* over the
sample: a bitset of who fits it, each person's probability of fitting it, or their squared distance from it.
`combine_measures` and `finish_encodings` reduce these to a size's encoding, `combine_sizes` reduces those to a chart's,
and `score_charts` maps that to the number to maximise. One search therefore serves every loss.

An array of encodings has shape (..., encoding).
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from sloper.core.arrays import Array, Floats, Ints


class Scorer(ABC):
    """An objective function over `bodies`, which are in ticks."""

    combine_measures: np.ufunc
    combine_sizes: np.ufunc
    chart_identity: Array  # the encoding of a chart with no sizes
    size_identity: Array  # the encoding of a size with no measurements
    bodies: Floats
    scales: Floats  # by measurement, the difference from a size in ticks that costs about the same in each
    tolerance_widths: Floats | None = None  # in ticks; None unless sizes are best spaced about this far apart

    @cached_property
    def median(self) -> Floats:
        """The median of each measurement."""
        return np.median(self.bodies, axis=0)

    @cached_property
    def covariance(self) -> Floats:
        """The covariance matrix of the measurements, regularised to be invertible."""
        return np.atleast_2d(np.cov(self.bodies.T)) + 1e-6 * np.eye(self.bodies.shape[1])

    @cached_property
    def std_devs(self) -> Floats:
        """The standard deviation of each measurement."""
        return np.sqrt(np.diag(self.covariance))

    @abstractmethod
    def encode_values(self, measure_index: int, values: Ints) -> Array:
        """Return how well each of `values` of one measurement suits each person, shape (*values.shape, encoding).

        `values` are in multiples of the chart's resolution. The array is new, so the caller may modify it.
        """

    @abstractmethod
    def score_charts(self, encodings: Array) -> Floats:
        """Return the objectives, shape (...), of charts with `encodings`, shape (..., encoding). Higher is better."""

    def encode_measures(self, sizes: Ints, skip_index: int | None = None) -> Array:
        """Return the combined encodings of the measurements of `sizes`, shape (..., measurements), but `skip_index`."""
        encodings = self.size_identity
        for index in range(sizes.shape[-1]):
            if index != skip_index:
                term = self.encode_values(index, sizes[..., index])
                encodings = self.combine_measures(term, encodings, out=term)
        return np.tile(encodings, (*sizes.shape[:-1], 1)) if encodings is self.size_identity else encodings

    def finish_encodings(self, encodings: Array) -> Array:
        """Return the encodings of sizes from `encodings`, which combine all their measurements and may be modified."""
        return encodings

    def encode_sizes(self, sizes: Ints) -> Array:
        """Return how well each of `sizes`, shape (..., measurements), suits each person, shape (..., encoding)."""
        return self.finish_encodings(self.encode_measures(sizes))

    def score_sizes(self, sizes: Ints) -> float:
        """Return the objective of the chart made of `sizes`."""
        return float(self.score_charts(self.combine_sizes.reduce(self.encode_sizes(sizes))))

    def leave_one_out(self, encodings: Array) -> Array:
        """Return, for each size, the encoding of the chart without it. Both arrays have shape (sizes, encoding)."""
        prefix, suffix = np.empty((2, len(encodings) + 1, len(self.chart_identity)), self.chart_identity.dtype)
        prefix[0] = suffix[-1] = self.chart_identity
        for index in range(len(encodings)):
            self.combine_sizes(prefix[index], encodings[index], out=prefix[index + 1])
            self.combine_sizes(suffix[-1 - index], encodings[-1 - index], out=suffix[-2 - index])
        return self.combine_sizes(prefix[:-1], suffix[1:])
