"""The options for reading a table of people."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from sloper.core.errors import OptionError
from sloper.core.messages import Text
from sloper.core.spec import CommaList, KeyValuePairs, SexOption, Spec, StringList, split_commas
from sloper.core.units import parse_unit


def _validate_input_units(names: tuple[str, ...]) -> tuple[str, ...]:
    """Return the canonical names of the units `names`. Raise an `OptionError` if two have the same dimension."""
    units = [parse_unit(name) for name in names]
    if len({unit.kind for unit in units}) < len(units):
        text = f"expected at most one unit of length and one of weight, got {', '.join(names)}."
        raise OptionError(text, code="duplicate_value", value=names, hint=Text("For one column, use {@column_unit}."))
    return tuple(unit.name for unit in units)


InputUnits = Annotated[CommaList, AfterValidator(_validate_input_units)]
_UnitName = Annotated[str, AfterValidator(lambda name: parse_unit(name).name)]


class TableSpec(Spec):
    """How to read any table of people."""

    map: KeyValuePairs[str] = {}
    """What a column holds: "Brust=chest_girth", with its unit "Brust=chest_girth_cm", or "Nr=id" or "M/W=sex".
    Here and in `ignore` and `column_unit`, name a column by its header or its position: "#3" is the third."""

    ignore: StringList = ()
    """A column not to read: "Height", or "#3". Repeatable."""

    column_unit: KeyValuePairs[_UnitName] = {}
    """A column's unit, overriding its header: "Chest=in", or "#3=lb". A unit in a cell still takes precedence."""

    input_unit: InputUnits = ()
    """The unit of columns that state none: "in", or "in,lb"."""

    sex: Annotated[tuple[SexOption, ...], BeforeValidator(split_commas)] = ()
    """The sex of everyone in a file with no sex column: one value, or one for each file."""

    sex_codes: KeyValuePairs[SexOption] = {}
    """The meaning of the codes in the sex column: "1=male,2=female"."""

    sheet: str | None = None
    """The sheet of a workbook to read."""

    encoding: str | None = None
    """The code page of text that is not UTF-8, UTF-16 or Windows-1252."""

    @property
    def column_selectors(self) -> tuple[str, ...]:
        """The headers and positions that the options refer to."""
        return (*self.map, *self.ignore, *self.column_unit)


class SurveySpec(TableSpec):
    """How to read, combine, filter and weight the files of a survey."""

    where: StringList = ()
    """Use only people who meet a condition: "sex=female", "age>=18", "age=18..40", "Branch=Army|Navy". Repeatable."""

    weight_by: str | None = None
    """The column of sampling weights."""

    join_on: str | None = None
    """Join the files on this column. By default files are pooled, or joined if they share only an id."""

    skip_invalid: bool = False
    """Exclude and count rows with an out-of-range or unreadable value, instead of stopping."""


@dataclass(frozen=True)
class ColumnSelection:
    """The columns to read from each file. No other column is parsed, so no other can cause an error."""

    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()  # measurements that the files may lack
    incidental: tuple[str, ...] = ()  # optional measurements whose errors are ignored
    label_headers: tuple[str, ...] = ()
    requires_sex: bool = False
    all_measurements: bool = False
    all_labels: bool = False
    keep_all_rows: bool = False  # a row with only a name is a person, not a note
    lenient: bool = False  # record the error of an unreadable column instead of raising it

    @property
    def measures(self) -> tuple[str, ...]:
        """The required and optional measurements."""
        return self.required + self.optional
