"""The naming schemes, and their registry. Each name is a function of one size's own values."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import median

from sloper.core.body import Sex
from sloper.core.messages import join_words
from sloper.core.size_naming import SizeNaming
from sloper.core.units import Unit
from sloper.sizing.naming import bands
from sloper.sizing.naming.bands import Band, find_band
from sloper.sizing.naming.formatting import SizeValues

Measures = tuple[str, ...]


def is_for_children(key: str, sizes: Sequence[SizeValues]) -> bool:
    """Return whether `key` is a girth with letters, and its median in `sizes` is below a woman's XS."""
    if key not in bands.LETTER_GIRTHS:
        return False
    extra_small = next(band for band in bands.build_letter_bands(key, "female") if band.label == "XS")
    return median(size.body[key] for size in sizes) < extra_small.nominal


class Scheme(ABC):
    """A rule that writes some measurements as a code, such as "41 x 89". The other keys follow by value."""

    @abstractmethod
    def select_measures(self, keys: Measures, sizes: Sequence[SizeValues]) -> Measures:
        """Return the measurements to write as the code, in a chart of `sizes` with these `keys`."""

    @abstractmethod
    def format_code(self, size: SizeValues, measures: Measures) -> str | None:
        """Return the code for the `measures` of `size`, or None if the scheme has none."""

    @abstractmethod
    def describe_code(self, labels: Sequence[str], unit: Unit) -> str:
        """Return a noun phrase that says what the code gives. `labels` are those of the coded measurements."""

    def format_name(self, size: SizeValues, naming: SizeNaming) -> str:
        """Return the name of `size`. If it has no code, every named measurement is written by value."""
        if naming.coded_measures and (code := self.format_code(size, naming.coded_measures)):
            return size.append_values(code, naming.appended_measures)
        return size.append_values("", (*naming.coded_measures, *naming.appended_measures))


class WordsScheme(Scheme):
    """A letter with its girth, and the other keys by value: "L 106 sleeve 89"."""

    def select_measures(self, keys: Measures, sizes: Sequence[SizeValues]) -> Measures:
        """Return the first key if it has letters, which are for adults."""
        return keys[:1] if keys[0] in bands.LETTER_GIRTHS and not is_for_children(keys[0], sizes) else ()

    def format_code(self, size: SizeValues, measures: Measures) -> str | None:
        """Return "L 106" for the chest, and for another girth "L hip 110"."""
        girth = measures[0]
        if girth not in bands.LETTER_GIRTHS:
            return None
        band = find_band(bands.build_letter_bands(girth, size.sex), size.body[girth])
        if band and girth == "chest_girth":
            return f"{band.label} {size.format_value(girth)}"
        return size.append_values(band.label, measures) if band else None

    def describe_code(self, labels: Sequence[str], unit: Unit) -> str:
        """Describe the letter and the girth."""
        return f"a letter for a fixed band of {labels[0]}, and that girth in {unit.plural}"


class NumbersScheme(Scheme):
    """The value of every key: "106 x 41 x 89"."""

    def select_measures(self, keys: Measures, sizes: Sequence[SizeValues]) -> Measures:
        """Return all `keys`."""
        return keys

    def format_code(self, size: SizeValues, measures: Measures) -> str:
        """Return decimals in inches too, because a spreadsheet would convert a lone "15 1/2" to 15.5."""
        return " x ".join(size.unit.format_number(size.body[measure]) for measure in measures)

    def describe_code(self, labels: Sequence[str], unit: Unit) -> str:
        """List the measurements in order."""
        return f"{' x '.join(labels)} in {unit.plural}"


@dataclass(frozen=True)
class PairScheme(Scheme):
    """A girth and a length, whether or not they are keys: "41 x 89", or in inches "15 1/2 x 34"."""

    choices: tuple[Measures, ...]  # the pairs that it can write, in order of preference

    def select_measures(self, keys: Measures, sizes: Sequence[SizeValues]) -> Measures:
        """Return the first pair that the sizes have, preferring one whose girth is a key."""
        return min(self.list_pairs(sizes[0].body), key=lambda pair: pair[0] not in keys)

    def list_pairs(self, measures: Collection[str]) -> list[Measures]:
        """Return the `choices` that consist of `measures`."""
        return [pair for pair in self.choices if set(pair) <= set(measures)]

    def format_code(self, size: SizeValues, measures: Measures) -> str:
        """Join the values with "x". A spreadsheet could read a slash as a date: 12/31, or 30.5/82 in German."""
        return " x ".join(map(size.format_value, measures))

    def describe_code(self, labels: Sequence[str], unit: Unit) -> str:
        """List the girth and the length."""
        return f"{join_words(labels)} in {unit.plural}"


class BandedScheme(Scheme):
    """A code of fixed bands. The design is constrained to their nominal values, so a code is always the same body."""

    choices: tuple[Measures, ...]  # the keys that it can write, in order of preference
    requirement: str  # `choices` in words

    @abstractmethod
    def build_bands(self, measures: Measures, sex: Sex | None) -> list[list[Band]]:
        """Return the bands of each of `measures`, which is one of `choices`."""

    def join_labels(self, labels: Sequence[str]) -> str:
        """Return the code for the band `labels` of the keys."""
        return " ".join(labels)

    def find_bands(self, size: SizeValues, measures: Measures) -> list[Band] | None:
        """Return the band of each of the `measures` of `size`, or None if any has none."""
        if measures not in self.choices:
            return None
        rows = zip(self.build_bands(measures, size.sex), measures, strict=True)
        size_bands = [band for candidates, name in rows if (band := find_band(candidates, size.body[name]))]
        return size_bands if len(size_bands) == len(measures) else None

    def select_measures(self, keys: Measures, sizes: Sequence[SizeValues]) -> Measures:
        """Return the first choice of `keys` for which each distinct value has a band of its own, or ()."""
        for measures in self.list_choices(keys):
            rows = zip(self.build_bands(measures, sizes[0].sex), measures, strict=True)
            if all(bands.have_distinct_bands(items, [size.body[name] for size in sizes]) for items, name in rows):
                return measures
        return ()

    def list_choices(self, keys: Measures) -> list[Measures]:
        """Return the `choices` that consist of `keys`, ordered by the index in `keys` of their first measurement."""
        choices = [measures for measures in self.choices if set(measures) <= set(keys)]
        return sorted(choices, key=lambda measures: keys.index(measures[0]))

    def format_code(self, size: SizeValues, measures: Measures) -> str | None:
        """Return the joined labels of the size's bands."""
        size_bands = self.find_bands(size, measures)
        return self.join_labels([band.label for band in size_bands]) if size_bands else None


class LettersScheme(BandedScheme):
    """A bare letter, and a word for a length: "L Long"."""

    choices = (*product(bands.LETTER_GIRTHS, bands.WORD_LENGTHS), *product(bands.LETTER_GIRTHS))
    requirement = "chest_girth, hip_girth or waist_girth"

    def build_bands(self, measures: Measures, sex: Sex | None) -> list[list[Band]]:
        """Return the letters and the length words."""
        return [bands.build_letter_bands(measure, sex) for measure in measures]

    def describe_code(self, labels: Sequence[str], unit: Unit) -> str:
        """Describe the letter, and the length word if there is one."""
        length_text = f" and a word for one of {labels[1]}" if labels[1:] else ""
        return f"a letter for a fixed band of {labels[0]}{length_text}"


class NatoScheme(BandedScheme):
    """The range of a length and of a girth: "7080/8494"."""

    choices = (("chest_girth", "stature"), ("waist_girth", "crotch_height"))
    requirement = "chest_girth and stature, or waist_girth and crotch_height"

    def build_bands(self, measures: Measures, sex: Sex | None) -> list[list[Band]]:
        """Return the bands, which are the same for both sexes."""
        return list(map(bands.build_nato_bands, measures))

    def join_labels(self, labels: Sequence[str]) -> str:
        """Put the length first."""
        return "/".join(reversed(labels))

    def describe_code(self, labels: Sequence[str], unit: Unit) -> str:
        """Describe the two ranges."""
        return f"the NATO ranges of {labels[1]} and of {labels[0]}, by the last two digits of each end in cm"


class En13402Scheme(BandedScheme):
    """The standard's values in cm: "chest 100 height 176", or for children "height 128"."""

    _girths = ("chest_girth", "waist_girth")
    choices = (*product(_girths, ("stature",)), *product((*_girths, "stature")))
    requirement = "chest_girth, waist_girth or, for children, stature"

    def build_bands(self, measures: Measures, sex: Sex | None) -> list[list[Band]]:
        """Return the bands of the primary dimension, and of stature if it is the secondary one."""
        return [bands.build_en13402_bands(measure, sex, measure == measures[0]) for measure in measures]

    def describe_code(self, labels: Sequence[str], unit: Unit) -> str:
        """List the dimensions."""
        return f"the EN 13402 value of {' and of '.join(labels)} in cm"


SCHEMES: dict[str, Scheme] = {
    "words": WordsScheme(),
    "numbers": NumbersScheme(),
    "letters": LettersScheme(),
    "collar-sleeve": PairScheme((("neck_girth", "sleeve_length"),)),
    "waist-leg": PairScheme((("waist_girth", "crotch_height"), ("abdomen_girth", "crotch_height"))),
    "nato": NatoScheme(),
    "en13402": En13402Scheme(),
}
