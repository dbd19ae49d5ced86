"""The options for reading a chart from a table."""

from sloper.core.spec import KeyValuePairs, MeasureQuantities, Spec
from sloper.files.surveys.spec import InputUnits


class ChartSpec(Spec):
    """How to read a size chart from a table."""

    ease: MeasureQuantities = {}
    """For a chart of finished garments, how much larger they are than the body: "chest=12,neck=1"."""

    input_unit: InputUnits = ()
    """The unit of a chart that states none: "in", or "in,lb"."""

    map: KeyValuePairs[str] = {}
    """The measurement in a chart's column or row that is not recognised: "Brust=chest_girth_cm"."""

    sheet: str | None = None
    """The worksheet that holds the chart."""

    encoding: str | None = None
    """The text encoding of a chart that is not UTF-8, UTF-16 or Windows-1252."""
