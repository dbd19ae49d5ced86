"""Converting a survey to a data frame, and writing data frames as CSV, TSV, Excel or Parquet."""

import codecs
import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import BinaryIO

import numpy as np
import polars as pl
import polars.selectors as cs

from sloper.core.errors import OutputError
from sloper.core.measurements import get_measurement
from sloper.core.survey import NOT_STATED, Survey
from sloper.core.units import get_display_unit
from sloper.files.csv_writer import FORMULA_PREFIXES

DECIMAL_PLACES = {"cm": 1, "mm": 0, "in": 2, "kg": 1, "years": 2}  # finer than the resolution of a tape or a scale
_MAX_WORKBOOK_ROWS = 1_048_575
_FORMULA_PATTERN = "^[" + "".join(f"\\x{ord(prefix):02x}" for prefix in FORMULA_PREFIXES) + "]"
_MAX_COLUMN_PIXELS = 300

TableWriter = Callable[[Iterable[pl.DataFrame], BinaryIO], None]  # writes the chunks of one table to a file


def build_survey_frame(survey: Survey, length_unit: str) -> pl.DataFrame:
    """Return the ids, labels, rounded measurements and any unequal weights of `survey`, lengths in `length_unit`."""
    ids = np.arange(1, len(survey) + 1) if survey.ids is None else survey.ids
    columns = {"id": pl.Series(ids)}
    for name, labels in survey.labels.items():
        columns[name] = pl.Series(labels.names).replace(NOT_STATED, None).gather(labels.codes)
    for name, cells in survey.columns.items():
        unit = get_display_unit(get_measurement(name).kind, length_unit)
        values = pl.Series(np.round(cells / unit.factor, DECIMAL_PLACES[unit.name]), nan_to_null=True)
        is_integer = unit.name in ("mm", "years") and (values == values.round()).all()
        columns[name if name == "age" else f"{name}_{unit.name}"] = values.cast(pl.Int32) if is_integer else values
    if np.ptp(survey.weights):
        columns["sampling_weight"] = pl.Series(survey.weights)
    return pl.DataFrame(columns)


def _write_delimited(chunks: Iterable[pl.DataFrame], file: BinaryIO, separator: str) -> None:
    """Write UTF-8 with formulas escaped. Non-ASCII output gets a byte-order mark (BOM), which spreadsheets need."""
    is_ascii = True
    has_bom = False
    for index, frame in enumerate(map(_stringify_complex_columns, chunks)):
        safe_frame = pl.DataFrame([_escape_formulas(cells) for cells in frame])
        safe_frame = safe_frame.rename(lambda name: f"'{name}" if name.startswith(FORMULA_PREFIXES) else name)
        texts = (pl.Series(frame.columns), *map(_get_strings, frame))
        is_ascii = is_ascii and all((text.str.len_bytes() == text.str.len_chars()).all() for text in texts)
        if index == 0:
            has_bom = not is_ascii
        safe_frame.write_csv(file, separator=separator, include_header=index == 0, include_bom=has_bom and index == 0)
    if not is_ascii and not has_bom:
        _prepend_bom(file)


def _prepend_bom(file: BinaryIO) -> None:
    """Rewrite `file` with a BOM, for when the first non-ASCII character was in a later chunk."""
    file.flush()
    with Path(file.name).open("rb") as original, TemporaryFile(dir=Path(file.name).parent) as copy:
        shutil.copyfileobj(original, copy)
        copy.seek(0)
        file.seek(0)
        file.write(codecs.BOM_UTF8)
        shutil.copyfileobj(copy, file)


def _stringify_complex_columns(frame: pl.DataFrame) -> pl.DataFrame:
    """Convert the lists, bytes, durations, dates and categoricals that Parquet input may contain to strings."""
    return frame.with_columns(
        pl.Series(cells.name, [None if cell is None else str(cell) for cell in cells.to_list()], pl.String)
        for cells in frame.select(cs.nested() | cs.binary() | cs.temporal() | cs.object() | cs.categorical())
    )


def _get_strings(cells: pl.Series) -> pl.Series:
    """Return every string that `cells` can contain: none for a numeric column, and the categories for an `Enum`."""
    if isinstance(cells.dtype, pl.Enum):
        return cells.dtype.categories
    return cells if cells.dtype == pl.String else pl.Series(dtype=pl.String)


def _escape_formulas(cells: pl.Series) -> pl.Series:
    """Prefix formulas with an apostrophe. Negative numbers are exempt, so that they can be read back."""
    if not _get_strings(cells).str.contains(_FORMULA_PATTERN).any():
        return cells
    text = cells.cast(pl.String)
    is_formula = text.str.contains(_FORMULA_PATTERN) & ~text.str.contains(r"^-\d+([.,]\d+)?$")
    return pl.select(pl.when(is_formula).then("'" + text).otherwise(text)).to_series().alias(cells.name)


def _write_workbook(chunks: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """Write `chunks` to `file` as one XLSX worksheet, "People". Raise an `OutputError` above Excel's row limit."""
    import xlsxwriter

    frames = []
    for chunk in chunks:
        frames.append(_stringify_complex_columns(chunk).cast({cs.enum(): pl.String}))
        if (row_count := sum(map(len, frames))) > _MAX_WORKBOOK_ROWS:
            text = f"A workbook can hold at most {_MAX_WORKBOOK_ROWS:,} rows, got at least {row_count:,}."
            raise OutputError(text, code="limit_exceeded", hint="Write .csv or .parquet instead.")
    with xlsxwriter.Workbook(file, {"strings_to_formulas": False, "strings_to_urls": False}) as workbook:
        frame = pl.concat(frames)
        sheet = workbook.add_worksheet("People")
        sheet.write_row(0, 0, frame.columns, workbook.add_format({"bold": True}))
        for row_index, row in enumerate(frame.fill_nan(None).iter_rows(), 1):
            sheet.write_row(row_index, 0, row)
        sheet.autofilter(0, 0, frame.height, frame.width - 1)
        sheet.freeze_panes(1, 1)
        sheet.autofit(_MAX_COLUMN_PIXELS)


def _write_parquet(chunks: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """Spool the chunks to temporary files next to `file` and merge them, so that memory use stays bounded."""
    parent = Path(file.name).parent if isinstance(getattr(file, "name", None), str) else None
    with TemporaryDirectory(dir=parent) as directory:
        paths: list[Path] = []
        for chunk in chunks:
            paths.append(Path(directory, f"{len(paths)}.parquet"))
            chunk.cast({cs.enum(): pl.String}).write_parquet(paths[-1], compression="lz4")
        pl.scan_parquet(paths, glob=False).sink_parquet(file)


TABLE_WRITERS: dict[str, TableWriter] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
}
