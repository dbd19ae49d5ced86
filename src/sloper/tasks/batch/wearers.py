"""The people of a roster, each with a body, a name and an output directory."""

from collections.abc import Sequence
from dataclasses import dataclass

from sloper.core.errors import quote
from sloper.core.measurements import normalise_name
from sloper.core.messages import Message
from sloper.estimation.results import EstimatedBody, Estimates
from sloper.files.csv_writer import Cell, render_csv
from sloper.files.directory_names import make_directory_names
from sloper.tasks.batch.jobs import JobResult

NAME_HEADERS = ("name", "fullname", "customer", "customername", "wearer")


@dataclass(frozen=True)
class Wearer:
    """One row of a roster. `error` is why it cannot be processed, or ""."""

    estimates: Estimates
    row_index: int
    row_number: int
    id: str
    name: str
    directory_name: str
    error: str

    @property
    def body(self) -> EstimatedBody:
        """The estimated body, built on each access so that a long roster does not hold them all."""
        return self.estimates.body(self.row_index)


def list_wearers(estimates: Estimates) -> list[Wearer]:
    """Return a wearer for each row, identified by its id, or else its name, or else its row number."""
    roster = estimates.roster
    row_numbers = roster.row_numbers.tolist()
    columns = {normalise_name(header): cells for header, cells in (roster.raw_columns or {}).items()}
    name_cells = next((columns[header] for header in NAME_HEADERS if header in columns), [""] * len(roster))
    names = [str(cell or "").strip() for cell in name_cells]
    id_cells = names if roster.ids is None else roster.ids
    ids = [cell or f"row {row}" for cell, row in zip(id_cells, row_numbers, strict=True)]
    directory_names = make_directory_names(ids)
    first_row_by_id: dict[str, int] = {}
    wearers = []
    for index, (wearer_id, row) in enumerate(zip(ids, row_numbers, strict=True)):
        error = estimates.problems.get(index, "")
        if (first_row := first_row_by_id.setdefault(wearer_id, row)) != row:
            text = f"{quote(wearer_id)} is also in row {first_row}."
            error = Message(text, code="duplicate_id", hint="Give each person a unique id.")
        label = " ".join(dict.fromkeys(filter(None, (names[index], wearer_id))))
        wearers.append(Wearer(estimates, index, row, wearer_id, label, directory_names[index], error))
    return wearers


def render_index_csv(wearers: Sequence[Wearer], results: Sequence[JobResult]) -> bytes:
    """Return the batch's index file: a row for each wearer, with their directory or their error."""
    headers = list(dict.fromkeys(header for result in results for header in result.index_file_row))
    rows: list[list[Cell]] = [["row", "id", "folder", *headers, "problem"]]
    for wearer, result in zip(wearers, results, strict=True):
        directory_name = "" if result.error else wearer.directory_name
        cells = map(result.index_file_row.get, headers)
        rows.append([wearer.row_number, wearer.id, directory_name, *cells, result.error])
    return render_csv(rows)
