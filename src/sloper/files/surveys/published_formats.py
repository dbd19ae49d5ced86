"""The formats of public surveys, recognized by their headers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sloper.core.body import Sex
from sloper.core.units import CM, KG, MM, YEAR, Unit

HECTOGRAM = Unit("tenths of a kg", "mass", 0.1)
_MIN_MATCHING_HEADERS = 3


@dataclass(frozen=True)
class PublishedFormat:
    """The headers, units and codes of one public survey."""

    name: str
    length_unit: Unit
    mass_unit: Unit
    columns: Mapping[str, str]  # the canonical name for each header
    sex_codes: Mapping[str, Sex] = field(default_factory=dict)
    sex_by_row_count: Mapping[int, Sex] = field(default_factory=dict)  # for single-sex files with no sex column
    unit_overrides: Mapping[str, Unit] = field(default_factory=dict)
    weight_prefix: str | None = None
    caveats: Mapping[str, str] = field(default_factory=dict)  # by canonical name

    def get_unit(self, header: str, kind: str) -> Unit:
        """Return the unit of the column `header`, whose dimension is `kind`."""
        units = {"length": self.length_unit, "mass": self.mass_unit, "time": YEAR}
        return self.unit_overrides.get(header, units[kind])


# (canonical name, ANSUR I header, ANSUR II header). ANSUR II measures the waist at the navel, not the natural waist.
_ANSUR_HEADERS = (
    ("id", "SUBJECT_NUMBER", "subjectid"),
    ("id", "", "SubjectId"),
    ("sex", "", "Gender"),
    ("age", "", "Age"),
    ("stature", "STATURE", "stature"),
    ("weight", "WEIGHT", "weightkg"),
    ("head_girth", "HEAD_CIRC", "headcircumference"),
    ("neck_girth", "NECK_CIRC-OVER_LARYNX", "neckcircumference"),
    ("neck_base_girth", "NECK_CIRC-BASE", "neckcircumferencebase"),
    ("shoulder_length", "SHOULDER_LNTH", "shoulderlength"),
    ("shoulder_breadth", "BIACROMIAL_BRTH", "biacromialbreadth"),
    ("across_back", "INTRSCY_DIST", "interscyei"),
    ("chest_girth", "CHEST_CIRC", "chestcircumference"),
    ("armscye_girth", "SCYE_CIRC_OVER_ACROMION", ""),
    ("armscye_depth", "SCYE_DEPTH", ""),
    ("biceps_girth", "ARMCIRCBCPS_FLEX", "bicepscircumferenceflexed"),
    ("wrist_girth", "WRIST_CIRC-STYLION", "wristcircumference"),
    ("sleeve_length", "SPINE_TO_WRIST_LNTH_(SL)", "sleevelengthspinewrist"),
    ("back_length", "WAIST_NAT_LNTH", ""),
    ("waist_girth", "WAIST_CIRC_NATURAL", ""),
    ("waist_height", "WAIST_HT_NATURAL", ""),
    ("abdomen_girth", "WAIST_CIRC-OMPHALION", "waistcircumference"),
    ("abdomen_height", "WAIST_HT-OMPHALION", "waistheightomphalion"),
    ("hip_girth", "BUTTOCK_CIRC", "buttockcircumference"),
    ("hip_height", "BUTT_HT", "buttockheight"),
    ("crotch_height", "CROTCH_HT", "crotchheight"),
    ("crotch_length", "CROTCH_NAT_WAIST", ""),
    ("crotch_length_back", "CRTCH_PST_NATURAL", ""),
    ("thigh_girth", "THIGH_CIRC-PROXIMAL", "thighcircumference"),
    ("knee_girth", "KNEE_CIRC", ""),
    ("knee_height", "PATELLA-MID_HT", "kneeheightmidpatella"),
    ("calf_girth", "CALF_CIRC", "calfcircumference"),
    ("calf_height", "CALF_HT", ""),
    ("ankle_girth", "ANKLE_CIRC", "anklecircumference"),
    ("heel_girth", "HEEL_ANKLE_CIRC", "heelanklecircumference"),
)
INCOMPARABLE_MEASUREMENTS = ("across_back",)  # each survey measures these between different landmarks

_ANSUR_I_COLUMNS = {header: name for name, header, _ in _ANSUR_HEADERS if header}
_ANSUR_II_COLUMNS = {header: name for name, _, header in _ANSUR_HEADERS if header}
_ANSUR_II_UNITS = {"interpupillarybreadth": Unit("tenths of a mm", "length", 0.1)}
_NHANES_COLUMNS = {
    "SEQN": "id",
    "RIAGENDR": "sex",
    "RIDAGEYR": "age",
    "BMXHT": "stature",
    "BMXWT": "weight",
    "BMXHEAD": "head_girth",
    "BMXWAIST": "abdomen_girth",
    "BMXHIP": "hip_girth",
}
_NHANES_SEXES: dict[str, Sex] = {"1": "male", "2": "female"}
_NHANES_CAVEATS = {
    "abdomen_girth": "NHANES measures the waist at the hip bone; abdomen_girth is the closest match.",
    "age": "NHANES records every age of 80 or more as 80.",
}
PUBLISHED_FORMATS = (
    PublishedFormat("ANSUR I", MM, HECTOGRAM, _ANSUR_I_COLUMNS, sex_by_row_count={1774: "male", 2208: "female"}),
    PublishedFormat("ANSUR II", MM, HECTOGRAM, _ANSUR_II_COLUMNS, unit_overrides=_ANSUR_II_UNITS),
    PublishedFormat("NHANES", CM, KG, _NHANES_COLUMNS, _NHANES_SEXES, weight_prefix="WTMEC", caveats=_NHANES_CAVEATS),
)
_GENERIC_HEADERS = {"Gender", "Age", "stature", "STATURE", "WEIGHT"}


def detect_published_format(headers: Sequence[str]) -> PublishedFormat | None:
    """Return the first format with enough distinctive `headers`, if any. "SEQN" alone identifies NHANES."""
    for survey_format in PUBLISHED_FORMATS:
        matches = (survey_format.columns.keys() & headers) - _GENERIC_HEADERS
        if len(matches) >= _MIN_MATCHING_HEADERS or "SEQN" in matches:
            return survey_format
    return None
