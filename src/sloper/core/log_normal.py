"""The stored parameters of a population's distribution. They contain no individual's data."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from sloper.core.measurements import MEASUREMENTS
from sloper.core.records import MeasureName, Record


class LogNormalParameters(Record):
    """A multivariate Gaussian over the logarithms of measurements in mm and kg."""

    names: tuple[MeasureName, ...] = Field(min_length=1, max_length=200)
    mean: tuple[float, ...]
    covariance: tuple[tuple[float, ...], ...]

    @model_validator(mode="after")
    def _validate_parameters(self) -> Self:
        """Require one mean and one covariance row for each name, and a symmetric positive definite covariance."""
        lengths = {len(set(self.names)), len(self.mean), len(self.covariance), *map(len, self.covariance)}
        if lengths != {len(self.names)}:
            raise ValueError(f"names must be unique, and mean and each axis of covariance of length {len(self.names)}")
        if np.abs(self.mean).max() > 10:
            raise ValueError("the mean must hold logarithms from -10 to 10")
        matrix = np.array(self.covariance)
        if not np.allclose(matrix, matrix.T) or not all(0 < value < 100 for value in np.linalg.eigvalsh(matrix)):
            raise ValueError("not a covariance matrix: it must be symmetric, with eigenvalues between 0 and 100")
        return self

    @property
    def invalid_names(self) -> list[str]:
        """The measurements whose geometric mean is out of range, or whose log has a variance of 1 or more."""
        return [
            name
            for name, mean, variance in zip(self.names, np.exp(self.mean), np.diagonal(self.covariance), strict=True)
            if (measurement := MEASUREMENTS.get(name))
            and name != "age"  # stored as a normal score, not a logarithm
            and not (measurement.minimum <= mean <= measurement.maximum and variance < 1)
        ]
