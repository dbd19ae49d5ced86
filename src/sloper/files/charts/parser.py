"""Conversion of the text cells of a user's size chart table (`ChartLayout`) to a `SizeChart`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from sloper.core.body import Body
from sloper.core.chart import Size, SizeChart
from sloper.core.errors import ColumnError, InputError, OptionError, format_names, quote
from sloper.core.measurements import get_measurement, normalise_name
from sloper.core.messages import Text, add_prefix
from sloper.core.units import CM, FOOT, INCH, METRE, MM, Unit, parse_quantity, to_base_units
from sloper.files.charts.headers import parse_chart_header
from sloper.files.charts.labels import LabelColumns, is_derived_header
from sloper.files.charts.layout import ChartLayout
from sloper.files.charts.ranges import parse_range
from sloper.files.charts.size_names import find_monotonicity_violations, find_size_rows
from sloper.files.charts.spec import ChartSpec
from sloper.files.charts.values import MeasurementCells
from sloper.files.surveys.column_units import UnitResolver
from sloper.files.surveys.columns import UNIT_FROM_CELLS, ColumnMapping, SourceColumn
from sloper.files.surveys.spec import TableSpec
from sloper.files.tabular.data_table import DataTable


class ChartParser:
    """The parser of one layout. `ease_unit` is the unit of lengths in `spec.ease` that state none."""

    def __init__(self, layout: ChartLayout, spec: ChartSpec, ease_unit: Unit) -> None:
        self._layout = layout
        self._spec = spec
        self._ease_unit = ease_unit
        self._headers = {
            index: header
            for index, text in enumerate(layout.headers)
            if (header := parse_chart_header(text, spec.map)) and any(map(_has_value, layout.get_column(index)))
        }
        if not self._headers:
            text = f"{layout.name}: no measurement has a value such as 96, 94-100 or 101+."
            raise InputError(text, code="no_measurements", file=layout.name)
        self._sizes = find_size_rows(layout, self._headers)
        self._labels = LabelColumns(layout, self._sizes, self._headers)

    def parse_chart(self) -> SizeChart:
        """Return the chart, with notes on how each measurement was read."""
        self._check_options()
        cells_by_name = {cells.measurement.name: cells for cells in self._iter_measurement_cells()}
        values = {name: cells.parse_values() for name, cells in cells_by_name.items()}
        sizes = []
        labels = list(self._labels.iter_labels())
        for index, (row_index, size_name) in enumerate(self._sizes.names.items()):
            body = Body(measurements={name: round(series.body[index], 6) for name, series in values.items()})
            ranges = {
                name: [round(bound, 6) if np.isfinite(bound) else None for bound in series.ranges[index]]
                for name, series in values.items()
                if series.ranges is not None
            }
            share = self._parse_share(row_index)
            sizes.append(Size(name=size_name, body=body, ranges=ranges, share=share, labels=labels[index]))
        units = {cells.unit for cells in cells_by_name.values()}
        display_unit = next((unit for unit in (CM, INCH, MM) if unit in units), CM)
        notes = [cells.format_note(values[name]) for name, cells in cells_by_name.items()]
        notes += [
            *self._format_skipped_notes(),
            *self._labels.find_date_warnings(),
            *find_monotonicity_violations(sizes),
        ]
        return SizeChart.model_validate({"sizes": sizes, "unit": display_unit.name, "notes": notes})

    def _check_options(self) -> None:
        """Raise an error if the `map` or `ease` option names a header or a measurement that the chart lacks."""
        file = self._layout.name
        headers = set(map(normalise_name, self._layout.headers))
        for pair in self._spec.map.items():
            if headers.isdisjoint(map(normalise_name, pair)):
                text = Text("{} has no column or row {}, which {@map} names.", file, quote(pair[0]))
                raise ColumnError(text, code="missing_column", option="map", file=file, column=pair[0])
        for name in self._spec.ease:
            if all(header.name != name for header in self._headers.values()):
                text = Text("{@ease} is set for {}, but {} has no such measurement.", name, file)
                raise OptionError(text, code="unknown_measurement", file=file, measurement=name)

    def _iter_measurement_cells(self) -> Iterator[MeasurementCells]:
        """Yield each measurement's cells, with the unit, half-girth scale and ease that convert them to body values."""
        names = dict.fromkeys(header.name for header in self._headers.values())
        columns = {name: self._select_columns(name) for name in names}
        sources = self._resolve_units({name: next(iter(columns[name].values())) for name in names})
        rows = list(self._sizes.names)
        for name, source in sources.items():
            index = next(iter(columns[name].values()))
            unit = source.unit or MM
            origin = source.unit_source
            if origin == UNIT_FROM_CELLS:
                unit = self._find_cell_unit(index, unit)
            scale = self._headers[index].scale
            ease = self._parse_ease(name, index, unit)
            yield MeasurementCells(self._layout, get_measurement(name), columns[name], rows, unit, origin, scale, ease)

    def _find_cell_unit(self, column_index: int, default: Unit) -> Unit:
        """Return the first unit that a cell states, so that rounding gaps are measured in the printed unit."""
        ranges = filter(None, map(parse_range, self._layout.get_column(column_index)))
        units = (bound[1] for cell in ranges for bound in (cell.high, cell.low) if bound and bound[1])
        unit = next((unit for unit in units if unit.kind == default.kind), default)
        return {FOOT: INCH, METRE: CM}.get(unit, unit)

    def _select_columns(self, name: str) -> dict[str | None, int]:
        """Return the column indices of measurement `name`, keyed by "low", "high" or None (not a column of bounds).

        Columns of body measurements are preferred to those of garment measurements, and then the first unit.
        """
        kinds = {i: (header.is_garment, header.unit) for i, header in self._headers.items() if header.name == name}
        preferred_kind = min(kinds.values(), key=lambda kind: kind[0])
        indices = [index for index, kind in kinds.items() if kind == preferred_kind]
        by_bound = {self._headers[index].bound: index for index in indices}
        file = self._layout.name
        headers = format_names(self._layout.headers[index] for index in indices)
        if len(by_bound) < len(indices):
            text = f"{file}: only one column may hold {name}, but {headers} each match it."
            raise ColumnError(text, code="ambiguous_column", hint="Rename all but one.", file=file, measurement=name)
        if ("low" in by_bound) != ("high" in by_bound):
            text = f"{file}: {headers} gives one end of a range of {name}, but no column gives the other."
            raise ColumnError(text, code="missing_column", file=file, measurement=name)
        return by_bound

    def _resolve_units(self, column_indices: dict[str, int]) -> dict[str, SourceColumn]:
        """Return each measurement's column with its unit resolved as for a survey, from one bound of each range.

        `column_indices` is keyed by measurement name.
        """
        cells = pl.DataFrame({name: self._extract_bounds(i) for name, i in column_indices.items()})
        header_units = {name: self._headers[i].unit for name, i in column_indices.items()}
        headers = tuple(f"{name} {unit.name}" if unit else name for name, unit in header_units.items())
        table = DataTable(self._layout.name, headers, cells, np.arange(cells.height))
        resolver = UnitResolver(ColumnMapping(table, TableSpec()), self._spec.input_unit)
        caption_unit = self._layout.caption_unit
        sources = {}
        for index, (name, i) in enumerate(column_indices.items()):
            source = SourceColumn(index, self._layout.headers[i], header_units[name])
            if not source.unit and caption_unit and caption_unit.kind == get_measurement(name).kind:
                source = replace(source, unit=caption_unit, unit_source="its title")
            sources[name] = resolver.resolve_unit(name, source)
        return sources

    def _extract_bounds(self, column_index: int) -> pl.Series:
        """Return each size's upper bound, or its lower one if that is open, as text with any stated unit."""
        ranges = (parse_range(self._layout.rows[i][column_index]) for i in self._sizes.names)
        bounds = ((cell.high or cell.low) if cell else None for cell in ranges)
        scale = self._headers[column_index].scale
        texts = [f"{scale * bound[0]} {bound[1].name if bound[1] else ''}" if bound else None for bound in bounds]
        return pl.Series(texts, dtype=pl.String)

    def _parse_ease(self, name: str, column_index: int, unit: Unit) -> float:
        """Return the ease (garment minus body) of measurement `name` in base units, from the option or the "Ease" row.

        It defaults to 0, but is required if the column holds garment measurements.
        """
        if name in self._spec.ease:
            try:
                return to_base_units(self._spec.ease[name], self._ease_unit if unit.kind == "length" else unit)
            except OptionError as error:
                raise OptionError(add_prefix(Text("{@ease}: "), error.message), measurement=name) from None
        if (row_index := self._sizes.ease_index) is not None:
            try:
                return to_base_units(self._layout.rows[row_index][column_index] or 0, unit)
            except OptionError as error:
                raise self._layout.make_error(row_index, column_index, error.message, code=error.code) from None
        if self._headers[column_index].is_garment or self._layout.is_garment:
            header = quote(self._layout.headers[column_index])
            text = f"{self._layout.name}: {header} is a finished-garment measurement, so its ease is required."
            hint = Text('Set {@ease} to the garment minus the body measurement, even if 0, as in "{}=10".', name)
            raise ColumnError(text, code="missing_option", hint=hint, option="ease", file=self._layout.name)
        return 0

    def _parse_share(self, row_index: int) -> float | None:
        """Return the size's value in the "share" column that chart.csv has, if it is from 0 to 1."""
        headers = [header.lower() for header in self._layout.headers]
        quantity = parse_quantity(self._layout.rows[row_index][headers.index("share")]) if "share" in headers else None
        return quantity[0] if quantity and 0 <= quantity[0] <= 1 else None

    def _format_skipped_notes(self) -> list[str]:
        """Return notes that list the headers not read as a measurement, and the rows not read as a size."""
        title_indices = (i for i in range(self._sizes.name_columns[0]) if not any(self._layout.get_column(i)))
        used_indices = {*self._headers, *self._sizes.name_columns, *self._labels.headers, *title_indices}
        extra_headers = (header for i, header in enumerate(self._layout.headers) if i not in used_indices)
        headers = [text for text in extra_headers if text and not is_derived_header(text)]
        skipped_names = {"measurement": headers, "size": self._sizes.skipped_names}
        return [f"Not read as a {kind}: {format_names(names)}." for kind, names in skipped_names.items() if names]


def _has_value(cell: str) -> bool:
    """Return whether `cell` is a number or a range with at least one non-zero bound."""
    return (cell_range := parse_range(cell)) is not None and any(bound and bound[0] for bound in cell_range)
