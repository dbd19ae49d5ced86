"""Reading a size chart from a file or a data frame."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from sloper.core.chart import SizeChart
from sloper.core.errors import ColumnError, InputError, OptionError
from sloper.core.messages import Option, Text
from sloper.core.spec import UnitSpec
from sloper.core.units import UNITS
from sloper.files.charts.headers import parse_chart_header
from sloper.files.charts.json_format import CHART_FORMAT
from sloper.files.charts.layout import find_layout
from sloper.files.charts.parser import ChartParser
from sloper.files.charts.spec import ChartSpec
from sloper.files.tabular.raw_table import read_raw_tables


def is_json_path(source: object) -> bool:
    """Return whether `source` is a path with the suffix .json."""
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".json"


def read_chart(
    source: object,
    *,
    unit: str = "cm",
    ease: str | Sequence[str] | Mapping[str, str | float] | None = None,
    input_unit: str | Sequence[str] | None = None,
    map: str | Sequence[str] | Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> SizeChart:
    """Read a chart.json, or a table of single values or ranges with a row or a column for each size.

    Args:
        source: A path or a data frame. The options after `unit` apply only to a table.
        unit: The unit of numbers in `ease` that state none.
        ease: For a chart of finished garments, how much larger they are than the body: "chest=12,neck=1".
        input_unit: The unit of a chart that states none: "in", or "in,lb".
        map: The measurement in a column or row that is not recognised: "Brust=chest_girth_cm".
        sheet: The worksheet that holds the chart.
        encoding: The text encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    """
    spec = ChartSpec.from_arguments(locals())
    ease_unit = UNITS[UnitSpec.from_options(unit=unit).unit]
    if is_json_path(source):
        path = Path(str(source))
        if options := [Option(name) for name, default in ChartSpec() if getattr(spec, name) != default]:
            text = Text("{} applies only to a table, but {} is a stored chart.", options[0], path)
            raise OptionError(text, code="conflicting_options", file=path.name)
        return CHART_FORMAT.load(path)
    tables = read_raw_tables(source, spec.sheet, spec.encoding)
    candidates = (find_layout(table, lambda header: bool(parse_chart_header(header, spec.map))) for table in tables)
    if not (layouts := list(filter(None, candidates))):
        hint = Text('Use values such as 96, 94-100 or 101+, or set {@map} to "HEADER=chest_girth".')
        problem = f"{tables[0].name}: no row or column names a measurement and gives its values."
        raise ColumnError(problem, code="no_measurements", hint=hint, file=tables[0].name)
    is_sloper_workbook = layouts[0].sheet_name == "Sizes" and "Share" in layouts[0].headers
    if len(layouts) > 1 and not is_sloper_workbook:
        problem = f"The chart could be in {' or '.join(layout.name for layout in layouts)}."
        raise InputError(problem, code="ambiguous_sheet", hint=Text("Set {@sheet}."), option="sheet")
    return ChartParser(layouts[0], spec, ease_unit).parse_chart()
