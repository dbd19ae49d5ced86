"""Diagnosing why a column is missing."""

from collections.abc import Sequence
from functools import partial

from sloper.core.errors import ColumnError, format_names, quote, suggest_name
from sloper.core.measurements import MEASUREMENTS, find_measurement, split_words
from sloper.core.messages import Text
from sloper.files.surveys.columns import ColumnMapping
from sloper.files.tabular.headers import parse_header

_SHORT_NAMES = [prefix for name in MEASUREMENTS if find_measurement(prefix := name.rpartition("_")[0])]


def make_missing_column_error(name: str, mappings: Sequence[ColumnMapping], is_measurement: bool = True) -> ColumnError:
    """Return the error for a column that no table in `mappings` has, with the most likely cause and remedy.

    `name` is a header unless `is_measurement`. An empty measurement name means that no measurement was recognized.
    """
    files = " and ".join(columns.table.name for columns in mappings)
    headers = [header for columns in mappings for header in columns.table.headers if header]
    subject = {"measurement" if is_measurement else "column": name} if name else {}
    make_error = partial(ColumnError, code="missing_column", file=files, **subject)
    header_list = f" The columns are {format_names(headers)}."
    if headers[:1] == ["#1"]:
        hint = Text('Add one, or name the columns by position: set {@map} to "#2=stature", for example.')
        return make_error(f"{files} has no header.", code="missing_header", hint=hint)
    if len(headers) == 1 and sum(bool(parse_header(word)[0]) for word in headers[0].split()) > 1:
        hint = Text("Separate its cells with commas, semicolons or tabs.")
        return make_error(f"{files} has only one column.", code="missing_separator", hint=hint)
    if not is_measurement:
        return make_error(f"{files}: no column is called {quote(name)}.{suggest_name(name, headers) or header_list}")
    hint = Text('Set {@map} to "COLUMN={}".', name or "chest_girth")
    if not name:
        return make_error(f"{files}: no column is a known measurement.{header_list}", hint=hint)
    text = f"{files}: no column is {name}."
    if name == "waist_girth" and any(columns.find_first("abdomen_girth") for columns in mappings):
        hint = Text("Give abdomen_girth a tolerance in {@fit}, or change {@measures}.")
        return make_error(f"{text} Its abdomen_girth is taken at the navel, not the natural waist.", hint=hint)
    for header in headers:
        *words, last_word = split_words(header) or [""]
        if (measurement := find_measurement(" ".join(words))) and measurement.name == name:
            text += f" {quote(header)} is similar, but {quote(last_word)} is not a known unit of {measurement.kind}."
            hint = Text("If it is the right column, set {@map} with its unit, as in {}.", quote(f"{header}={name}_cm"))
            return make_error(text, code="unknown_unit", hint=hint, column=header, value=last_word)
    suggestion = suggest_name(name, headers if name in MEASUREMENTS else [*MEASUREMENTS, *_SHORT_NAMES, *headers])
    return make_error(text + (suggestion or header_list), hint=hint)
