"""The rule by which a chart's sizes were named, and the comparison of size names."""

import re
import unicodedata

from sloper.core.measurements import split_words
from sloper.core.records import ByName, MeasureName, Record

_STOCK_CODE_HEADER = re.compile(
    r"(.* )?(code|sku|nsn|ean|upc|gtin|barcode|ref|reference|id|no|number)( .*)?|article|item|part|style"
)


class SizeNaming(Record):
    """A naming scheme, stored so that sizes added later get consistent names."""

    scheme: str
    coded_measures: tuple[MeasureName, ...] = ()  # written in the scheme's own form, such as "41 x 89" or "L Long"
    appended_measures: tuple[MeasureName, ...] = ()  # written after that by value, such as "chest 106"
    house_names: ByName[float] = {}  # each name of a house list, with its value of the coded measurement in mm


def normalise_size_name(name: str) -> str:
    """Return `name` without case or whitespace. Punctuation is kept, because 15.5 is not 155."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_stock_code_header(header: str) -> bool:
    """Return whether `header` is that of a column of identifiers, such as "SKU" or "Item no."."""
    return bool(_STOCK_CODE_HEADER.fullmatch(" ".join(split_words(header))))
