"""A fabric's stretch and shrinkage, for both drafting and try-on."""

from pydantic import Field

from sloper.core.records import Record

DEFAULT_LOAD_G = 500  # the usual stretch test hangs this mass from a strip
DEFAULT_STRIP_WIDTH = 50  # mm
WIDTH_RANGE = (300, 5000)  # mm
_GRAVITY = 9.81


def compute_stiffness(stretch: float, load_g: float = DEFAULT_LOAD_G, width: float = DEFAULT_STRIP_WIDTH) -> float:
    """Return the stiffness in N/m of a strip `width` mm wide that extends by `stretch` under `load_g` grams."""
    return _GRAVITY * load_g / width / stretch


class Stretch(Record):
    """The properties of a fabric in one direction."""

    stiffness: float = Field(ge=10, le=1e5)  # N/m: the tension that would double its length
    most_strain: float = Field(gt=0, le=5)  # the maximum strain allowed, including when dressing
    shrinkage: float = Field(0, ge=0, le=0.3)


class Fabric(Record):
    """A fabric's properties across the grain (`round`) and along it."""

    name: str = Field(max_length=100)
    round: Stretch  # in the direction of the body's girths
    along: Stretch
    width: float = Field(1500, ge=WIDTH_RANGE[0], le=WIDTH_RANGE[1])  # mm


def _build_knit(name: str, stiffness: float, max_strain: float) -> Fabric:
    """Return a knit with these crosswise properties, and slightly less stretch along the grain."""
    across = Stretch(stiffness=stiffness, most_strain=max_strain)
    along = Stretch(stiffness=1.25 * stiffness, most_strain=0.8 * max_strain)
    return Fabric(name=f"{name} activewear knit", round=across, along=along)


# Name, stiffness and maximum strain: typical values for activewear knits, not test results.
_KNITS = (("light", 100, 1.2), ("medium", 200, 0.9), ("firm", 350, 0.75))
FABRICS = {knit[0]: _build_knit(*knit) for knit in _KNITS}
