"""The files, columns and units that a survey was read from. It holds names and counts, never row data."""

from collections.abc import Collection

from sloper.core.records import ByName, Record, RichText


class ColumnProvenance(Record):
    """The source column of one measurement."""

    name: str
    header: str
    unit: str = ""
    unit_from: RichText = ""  # the source of the unit, such as "the header"
    digest: str = ""


class SourceProvenance(Record):
    """One input file or data frame."""

    name: str
    row_count: int
    format: str = ""  # a published survey's name, where one was recognised
    columns: tuple[ColumnProvenance, ...] = ()


class Provenance(Record):
    """A survey's sources, excluded rows and notes."""

    sources: tuple[SourceProvenance, ...] = ()
    left_out: ByName[int] = {}  # row counts by reason for exclusion
    notes: tuple[RichText, ...] = ()

    @property
    def headers(self) -> set[str]:
        """The headers of the columns that were read."""
        return {column.header for source in self.sources for column in source.columns}

    def get_digests(self, names: Collection[str]) -> tuple[str, ...]:
        """Return the sorted digests of the source columns of the measurements `names`."""
        columns = (column for source in self.sources for column in source.columns)
        return tuple(sorted(column.digest for column in columns if column.name in names))

    def with_exclusion(self, reason: str, row_count: int) -> "Provenance":
        """Return a copy with `row_count` more rows excluded for `reason`."""
        if not row_count:
            return self
        left_out = {**self.left_out, reason: self.left_out.get(reason, 0) + row_count}
        return Provenance(sources=self.sources, left_out=left_out, notes=self.notes)

    def with_note(self, note: str) -> "Provenance":
        """Return a copy with `note` appended, unless it is already present."""
        return self.model_copy(update={"notes": tuple(dict.fromkeys((*self.notes, note)))})
