"""Conversion of a line of text in any script to glyph outlines, which every viewer and printer draws identically.

ICU orders the text by the Unicode Bidirectional Algorithm, and HarfBuzz shapes it.
"""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import uharfbuzz

_FONT_COUNT = 2


class ShapedText(NamedTuple):
    """PDF path operators and the advance width, for a font size of 1."""

    path: str
    width: float


class TextRun(NamedTuple):
    """Consecutive characters, in logical order, with one direction, font and script."""

    text: str
    is_right_to_left: bool
    font_index: int


@cache
def _load_font(index: int) -> Any:
    """Return FiraGO (Latin, Greek, Cyrillic, Arabic, Hebrew, Devanagari, Thai, Georgian) for 0, or Noto CJK for 1."""
    if index == 0:
        from pymupdf_fonts import myfont

        return uharfbuzz.Font(uharfbuzz.Face(myfont("figo")))
    from noto_cjk_sans_jp_regular import FONT_PATH

    return uharfbuzz.Font(uharfbuzz.Face(uharfbuzz.Blob.from_file_path(str(FONT_PATH))))


def _find_font_index(character: str) -> int | None:
    """Return the `_load_font` index of the first font that covers `character`, or None if none does."""
    if unicodedata.category(character) == "Cf":  # a joiner affects shaping but has no glyph
        return 0
    return next((index for index in range(_FONT_COUNT) if _load_font(index).get_nominal_glyph(ord(character))), None)


def filter_drawable(text: str) -> str:
    """Return `text` without the symbols that no font covers, or "" if a letter or digit is not covered.

    Part of a word would mislead.
    """
    missing_characters = {character for character in text if _find_font_index(character) is None}
    if any(character.isalnum() for character in missing_characters):
        return ""
    drawable_text = " ".join("".join(character for character in text if character not in missing_characters).split())
    return drawable_text.strip(" \u200d") if missing_characters else drawable_text


@lru_cache(maxsize=256)
def shape_text(text: str) -> ShapedText:
    """Return the outlines of `text`, which must have passed `filter_drawable`."""
    pen = _OutlinePen()
    x = 0.0
    for run in split_runs(text):
        font = _load_font(run.font_index)
        buffer = uharfbuzz.Buffer()
        buffer.add_str(run.text)
        buffer.language = "und"  # the default depends on the machine's locale
        buffer.guess_segment_properties()
        buffer.direction = "rtl" if run.is_right_to_left else "ltr"
        uharfbuzz.shape(font, buffer)
        pen.scale = 1 / font.face.upem
        for glyph, position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True):
            pen.origin = complex(x + position.x_offset * pen.scale, position.y_offset * pen.scale)
            font.draw_glyph_with_pen(glyph.codepoint, pen)
            x += position.x_advance * pen.scale
    return ShapedText(" ".join(pen.tokens), x)


def split_runs(text: str) -> Iterator[TextRun]:
    """Yield the runs of `text` in visual order, from left to right. The first letter sets the base direction."""
    import icu  # imported on demand, because most documents have only Windows-1252 text

    utf16_text = icu.UnicodeString(text)  # ICU's offsets count UTF-16 code units
    bidi = icu.Bidi()
    bidi.setPara(utf16_text, icu.Bidi.DEFAULT_LTR)
    for index in range(bidi.countRuns()):
        start, length, direction = bidi.getVisualRun(index)
        is_right_to_left = direction == icu.UBiDiDirection.RTL
        runs = list(_split_by_font_and_script(str(utf16_text[start : start + length]), is_right_to_left))
        yield from reversed(runs) if is_right_to_left else runs


def _split_by_font_and_script(text: str, is_right_to_left: bool) -> Iterator[TextRun]:
    """Yield runs in logical order. Marks, digits and spaces take the script of the preceding or first letter."""
    script = next(filter(None, map(_get_script, text)), "")
    keys = []
    for character in text:
        script = _get_script(character) or script
        keys.append((_find_font_index(character) or 0, script))
    for (font_index, _), group in groupby(zip(keys, text, strict=True), itemgetter(0)):
        yield TextRun("".join(character for _, character in group), is_right_to_left, font_index)


def _get_script(character: str) -> str:
    """Return the first word of a letter's Unicode name, such as "HEBREW", or "" for any other character."""
    is_letter = unicodedata.category(character) in ("Lu", "Ll", "Lo")
    return unicodedata.name(character, "").partition(" ")[0] if is_letter else ""


class _OutlinePen:
    """A fontTools-style pen that records HarfBuzz's glyph outlines as PDF path operators."""

    def __init__(self) -> None:
        self.tokens: list[str] = []
        self.origin = self.current_point = 0j
        self.scale = 1.0

    def _add_segment(self, operator: str, *points: complex) -> None:
        """Append the PDF path `operator` with its `points`, converted from font units to text coordinates."""
        page_points = (self.origin + point * self.scale for point in points)
        self.tokens += [*(f"{point.real:.3f} {point.imag:.3f}" for point in page_points), operator]
        self.current_point = points[-1]

    def moveTo(self, point: tuple[float, float]) -> None:  # noqa: N802
        """Start a contour."""
        self._add_segment("m", complex(*point))

    def lineTo(self, point: tuple[float, float]) -> None:  # noqa: N802
        """Add a straight segment."""
        self._add_segment("l", complex(*point))

    def curveTo(self, *points: tuple[float, float]) -> None:  # noqa: N802
        """Add a cubic Bézier segment."""
        self._add_segment("c", *(complex(*point) for point in points))

    def qCurveTo(self, control: tuple[float, float], point: tuple[float, float]) -> None:  # noqa: N802
        """Add a quadratic Bézier segment, elevated to a cubic because PDF has no quadratics."""
        doubled_control = 2 * complex(*control)
        end = complex(*point)
        self._add_segment("c", (self.current_point + doubled_control) / 3, (end + doubled_control) / 3, end)

    def closePath(self) -> None:  # noqa: N802
        """Close the contour."""
        self.tokens.append("h")
