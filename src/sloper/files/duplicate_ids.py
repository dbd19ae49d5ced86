"""Detecting duplicate ids across the chunks of a roster."""

from collections.abc import Iterable, Iterator

import numpy as np

from sloper.core.arrays import Ints
from sloper.core.messages import Message
from sloper.core.roster import Roster


class DuplicateIdDetector:
    """Stores 12 bytes a person: a 64-bit hash of the id and a 32-bit row number."""

    def __init__(self) -> None:
        self._hashes: list[Ints] = []
        self._row_numbers: list[Ints] = []

    def add_chunk(self, chunk: Roster) -> None:
        """Record the non-null ids in `chunk`."""
        if chunk.ids is not None:
            self._hashes.append(chunk.ids.drop_nulls().hash().to_numpy())
            self._row_numbers.append(chunk.row_numbers[chunk.ids.is_not_null().to_numpy()].astype(np.uint32))

    def find_duplicates(self) -> list[tuple[int, int]]:
        """Return sorted pairs of a row number and the previous row number with the same id."""
        if not self._hashes or np.diff(np.sort(hashes := np.concatenate(self._hashes))).all():
            return []
        order = np.argsort(hashes, kind="stable")
        row_numbers = np.concatenate(self._row_numbers)[order]
        indices = np.flatnonzero(np.diff(hashes[order]) == 0)
        return sorted(zip(row_numbers[indices + 1].tolist(), row_numbers[indices].tolist(), strict=True))


def format_duplicates(file_name: str, duplicates: Iterable[tuple[int, int]]) -> Iterator[str]:
    """Yield a warning for each pair from `DuplicateIdDetector.find_duplicates`."""
    for row, previous_row in duplicates:
        text = f"{file_name}, row {row}: this id is also in row {previous_row}."
        yield Message(text, code="duplicate_id", file=file_name, row=row)
