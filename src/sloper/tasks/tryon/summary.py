"""The summary of a try-on."""

from collections.abc import Iterator

from sloper.cloth.drape import Drape, DrapeReport
from sloper.core.messages import Message
from sloper.files.csv_writer import Cell
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.reports.summary import Summary
from sloper.tasks.tryon.scenes import build_viewer_data

DISCLAIMER = "This is a simulation of a person standing still. It has not been checked against a worn garment."
_ZONE_COLUMNS = [
    ReportColumn("Zone", "text"),
    ReportColumn("Fit", "text"),
    ReportColumn("Strain round", "share"),
    ReportColumn("Strain along", "share"),
    ReportColumn("Pressure (kPa)", "mean"),
    ReportColumn("Gap (mm)"),
]


def build_zones_table(fitting: DrapeReport) -> ReportTable:
    """Return the fit, strain, pressure and gap of each zone."""
    fits = {finding.zone: finding.kind for finding in fitting.findings if finding.kind in ("tight", "loose")}
    rows: list[list[Cell]] = []
    for name, zone in fitting.zones.items():
        strains = (round(strain, 3) + 0.0 for strain in (zone.strain, zone.strain_along))  # + 0.0 removes -0.0
        rows.append([name.capitalize(), fits.get(name, "good"), *strains, zone.pressure_kpa, round(zone.gap_mm, 1)])
    note = "Each value is a mean over a band of cloth. For comparison, light medical compression is 2.4 to 2.8 kPa."
    return ReportTable("By zone", note, _ZONE_COLUMNS, rows)


def format_fitting_details(fitting: DrapeReport) -> Iterator[str]:
    """Yield sentences on the fabric, the rise seam, the openings that pass, and the accuracy of the body."""
    yield f"Sewn in {fitting.fabric.name}, and drafted to stretch {fitting.drafted_strain:.0%} round the body."
    yield f"The rise seam stretches {fitting.rise_strain:.0%}."
    for check in fitting.pull_on:
        if check.passes:
            yield f"The {check.opening} pulls on over the {check.passes_over}, stretching {max(check.strain, 0):.0%}."
    if fitting.estimated:
        yield "Some of the body's measurements are estimates, which limits the accuracy of the verdict."
    for name, error in fitting.avatar_misses_mm.items():
        yield f"The avatar's {name.replace('_', ' ')} differs from the body's by {error:+.0f} mm."


def list_fit_warnings(fitting: DrapeReport) -> list[Message]:
    """Return each finding as a warning, with a code such as "fit_tight"."""
    return [Message(finding.words, code=f"fit_{finding.kind}", zone=finding.zone) for finding in fitting.findings]


def build_drape_summary(drape: Drape) -> Summary:
    """Return the summary of a try-on that converged."""
    fitting = drape.fitting
    return Summary(
        metrics=fitting.model_dump(mode="json"),
        messages=[str(fitting.verdict), *format_fitting_details(fitting), DISCLAIMER],
        warnings=list_fit_warnings(fitting),
        tables=[build_zones_table(fitting)],
        drawings={"mesh": lambda: build_viewer_data(drape)},
    )
