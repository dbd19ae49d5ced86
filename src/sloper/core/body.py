"""One person's measurements."""

from collections.abc import Collection
from typing import Literal, Self

from pydantic import model_validator

from sloper.core.records import ByMeasure, MeasureName, Record

Sex = Literal["female", "male"]
SEXES: tuple[Sex, Sex] = ("female", "male")

ANY_SEX = "any"

_SEX_WORDS: dict[Sex, str] = {
    "female": "female females f w woman women girl girls lady ladies",
    "male": "male males m man men boy boys",
}
_SEX_BY_WORD = {word: sex for sex, words in _SEX_WORDS.items() for word in words.split()}


def find_sex(word: str) -> Sex | None:
    """Return the sex that `word` denotes, such as "F" or "men", or None."""
    return _SEX_BY_WORD.get(word.strip().lower())


def are_valid_sex_keys(keys: Collection[str]) -> bool:
    """Return whether `keys` are all sexes, or else `ANY_SEX` alone."""
    return set(keys) <= set(SEXES) or set(keys) == {ANY_SEX}


class Body(Record):
    """Measurements in mm, kg and years. Those named in `estimated` were not measured."""

    measurements: ByMeasure[float]
    estimated: tuple[MeasureName, ...] = ()
    sex: Sex | None = None

    @model_validator(mode="after")
    def _validate_estimated(self) -> Self:
        """Require a value in `measurements` for every name in `estimated`."""
        if missing_names := set(self.estimated) - self.measurements.keys():
            raise ValueError(f"{min(missing_names)} is marked as estimated but has no value")
        return self

    @property
    def known(self) -> dict[str, float]:
        """The values that were measured rather than estimated."""
        return {name: value for name, value in self.measurements.items() if name not in self.estimated}

    def __getitem__(self, name: str) -> float:
        return self.measurements[name]

    def __contains__(self, name: str) -> bool:
        return name in self.measurements
