"""The fields of a task that stand for input files. They hold ids, which `TaskContext` resolves to paths."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from sloper.core.spec import Spec
from sloper.files.charts.spec import ChartSpec
from sloper.files.surveys.spec import SurveySpec, TableSpec

FileId = Annotated[str, Field(min_length=1, max_length=255)]


class Source(Spec):
    """An input file. Subclasses add the options for reading it."""

    model_config = ConfigDict(str_min_length=0)  # as in `Task`, this rejects unpaired surrogates

    file: FileId
    """The id of an upload, or of a job's output file."""

    @property
    def file_ids(self) -> tuple[str, ...]:
        """The id of every file in this source."""
        return (self.file,)


class SurveySource(SurveySpec, Source):
    """A survey, in one or more files."""

    also: tuple[FileId, ...] = ()
    """More files of the survey, to pool or join."""

    @property
    def file_ids(self) -> tuple[str, ...]:
        """The id of every file in this source."""
        return (self.file, *self.also)


class RosterSource(TableSpec, Source):
    """A table of named people."""


class ChartSource(ChartSpec, Source):
    """A size chart, stored or as a table."""

    name: str | None = Field(None, min_length=1, max_length=100)
    """The chart's name in a comparison. By default, its file name."""


class StockSource(Source):
    """A table of sizes and quantities."""

    sheet: str | None = None
    """The sheet that holds the quantities, in a workbook."""

    encoding: str | None = None
    """The encoding of a table of quantities that is not UTF-8, UTF-16 or Windows-1252."""


def _accept_bare_id(source_type: type[Source]) -> BeforeValidator:
    """Return a validator that accepts a file id string as shorthand for `{"file": id}` in a `source_type` field."""
    return BeforeValidator(lambda value: {"file": value} if isinstance(value, str) else value, FileId | source_type)


_SURVEY_FIELD = Field(description="The survey: CSV, TSV, Excel or Parquet, with a row for each person.")
_ROSTER_FIELD = Field(description="The roster: CSV, TSV, Excel or Parquet, with a row for each person.")
_CHART_FIELD = Field(description="A chart.json, or a table with a row or a column for each size.")

FileInput = Annotated[Source, _accept_bare_id(Source)]
StockInput = Annotated[StockSource, _accept_bare_id(StockSource)]
SurveyInput = Annotated[SurveySource, _accept_bare_id(SurveySource), _SURVEY_FIELD]
RosterInput = Annotated[RosterSource, _accept_bare_id(RosterSource), _ROSTER_FIELD]
ChartInput = Annotated[ChartSource, _accept_bare_id(ChartSource), _CHART_FIELD]


def iter_sources(task: BaseModel) -> Iterator[tuple[str, Source]]:
    """Yield each source of `task` with its field path, such as "survey" or "charts.0"."""
    for name, value in task:
        if isinstance(value, Source):
            yield name, value
        elif isinstance(value, tuple):
            yield from ((f"{name}.{index}", item) for index, item in enumerate(value) if isinstance(item, Source))
