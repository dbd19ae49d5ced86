"""The columns of a chart that give its sizes other names, such as UK and EU sizes or stock codes."""

import re
from collections.abc import Collection, Iterator
from itertools import count

from sloper.core.errors import quote
from sloper.core.measurements import split_words
from sloper.core.messages import Message
from sloper.core.size_naming import is_stock_code_header
from sloper.files.charts.layout import ChartLayout
from sloper.files.charts.ranges import parse_range
from sloper.files.charts.size_names import SizeRows, unescape_text
from sloper.files.lookup_pages import NUMBER_TITLE
from sloper.files.tabular.headers import split_unit
from sloper.files.tabular.number_formats import DATE_CONVERSION_HINT, DATE_PATTERN

_REGION = (
    "uk|gb|ie|eu|eur|euro|europe|european|us|usa|ca|can|canada|au|aus|australia|nz|fr|france|french|it|ita|italy|"
    "italian|de|ger|germany|german|es|spain|nl|ch|ru|russia|jp|jpn|japan|cn|china|kr|korea|br|brazil|mx|asia|asian|"
    "int|intl|international|nato|alpha|letter|numeric|jeans|denim|dress|age"
)
_REGION_HEADER = re.compile(rf"(size )?({_REGION})( ({_REGION}|and))*( (size|sizes|sizing|men|women|mens|womens))*")
_LAST_HEADERS = ("share", NUMBER_TITLE.lower())  # of a table of sizes that Sloper writes
_NAME_WORDS = {"size", "sizes", "label", "name"}


def is_region_header(header: str) -> bool:
    """Return whether `header` names a system of sizes, such as "UK", "AU/NZ size" or "US (in)"."""
    text = re.sub(r"\b(\w)\.(?=\w\b)", r"\1", header)  # U.K.
    return bool(_REGION_HEADER.fullmatch(split_unit(text)[0]))


def is_derived_header(header: str) -> bool:
    """Return whether `header` is that of a share, a grade step or a look-up number, which Sloper writes itself."""
    return header.lower() in _LAST_HEADERS or header.endswith("_step")


class LabelColumns:
    """The label columns of `layout`, among those that are neither measurements nor part of the name.

    Attributes:
        headers: The unique header of each label column, by column index.
    """

    def __init__(self, layout: ChartLayout, sizes: SizeRows, measure_columns: Collection[int]) -> None:
        self._layout = layout
        self._sizes = sizes
        # Sloper writes labels between the name and the measurements, whatever their headers and values.
        keys = [header.lower() for header in layout.headers if header]
        is_sloper_table = keys[0] == "size" and keys[-1] in _LAST_HEADERS
        label_end_index = min(measure_columns) if is_sloper_table else 0
        self.headers: dict[int, str] = {}
        for index, header in enumerate(map(unescape_text, layout.headers)):
            if index in (*measure_columns, *sizes.name_columns) or not header or is_derived_header(header):
                continue
            if index < label_end_index or _is_label_column(header, self._get_cells(index)):
                candidates = (f"{header} {number}" if number > 1 else header for number in count(1))
                self.headers[index] = next(item for item in candidates if item not in self.headers.values())

    def iter_labels(self) -> Iterator[dict[str, str]]:
        """Yield each size's labels by header. A label that is merged across rows is filled down, as the name is."""
        labels = dict.fromkeys(self.headers.values(), "")
        for row in map(self._layout.rows.__getitem__, self._sizes.names):
            is_merged = not row[self._sizes.name_columns[0]]
            labels = {
                header: unescape_text(row[index]) or (labels[header] if is_merged else "")
                for index, header in self.headers.items()
            }
            yield labels

    def find_date_warnings(self) -> Iterator[Message]:
        """Yield a warning for each column with a date, which was probably typed as a range such as 8-10."""
        for index, header in self.headers.items():
            if date := next((cell for cell in self._get_cells(index) if re.search(DATE_PATTERN, cell)), None):
                text = f"Check {quote(header)}: the label {quote(date)} is a date."
                yield Message(text, code="invalid_size_name", hint=DATE_CONVERSION_HINT, column=header, value=date)

    def _get_cells(self, column_index: int) -> list[str]:
        """Return each size's cell in the column at `column_index`."""
        return [self._layout.rows[row_index][column_index] for row_index in self._sizes.names]


def _is_label_column(header: str, cells: list[str]) -> bool:
    """Return whether `header` is that of a label, or else whether `cells` are distinct text.

    Numbers under an unknown header may be a measurement, which must be reported as not read.
    """
    if is_region_header(header) or is_stock_code_header(header) or _NAME_WORDS.intersection(split_words(header)):
        return any(cells)
    return len(set(filter(None, cells))) == len(cells) > 1 and not any(map(parse_range, cells))
