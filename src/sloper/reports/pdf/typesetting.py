"""Typesetting of headings, paragraphs and tables as rows of known height, and their pagination. Lengths are in mm."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import inf
from typing import NamedTuple

from sloper.core.geometry import Curve, Point
from sloper.files.patterns.drawing import Pen
from sloper.files.report_table import ReportTable
from sloper.reports.pdf.canvas import ACCENT, LEFT, MUTED, RIGHT, RULE, PdfDocument, TextStyle

_LEADING, _TABLE_LEADING, _HEADING_SCALE = 1.3, 1.42, 1.25  # multiples of the font size
_CELL_GAP = 2.5
_SECTION_GAP = 4


class TextSpan(NamedTuple):
    """A text aligned at offset `x` within its row."""

    text: str
    x: float
    style: TextStyle
    align: float = LEFT
    max_width: float = inf


class TextRow(NamedTuple):
    """One line of spans, with an optional rule below it. A row with no spans is vertical space."""

    height: float
    spans: Sequence[TextSpan] = ()
    rule: Pen | None = None


Section = list[TextRow]


def wrap_text(text: str, style: TextStyle, width: float) -> list[str]:
    """Break `text` greedily at spaces. A word wider than `width` gets its own line."""
    lines: list[str] = []
    for word in text.split():
        if lines and style.measure_width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def typeset_paragraph(text: str, style: TextStyle, width: float, marker: str = "") -> Section:
    """Return the rows of a paragraph, with a hanging indent if it has a list `marker`."""
    indent = 1.8 * style.size if marker else 0
    text_width = width - indent
    lines = [[TextSpan(line, indent, style, max_width=text_width)] for line in wrap_text(text, style, text_width)]
    if marker and lines:
        lines[0].insert(0, TextSpan(marker, 0, TextStyle(style.size, True, ACCENT)))
    return [*(TextRow(_LEADING * style.size, spans) for spans in lines), TextRow(0.25 * style.size)]


def typeset_heading(title: str, font_size: float) -> Section:
    """Return the rows of an underlined heading, for body text of `font_size`."""
    span = TextSpan(title, 0, TextStyle(_HEADING_SCALE * font_size, True, ACCENT))
    return [TextRow(_TABLE_LEADING * span.style.size, [span], Pen(0.35, (), ACCENT)), TextRow(0.3 * font_size)]


def typeset_section(title: str, texts: Iterable[str], size: float, width: float, is_numbered: bool = False) -> Section:
    """Return a heading and a paragraph of font size `size` for each of `texts`, or no rows if there are none."""
    rows = []
    for item_number, text in enumerate(texts, 1):
        rows += typeset_paragraph(text, TextStyle(size), width, str(item_number) if is_numbered else "")
    return [*typeset_heading(title, size), *rows] if rows else []


def typeset_table(table: ReportTable, font_size: float, width: float, bold_flags: Sequence[bool] = ()) -> Section:
    """Return `table` typeset in `width` mm, wrapping its widest column to fit. `bold_flags` has one per row."""
    if not (body_rows := table.format_rows()):
        return []
    titles = [column.title for column in table.columns]
    header_style = TextStyle(0.9 * font_size, colour=MUTED)
    styles = [TextStyle(font_size, is_bold) for is_bold in bold_flags or [False] * len(body_rows)]
    styled_rows = [(titles, header_style), *zip(body_rows, styles, strict=True)]
    widths = [max(style.measure_width(cells[i]) for cells, style in styled_rows) for i in range(len(titles))]
    slack = width - sum(widths) - _CELL_GAP * (len(widths) - 1)
    widths[widths.index(max(widths))] = max(max(widths) + min(slack, 0), min(widths))
    gap = (width - sum(widths)) / max(1, len(widths) - 1)
    starts = [0, *accumulate(cell_width + gap for cell_width in widths)]
    aligns = [LEFT if column.style in ("text", "prose") else RIGHT for column in table.columns]
    rows = typeset_heading(table.title, font_size)
    for cells, style in styled_rows:
        cell_lines = [wrap_text(cell, style, cell_width + 0.01) for cell, cell_width in zip(cells, widths, strict=True)]
        line_count = max(map(len, cell_lines))
        for index in range(line_count):
            spans = [
                TextSpan(lines[index], start + align * cell_width, style, align, cell_width)
                for lines, start, cell_width, align in zip(cell_lines, starts, widths, aligns, strict=False)
                if index < len(lines)
            ]
            rule = Pen(0.1, (), RULE) if index == line_count - 1 else None
            rows.append(TextRow(_TABLE_LEADING * font_size, spans, rule))
    return [*rows, TextRow(0.2 * font_size), *typeset_paragraph(table.note, header_style, width)]


def sum_heights(rows: Iterable[TextRow]) -> float:
    """Return the total height of `rows`."""
    return sum(row.height for row in rows)


def paginate_sections(sections: Iterable[Section], first_page_height: float, page_height: float) -> list[Section]:
    """Return one column's rows on each page. A section is split only if it is taller than `page_height`."""
    pages: list[Section] = [[]]
    for section in filter(None, sections):
        blocks = [section] if sum_heights(section) <= page_height else [[row] for row in section]
        for block in blocks:
            if sum_heights([*pages[-1], *block]) > (page_height if len(pages) > 1 else first_page_height):
                pages.append([])
            pages[-1] += block
        pages[-1].append(TextRow(_SECTION_GAP))
    return pages


def draw_rows(document: PdfDocument, rows: Iterable[TextRow], top_left: Point, width: float) -> None:
    """Draw `rows` downwards from `top_left`. `width` is the length of their rules."""
    x, y = top_left.x, top_left.y
    for row in rows:
        y -= row.height
        for span in row.spans:
            position = Point(x + span.x, y + 0.27 * row.height)
            document.draw_text(span.text, position, span.style, span.align, max_width=span.max_width)
        if row.rule:
            document.stroke_curves([Curve.from_points(Point(x, y), Point(x + width, y))], row.rule)
