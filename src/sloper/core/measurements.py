"""The measurement registry: each measurement's definition, aliases and valid range."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from sloper.core.messages import join_words
from sloper.core.units import Dimension, Unit


@dataclass(frozen=True)
class Measurement:
    """The definition of a measurement, in mm, kg or years.

    `minimum` and `maximum` span a child of two to the largest adults. `typical` is the value for an average adult.
    """

    name: str
    definition: str
    minimum: float
    typical: float
    maximum: float
    aliases: tuple[str, ...] = ()
    kind: Dimension = "length"

    @property
    def label(self) -> str:
        """The name with spaces, for display."""
        return self.name.replace("_", " ")

    @property
    def is_girth(self) -> bool:
        """Whether the name denotes a circumference."""
        return any(word in self.name for word in ("girth", "circ"))

    def format_limits(self, unit: Unit) -> str:
        """Return the valid range in `unit`, such as "72 to 240 cm"."""
        return f"{unit.format_number(self.minimum, 1)} to {unit.format(self.maximum, 1)}"

    def format_range_error(self, value: float, unit: Unit) -> str:
        """Return the error text for an out-of-range `value`, displayed in `unit`."""
        return f"{unit.format(value)} is not a possible {self.label} ({self.format_limits(unit)})."


def _define(name: str, definition: str, cm: tuple[float, float, float], aliases: str = "") -> Measurement:
    """Return a length measurement. `cm` is its (minimum, typical, maximum), and `aliases` is comma-separated."""
    minimum, typical, maximum = (10.0 * value for value in cm)
    return Measurement(name, definition, minimum, typical, maximum, tuple(filter(None, aliases.split(", "))))


_STATURE_ALIASES = "height, total height, body height, standing height, ht, hgt"
_SHOULDER_BREADTH_ALIASES = "shoulder width, biacromial breadth"
_ACROSS_CHEST_ALIASES = "chest front width, cross chest, across front"
_CROTCH_HEIGHT_ALIASES = "inseam, inside leg, inseam length, inside leg length"

_DEFINITIONS = (
    _define("stature", "Floor to crown, barefoot.", (72, 170, 240), _STATURE_ALIASES),
    Measurement("weight", "Body mass.", 2, 75, 350, ("mass", "body weight", "body mass", "wt", "wgt"), "mass"),
    Measurement("age", "Years since birth.", 0, 35, 120, (), "time"),
    _define("head_girth", "Round the head, above the brows and ears.", (30, 56, 70), "head"),
    _define(
        "neck_girth", "Round the bare neck at the larynx, as for a collar.", (19, 37, 70), "neck, collar, collar size"
    ),
    _define("neck_base_girth", "Round the neck where it meets the shoulders.", (21, 40, 75), "neck base"),
    _define("shoulder_length", "Along one shoulder, from the neck to its tip.", (4, 14, 24)),
    _define("shoulder_breadth", "Straight between the two shoulder tips.", (16, 39, 62), _SHOULDER_BREADTH_ALIASES),
    _define("across_back", "Across the back, between the arm folds.", (15, 39, 70), "back width, cross back"),
    _define("across_chest", "Across the chest, between the arm folds.", (14, 36, 65), _ACROSS_CHEST_ALIASES),
    _define("chest_girth", "Round the fullest chest or bust.", (45, 98, 200), "chest, bust, full bust"),
    _define("armscye_girth", "Round the arm's root, over the shoulder tip.", (17, 42, 80), "armscye, scye"),
    _define("armscye_depth", "Down the back, from the nape to the armpit's level.", (7, 20, 36), "scye depth"),
    _define("biceps_girth", "Round the fullest upper arm, flexed.", (11, 32, 70), "biceps, bicep"),
    _define("wrist_girth", "Round the wrist at its bone.", (9, 16, 27), "wrist"),
    _define("sleeve_length", "From the spine, over the raised and bent elbow, to the wrist.", (36, 85, 120), "sleeve"),
    _define("back_length", "From the nape to the natural waist.", (17, 42, 68), "nape to waist, back waist length"),
    _define("shirt_length", "From the nape to a shirt's hem.", (28, 74, 110)),
    _define("waist_girth", "Round the natural, slimmest waist.", (36, 80, 200), "waist, natural waist, waist natural"),
    _define("waist_height", "Floor to the natural waist.", (38, 109, 155), "waist to floor"),
    _define("abdomen_girth", "Round the body at the navel.", (36, 88, 220), "abdomen, belly, navel, abdominal"),
    _define("abdomen_height", "Floor to the navel.", (34, 102, 150), "navel height"),
    _define("hip_girth", "Round the fullest seat.", (42, 100, 220), "hip, hips, full hip, seat, buttock, buttocks"),
    _define("hip_height", "Floor to the fullest seat.", (28, 86, 130), "seat height, buttock height"),
    _define("crotch_height", "Floor to crotch, barefoot; the inside leg.", (24, 80, 120), _CROTCH_HEIGHT_ALIASES),
    _define(
        "crotch_length",
        "From the natural waist in front, between the legs, to the same behind.",
        (30, 74, 135),
        "total rise, total crotch length",
    ),
    _define("crotch_length_back", "The back part of the crotch length.", (15, 39, 72), "back crotch length"),
    _define("thigh_girth", "Round the top of the leg.", (22, 59, 120), "thigh, upper thigh"),
    _define("knee_girth", "Round the middle of the kneecap.", (16, 37, 72), "knee"),
    _define("knee_height", "Floor to the middle of the kneecap.", (16, 48, 72)),
    _define("calf_girth", "Round the fullest calf.", (15, 37, 72), "calf"),
    _define("calf_height", "Floor to the fullest calf.", (11, 34, 54)),
    _define("ankle_girth", "Round the slimmest ankle, above its bones.", (11, 22, 42), "ankle"),
    _define("heel_girth", "Round the heel and instep.", (15, 32, 48), "heel ankle"),
)
MEASUREMENTS = {measurement.name: measurement for measurement in _DEFINITIONS}

NON_ESTIMABLE_MEASURES = ("across_chest", "shirt_length")  # usable in drafts, but absent from the reference

_MAX_WORD_COUNT = 12
_GIRTH_SYNONYMS = {"circumference", "circ", "circum", "around", "round"}


def split_words(text: str) -> list[str]:
    """Split `text` into lower-case words at spaces, punctuation and camel-case boundaries."""
    spaced_text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text))
    return re.findall(r"[^\W_]+", spaced_text.casefold())


def normalise_name(text: str) -> str:
    """Return `text` without case, spaces or punctuation, and with each synonym of "girth" replaced."""
    return "".join("girth" if word in _GIRTH_SYNONYMS else word for word in split_words(text))


_BY_NORMALISED_NAME = {
    normalise_name(alias) + suffix: measurement
    for measurement in _DEFINITIONS
    for alias in (measurement.name, *measurement.aliases)
    for suffix in (("", "girth", "circumference", "measurement") if measurement.is_girth else ("",))
}


def find_measurement(text: str) -> Measurement | None:
    """Return the measurement whose name or alias is `text`, or None."""
    return _BY_NORMALISED_NAME.get(normalise_name(text)) or _find_by_synonym_pair(split_words(text))


def _find_by_synonym_pair(words: list[str]) -> Measurement | None:
    """Return the measurement that `words` name twice, as in "Bust/Chest" or "Hip or seat", or None."""
    words = [word for word in words if word != "or"] if len(words) <= _MAX_WORD_COUNT else []
    for index in range(1, len(words)):
        left_match, right_match = (
            _BY_NORMALISED_NAME.get(normalise_name(" ".join(half))) for half in (words[:index], words[index:])
        )
        if left_match and left_match is right_match:
            return left_match
    return None


def get_measurement(text: str) -> Measurement:
    """Return the measurement named `text`. An unknown name, such as `hand_girth`, defines a custom length."""
    if text in MEASUREMENTS:
        return MEASUREMENTS[text]
    return find_measurement(text) or Measurement("_".join(split_words(text)), "A length of your own.", 1, 0, 3000)


def format_labels(names: Iterable[str]) -> str:
    """Return the labels of the measurements `names` as "a, b and c", for a message that a page may show."""
    return join_words([get_measurement(name).label for name in names])
