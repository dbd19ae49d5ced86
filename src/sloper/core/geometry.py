"""Immutable points and curves in the plane, in mm, with y up."""

import cmath
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from sloper.core.arrays import Floats

Complexes = NDArray[np.complexfloating[Any, Any]]

_STORED_DECIMALS = 3
_MIN_POINT_SPACING = 0.01
_Coordinate = Annotated[float, Field(ge=-1e4, le=1e4)]
_StoredPoints = Annotated[list[tuple[_Coordinate, _Coordinate]], Field(min_length=2, max_length=5000)]


class Point(complex):
    """A position or a displacement. It subclasses `complex`, so numpy accepts it directly."""

    __slots__ = ()

    if TYPE_CHECKING:
        x: float
        y: float
    else:
        x, y = complex.real, complex.imag

    def __repr__(self) -> str:
        return f"Point({self.x!r}, {self.y!r})"

    def __bool__(self) -> bool:
        return True

    def __add__(self, other: complex) -> "Point":
        return Point(complex.__add__(self, other))

    def __sub__(self, other: complex) -> "Point":
        return Point(complex.__sub__(self, other))

    def __mul__(self, factor: complex) -> "Point":
        return Point(complex.__mul__(self, factor))

    def __neg__(self) -> "Point":
        return Point(-self.x, -self.y)

    @property
    def unit_vector(self) -> "Point":
        """This vector scaled to length 1."""
        return Point(self / abs(self))

    @property
    def left(self) -> "Point":
        """This vector rotated 90° anticlockwise. For an edge's direction, that points into the piece."""
        return Point(-self.y, self.x)

    def rotated(self, radians: float) -> "Point":
        """Return this vector rotated anticlockwise about the origin."""
        return self * cmath.rect(1, radians)

    def cross(self, other: "Point") -> float:
        """Return the z component of the cross product."""
        return self.x * other.y - self.y * other.x

    def dot(self, other: "Point") -> float:
        """Return the dot product."""
        return self.x * other.x + self.y * other.y


ORIGIN, UP, DOWN, LEFT, RIGHT = Point(0, 0), Point(0, 1), Point(0, -1), Point(-1, 0), Point(1, 0)


class Curve:
    """A polyline that approximates a curve. Each point is stored as x + iy."""

    __slots__ = ("_distances", "_z")

    def __init__(self, z: Complexes) -> None:
        z.setflags(write=False)
        self._z = z
        self._distances: Floats | None = None

    @property
    def z(self) -> Complexes:
        """The points, as a read-only complex array."""
        return self._z

    @staticmethod
    def from_points(*points: Point) -> "Curve":
        """Return the polyline through `points`."""
        return Curve(np.array(points, complex))

    @staticmethod
    def concatenate(curves: Iterable["Curve"]) -> "Curve":
        """Join `curves`, each of which must start where the previous one ends."""
        first_curve, *other_curves = curves
        return Curve(np.concatenate([first_curve.z, *(curve.z[1:] for curve in other_curves)]))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Curve) and self.to_list() == other.to_list()

    def __repr__(self) -> str:
        return f"<Curve of {self.length:.1f} mm>"

    @property
    def xy(self) -> Floats:
        """The points, shape (point_count, 2)."""
        return np.ascontiguousarray(self.z).view(float).reshape(-1, 2)

    @property
    def distances(self) -> Floats:
        """The arc length from the start to each point."""
        if self._distances is None:
            distances = np.zeros(len(self._z))
            np.add.accumulate(np.abs(self._z[1:] - self._z[:-1]), out=distances[1:])
            distances.setflags(write=False)
            self._distances = distances
        return self._distances

    @property
    def length(self) -> float:
        """The total arc length."""
        return self.distances.item(-1)

    @property
    def start(self) -> Point:
        """The first point."""
        return Point(self._z.item(0))

    @property
    def end(self) -> Point:
        """The last point."""
        return Point(self._z.item(-1))

    @property
    def start_direction(self) -> Point:
        """The unit tangent at the start."""
        return Point(self._z.item(1) - self._z.item(0)).unit_vector

    @property
    def end_direction(self) -> Point:
        """The unit tangent at the end."""
        return Point(self._z.item(-1) - self._z.item(-2)).unit_vector

    def compute_normals(self) -> Complexes:
        """Return the unit normal on the left at each point."""
        tangents = np.gradient(self.z, self.distances)
        return 1j * tangents / np.abs(tangents)

    def point_at(self, distance: float) -> Point:
        """Return the point at arc length `distance`, clamped to the ends."""
        distances = self.distances
        index = min(max(int(distances.searchsorted(distance)), 1), len(distances) - 1)
        low, high = distances[index - 1 : index + 1].tolist()
        start, end = self._z[index - 1 : index + 1].tolist()
        return Point(start + (end - start) * min(max((distance - low) / ((high - low) or 1), 0), 1))

    def direction_at(self, distance: float) -> Point:
        """Return the unit tangent at arc length `distance`, by central difference over 2 mm."""
        return (self.point_at(distance + 1) - self.point_at(distance - 1)).unit_vector

    def project_point(self, point: Point) -> float:
        """Return the arc length of the vertex nearest to `point`."""
        return self.distances.item(np.abs(self._z - complex(point)).argmin())

    def between(self, start: float, end: float) -> "Curve":
        """Return the section from arc length `start` to arc length `end`."""
        low, high = self.distances.searchsorted((start + _MIN_POINT_SPACING, end - _MIN_POINT_SPACING)).tolist()
        interior = self._z[low:high]
        z = np.empty(len(interior) + 2, complex)
        z[0], z[1:-1], z[-1] = self.point_at(start), interior, self.point_at(end)
        return Curve(z)

    def reversed(self) -> "Curve":
        """Return this curve in the opposite direction."""
        return Curve(self.z[::-1])

    def translated(self, offset: Point) -> "Curve":
        """Return this curve moved by `offset`."""
        return Curve(self.z + complex(offset))

    def mirrored(self, origin: Point = ORIGIN, along: Point = UP) -> "Curve":
        """Return the reflection in the line through `origin` in the direction `along`. This reverses the winding."""
        return Curve(complex(origin) + complex(along.unit_vector) ** 2 * (self.z - complex(origin)).conj())

    def to_list(self) -> list[list[float]]:
        """Return the points as [x, y] lists, rounded for storage."""
        return (self.xy.round(_STORED_DECIMALS) + 0.0).tolist()

    @classmethod
    def __get_pydantic_core_schema__(cls, _: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        def parse_curve(value: Any, validate: Any) -> Curve:
            """Return `value` as a `Curve`, without consecutive duplicate points. `validate` checks an [x, y] list."""
            if isinstance(value, Curve):
                return value
            z = np.array(validate(value), float).view(complex).ravel()
            z = z[np.append(True, z[1:] != z[:-1])]
            if len(z) < 2:
                raise ValueError("a line must have at least 2 distinct points")
            return Curve(z)

        serializer = core_schema.plain_serializer_function_ser_schema(cls.to_list)
        points_schema = handler.generate_schema(_StoredPoints)
        return core_schema.no_info_wrap_validator_function(parse_curve, points_schema, serialization=serializer)
