"""The front and back panels, up to the natural waist. Both have the side seam on the right. Slopes are dx/dy."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from sloper.blocks.leggings.dimensions import LeggingsDimensions
from sloper.core.geometry import LEFT, Curve, Point
from sloper.drafting.curves import bend_curve, line, scoop, sweep, upright
from sloper.drafting.truing import trued, within

FRONT_FORK_RATIO = 1 / 3  # of the total crotch extension: the back needs twice the extension of the front
MAX_FORK_RATIO = 0.18  # of the hip girth; a fuller thigh gets the remainder at the side seam
HIP_OFFSET_RATIO = 0.24  # of the thigh girth, from the leg's centre line to the side hip: keeps the leg on grain
THIGH_SIDE_SLOPE = 0.06  # of the side seam just below the hip
SIDE_SHAPING_RATIO = 0.55  # of the hip-to-waist shaping; the centre seams take the remainder
MAX_SIDE_BOW = 0.04  # of the hip-to-waist height: how far the side seam curves out for the abdomen
MAX_FRONT_BOW = 0.08  # the same for the centre front; more would hook the seam, so the knit stretches instead
MAX_INSEAM_SLOPE = 0.45  # at the fork; more leaves no width for the crotch curve
INSEAM_SLOPE_RATIO = 1.4  # the slope at the fork, relative to a straight line from the knee
MAX_SIDE_SLOPE = 0.25  # at the waist
WEDGE_RANGES = {"front": (-20, 10), "back": (35, 65)}  # mm that each centre seam is raised to give the crotch length
TRIAL_WEDGES = {"front": 0, "back": 50}  # mm: typical values, for the trial draft
MIN_RISE_RATIO = 0.97  # of the required rise; below it, both centre seams are raised further
MAX_EXTRA_WEDGE = 40  # mm: the limit on that further raise
HIP_WEDGE_RATIO = 0.55  # the fraction of the wedge that is opened below the hip line
BEND_START_OFFSET = 100  # mm below the thigh line, where the wedge starts to bend the side seam
MIN_RISE_DIFFERENCE = 25  # mm of back rise over front rise, or the waist would slip down at the back
HEM_HANDLE_RATIO = 0.16  # of the lowest span; a longer Bézier handle pinches the leg above the hem
INITIAL_WAIST_TRIM = 0.2  # mm by which a curved waistline is longer than its chord


@dataclass(frozen=True)
class LegPanel:
    """A front or back. Seams run upwards. The waist and each level run inwards from the side seam."""

    side: Curve
    inseam: Curve
    rise: Curve
    waist: Curve
    levels: Mapping[str, tuple[Point, Point]]


def draw_waistline(side: Curve, rise: Curve) -> Curve:
    """Return a waistline that is square to the tops of `side` and `rise`, so that it is smooth across both seams."""
    return sweep(side.end, side.end_direction.left, rise.end, rise.end_direction.left)


def draw_panels(dimensions: LeggingsDimensions, straight_side: bool) -> tuple[LegPanel, LegPanel]:
    """Return the front and the back. `straight_side` moves all shaping to the other seams, for a one-piece leg."""
    frame = _LegFrame(dimensions, straight_side)
    front, back = (_PanelDraft(frame, name, wedge) for name, wedge in _compute_wedges(frame).items())
    # Drop the back fork and raise the front fork until the inseams are equal.
    shift = (back.measure_inseam() - front.measure_inseam()) / (1 / front.fork_direction.y + 1 / back.fork_direction.y)
    return front.draw_panel(shift), back.draw_panel(-shift)


def _compute_wedges(frame: "_LegFrame") -> dict[str, float]:
    """Return the wedge of the "front" and "back": the mm by which each centre seam is raised at the waist.

    A wedge adds about its height to the rise (crotch seam length), so one trial draft suffices.
    """
    rises = frame.dimensions.rises
    base_rises = {name: _PanelDraft(frame, name, wedge).measure_rise() - wedge for name, wedge in TRIAL_WEDGES.items()}
    wedges = {name: within(rises[name] - length, *WEDGE_RANGES[name]) for name, length in base_rises.items()}
    shortfall = sum(MIN_RISE_RATIO * rises[name] - base_rises[name] - wedges[name] for name in base_rises)
    extra_wedge = within(shortfall / 2, 0, MAX_EXTRA_WEDGE)
    tilt = max(0, base_rises["front"] + wedges["front"] + MIN_RISE_DIFFERENCE - base_rises["back"] - wedges["back"])
    corrections = {"front": extra_wedge - tilt / 2, "back": extra_wedge + tilt / 2}
    return {name: wedges[name] + corrections[name] + frame.dimensions.rise_alterations[name] for name in base_rises}


class _LegFrame:
    """The construction that both panels share: the side seam, and the division of the thigh and abdomen girths."""

    def __init__(self, dimensions: LeggingsDimensions, straight_side: bool) -> None:
        self.dimensions = dimensions
        self.straight_side = straight_side
        hip, abdomen, waist = dimensions.hip, dimensions.abdomen, dimensions.waist
        thigh = dimensions.leg_levels["thigh"]
        extension = thigh.girth - hip.girth / 2
        excess = 0 if straight_side else max(0, extension - MAX_FORK_RATIO * hip.girth)
        front_width = hip.girth / 4 + FRONT_FORK_RATIO * (extension - excess) + excess / 2
        self.thigh_widths = {"front": front_width, "back": thigh.girth - front_width}

        # Abdomen girth beyond a straight taper from hip to waist goes to the side seam, then to the centre front.
        self.abdomen_position = (abdomen.y - hip.y) / (waist.y - hip.y)
        fullness = abdomen.girth - (hip.girth + self.abdomen_position * (waist.girth - hip.girth))
        side_bow = 0 if straight_side else within(fullness / 4, 0, MAX_SIDE_BOW * (waist.y - hip.y))
        self.front_bow = within(fullness / 2 - 2 * side_bow, 0, MAX_FRONT_BOW * (waist.y - hip.y))

        hip_x = HIP_OFFSET_RATIO * (thigh.girth - excess)
        waist_x = hip_x - SIDE_SHAPING_RATIO * (hip.girth - waist.girth) / 4
        points = {name: Point(level.girth / 4, level.y) for name, level in dimensions.leg_levels.items()}
        points["thigh"] = Point(hip_x - THIGH_SIDE_SLOPE * (hip.y - thigh.y) + excess / 2, thigh.y)
        points["hip"] = Point(hip_x, hip.y)
        points["abdomen"] = Point(hip_x + self.abdomen_position * (waist_x - hip_x) + side_bow, abdomen.y)
        points["waist"] = Point(waist_x, waist.y)
        if straight_side:
            points = {name: Point(0, point.y) for name, point in points.items()}
        top_span = points["waist"] - points["abdomen"]
        waist_slope = within(top_span.x / top_span.y, -MAX_SIDE_SLOPE, MAX_SIDE_SLOPE)
        self.side = upright(list(points.values()), 0, waist_slope, HEM_HANDLE_RATIO)
        self.level_indices = {name: int(np.abs(self.side.z - point).argmin()) for name, point in points.items()}


class _PanelDraft:
    """The construction of one panel. A wedge at the centre seam rotates the top outwards and straightens the side."""

    def __init__(self, frame: _LegFrame, name: str, wedge: float) -> None:
        self._frame = frame
        self._dimensions = dimensions = frame.dimensions
        self._bow = frame.front_bow if name == "front" else 0
        self._wedge_angle = wedge / (dimensions.hip.girth / 4)
        self._side = frame.side
        if wedge and not frame.straight_side:
            start, end = (frame.side.distances.item(frame.level_indices[key]) for key in ("thigh", "abdomen"))
            self._side = bend_curve(frame.side, -self._wedge_angle, max(start - BEND_START_OFFSET, 0), end)
        self._outer = {key: Point(self._side.z.item(index)) for key, index in frame.level_indices.items()}
        widths = {key: level.girth / 2 for key, level in dimensions.leg_levels.items()}
        widths["thigh"] = frame.thigh_widths[name]
        self._inner = {key: self._outer[key] + LEFT * width for key, width in widths.items()}
        *_, lower, upper = self._inner.values()
        fork_slope = max(INSEAM_SLOPE_RATIO * (upper.x - lower.x) / (upper.y - lower.y), -MAX_INSEAM_SLOPE)
        self._inseam = upright(list(self._inner.values()), 0, fork_slope, HEM_HANDLE_RATIO)  # up to the thigh line
        self.fork_direction = self._inseam.end_direction
        self._hip = self._outer["hip"] + LEFT.rotated(-HIP_WEDGE_RATIO * self._wedge_angle) * (dimensions.hip.girth / 4)

    def measure_inseam(self) -> float:
        """Return the inseam's length in mm, from the hem to the crotch line."""
        return self._inseam.length + abs(self._locate_fork(0) - self._inseam.end)

    def measure_rise(self) -> float:
        """Return the centre seam's length in mm from the crotch point to the waist, before the waist is trued."""
        centre, _ = self._draw_centre_seam(0)
        return self._draw_crotch_curve(self._locate_fork(0), centre).length + centre.length

    def draw_panel(self, fork_shift: float) -> LegPanel:
        """Return the panel with its waist trued and its fork raised by `fork_shift` mm."""

        def draw_top(trim: float) -> tuple[tuple[Curve, Point, Curve], list[float]]:
            """Return the top edges with the waist shortened by `trim` mm, and the waistline's excess length."""
            centre, abdomen = self._draw_centre_seam(trim)
            waist = draw_waistline(self._side, centre)
            return (centre, abdomen, waist), [waist.length - self._dimensions.waist.girth / 4]

        centre, abdomen, waist = trued(draw_top, [INITIAL_WAIST_TRIM], "waist")
        fork = self._locate_fork(fork_shift)
        inner = self._inner | {"hip": self._hip, "abdomen": abdomen}
        inseam = Curve.concatenate([self._inseam, line(self._inseam.end, fork)])
        rise = Curve.concatenate([self._draw_crotch_curve(fork, centre), centre])
        return LegPanel(self._side, inseam, rise, waist, {name: (self._outer[name], inner[name]) for name in inner})

    def _locate_fork(self, shift: float) -> Point:
        """Return the fork: the point where the inseam, extended straight, is `shift` mm above the crotch line."""
        height = max(self._dimensions.crotch_y + shift - self._dimensions.leg_levels["thigh"].y, 1)
        return self._inseam.end + self.fork_direction * (height / self.fork_direction.y)

    def _draw_centre_seam(self, trim: float) -> tuple[Curve, Point]:
        """Return the seam from hip to waist and its abdomen point, with the waist's chord shortened by `trim` mm."""
        waist = self._outer["waist"] + LEFT.rotated(-self._wedge_angle) * (self._dimensions.waist.girth / 4 - trim)
        abdomen = self._hip + (waist - self._hip) * self._frame.abdomen_position + LEFT * self._bow
        lower, upper, chord = abdomen - self._hip, waist - abdomen, waist - self._hip
        hip_slope = (lower.x / lower.y + chord.x / chord.y) / 2
        return upright([self._hip, abdomen, waist], hip_slope, upper.x / upper.y), abdomen

    def _draw_crotch_curve(self, fork: Point, centre: Curve) -> Curve:
        """Return the curve from `fork` (the top of the inseam) to the start of the `centre` seam at the hip."""
        return scoop(fork, -self.fork_direction.left, self._hip, centre.start_direction)  # square to the inseam
