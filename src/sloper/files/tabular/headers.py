"""Parsing a header into a name and an optional unit, and classifying adjacent rows as data, subheaders or units."""

import re
from collections.abc import Iterable

from sloper.core.measurements import find_measurement, normalise_name, split_words
from sloper.core.units import Unit, find_unit, parse_quantity

ID = "id"
SEX = "sex"
_SEX_HEADER = re.compile(r"(biological)?(sex|gender)(sex|gender)?(mf|fm|atbirth)?|mf|fm|malefemale")
_ID_HEADER = re.compile(
    r"(subject|person|participant|employee|customer|staff|respondent|student|member)?id(no|number)?"
    r"|(employee|staff)(no|number)"
)
_QUESTION_PREFIX = re.compile(r"(q ?)?\d+ |(what is )?your |(circumference|girth) of (the |your )?")
_INCH_MARK = re.compile(r"""^([^"″”“]*)(?<!\bin)["″”](?=[)\]]?\s*$)""")
_UNIT_SUFFIX = re.compile(r"(.+?)(cm|mm|in|inches|kg|lbs?)")
_CAPTION_UNIT = re.compile(r"(?i)(?:\bin |[(\[]|\bunits?\W+)(cm|mm|inch(?:es)?|centimet\w+|millimet\w+|in(?=[)\]]|$))")


def split_unit(header: str) -> tuple[str, Unit | None]:
    """Return the name and unit in `header`: "Chest (cm)", "chest_cm" and "Chest in cm" all give ("chest", CM).

    A header with two units, such as "Height (ft/in)" or "Chest (in/cm)", gives None: each cell states its unit.
    """
    words = split_words(_INCH_MARK.sub(r"\1 in", header))
    unit = find_unit(words[-1]) if len(words) > 1 else None
    if not unit:
        return " ".join(words), None
    name = words[:-2] if len(words) > 3 and words[-2] in ("and", "or") else words[:-1]
    ends_in_preposition = name[-1] == "in" and not re.search(r"(?i)\bin\s*/", header)
    other_unit = find_unit(name[-1]) if len(name) > 1 and not ends_in_preposition else None
    has_two_units = other_unit and other_unit.kind == unit.kind and other_unit is not unit
    name = name[:-1] if has_two_units else words[:-1]
    return " ".join(name[:-1] if len(name) > 1 and name[-1] == "in" else name), None if has_two_units else unit


def parse_header(header: str) -> tuple[str | None, Unit | None]:
    """Return the canonical name of the column (a measurement, `ID`, `SEX` or None) and the unit in `header`."""
    if _SEX_HEADER.fullmatch(normalise_name(re.split(r"(?<=\w)\s*[(\[]", header)[0])):
        return SEX, None
    if _ID_HEADER.fullmatch(normalise_name(header)):
        return ID, None
    name, unit = split_unit(header)
    measurement = find_measurement(name)
    if measurement is None or (unit and unit.kind != measurement.kind):
        return None, unit
    return measurement.name, unit


def parse_header_leniently(header: str) -> tuple[str | None, Unit | None]:
    """Return `parse_header(header)`, also accepting a form's question, such as "2. Your height", and "heightcm"."""
    strict_result = parse_header(header)
    if strict_result[0]:
        return strict_result
    text = " ".join(split_words(header))
    while match := _QUESTION_PREFIX.match(text):
        text = text[match.end() :]
    match = _UNIT_SUFFIX.fullmatch(text)
    results = map(parse_header, (text, f"{match[1]} {match[2]}" if match else ""))
    return next((result for result in results if result[0]), strict_result)


def find_unit_in_captions(captions: Iterable[str]) -> Unit | None:
    """Return the length unit stated in `captions` (titles and footnotes), or None unless there is exactly one."""
    units = {find_unit(word) for caption in captions for word in _CAPTION_UNIT.findall(caption)}
    return units.pop() if len(units) == 1 else None


def is_data_row(rows: list[list[str]], index: int) -> bool:
    """Return whether `rows[index]` has a number directly above another number, where a header would have a name."""
    pairs = zip(rows[index], rows[min(index + 1, len(rows) - 1)], strict=True)
    return any(parse_quantity(cell) and parse_quantity(below) for cell, below in pairs)


def is_subheader_row(upper: list[str], lower: list[str]) -> bool:
    """Return whether `upper` and `lower` are one header with merged cells.

    Merged cells leave "Name" in the upper row above a blank, and "Girths" above both "Chest" and "Waist".
    """
    fill_patterns = {(bool(above), bool(below)) for above, below in zip(upper, lower, strict=True)}
    is_text = not any(map(parse_quantity, (*upper, *lower))) and not is_unit_row(lower)
    return is_text and sum(map(bool, upper)) > 1 and {(True, False), (False, True)} <= fill_patterns


def _parse_unit_cell(cell: str) -> Unit | None:
    """Return the unit in a cell that holds only a unit, such as "cm", "(cm)" or "in cm", or else None."""
    return find_unit(cell.strip("()[]").lower().removeprefix("in "))


def merge_unit_row(headers: list[str], units: list[str]) -> list[str]:
    """Return `headers` with `units` appended. A merged header, as above "ft" and "in", is repeated for each unit."""
    merged_headers = []
    spanning_header = ""
    for header, cell in zip(headers, units, strict=True):
        unit = _parse_unit_cell(cell)
        spanning_header = header or (spanning_header if unit else "")
        is_stated = unit is split_unit(spanning_header)[1]
        merged_headers.append(f"{spanning_header} ({unit.name})".strip() if unit and not is_stated else spanning_header)
    return merged_headers


def is_unit_row(cells: list[str]) -> bool:
    """Return whether `cells` contain a unit and no number. "M" is not metres here: it means male or medium."""
    return any(_parse_unit_cell(cell) and cell != "M" for cell in cells) and not any(map(parse_quantity, cells))


def has_only_units(cells: list[str]) -> bool:
    """Return whether `cells` are two or more units and nothing else. Any other row above a header is a title."""
    texts = list(filter(None, cells))
    return len(texts) > 1 and all(map(_parse_unit_cell, texts)) and "M" not in texts
