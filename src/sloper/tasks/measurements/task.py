"""The `measurements` task."""

from sloper.core.measurements import MEASUREMENTS
from sloper.core.spec import UnitSpec
from sloper.core.units import get_display_unit
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.reports.summary import Summary
from sloper.tasks.base.context import TaskContext
from sloper.tasks.base.task import Command, Task


class MeasurementsTask(UnitSpec, Task):
    """List the supported measurements, with their aliases and valid ranges."""

    def run(self, context: TaskContext) -> Summary:
        columns = [ReportColumn(title, "text") for title in ("Name", "Definition", "Also called", "Range")]
        rows = []
        for name, measurement in MEASUREMENTS.items():
            limits = measurement.format_limits(get_display_unit(measurement.kind, self.unit))
            rows.append([name, measurement.definition, ", ".join(measurement.aliases), limits])
        return Summary(tables=[ReportTable("", "", columns, rows)])


COMMAND = Command((MeasurementsTask,))
