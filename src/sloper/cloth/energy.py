"""The terms of the cloth's potential energy: anchor springs, contact with the body, and membrane strain."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from sloper.cloth.distance_field import SignedDistanceField
from sloper.cloth.garment import GarmentMesh
from sloper.cloth.meshing import scatter_add
from sloper.core.arrays import Floats, Ints
from sloper.core.fabric import Fabric

COMPRESSION_RATIO = 0.05  # of the stiffness in tension: compressed cloth wrinkles below the mesh's resolution
_EPSILON = 1e-9


class ElementDerivatives(NamedTuple):
    """An energy's derivatives for n elements of k vertices each."""

    vertex_indices: Ints  # (n, k)
    gradients: Floats  # (n, k, 3)
    hessians: Floats  # (n, 3k, 3k)

    def compute_forces(self, vertex_count: int) -> Floats:
        """Return the negative gradient summed over elements, shape (vertex_count, 3)."""
        components = self.gradients.reshape(-1, 3).T
        return -np.column_stack([scatter_add(self.vertex_indices, values, vertex_count) for values in components])


class EnergyTerm(Protocol):
    """A potential energy, as a function of vertex positions `x`, shape (vertex count, 3)."""

    def compute_energy(self, x: Floats) -> float:
        """Return the energy in N·mm."""

    def compute_derivatives(self, x: Floats) -> ElementDerivatives:
        """Return the gradient and Hessian of each element."""


@dataclass(frozen=True, eq=False)
class SpringEnergy:
    """A spring from each vertex coordinate to its anchor, plus a penalty on crossing the symmetry plane x = 0."""

    anchors: Floats
    stiffness: Floats
    midplane_stiffness: float = 0

    def compute_energy(self, x: Floats) -> float:
        """Return the energy at vertex positions `x`."""
        midplane_term = self.midplane_stiffness * (x[:, 0].clip(max=0) ** 2).sum()
        return float((self.stiffness * (x - self.anchors) ** 2).sum() + midplane_term) / 2

    def compute_derivatives(self, x: Floats) -> ElementDerivatives:
        """Return the derivatives, with one element per vertex."""
        midplane_stiffness = self.midplane_stiffness * (x < 0) * (1, 0, 0)
        gradients = self.stiffness * (x - self.anchors) + midplane_stiffness * x
        hessians = (self.stiffness + midplane_stiffness)[..., None] * np.eye(3)
        return ElementDerivatives(np.arange(len(x))[:, None], gradients[:, None], hessians)


@dataclass(frozen=True, eq=False)
class ContactEnergy:
    """Frictionless contact: a quadratic penalty on the penetration of probes, which are vertices or edge midpoints."""

    distance_field: SignedDistanceField
    probes: Ints  # vertex indices, shape (probe count, 1 or 2)
    stiffness: Floats  # per probe, in N/mm
    depth_tolerance: float = 0  # the penetration that has no penalty

    def compute_depths(self, x: Floats) -> Floats:
        """Return each probe's penetration beyond `depth_tolerance`, for vertex positions `x`."""
        return np.maximum(-self.distance_field.compute_distances(self._locate_probes(x)) - self.depth_tolerance, 0)

    def compute_energy(self, x: Floats) -> float:
        """Return the penalty energy at vertex positions `x`."""
        return float(self.stiffness @ self.compute_depths(x) ** 2) / 2

    def compute_derivatives(self, x: Floats) -> ElementDerivatives:
        """Return the derivatives for the probes that are in contact."""
        depths = self.compute_depths(x)
        contact_indices = np.flatnonzero(depths)
        normals, curvatures = self.distance_field.compute_derivatives(self._locate_probes(x)[contact_indices])
        stiffness = self.stiffness[contact_indices, None]
        depths = depths[contact_indices, None]
        gradients = -stiffness * depths * normals
        hessians = stiffness[..., None] * (normals[:, :, None] * normals[:, None] - depths[..., None] * curvatures)
        probe_size = self.probes.shape[1]
        gradients = np.repeat(gradients[:, None] / probe_size, probe_size, axis=1)
        hessians = np.tile(hessians / probe_size**2, (1, probe_size, probe_size))
        return ElementDerivatives(self.probes[contact_indices], gradients, hessians)

    def _locate_probes(self, x: Floats) -> Floats:
        """Return the position of each probe, shape (probe count, 3), for vertex positions `x`."""
        return x.take(self.probes.T, axis=0).mean(axis=0)


class MembraneEnergy:
    """The strain energy of each face in three directions: the two principal directions and the fibres'.

    Tension is linear in strain, and there is almost no resistance to compression. The model is an isotropic sheet with
    the fabric's lower stiffness, plus fibres along the stiffer direction that supply the difference.
    """

    def __init__(self, garment: GarmentMesh, fabric: Fabric) -> None:
        self._garment = garment
        moduli = np.array([fabric.round.stiffness, fabric.along.stiffness]) / 1000  # N/mm
        self._fibre_direction = np.eye(2)[moduli.argmax()]
        self._stiffness = np.outer(garment.areas * garment.plies, [moduli.min(), moduli.min(), np.ptp(moduli)])

    def compute_energy(self, x: Floats) -> float:
        """Return the strain energy at vertex positions `x`."""
        strains = self._compute_stretches(x)[2] - 1
        return float((self._compute_moduli(strains) * strains**2).sum()) / 2

    def compute_derivatives(self, x: Floats) -> ElementDerivatives:
        """Return the derivatives per face. The Hessian omits compressive softening, so it is positive semidefinite."""
        directions, tangents, stretches = self._compute_stretches(x)
        moduli = self._compute_moduli(stretches - 1)
        stresses = moduli * (1 - 1 / stretches)
        shape_slopes = self._garment.shape_gradients @ directions.transpose(0, 2, 1)  # by face, corner and direction
        gradients = (shape_slopes * stresses[:, None]) @ tangents

        tensions = stresses.clip(min=0)
        squares = stretches**2
        eigengap = squares[:, 0] - squares[:, 1]
        isotropic_shear = moduli[:, 0] / 2 / stretches[:, 0] ** 3  # the limit as the eigengap tends to zero
        anisotropic_shear = (tensions[:, 0] - tensions[:, 1]) / (eigengap + _EPSILON)
        shear = np.where(eigengap > _EPSILON, anisotropic_shear, isotropic_shear)
        shear = np.maximum(shear, COMPRESSION_RATIO * self._stiffness[:, 0] / 2 / squares[:, 0].clip(min=1) ** 1.5)
        pairs = ((0, 0), (1, 1), (2, 2), (0, 1), (1, 0))  # three stretch modes, and the two halves of the shear mode
        modes = np.stack([shape_slopes[:, :, i, None] * tangents[:, None, j] for i, j in pairs], axis=1)
        modes = modes.reshape(-1, 5, 9)
        modes[:, 3] += modes[:, 4]
        weights = np.column_stack([(moduli - tensions) / squares, shear])
        hessians = (modes[:, :4] * weights[..., None]).transpose(0, 2, 1) @ modes[:, :4]
        geometric_stiffness = (shape_slopes * tensions[:, None]) @ shape_slopes.transpose(0, 2, 1)
        for axis in range(3):
            hessians[:, axis::3, axis::3] += geometric_stiffness
        return ElementDerivatives(self._garment.faces, gradients, hessians)

    def _compute_moduli(self, strains: Floats) -> Floats:
        """Return the stiffness in N·mm for `strains`, shape (face count, 3), reduced where they are compressive."""
        return self._stiffness * np.where(strains > 0, 1, COMPRESSION_RATIO)

    def _compute_stretches(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the major, minor and fibre directions at rest (n, 3, 2) and deformed (n, 3, 3), and the stretches."""
        deformation = self._garment.compute_deformation(x)
        across, along = deformation[:, 0], deformation[:, 1]
        angle = np.arctan2(2 * _dot_rows(across, along), _dot_rows(across, across) - _dot_rows(along, along)) / 2
        directions = np.empty((len(angle), 3, 2))
        directions[:, 0, 0] = directions[:, 1, 1] = np.cos(angle)
        directions[:, 0, 1] = np.sin(angle)
        directions[:, 1, 0] = -directions[:, 0, 1]
        directions[:, 2] = self._fibre_direction
        tangents = directions @ deformation
        return directions, tangents, np.sqrt(_dot_rows(tangents, tangents) + _EPSILON)


def _dot_rows(a: Floats, b: Floats) -> Floats:
    """Return the dot products of `a` and `b` along their last axis."""
    return np.einsum("...x,...x->...", a, b)
