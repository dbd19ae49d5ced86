"""Buttons, buttonholes and drill holes."""

from sloper.core.geometry import UP, Point
from sloper.core.pattern import Mark
from sloper.drafting.curves import line

BUTTONHOLE_EASE = 3  # mm added to the button's diameter, for its thickness
SHANK_OFFSET = 2  # mm from the end of the buttonhole to the centre of a button under tension


def drill(position: Point) -> Mark:
    """Return a drill hole at `position`."""
    return Mark(kind="drill", line=line(position, position + UP))


def button(position: Point) -> Mark:
    """Return a button centred at `position`."""
    return Mark(kind="button", line=line(position, position + UP))


def buttonhole(position: Point, direction: Point, diameter: float, *, under_tension: bool = False) -> Mark:
    """Return a buttonhole along `direction` for a button at `position`.

    It is centred on the button or, if `under_tension`, starts `SHANK_OFFSET` before it.
    """
    length = diameter + BUTTONHOLE_EASE
    start = position - direction * (SHANK_OFFSET if under_tension else length / 2)
    return Mark(kind="buttonhole", line=line(start, start + direction * length))
