"""The figure in the measuring guide: 170 cm tall, with proportions midway between ANSUR's women and men.

A curve is written as the points it passes through, `x,y` in cm with y upward. A `!` after a point makes it a corner.
"""

from dataclasses import dataclass
from typing import NamedTuple


class Point(NamedTuple):
    """A point in cm. A curve is smooth through it unless `is_corner`."""

    x: float
    y: float
    is_corner: bool = False


Curve = list[Point]


@dataclass(frozen=True)
class Layer:
    """A filled outline and the detail lines on it. An open outline blends into the layer below."""

    outline: Curve
    details: tuple[Curve, ...] = ()


def parse_curve(text: str) -> Curve:
    """Parse a curve such as "0,0 1,2! 3,4"."""
    tokens = text.split()
    pairs = (token.rstrip("!").split(",") for token in tokens)
    return [Point(float(x), float(y), token.endswith("!")) for (x, y), token in zip(pairs, tokens, strict=True)]


def parse_curves(*texts: str) -> tuple[Curve, ...]:
    """Parse a curve from each of `texts`."""
    return tuple(map(parse_curve, texts))


def mirror_curve(points: Curve) -> Curve:
    """Return `points` reflected in the centre line, x = 0."""
    return [point._replace(x=-point.x) for point in points]


def parse_mirrored_pairs(*texts: str) -> tuple[Curve, ...]:
    """Parse each of `texts`, and return each curve followed by its mirror image."""
    return tuple(side for half in parse_curves(*texts) for side in (half, mirror_curve(half)))


def parse_symmetric_outline(text: str) -> Curve:
    """Return a closed outline from its right half, which starts and ends on the centre line."""
    half = parse_curve(text)
    return half + mirror_curve(half)[-2::-1]


def translate_figure(figure: list[Layer], dx: float) -> list[Layer]:
    """Return `figure` moved right by `dx` cm."""

    def translate_curve(points: Curve) -> Curve:
        return [point._replace(x=point.x + dx) for point in points]

    return [Layer(translate_curve(layer.outline), tuple(map(translate_curve, layer.details))) for layer in figure]


_BODY = parse_symmetric_outline(
    # Neck, shoulder and outer arm
    "0,156! 5.4,156! 5.3,150 5.5,147.4 6.4,145.3 9.6,143.3 14,141.4 18.6,139.5 21.6,136.2 23.2,130.5 24.4,123"
    " 26,115 27.3,109.5 29.1,103.5 30.5,95 31.6,87 32.3,83.6"
    # Hand
    " 34.4,81 36.3,77.6 37.9,74.4 37,73.8 34.9,76.8! 35.6,72.5 36.1,68.2 35.7,66.4 34.1,65.4 32.3,66 30.4,68.2"
    " 28.8,72.6 27.4,78 27.1,82.4"
    # Inner arm, then down the side
    " 24.8,89 21.6,97.5 19.8,105 18.6,110 16.8,119 15.8,128! 15.2,122.5 14,115.5 13.1,109 14.3,102 16.2,94"
    " 17.4,86.5 17.7,78 17,69 15.5,59 14.6,52 14.5,48 14.7,43 15.6,34 14.9,25.5 13.2,16.5 12.7,11.5 13.2,7.4"
    # Foot and inner leg
    " 13.3,5.2 15,2.2 15.3,0.6 13.5,0 8,0 6,0.6 5.9,3 6.5,5.4 6.2,8 6.7,11.5 6.3,18 4.7,27 4,34 4.6,41.5 4,48"
    " 3.8,54 2.7,63 1.4,72 1,77.5 0.8,79.8 0,80.5"
)
_HEAD = parse_symmetric_outline("0,170 4.5,168.7 7.1,164.8 7.5,160.5 7,155.5 5.7,151.6 3,148.8 0,148")
_EARS = [Layer(ear) for ear in parse_mirrored_pairs("7,159 8.1,159.9 8.7,158.4 8,155.4 6.6,154.2")]
_FINGERS = parse_mirrored_pairs("33.5,72.6 34.7,65.9", "31.9,72.4 33,65.8", "30.4,72.4 31.4,67")
_ARM_FOLDS = parse_mirrored_pairs("15.8,128 16,129.6 16.6,131.4")
_NAVEL = parse_curve("0,102.6 0.4,102 0,101.4 -0.4,102 0,102.6")
_FRONT_LINES = parse_mirrored_pairs(
    "2,138.8 4.4,139.3 9,139.7 14.5,139.8",  # collarbone
    "3.6,119.8 7.5,118.8 11,119.3 13.2,120.8",  # chest
    "1,80.2 4.5,83 9,88.2",  # groin
    "7.3,50.4 6.9,48 7.7,45.8 9.3,45.1 10.9,45.8 11.7,48 11.3,50.4",  # kneecap
    "21.4,107.4 23.2,108.4 25,108.4",  # elbow
    "8.5,0.2 8.5,2",
    "10.4,0.2 10.3,1.8",
    "12.1,0.2 11.9,1.7",
    "13.7,0.2 13.4,1.6",
)
_FACE = (
    *parse_mirrored_pairs("1.5,160.2 3.3,160.8 5.2,160.2", "1.9,158.4 3.3,157.9 4.7,158.4"),
    *parse_curves("-1.3,154.6 0,154.1 1.3,154.6", "-2,152 0,151.6 2,152"),
)
FRONT = [Layer(_BODY, (*_FRONT_LINES, *_ARM_FOLDS, *_FINGERS, _NAVEL)), *_EARS, Layer(_HEAD, _FACE)]

_BACK_LINES = parse_mirrored_pairs(
    "6.6,136 6,131 7.4,125.4 10.4,124.6",  # shoulder blade
    "0,83 1.6,80 6.5,78 12.5,79",  # seat
    "22.4,108 23.8,107 25.2,108.4",  # elbow
)
_SKULL = parse_curve("0,170 4.5,168.7 7.1,164.8 7.5,160.5 7,155.8 5.4,152.4")
BACK = [
    Layer(_BODY, (*_BACK_LINES, *_ARM_FOLDS, *_FINGERS, parse_curve("0,92 0,80.5"))),
    *_EARS,
    Layer(mirror_curve(_SKULL)[:0:-1] + _SKULL),
]

_PROFILE = parse_curve(
    # Face and throat
    "0.5,170 6,168.6 9.3,164.8 10.2,160.8 9.9,159 10.9,156.8 11.6,155 10.3,154! 10.4,152.6 10,151.9! 10.1,151.2"
    " 9.7,150.3 9.6,148.9 8.2,147.8 5.6,148 4.3,147 4,145 3.9,142"
    # Down the front
    " 5.4,138 8.8,131 11.6,124 11.3,119.5 10.2,115 10,109 10.7,102 10.6,96 9.4,89 9,83 9.3,76 8.8,67 7,57 6,52"
    " 6,48 4.6,43.5 3.6,37 2.6,26 1.7,16 1.7,11.5 2.7,8.2"
    # Foot
    " 6,5.9 10.5,3.7 14.4,2.4 17,1.9 17.9,0.8 16.6,0 12,0 7,0.2 2.5,0.4 -2,0 -5.2,0.1 -6.9,1.4 -7.2,3.6 -6.3,7"
    # Up the back
    " -5.8,11.5 -6.3,18 -8,26.5 -8.9,33.5 -7.8,41 -6,47 -6.1,53 -7.8,63 -9,72 -9.2,77.8! -12.2,80.8 -13.7,86.5"
    " -12.6,93 -9.9,100 -8.4,106 -8.5,111 -10.3,119 -11.9,128 -11.2,136 -8.6,142.8 -6.7,146.5 -5.9,150.5 -6.6,154"
    " -8.7,157.6 -9.3,162 -7.8,166.4 -4.2,169.2 0.5,170"
)
_PROFILE_LINES = parse_curves(
    "0.6,158.6 -0.8,159.8 -2.2,158.6 -1.6,155.8 0.2,154.4",  # ear
    "1,153.4 2.4,150.2 5.6,148",  # jaw
    "6.6,160.6 8.2,160.9 9.4,160.5",
    "6.8,158.5 7.8,158.1 8.8,158.3",
    "-9.2,77.8 -7.4,77.5 -5.4,77.9",  # fold under the seat
    "4.2,50.8 3.5,48.2 4,45.6",  # kneecap
    "-3.6,8 -3.9,6.4 -2.7,5.2 -1.2,5.8",  # ankle bone
    "13.6,1.1 15.2,1 16.2,0.2",
)
ARMLESS_SIDE = [Layer(_PROFILE, _PROFILE_LINES)]

_HANGING_ARM = parse_curve(
    "1.2,138 3.1,131 2.5,124 2,116 1.4,110 2.4,104 3,95 3.4,86 3.8,83 5.6,79.6 6.8,75 6,74.2 4.8,76.8! 5.2,71.5"
    " 4.6,67.2 3,65.6 0.8,66.6 -1.2,70.5 -2,76.5 -1.2,82.6 -2.8,90 -5.4,99.5 -6.4,105.5 -6.9,109 -7.2,114 -8.2,123"
    " -8.4,131 -6.4,138"
)
SIDE = [*ARMLESS_SIDE, Layer(_HANGING_ARM, parse_curves("3.4,72 3.3,66", "1.7,72 1.9,66", "0.2,72 0.6,67"))]

_FLEXED_ARM = parse_curve(
    "-5,139.4 -0.5,141.4 5,141.2 9,139.9 14,141 19,140.2 22.2,138! 21.6,142.5 22.6,150 23.8,157 23.6,159.6"
    " 21.4,162.2 20.4,165 20.8,168 23,169.6 26.6,170.2 28.8,168.8 29,164.5 28.4,159 29.2,152 30.9,143 31.4,136"
    " 31,132.4 28.4,130.8 22,130.3 14,129.6 7,129.8 2,129.2 -1.4,127.6"
)
_FIST = parse_curves(
    "20.6,166 23.4,166.2 25.2,164.8", "23,169.5 23.2,166.3", "25.4,170 25.6,166.6", "23.4,163.8 24.6,162.2"
)
FLEXING = [*ARMLESS_SIDE, Layer(_FLEXED_ARM, _FIST)]

# From above, facing up the page: arms level with the shoulders and fists together.
_SHOULDERS = parse_symmetric_outline("0,9.6 8,10.2 14,9 19,4 14,-8 0,-10.6")
SPINE_TO_WRIST = "0,-10.6 8,-11.2 15,-9.8 20.6,-6 24.6,0 29,9 33.6,18 37,25 36.8,28.6 33.4,30.4 26,31 17,30.2 9.4,29.6"
_RAISED_ARMS = parse_curve(
    f"{SPINE_TO_WRIST} 5,30.4 1.2,30.8 0,29! 0,24! 1.4,22 5,22.2 9.4,24.2 16,23.6 22,22.4 26,22!"
    " 22.4,17.6 17.6,11.6 14.4,6.6 12.6,4"
)
_KNUCKLES = "2.2,28.8 2.4,26 4.6,24.8 7,25.2"
_CROWN = parse_symmetric_outline("0,11.6 4.4,10.2 7,6 7.5,1 6.6,-4 3.8,-7.2 0,-8.2")
FROM_ABOVE = [
    Layer(_SHOULDERS),
    Layer(_RAISED_ARMS, parse_curves(_KNUCKLES)),
    Layer(mirror_curve(_RAISED_ARMS), (mirror_curve(parse_curve(_KNUCKLES)),)),
    Layer(parse_curve("-1.6,11 -0.9,12.8 0,13.4 0.9,12.8 1.6,11")),
    *(Layer(ear) for ear in parse_mirrored_pairs("7,3 8.3,1.6 8.6,-0.4 7,-0.6")),
    Layer(_CROWN),
]
