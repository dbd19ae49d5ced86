"""A pattern's summary tables, materials list and warnings, in the pattern's display unit."""

from collections.abc import Iterator
from fractions import Fraction
from math import ceil

from sloper.core.measurements import get_measurement
from sloper.core.messages import Message
from sloper.core.pattern import Notion, OpeningCheck, Pattern
from sloper.core.units import INCH, METRE, UNITS, YARD, Unit, get_display_unit
from sloper.drafting.cutouts import cache_last_pattern
from sloper.drafting.layout import compute_fabric_requirements
from sloper.files.patterns import formatting
from sloper.files.patterns.formatting import clean_text, format_key, format_material, format_title
from sloper.files.report_table import ReportColumn, ReportTable

_PURCHASE_INCREMENT_MM = 50
_get_fabric_requirements = cache_last_pattern(compute_fabric_requirements)


def build_finished_table(pattern: Pattern) -> ReportTable:
    """Return the table of finished garment measurements."""
    unit = UNITS[pattern.unit]
    rows = [[format_title(name), _format_quantity(value, unit)] for name, value in pattern.finished.items()]
    note = "Sewn, unstretched and unwashed. Girths go all the way round."
    return ReportTable("Finished measurements", note, [ReportColumn("Where", "text"), ReportColumn("Garment")], rows)


def build_pattern_body_table(pattern: Pattern) -> ReportTable:
    """Return the table of body measurements, with a column of intervals if the pattern has any."""
    columns = [ReportColumn("Measurement", "text"), ReportColumn("Body"), ReportColumn("Source", "text")]
    if pattern.intervals:
        columns.append(ReportColumn("90% interval"))
    rows = []
    for name, value in pattern.body.measurements.items():
        unit = get_display_unit(get_measurement(name).kind, pattern.unit)
        interval = " to ".join(_format_number(bound, unit) for bound in pattern.intervals.get(name, ()))
        source = "estimated" if name in pattern.body.estimated else "measured"
        rows.append([format_title(name), _format_quantity(value, unit), source, interval][: len(columns)])
    return ReportTable("Drafted for this body", "", columns, rows)


def build_cutting_table(pattern: Pattern) -> ReportTable:
    """Return the cutting list: each piece's quantity, material and allowances."""
    rows = []
    for name, piece in pattern.pieces.items():
        allowances = formatting.format_allowances(piece, pattern.unit)
        quantity = formatting.format_cut_quantity(piece)
        rows.append([format_title(name), quantity, format_material(piece.material), allowances])
    columns = [ReportColumn(title, "text") for title in ("Piece", "How many", "Material", "Allowances included")]
    return ReportTable("Cutting list", "Every piece is drawn whole: none is cut on a fold.", columns, rows)


def format_materials(pattern: Pattern) -> Iterator[str]:
    """Yield a sentence for each fabric and notion to buy, then the fabric, ease and alterations of the draft."""
    unit = UNITS[pattern.unit]
    for requirement in _get_fabric_requirements(pattern):
        material = format_title(format_material(requirement.material))
        length = _format_purchase_length(requirement.length, unit)
        width = unit.format(requirement.width, 0)
        if requirement.oversize_pieces:
            pieces = " and the ".join(map(format_key, requirement.oversize_pieces))
            yield f"{material}: {length}, but wider than {width}, which cannot hold the {pieces}."
        else:
            yield f"{material}: {length}, {width} wide, cut in one layer with no nap."
    yield from (_format_notion(notion, unit) for notion in pattern.notions)
    if fabric := pattern.fabric:
        shrinks = fabric.round.shrinkage or fabric.along.shrinkage
        shrinkage_note = " Its shrinkage is allowed for: cut it unwashed." if shrinks else ""
        yield f"Drafted for: {clean_text(fabric.name)}.{shrinkage_note}"
    if pattern.ease:
        amounts = (f"{ease + 0.0:+.1%} {format_key(direction)}" for direction, ease in pattern.ease.items())
        yield f"Ease: {', '.join(amounts)}."
    if pattern.alterations:
        amounts = (
            f"{format_key(name)} {'+' if amount > 0 else ''}{formatting.format_pattern_length(amount, unit)}"
            for name, amount in pattern.alterations.items()
        )
        yield f"Altered: {', '.join(amounts)}."


def format_pull_on_checks(pattern: Pattern) -> Iterator[str]:
    """Yield a sentence for each opening, stating whether it passes over the body."""
    return map(_format_opening_check, pattern.checks)


def format_pattern_warnings(pattern: Pattern) -> Iterator[Message]:
    """Yield a warning for each failed opening check, for imprecise estimates, and for each of the pattern's notes."""
    for check in pattern.checks:
        if not check.passes:
            hint = "Let it out, or choose a cloth with more stretch." if check.most_strain else "Let it out."
            yield Message(_format_opening_check(check), code="opening_too_small", hint=hint, opening=check.opening)
    if names := [format_key(name) for name in pattern.measure_first]:
        subject = "Its estimate is" if len(names) == 1 else "Their estimates are"
        text = f"Measure before cutting: {', '.join(names)}. {subject} too uncertain to cut from."
        yield Message(text, code="measure_first", measurements=tuple(pattern.measure_first))
    for note in pattern.notes:
        text = clean_text(note)
        yield note if isinstance(note, Message) and text == note else Message(text, code="pattern_note")


def _format_opening_check(check: OpeningCheck) -> str:
    """Return a sentence on whether a garment opening passes over a body part, with the stretch or the margin."""
    opening = format_key(check.opening)
    body_part = format_key(check.passes_over)
    if not check.most_strain:  # a woven fabric
        if check.passes:
            return f"The {opening} goes round the {body_part}, with {abs(1 / (1 + check.strain) - 1):.0%} to spare."
        return f"The {opening} will not go round the {body_part}, which is {check.strain:.1%} larger."
    strain = f"{check.strain:.0%}, and the cloth allows {check.most_strain:.0%}"
    if not check.passes:
        return f"The {opening} will not pass over the {body_part}: it would have to stretch {strain}."
    if check.strain > 0:
        return f"The {opening} passes over the {body_part}: it stretches {strain}."
    return f"The {opening} passes over the {body_part} without stretching."


def _format_number(value: float, unit: Unit) -> str:
    """Return `value`, given in base units, as a number in `unit`: whole mm or years, otherwise one decimal."""
    return f"{value / unit.factor:.{0 if unit.name in ('mm', 'years') else 1}f}"


def _format_quantity(value: float, unit: Unit) -> str:
    """Return `value`, given in base units, in `unit` with the unit's name, as in "92.5 cm"."""
    return f"{_format_number(value, unit)} {unit.name}"


def _format_purchase_length(length: float, unit: Unit) -> str:
    """Return `length` rounded up to the increment that shops sell: 1/8 yd or 5 cm."""
    if unit == INCH:
        return f"{formatting.format_fraction(Fraction(ceil(8 * length / YARD.factor), 8))} yd"
    return METRE.format(ceil(length / _PURCHASE_INCREMENT_MM) * _PURCHASE_INCREMENT_MM)


def _format_notion(notion: Notion, unit: Unit) -> str:
    """Return a materials-list line for a notion (elastic, buttons), as in "Elastic: 70.0 cm, 1 cm wide"."""
    length = _format_quantity(notion.length, unit) if notion.length else ""
    amount = f"{notion.count} × {length}" if length and notion.count > 1 else length or str(notion.count)
    width = f", {formatting.format_pattern_length(notion.width, unit)} wide" if notion.width else ""
    return f"{format_title(notion.name)}: {amount}{width}."
