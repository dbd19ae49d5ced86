"""Drawing of strokes and text in a PDF, in mm with y up."""

from collections.abc import Iterable, Iterator, Sequence
from colorsys import hls_to_rgb
from contextlib import contextmanager
from functools import cache, lru_cache
from io import BytesIO
from math import inf, radians
from typing import NamedTuple

from reportlab.lib.colors import HexColor
from reportlab.lib.units import mm
from reportlab.pdfbase.pdfdoc import PDFZCompress
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from sloper.core.geometry import ORIGIN, Curve, Point
from sloper.files.patterns.drawing import PENS, Pen, PieceDrawing
from sloper.files.patterns.text_layout import PlacedText
from sloper.reports.pdf.text_shaping import filter_drawable, shape_text

BLACK, MUTED, ACCENT, TINT, RULE = "#000000", "#566270", "#1f3a5f", "#eef3f9", "#b9c2cd"
PLACEHOLDER = "_" * 12  # replaces text that no font covers, and can be filled in by hand
LEFT, CENTRE, RIGHT = 0, 0.5, 1
_PDF_VERSION = (1, 6)  # the first with the PrintScaling viewer preference
_HUE_STEP = 0.618  # the inverse golden ratio, which keeps any number of hues apart


class TextStyle(NamedTuple):
    """The font size in mm, the weight and the colour of a text."""

    size: float
    bold: bool = False
    colour: str = BLACK

    @property
    def font(self) -> str:
        """The name of the standard PDF font."""
        return "Helvetica-Bold" if self.bold else "Helvetica"

    def measure_width(self, text: str) -> float:
        """Return the width of `text` in mm."""
        return _measure_width(text, self.font, self.size)


@lru_cache(maxsize=4096)  # wrapping, table layout and drawing measure the same text, on every page
def _measure_width(text: str, font: str, font_size: float) -> float:
    """Return the width of `text` in the unit of `font_size`. `font` applies only to Windows-1252 text."""
    text = drop_missing_glyphs(text)
    return stringWidth(text, font, font_size) if _is_cp1252(text) else shape_text(text).width * font_size


def drop_missing_glyphs(text: str) -> str:
    """Return `text` without the symbols that no font covers, or `PLACEHOLDER` if a letter is not covered."""
    return text if _is_cp1252(text) else filter_drawable(text) or PLACEHOLDER


def _is_cp1252(text: str) -> bool:
    """Return whether the standard PDF fonts, which every viewer has, cover `text`."""
    return text.isascii() or len(text.encode("cp1252", "ignore")) == len(text)


def pick_colour(index: int, lightness: float) -> str:
    """Return colour `index` of an unbounded palette in which consecutive hues are far apart, as #rrggbb."""
    channels = hls_to_rgb(index * _HUE_STEP % 1, lightness, 0.85)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def make_rectangle(corner: Point, size: Point) -> Curve:
    """Return a closed rectangle whose lower left corner is `corner`."""
    return Curve.from_points(ORIGIN, Point(size.x, 0), size, Point(0, size.y), ORIGIN).translated(corner)


class PdfDocument:
    """A PDF under construction. The same drawing always gives the same bytes."""

    def __init__(self, title: str) -> None:
        self._buffer = BytesIO()
        self._layers: list[str] = []
        self._canvas = Canvas(self._buffer, invariant=True, pageCompression=False, lang="en", pdfVersion=_PDF_VERSION)
        self._canvas._doc.defaultStreamFilters = [PDFZCompress]  # pageCompression would add a slow ASCII85 filter
        self._canvas.setTitle(title)
        self._canvas.setCreator("Sloper")
        self._canvas.setAuthor("")
        self._canvas.setSubject("A sewing pattern, to be printed at its actual size")
        self._canvas.setViewerPreference("PrintScaling", "None")

    def to_bytes(self) -> bytes:
        """Finish the document and return its content."""
        self._canvas.save()
        return _add_layers(self._buffer.getvalue(), self._layers) if self._layers else self._buffer.getvalue()

    @contextmanager
    def open_layer(self, name: str) -> Iterator[None]:
        """Put what the context draws on the layer `name`, which a viewer can hide."""
        if name not in self._layers:
            self._layers.append(name)
        self._canvas.addLiteral(f"/OC /Layer{self._layers.index(name)} BDC")
        yield
        self._canvas.addLiteral("EMC")

    @contextmanager
    def open_page(self, paper_size: Point, area: Point, bookmark: str) -> Iterator[None]:
        """Add a page whose origin is the lower left corner of a centred rectangle of size `area`."""
        margin = (paper_size - area) * 0.5
        key = f"page{self._canvas.getPageNumber()}"
        self._canvas.setPageSize((paper_size.x * mm, paper_size.y * mm))
        self._canvas.bookmarkPage(key)
        self._canvas.addOutlineEntry(bookmark, key)
        self._canvas.transform(mm, 0, 0, mm, margin.x * mm, margin.y * mm)
        self._canvas.setLineJoin(1)
        yield
        self._canvas.showPage()

    @contextmanager
    def apply_transform(self, offset: Point, scale: float = 1, clip: Curve | None = None) -> Iterator[None]:
        """Scale what the context draws, then translate it by `offset`, then clip it to `clip`."""
        self._canvas.saveState()
        if clip:
            self._canvas.addLiteral(f"{_format_path(clip)} W n")
        self._canvas.transform(scale, 0, 0, scale, offset.x, offset.y)
        yield
        self._canvas.restoreState()

    def stroke_curves(self, curves: Iterable[Curve], pen: Pen, pen_scale: float = 1) -> None:
        """Stroke `curves`, with the pen's width and dashes multiplied by `pen_scale`."""
        if path := " ".join(map(_format_path, curves)):
            dashes = " ".join(f"{length * pen_scale:g}" for length in pen.dashes)
            self._canvas.addLiteral(f"{_format_rgb(pen.colour)} RG {pen.width * pen_scale:g} w [{dashes}] 0 d {path} S")

    def fill_outline(self, outline: Curve, colour: str) -> None:
        """Fill the interior of `outline`."""
        self._canvas.addLiteral(f"{_format_rgb(colour)} rg {_format_path(outline)} f")

    def draw_text(
        self, text: str, origin: Point, style: TextStyle, align: float = LEFT, angle: float = 0, max_width: float = inf
    ) -> None:
        """Draw `text` on a baseline through `origin` at `angle` degrees, condensed if it exceeds `max_width`."""
        text = drop_missing_glyphs(text)
        if not (width := style.measure_width(text)):
            return
        direction = Point(1, 0).rotated(radians(angle))
        x_axis = direction * min(1, (max_width or width) / width)
        vectors = (x_axis * style.size, direction.left * style.size, origin - x_axis * (align * width))
        matrix = " ".join(f"{vector.x:.3f} {vector.y:.3f}" for vector in vectors)
        self._canvas.addLiteral(f"q {matrix} cm {_format_rgb(style.colour)} rg")
        font = self._canvas._doc.getInternalFontName(style.font)
        if _is_cp1252(text):
            self._canvas.addLiteral(f"BT {font} 1 Tf <{text.encode('cp1252').hex()}> Tj ET Q")
        else:  # an invisible glyph carries the ActualText, so that the outlines can be searched and copied
            glyph = f"BT {font} 1 Tf 3 Tr (x) Tj ET"
            self._canvas.addLiteral(f"/Span <</ActualText <FEFF{text.encode('utf-16-be').hex()}>>> BDC {glyph} EMC")
            self._canvas.addLiteral(f"{shape_text(text).path} f Q")

    def define_pieces(self, pieces: Iterable[PieceDrawing], pen_scale: float = 1) -> None:
        """Store each of `pieces` once as a form XObject, for any number of pages to draw."""
        for index, piece in enumerate(pieces):
            low, high = piece.cut_line.xy.min(axis=0) - 10, piece.cut_line.xy.max(axis=0) + 10
            self._canvas.beginForm(f"piece{index}", *low.tolist(), *high.tolist())
            for stroke in piece.strokes:
                self.stroke_curves([stroke.curve], PENS[stroke.kind], pen_scale)
            self.draw_labels(piece.texts)
            self._canvas.endForm()

    def draw_pieces(self, indices: Iterable[int]) -> None:
        """Draw the pieces that `define_pieces` stored at `indices`."""
        for index in indices:
            self._canvas.doForm(f"piece{index}")

    def draw_labels(self, texts: Iterable[PlacedText]) -> None:
        """Draw each text within the width reserved for it."""
        for text in texts:
            colour = PENS["sew" if text.kind == "level" else "cut"].colour
            style = TextStyle(text.font_size, text.kind == "title", colour)
            self.draw_text(text.text, text.position, style, CENTRE, text.angle, text.width)


def _format_path(curve: Curve) -> str:
    """Return the PDF path operators for `curve`, closed if it ends at its start."""
    points = [f"{x:.2f} {y:.2f}" for x, y in curve.xy.tolist()]
    return f"{points[0]} m {' l '.join(points[1:])} l{' h' if points[0] == points[-1] else ''}"


@cache
def _format_rgb(colour: str) -> str:
    """Return the #rrggbb `colour` as three PDF operands from 0 to 1."""
    return " ".join(f"{channel:.3g}" for channel in HexColor(colour).rgb())


def _add_layers(document: bytes, names: Sequence[str]) -> bytes:
    """Return `document` with a layer (optional content group) for each of `names`, since reportlab cannot declare one.

    The page content already refers to them as /Layer0, /Layer1 and so on.
    """
    from pikepdf import Array, Dictionary, Name, Pdf, String

    buffer = BytesIO()
    with Pdf.open(BytesIO(document)) as pdf:
        layers = [pdf.make_indirect(Dictionary(Type=Name.OCG, Name=String(name))) for name in names]
        pdf.Root.OCProperties = Dictionary(OCGs=Array(layers), D=Dictionary(Order=Array(layers), ON=Array(layers)))
        pdf.Root.PageMode = Name.UseOC
        for page in pdf.pages:
            page.Resources.Properties = Dictionary({f"/Layer{i}": layer for i, layer in enumerate(layers)})
        pdf.save(buffer, deterministic_id=True)
    return buffer.getvalue()
