"""Darts and pleats."""

from dataclasses import dataclass

from sloper.core.geometry import UP, Curve, Point
from sloper.core.pattern import Mark, Notch
from sloper.drafting.marks import drill

DRILL_HOLE_INSET = 12  # mm from the apex, so that the stitching hides the hole
PLEAT_LINE_LENGTH = 40  # mm of each fold line that is drawn


@dataclass(frozen=True)
class Dart:
    """A dart in an edge. Going anticlockwise, the edge stops at `first` and resumes at `second`."""

    apex: Point
    first: Point
    second: Point

    @staticmethod
    def before(second: Point, apex: Point, intake: float) -> "Dart":
        """Return the dart with equal legs whose `first` is `second` rotated about `apex` by an arc of `intake` mm."""
        return Dart(apex, apex + (second - apex).rotated(-intake / abs(second - apex)), second)

    @property
    def legs(self) -> Curve:
        """The stitching line."""
        return Curve.from_points(self.first, self.apex, self.second)

    @property
    def drill(self) -> Mark:
        """The drill hole near the apex."""
        return drill(self.apex + self._bisector * DRILL_HOLE_INSET)

    def mouth(self, seam_direction: Point) -> Curve:
        """Return the edge across the dart, trued to lie on the seam once the dart is pressed towards `first`.

        `seam_direction` is the unit tangent of the seam that ends at `first`.
        """
        leg = self.first - self.apex
        reflection = leg.unit_vector * (2 * seam_direction.dot(leg.unit_vector)) - seam_direction
        tip = self.apex + self._bisector * (leg.cross(reflection) / self._bisector.cross(reflection))
        return Curve.from_points(self.first, tip, self.second)

    @property
    def _bisector(self) -> Point:
        """The unit vector from the apex along the dart's centre line, towards the edge."""
        return (self.first + self.second - self.apex * 2).unit_vector


def waist_dart(centre: Point, intake: float, upper_length: float, lower_length: float) -> tuple[Curve, list[Mark]]:
    """Return the stitching line and drill holes of a vertical double-pointed dart, `intake` mm wide at `centre`."""
    top, bottom = centre + UP * upper_length, centre - UP * lower_length
    left, right = centre - Point(intake / 2, 0), centre + Point(intake / 2, 0)
    holes = (top - UP * DRILL_HOLE_INSET, centre, bottom + UP * DRILL_HOLE_INSET)
    return Curve.from_points(top, left, bottom, right, top), [drill(hole) for hole in holes]


def pleat(edge_name: str, edge: Curve, distance: float, intake: float) -> tuple[Curve, list[Notch]]:
    """Return the line that links the two folds of a pleat, and their notches. It starts `distance` mm along `edge`."""
    start, end = edge.point_at(distance), edge.point_at(distance + intake)
    inwards = edge.direction_at(distance).left * PLEAT_LINE_LENGTH
    fold_lines = Curve.from_points(start, start + inwards, end + inwards, end)
    return fold_lines, [Notch(edge=edge_name, at=distance), Notch(edge=edge_name, at=distance + intake)]
