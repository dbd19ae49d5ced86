"""The sequences that size names follow (letters, length words and numbers), as conversions to and from a rank."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Protocol

_MAX_EXTRA_COUNT = 9  # 9XL
_NUMBER = re.compile(r"([A-Za-z]* ?)(\d{1,4}(?:\.\d{1,3})?)([A-Za-z]?)")


class NameSequence(Protocol):
    """An ordered sequence of names. Consecutive names have consecutive integer ranks."""

    def parse_rank(self, name: str) -> int | None:
        """Return the rank of `name`, or None if it is not in the sequence."""

    def format_rank(self, rank: int) -> str | None:
        """Return the name at `rank`, or None if the sequence has none."""


@dataclass(frozen=True)
class WordSequence:
    """Three words, extended at both ends by a prefix: XS, S, M, L, XL, 2XL, or X-Short, Short, Regular and so on."""

    small: str
    middle: str  # rank 0
    large: str
    separator: str = ""  # between the prefix and the word
    max_repeat_count: int = 1  # 1 gives XL, 2XL and 3XL; 2 gives XL, XXL and 3XL

    def parse_rank(self, name: str) -> int | None:
        """Return the signed number of steps from the middle word, in any case and either style of prefix."""
        pattern = rf"(?i)(?:([2-9])X|(X*))[- ]?(?:({self.small})|{self.large})"
        if not (match := re.fullmatch(pattern, name)):
            return 0 if name.casefold() == self.middle.casefold() else None
        step_count = 1 + (int(match[1]) if match[1] else len(match[2]))
        return -step_count if match[3] else step_count

    def format_rank(self, rank: int) -> str | None:
        """Return the name that is `rank` steps from the middle word."""
        extra_count = abs(rank) - 1
        word = self.middle if rank == 0 else self.large if rank > 0 else self.small
        if extra_count < 1:
            return word
        prefix = "X" * extra_count if extra_count <= self.max_repeat_count else f"{extra_count}X"
        return prefix + self.separator + word if extra_count <= _MAX_EXTRA_COUNT else None


@dataclass(frozen=True)
class NumberSequence:
    """Evenly spaced numbers with a common prefix and suffix: 8, 10, 12, or W30, W32, or 2T, 3T."""

    start: float  # rank 0
    step: float
    prefix: str
    suffix: str

    def parse_rank(self, name: str) -> int | None:
        """Return the number of steps from `start`, if it is an integer."""
        match = _NUMBER.fullmatch(name)
        if not match or (match[1], match[3]) != (self.prefix, self.suffix):
            return None
        rank = (float(match[2]) - self.start) / self.step
        return round(rank) if abs(rank - round(rank)) < 1e-6 else None

    def format_rank(self, rank: int) -> str | None:
        """Return the number that is `rank` steps from `start`, unless it is negative."""
        number = round(self.start + rank * self.step, 3)
        return f"{self.prefix}{number:g}{self.suffix}" if number >= 0 else None


@dataclass(frozen=True)
class ListSequence:
    """An explicit list of names."""

    names: tuple[str, ...]

    def parse_rank(self, name: str) -> int | None:
        """Return the index of `name`, ignoring case."""
        return next((index for index, item in enumerate(self.names) if item.casefold() == name.casefold()), None)

    def format_rank(self, rank: int) -> str | None:
        """Return the name at the index `rank`."""
        return self.names[rank] if 0 <= rank < len(self.names) else None


LETTERS = WordSequence("S", "M", "L")
LENGTH_WORDS = WordSequence("Short", "Regular", "Long", "-")
_VOCABULARIES = (
    ("S", "M", "L", ""),
    ("Small", "Medium", "Large", "-"),
    ("Short", "Regular", "Long", "-"),
    ("Short", "Regular", "Tall", "-"),
    ("Petite", "Regular", "Tall", "-"),
    ("Short", "Reg", "Long", "-"),
    ("S", "R", "L", ""),
    ("S", "R", "T", ""),
    ("P", "R", "T", ""),
)


def recognise_sequence(names: Sequence[str]) -> NameSequence | None:
    """Return a sequence that contains all `names` and continues in their style, or None."""
    matches = [match for name in names if (match := _NUMBER.fullmatch(name))]
    candidates: list[NameSequence] = []
    for small, middle, large, separator in _VOCABULARIES:
        repeat_count = max((len(match[0]) for name in names if (match := re.match("(?i)XX+", name))), default=1)
        # A chart that has XXL but nothing larger continues with 3XL, as EN 13402-3 does.
        style = _MAX_EXTRA_COUNT if repeat_count > 2 else repeat_count
        candidates.append(WordSequence(small, middle, large, separator, style))
    if len(numbers := sorted({float(match[2]) for match in matches})) > 1:
        step = min(high - low for low, high in pairwise(numbers))
        # Widening steps, as in 100, 104 and 110, lie on a finer sequence.
        steps = (step, step / 2)
        candidates += [NumberSequence(numbers[0], step, matches[0][1], matches[0][3]) for step in steps]
    return next((item for item in candidates if all(item.parse_rank(name) is not None for name in names)), None)


def list_next_names(names: Sequence[str], max_count: int) -> list[str]:
    """Return up to `max_count` names that follow `names` by their last step, or [] if that is no rising sequence."""
    if len(names) < 2 or not (sequence := recognise_sequence(names) or recognise_sequence(names[-2:])):
        return []
    previous_rank, last_rank = (sequence.parse_rank(name) or 0 for name in names[-2:])
    ranks = (last_rank + (last_rank - previous_rank) * index for index in range(1, max_count + 1))
    return list(filter(None, map(sequence.format_rank, ranks))) if last_rank > previous_rank else []
