"""Generate the drawings in docs/measuring.md, and copy its table text to guide.json for the web pages.

Each measurement is one SVG group whose id is its name. Its label and leader line have the class "label".
"""

import argparse
import json
import math
import re
from html import escape
from pathlib import Path

import measuring_figures as figures
from measuring_figures import Curve, Layer, Point, parse_curve

ROOT = Path(__file__).resolve().parents[1]
OUTPUT_DIRECTORY = ROOT / "src" / "sloper" / "web" / "static" / "measuring"
BACKGROUND_COLOUR = "#fbfaf7"
SKIN_COLOUR = "#e6e3dd"
OUTLINE_COLOUR = "#6b6863"
DETAIL_COLOUR = "#aaa59c"
NOTE_COLOUR = "#55524d"
RED = "#b8321f"
BLUE = "#17609e"
GREEN = "#1f7044"
PURPLE = "#73409b"
TAPE_STYLE = 'stroke-width="3.2"'
HIDDEN_TAPE_STYLE = 'stroke-width="1.3" stroke-dasharray="3 4"'
THIN_STYLE = 'stroke-width="0.9"'
GUIDE_STYLE = f'{THIN_STYLE} stroke-dasharray="5 4"'


def compute_control_point(point: Point, previous: Point, following: Point) -> Point:
    """Return the Bézier control point from `point` towards `following`, along the bisector of the two chords."""
    previous_length = math.dist(previous[:2], point[:2])
    following_length = math.dist(point[:2], following[:2])
    dx, dy = (following.x - point.x) / following_length, (following.y - point.y) / following_length
    if previous_length and not point.is_corner:
        dx, dy = dx + (point.x - previous.x) / previous_length, dy + (point.y - previous.y) / previous_length
    scale = following_length / 3 / math.hypot(dx, dy)
    return Point(point.x + dx * scale, point.y + dy * scale)


class Drawing:
    """An SVG drawing in the figure's coordinates, in cm. `viewport` gives its top left and bottom right corners."""

    def __init__(self, name: str, title: str, description: str, viewport: str, pixels_per_cm: float) -> None:
        self.name = name
        self.title = title
        self.description = description
        self.scale = pixels_per_cm
        self.top_left, self.bottom_right = parse_curve(viewport)
        self.elements: list[str] = []

    def to_pixels(self, point: Point) -> tuple[float, float]:
        """Return the SVG coordinates of `point`."""
        # The offset of 1e-6 avoids rounding ties, which platforms could break differently.
        x, y = (point.x - self.top_left.x) * self.scale, (self.top_left.y - point.y) * self.scale
        return round(x + 1e-6, 1), round(y + 1e-6, 1)

    def render_path(self, points: Curve, style: str = "") -> str:
        """Return a path element of cubic Béziers through `points`."""
        is_closed = points[0] == points[-1]
        padded_points = [points[-2] if is_closed else points[0], *points, points[1] if is_closed else points[-1]]
        commands = ["M{:g},{:g}".format(*self.to_pixels(points[0]))]
        for previous, start, end, following in zip(
            padded_points, padded_points[1:], padded_points[2:], padded_points[3:], strict=False
        ):
            controls = compute_control_point(start, previous, end), compute_control_point(end, following, start), end
            commands.append("C" + " ".join("{:g},{:g}".format(*self.to_pixels(point)) for point in controls))
        return f'<path d="{"".join(commands)}"{" " + style if style else ""}/>'

    def render_dot(self, point: Point) -> str:
        """Return a circle element at `point`."""
        x, y = self.to_pixels(point)
        return f'<circle cx="{x:g}" cy="{y:g}" r="3.6" fill="{BACKGROUND_COLOUR}" stroke-width="2"/>'

    def render_text(self, content: str, position: Point, anchor: str, style: str) -> str:
        """Return a text element at `position`, with the SVG text-anchor `anchor`."""
        x, y = self.to_pixels(position)
        dx = {"start": 6, "middle": 0, "end": -6}[anchor]
        attributes = f'x="{x + dx:g}" y="{y + 5:g}" text-anchor="{anchor}"'
        return f'<text {attributes} stroke="none" {style}>{escape(content)}</text>'

    def add_figure(self, layers: list[Layer]) -> None:
        """Draw the body's `layers` in order."""
        for layer in layers:
            self.elements.append(
                self.render_path(layer.outline, f'fill="{SKIN_COLOUR}" stroke="{OUTLINE_COLOUR}" stroke-width="1.4"')
            )
            self.elements += [
                self.render_path(line, f'stroke="{DETAIL_COLOUR}" stroke-width="1.1"') for line in layer.details
            ]

    def add_guide(self, line: str, style: str = GUIDE_STYLE) -> None:
        """Draw a construction line."""
        self.elements.append(self.render_path(parse_curve(line), f'stroke="{OUTLINE_COLOUR}" {style}'))

    def add_note(self, content: str, position: str, anchor: str = "start") -> None:
        """Draw an italic annotation at `position`."""
        self.elements.append(
            self.render_text(
                content, parse_curve(position)[0], anchor, f'fill="{NOTE_COLOUR}" font-size="14" font-style="italic"'
            )
        )

    def add_group(self, name: str, colour: str, marks: list[str], label_position: Point, anchor: str) -> None:
        """Draw the group of measurement `name`: its `marks`, which are SVG elements, and its label."""
        label = self.render_text(name, label_position, anchor, 'class="label" fill="currentColor" font-weight="600"')
        self.elements += [f'<g id="{name}" color="{colour}" stroke="currentColor">', *marks, label, "</g>"]

    def add_labelled_marks(self, name: str, colour: str, marks: list[str], leader: str) -> None:
        """Draw `marks` with a `leader` line from the tape to the label."""
        line = [point._replace(is_corner=True) for point in parse_curve(leader)]
        anchor = "start" if line[-1].x > line[-2].x else "end"
        self.add_group(name, colour, [self.render_path(line, f'class="label" {THIN_STYLE}'), *marks], line[-1], anchor)

    def add_girth(
        self, name: str, ends: str, bow: float, leader: str, colour: str = RED, *, show_far_side: bool = True
    ) -> None:
        """Draw a tape loop between two `ends`. Its near side bows by `bow` cm, and its far side is dashed."""
        start, end = parse_curve(ends)
        dx, dy = end.x - start.x, end.y - start.y
        length = math.hypot(dx, dy)

        def build_half_ellipse(depth: float) -> Curve:
            angles = (math.pi * step / 8 for step in range(9))
            offsets = (((1 - math.cos(angle)) / 2, math.sin(angle) * depth / length) for angle in angles)
            return [
                Point(start.x + dx * along + dy * across, start.y + dy * along - dx * across)
                for along, across in offsets
            ]

        far_side_paths = [self.render_path(build_half_ellipse(-bow), HIDDEN_TAPE_STYLE)] if show_far_side else []
        self.add_labelled_marks(
            name, colour, [*far_side_paths, self.render_path(build_half_ellipse(bow), TAPE_STYLE)], leader
        )

    def add_length(self, name: str, line: str, leader: str, colour: str = BLUE, level: str = "") -> None:
        """Draw a tape with a dot at each end, and optionally a dashed `level` line where it stops."""
        points = parse_curve(line)
        guides = [self.render_path(parse_curve(level), GUIDE_STYLE)] if level else []
        tape = [self.render_path(points, TAPE_STYLE), self.render_dot(points[0]), self.render_dot(points[-1])]
        self.add_labelled_marks(name, colour, guides + tape, leader)

    def add_height(self, name: str, landmark: str, rule_x: float) -> None:
        """Draw a vertical rule at `rule_x`, with a labelled horizontal line to `landmark`."""
        (mark,) = parse_curve(landmark)
        bottom, top = Point(rule_x, 0), Point(rule_x, mark.y)
        marks = [
            self.render_path([mark, top], GUIDE_STYLE),
            self.render_path([bottom, top], TAPE_STYLE),
            *map(self.render_dot, (bottom, top, mark)),
        ]
        self.add_group(name, BLUE, marks, Point(rule_x, mark.y + 3), "end" if rule_x > mark.x else "start")

    def render_svg(self) -> str:
        """Return the SVG document."""
        width, height = self.to_pixels(self.bottom_right)
        size = f'width="{width:g}" height="{height:g}"'
        id_prefix = f"measuring-{self.name}"
        lines = [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width:g} {height:g}" role="img"'
            f' aria-labelledby="{id_prefix}-title" aria-describedby="{id_prefix}-desc">',
            f'<title id="{id_prefix}-title">{escape(self.title)}</title>',
            f'<desc id="{id_prefix}-desc">{escape(self.description)}</desc>',
            f'<clipPath id="{id_prefix}-card"><rect {size} rx="10"/></clipPath>',
            f'<g clip-path="url(#{id_prefix}-card)" fill="none" stroke-linecap="round" stroke-linejoin="round"'
            ' font-family="Helvetica, Arial, sans-serif" font-size="15">',
            f'<rect {size} fill="{BACKGROUND_COLOUR}"/>',
            *self.elements,
            f'<rect {size} rx="10" stroke="{DETAIL_COLOUR}"/>',
            "</g>\n</svg>\n",
        ]
        return "\n".join(lines)


def draw_girths() -> Drawing:
    """Draw the girths from the front."""
    description = (
        "A standing figure, with level tapes round head, chest, waist, navel, seat, wrist, thigh, knee and calf."
    )
    drawing = Drawing("girths", "Girths, from the front", description, "-76,176 76,-6", 4.6)
    drawing.add_guide("-30,0 30,0", THIN_STYLE)
    drawing.add_figure(figures.FRONT)
    drawing.add_girth("head_girth", "-7.5,162.6 7.5,162.6", 0.7, "7.5,162.6 43,162.6")
    drawing.add_girth("chest_girth", "-15.3,123.4 15.3,123.4", 1.3, "15.3,123.4 43,123.4")
    drawing.add_girth("waist_girth", "-13.1,109.6 13.1,109.6", 1.1, "13.1,109.6 43,109.6")
    drawing.add_girth("abdomen_girth", "-14.2,102.6 14.2,102.6", 1.1, "14.2,102.6 43,102.6")
    drawing.add_girth("hip_girth", "-17.3,87.2 17.3,87.2", 1.4, "17.3,87.2 43,87.2")
    drawing.add_girth("wrist_girth", "-32.1,84.4 -26.8,83.2", 0.5, "-32.1,84.4 -43,84.4")
    drawing.add_girth("thigh_girth", "-17.7,77 -1,77", 0.9, "-17.7,77 -26,60 -43,60")
    drawing.add_girth("knee_girth", "-14.5,48.4 -4,48.4", 0.7, "-14.5,48.4 -43,48.4")
    drawing.add_girth("calf_girth", "-15.6,34 -4,34", 0.7, "-15.6,34 -43,34")
    return drawing


def draw_heights() -> Drawing:
    """Draw the heights from the floor."""
    description = (
        "From the side, upright rules reach from the floor to the crown, waist, navel, seat, kneecap and calf."
        " From the front, one reaches between the legs to the crotch."
    )
    drawing = Drawing("heights", "Heights from the floor", description, "-58,180 144,-6", 4.1)
    drawing.add_guide("-54,0 140,0", THIN_STYLE)
    drawing.add_figure([*figures.SIDE, *figures.translate_figure(figures.FRONT, 95)])
    drawing.add_height("stature", "0.5,170", -51)
    drawing.add_height("hip_height", "-13.7,86.5", -43)
    drawing.add_height("calf_height", "-8.9,33.5", -35)
    drawing.add_height("waist_height", "10,109", 51)
    drawing.add_height("abdomen_height", "10.7,102", 44)
    drawing.add_height("knee_height", "6,48", 35)
    drawing.add_length("crotch_height", "95,0 95,80.5", "95,21 112,21")
    return drawing


def draw_shoulders() -> Drawing:
    """Draw the neck and shoulder measurements."""
    description = (
        "Tapes circle the neck at the larynx and at its base, and the root of one arm."
        " Others lie along one shoulder and across the chest between the arm folds."
    )
    drawing = Drawing("shoulders", "Neck and shoulders, from the front", description, "-46,173 46,114", 7.6)
    drawing.add_figure(figures.FRONT)
    drawing.add_girth("neck_girth", "-5.4,148.2 5.4,148.2", 2.6, "-5.4,148.2 -12,151 -25,151", show_far_side=False)
    drawing.add_length("shoulder_length", "6.4,145.3 9.6,143.3 14,141.4 18.6,139.5", "12,142.2 18,148 26,148")
    drawing.add_girth(
        "neck_base_girth", "-6.4,145.3 6.4,145.3", 5.2, "-6.4,145.3 -25,145.3", GREEN, show_far_side=False
    )
    drawing.add_girth("armscye_girth", "-16.1,127.4 -18.6,139.5", 0.9, "-18.6,139.5 -25,139.5")
    drawing.add_length("across_chest", "-16,131.2 16,131.2", "16,131.2 26,131.2")
    return drawing


def draw_back() -> Drawing:
    """Draw the back measurements."""
    description = (
        "Three tapes run down from the nape: to the armpit's level, the natural waist and a shirt's hem."
        " Two run across: between the shoulder tips and between the arm folds."
    )
    drawing = Drawing("back", "The back", description, "-65,174 65,62", 5.4)
    drawing.add_figure(figures.BACK)
    drawing.add_length("shoulder_breadth", "-18.6,139.5 18.6,139.5", "18.6,139.5 37,139.5", RED)
    drawing.add_length("across_back", "-16.3,130.6 16.3,130.6", "16.3,130.6 37,130.6", RED)
    drawing.add_length("armscye_depth", "-2.2,146.5 -2.2,126.8", "-2.2,135 -37,135", GREEN, "-15.7,126.8 15.7,126.8")
    drawing.add_length("back_length", "0,146.5 0,109", "0,116 -37,116", BLUE, "-13.1,109 13.1,109")
    drawing.add_length("shirt_length", "2.2,146.5 2.2,73", "2.2,97 37,97", PURPLE, "-17.4,73 17.4,73")
    drawing.add_guide("-3.4,146.5 -37,146.5", THIN_STYLE)
    drawing.add_note("nape", "-37,146.5", "end")
    return drawing


def draw_sleeve() -> Drawing:
    """Draw the sleeve length."""
    description = (
        "The arms are raised level, with the fists together."
        " The tape runs from the spine, behind the shoulder and round the elbow, to the wrist bone."
    )
    drawing = Drawing("sleeve", "Sleeve length, from above", description, "-43,40 49,-20", 5)
    drawing.add_figure(figures.FROM_ABOVE)
    drawing.add_length("sleeve_length", figures.SPINE_TO_WRIST, "18,-8.2 21,-13 23,-13")
    drawing.add_note("spine", "0,-14.4", "middle")
    drawing.add_note("wrist bone", "9.4,33.8", "middle")
    drawing.add_note("elbow", "39,33", "middle")
    return drawing


def draw_biceps() -> Drawing:
    """Draw the biceps girth."""
    description = "The upper arm is level, the elbow square and the fist clenched. The tape circles the fullest part."
    drawing = Drawing("biceps", "Biceps, from the side", description, "-17,175 45,115", 5)
    drawing.add_figure(figures.FLEXING)
    drawing.add_girth("biceps_girth", "15,141 15,129.6", 1, "15,129.6 18,123 20,123")
    return drawing


def draw_crotch() -> Drawing:
    """Draw the crotch lengths."""
    description = (
        "The trunk from the side, as if cut down the middle. A tape runs from the front waist, between the legs,"
        " to the back waist. Its back part starts at the middle of the inner thigh."
    )
    drawing = Drawing("crotch", "Crotch length, from the side", description, "-38,117 34,69", 6.8)
    drawing.add_figure(figures.ARMLESS_SIDE)
    drawing.add_guide("-8.3,109 10,109")
    drawing.add_note("natural waist", "0.8,111", "middle")
    full_curve = (
        "10,109 10.7,102 10.5,96 8.8,88.5 5.4,82.8 0,80.5 -6,81.8 -10.4,86.5 -11.4,93 -9.9,100 -8.4,106 -8.3,109"
    )
    drawing.add_length("crotch_length", full_curve, "10.5,96 13,96")
    back_curve = "0,79.1 -6.6,80.5 -11.7,86 -12.8,93.1 -11.2,100.4 -9.8,106.1 -9.7,109"
    drawing.add_length("crotch_length_back", back_curve, "-11.6,99 -14,99", RED)
    return drawing


def draw_foot() -> Drawing:
    """Draw the ankle and heel girths."""
    description = (
        "One tape is level round the slimmest part of the ankle."
        " The other slants from under the heel to the crease where foot meets leg."
    )
    drawing = Drawing("foot", "Ankle and heel, from the side", description, "-11,27 20,-5.64", 10)
    drawing.add_guide("-9,0 18.5,0", THIN_STYLE)
    drawing.add_figure(figures.ARMLESS_SIDE)
    drawing.add_girth("ankle_girth", "-5.8,12 1.7,12", 0.5, "1.7,12 4,14 7,14")
    drawing.add_girth("heel_girth", "-5.6,0.2 2.7,8.2", 0.8, "2.7,8.2 5,9.4 7,9.4", BLUE)
    return drawing


def render_guide_json(drawings: dict[str, str]) -> str:
    """Return guide.json: each measurement's drawing, method and common mistake, from docs/measuring.md."""
    page = (ROOT / "docs" / "measuring.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(\w+)` \| ([^|]+) \| ([^|]+) \|$", page, re.MULTILINE)
    entries = {
        name: {
            "drawing": next((file_name for file_name, svg in drawings.items() if f'<g id="{name}"' in svg), None),
            "instructions": spell_out_names(method),
            "common_error": spell_out_names(mistake),
        }
        for name, method, mistake in rows
    }
    return json.dumps(entries, indent=2) + "\n"


def spell_out_names(text: str) -> str:
    """Return `text` with each code span such as `hip_girth` replaced by "the hip girth"."""
    return re.sub(r"`(\w+)`", lambda name: "the " + name[1].replace("_", " "), text)


def main() -> None:
    """Write the drawings and guide.json."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=OUTPUT_DIRECTORY, help="the output directory")
    directory = parser.parse_args().out
    directory.mkdir(parents=True, exist_ok=True)
    drawings = (
        draw_girths(),
        draw_heights(),
        draw_shoulders(),
        draw_back(),
        draw_sleeve(),
        draw_biceps(),
        draw_crotch(),
        draw_foot(),
    )
    svg_files = {f"measuring-{drawing.name}.svg": drawing.render_svg() for drawing in drawings}
    for name, text in {**svg_files, "guide.json": render_guide_json(svg_files)}.items():
        (directory / name).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
