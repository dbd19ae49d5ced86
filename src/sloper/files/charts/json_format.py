"""chart.json: a complete size chart, in mm."""

from sloper.core.chart import SizeChart
from sloper.files.stored_formats import StoredFormat

# Version 2 adds only optional fields. The fit limits of a version 1 chart take their defaults.
CHART_FORMAT = StoredFormat("sloper-chart", SizeChart, [lambda fields: fields])
