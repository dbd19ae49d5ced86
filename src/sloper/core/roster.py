"""A list of individuals to estimate, size or draft for."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sloper.core.arrays import Ints
from sloper.core.errors import quote
from sloper.core.survey import Survey


@dataclass(frozen=True, eq=False, repr=False)
class Roster:
    """The people of a file. Unlike a survey it excludes no row, and keeps the other columns for the output."""

    people: Survey  # an invalid cell is NaN
    source: str
    row_numbers: Ints  # as displayed in a spreadsheet
    ids: Any = None  # a column of text, in which an entry may be None
    row_errors: Mapping[int, str] = field(default_factory=dict)  # by row index
    raw_columns: Mapping[str, Any] | None = None  # by header, unparsed; None if it did not come from a table
    measure_by_header: Mapping[str, str] = field(default_factory=dict)
    id_header: str = ""

    def __len__(self) -> int:
        return len(self.people)

    def __repr__(self) -> str:
        return f"<Roster of {len(self):,} people: {', '.join(self.people.columns)}>"

    @staticmethod
    def from_people(people: "Survey | Roster") -> "Roster":
        """Return `people` as a roster. A survey's rows are numbered from 1."""
        if isinstance(people, Roster):
            return people
        return Roster(people, "the survey", np.arange(1, len(people) + 1), people.ids)

    @property
    def unused_headers(self) -> list[str]:
        """The headers of the columns that were not read."""
        used_headers = {*self.people.provenance.headers, *self.measure_by_header, self.id_header}
        return [header for header in self.raw_columns or () if header not in used_headers]

    def get_columns_except(self, measures: Collection[str]) -> dict[str, Any]:
        """Return the raw columns by header, without those of `measures`."""
        columns = (self.raw_columns or {}).items()
        return {header: cells for header, cells in columns if self.measure_by_header.get(header) not in measures}

    def format_location(self, index: int) -> str:
        """Return the file name, row number and id of the person at `index`, for a message."""
        id_suffix = f" (id {quote(str(self.ids[index]))})" if self.ids is not None and self.ids[index] else ""
        return f"{self.source}, row {self.row_numbers[index]}{id_suffix}"
