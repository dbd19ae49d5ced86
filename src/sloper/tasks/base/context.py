"""A running task's access to files. Readers are imported on use, so that a short command does not load polars."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sloper.core.chart import SizeChart
from sloper.core.errors import OptionError, SloperError, format_names
from sloper.core.messages import Message, Text, rename_options
from sloper.core.progress import ProgressCallback
from sloper.core.roster import Roster
from sloper.core.survey import Survey
from sloper.estimation.estimator import Estimator
from sloper.files.charts.spec import ChartSpec
from sloper.files.models import read_model
from sloper.files.output import FileContent, check_output_paths, write_files
from sloper.files.surveys.spec import SurveySpec, TableSpec
from sloper.tasks.base.sources import ChartSource, RosterSource, Source, StockSource, SurveySource

DEFAULT_MODEL_ID = "model"  # the file id of the model that a server was started with


@dataclass
class TaskContext:
    """What an interface provides to a task.

    Attributes:
        paths: The input files, by id.
        field_paths: The task field that refers to each file, by id.
        progress: The progress callback.
        output: The output file or directory, or None if no files are requested.
        on_server: Whether a server is running the task. It limits batches, and tolerates a roster's invalid rows.
        written_paths: The files written so far.
    """

    paths: Mapping[str, Path]
    field_paths: Mapping[str, str]
    progress: ProgressCallback
    output: Path | None = None
    on_server: bool = False
    written_paths: list[Path] = field(default_factory=list)

    @contextmanager
    def open_source(self, source: Source, scope: str = "") -> Iterator[Path]:
        """Yield the path of the input file `source`, and set `field` on any error raised while reading it.

        With `scope`, the file's reading options are named `scope.option` in such an error.
        """
        try:
            yield self.paths[source.file]
        except SloperError as error:
            names = {name: f"{scope}.{name}" for name in type(source).model_fields} if scope else {}
            raise type(error)(rename_options(error.message, names), field=self.field_paths.get(source.file)) from None

    def read_survey(self, source: SurveySource, **columns: Any) -> Survey:
        """Read a survey. `columns` are the keywords of `read_survey` that select columns, and `unit`."""
        from sloper.files.surveys.read import read_survey

        self.progress("Reading", 0, None)
        with self.open_source(source):
            paths = [self.paths[file_id] for file_id in source.file_ids]
            return read_survey(*paths, **columns, **source.get_options(SurveySpec))

    def iter_roster(self, source: RosterSource, measures: Sequence[str], *, in_chunks: bool) -> Iterator[Roster]:
        """Yield a roster with these `measures`: in chunks of bounded size if `in_chunks`, or else whole."""
        from sloper.files.rosters import read_roster, read_roster_chunks

        self.progress("Reading", 0, None)
        with self.open_source(source) as path:
            options = {"measures": measures, **source.get_options(TableSpec)}
            yield from read_roster_chunks(path, **options) if in_chunks else [read_roster(path, **options)]

    def read_chart(self, source: ChartSource, unit: str) -> SizeChart:
        """Read a chart. `unit` applies to bare numbers in its options."""
        from sloper.files.charts.read import read_chart

        with self.open_source(source, "chart") as path:
            return read_chart(path, unit=unit, **source.get_options(ChartSpec))

    def read_charts(self, sources: Sequence[ChartSource], unit: str) -> dict[str, SizeChart]:
        """Read charts by name. The names are numbered if any two are equal."""
        names = [source.name or self.paths[source.file].name for source in sources]
        if len(set(names)) < len(names):
            names = [f"{name} ({chart_number})" for chart_number, name in enumerate(names, 1)]
        return {name: self.read_chart(source, unit) for name, source in zip(names, sources, strict=True)}

    def read_model(self, source: Source | None) -> Estimator | None:
        """Read a model. With no `source`, return the server's default model, or None."""
        if source is None and DEFAULT_MODEL_ID not in self.paths:
            return None
        with self.open_source(source or Source(file=DEFAULT_MODEL_ID)) as path:
            return read_model(path)

    def read_stock(self, source: StockSource) -> dict[str, int]:
        """Read quantities by size name."""
        from sloper.files.stock import read_stock

        with self.open_source(source, self.field_paths[source.file]) as path:
            return read_stock(path, sheet=source.sheet, encoding=source.encoding)

    def require_output(self, file_names: Iterable[str] = ()) -> Path:
        """Return `output`, having checked that it can be written, or that `file_names` can be written inside it."""
        if self.output is None:
            raise OptionError(Text("{@out} is required."), code="missing_option")
        self.check_outputs([self.output / name for name in file_names] or [self.output])
        return self.output

    def check_outputs(self, paths: Iterable[Path]) -> None:
        """Raise an `OutputError` if any of `paths` is not writable or is an input file."""
        check_output_paths(paths, self.paths.values())

    def write_files(self, contents: Mapping[Path, FileContent], staging_directory: Path | None = None) -> None:
        """Write all of `contents` or none, and record their paths."""
        self.check_outputs(contents)
        write_files(contents, staging_directory)
        self.written_paths += contents

    def find_stale_outputs(self, *patterns: str) -> list[Message]:
        """Return a warning if files match these glob `patterns` in `output`, but this task did not write them."""
        directory = self.output or Path()
        paths = {path for pattern in patterns for path in directory.glob(pattern)}.difference(self.written_paths)
        names = format_names(sorted(str(path.relative_to(directory)) for path in paths), 4)
        text = Text("{} still has files from an earlier run: {}.", directory, names)
        return [Message(text, code="stale_outputs")] if paths else []
