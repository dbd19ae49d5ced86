"""Support vector clustering, as a scikit-learn estimator."""

# ruff: noqa: N803  (scikit-learn's names: X, C)

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from sloper.core.arrays import Floats, Ints
from sloper.core.errors import OptionError
from sloper.core.messages import Option, Text
from sloper.sizing.published.labelling import OUTSIDE_LABEL, ClusterLabeller
from sloper.sizing.published.sphere import fit_sphere


class SupportVectorClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters of any shape: the connected components of the minimal enclosing sphere in a kernel's feature space.

    Args:
        q: The kernel is exp(-q |x - y|²), on unscaled points. A larger q gives more clusters.
        C: The upper bound on each β, greater than 1/n. At most 1/C points lie outside the sphere.
        segment_samples: Two points are adjacent if this many samples between them are all inside the sphere.
        tol: The solver's stopping tolerance.

    Attributes:
        labels_: Each point's cluster, from 0 for the largest, or -1 outside the sphere.
        n_clusters_: The number of clusters.
        betas_: Each point's β. They sum to 1, and duplicate points divide theirs by weight.
        support_, support_vectors_: The indices and the points on the sphere, with 0 < β < C.
        bounded_support_, bounded_support_vectors_: The indices and the points with β = C.
        radius_: The sphere's radius, comparable with `radius_function`.
    """

    def __init__(self, q: float = 1.0, C: float = 1.0, *, segment_samples: int = 15, tol: float = 1e-7) -> None:
        self.q = q
        self.C = C
        self.segment_samples = segment_samples
        self.tol = tol

    def fit(self, X: ArrayLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster `X`. A point of weight w counts as w points: its β is bounded by C w, and n is the total weight."""
        points = validate_data(self, X, dtype=np.float64)
        weights = np.ones(len(points)) if sample_weight is None else _validate_weights(sample_weight, len(points))
        self._validate_parameters(weights.sum())
        rows = np.flatnonzero(weights)
        unique_points, inverse = np.unique(points[rows], axis=0, return_inverse=True)
        unique_weights = np.bincount(inverse, weights[rows]).astype(float)
        fit = fit_sphere(unique_points, self.C * unique_weights, self.q, self.tol)
        labels = ClusterLabeller(unique_points, self.segment_samples).compute_labels(fit.sphere, fit.inside_mask)
        labels = _relabel_by_weight(labels, unique_weights)

        self._sphere = fit.sphere
        self._members = unique_points[labels >= 0]
        self._member_labels = labels[labels >= 0]
        self.labels_ = np.full(len(points), OUTSIDE_LABEL)
        self.labels_[rows] = labels[inverse]
        self.labels_[weights == 0] = self._predict_labels(points[weights == 0])
        self.n_clusters_ = int(labels.max()) + 1
        self.betas_ = np.zeros(len(points))
        self.betas_[rows] = (fit.betas / unique_weights)[inverse] * weights[rows]
        self.support_ = rows[((fit.betas > 0) & ~fit.bounded_mask)[inverse]]
        self.bounded_support_ = rows[fit.bounded_mask[inverse]]
        self.support_vectors_ = points[self.support_]
        self.bounded_support_vectors_ = points[self.bounded_support_]
        self.radius_ = float(fit.sphere.compute_distance(np.array(fit.sphere.threshold)))
        return self

    def predict(self, X: ArrayLike) -> Ints:
        """Return -1 for a point outside the sphere, and otherwise the label of the nearest clustered point."""
        return self._predict_labels(self._validate_points(X))

    def radius_function(self, X: ArrayLike) -> Floats:
        """Return R(x), each point's distance from the sphere's centre. It equals `radius_` on the cluster contours."""
        points = self._validate_points(X)
        return self._sphere.compute_distance(self._sphere.compute_kernel_sums(points))

    def _validate_points(self, X: ArrayLike) -> Floats:
        """Return `X` as floats, shape (points, features). The estimator must be fitted, on the same features."""
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _predict_labels(self, points: Floats) -> Ints:
        """Return `predict` for validated `points`: the nearest clustered point's label, or -1 outside the sphere."""
        labels = np.full(len(points), OUTSIDE_LABEL)
        is_inside = self._sphere.contains_points(points)
        if is_inside.any() and len(self._members):
            labels[is_inside] = self._member_labels[KDTree(self._members).query(points[is_inside])[1]]
        return labels

    def _validate_parameters(self, n: float) -> None:
        """Raise an `OptionError` unless every parameter is positive and C > 1/`n`, where `n` is the total weight."""
        for name in ("q", "C", "tol", "segment_samples"):
            value = getattr(self, name)
            expected_type, noun = (Integral, "whole number") if name == "segment_samples" else (Real, "number")
            if not (isinstance(value, expected_type) and 0 < float(value) < np.inf):
                text = Text("{} must be a {} greater than 0, got {}.", Option(name), noun, repr(value))
                raise OptionError(text, code="out_of_range", value=value)
        if self.C * n <= 1 + 1e-12:
            text = Text("{@C} must be greater than 1/n = {:.6g} so that the βs can sum to 1, got {:g}. ", 1 / n, self.C)
            text += f"Here n_samples={n:.10g}."  # scikit-learn's estimator checks expect this spelling
            raise OptionError(text, code="out_of_range", value=self.C, sample_size=n)


def _validate_weights(sample_weight: ArrayLike, point_count: int) -> Floats:
    """Return `sample_weight` as floats, shape (point_count,). They must be non-negative, and not all zero."""
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (point_count,):
        text = Text("{@sample_weight} must have shape {}, got {}.", (point_count,), weights.shape)
        raise OptionError(text, code="invalid_length", value=weights.shape)
    if weights.min() < 0 or not weights.any():
        raise OptionError(Text("{@sample_weight} must be non-negative and not all zero."), code="out_of_range")
    return weights


def _relabel_by_weight(labels: Ints, weights: Floats) -> Ints:
    """Renumber the clusters in descending order of total weight."""
    is_inside = labels != OUTSIDE_LABEL
    ranks = np.argsort(np.argsort(-np.bincount(labels[is_inside], weights[is_inside]), kind="stable"))
    return np.append(ranks, OUTSIDE_LABEL)[labels]
