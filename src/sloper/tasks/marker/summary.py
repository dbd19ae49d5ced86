"""The summary of a cutting plan, and its tables: the markers, the quantities cut and the cloth to buy."""

from sloper.core.units import INCH, METRE, UNITS, YARD, Unit
from sloper.files.csv_writer import Cell, render_csv
from sloper.files.directory_names import make_directory_names
from sloper.files.patterns.formatting import format_material, format_title
from sloper.files.report_table import ReportColumn, ReportTable
from sloper.grading.marker import Lay, Marker
from sloper.reports.summary import Summary


def build_marker_summary(marker: Marker) -> Summary:
    """Return the summary of a cutting plan."""
    tables = [build_lays_table(marker), build_cut_table(marker), build_cloth_table(marker)]
    return Summary(metrics={"markers": len(marker.lays)}, warnings=marker.warnings, tables=tables)


def get_cloth_unit(marker: Marker) -> Unit:
    """Return the unit for lengths of cloth: yards if the plan is in inches, and otherwise metres."""
    return YARD if marker.unit == INCH.name else METRE


def format_lay_name(lay: Lay) -> str:
    """Return a name such as "main-01", which is safe as a file name."""
    return f"{make_directory_names([lay.material])[0]}-{lay.number:02}"


def build_cloth_table(marker: Marker) -> ReportTable:
    """Return the width, consumption and efficiency of each material."""
    unit = UNITS[marker.unit]
    cloth_unit = get_cloth_unit(marker)
    columns = [
        ReportColumn("Material", "text"),
        ReportColumn(f"Width, {unit.name}"),
        ReportColumn(f"Needed, {cloth_unit.name}"),
        ReportColumn(f"A garment, {cloth_unit.name}", "mean"),
        ReportColumn("Efficiency", "share"),
        ReportColumn("In plain rows", "share"),
    ]
    row_efficiency = marker.row_efficiency
    garment_count = sum(marker.cut.values())
    rows: list[list[Cell]] = []
    for material, length in marker.cloth.items():
        width = round(marker.lays_by_material[material][0].width / unit.factor, 1)
        lengths = [round(length / cloth_unit.factor, 1), length / garment_count / cloth_unit.factor]
        efficiencies = [marker.efficiency[material], row_efficiency[material]]
        rows.append([format_title(format_material(material)), width, *lengths, *efficiencies])
    note = f"Includes {unit.format(marker.end_loss, 2)} of end loss per ply, and nothing for flaws or roll ends. "
    note += "No piece is rotated: spread every ply the same way." if marker.nap else "For cloth with no nap."
    return ReportTable("Cloth", f"{note} Style: {marker.style}.", columns, rows)


def build_lays_table(marker: Marker) -> ReportTable:
    """Return the size ratio, plies, length and efficiency of each marker."""
    unit = get_cloth_unit(marker)
    columns = [
        *(ReportColumn(title, "text") for title in ("Marker", "Holds")),
        *(ReportColumn(title) for title in ("Plies", "Lays", f"Length, {unit.name}", f"Cloth, {unit.name}")),
        ReportColumn("Efficiency", "share"),
    ]
    rows: list[list[Cell]] = []
    for lay in marker.lays:
        ratio = ", ".join(f"{garment_count} × {size}" for size, garment_count in lay.ratio.items())
        lengths = [round(lay.length / unit.factor, 3), round(marker.compute_cloth_length(lay) / unit.factor, 1)]
        rows.append([format_lay_name(lay), ratio, lay.plies, lay.spread_count, *lengths, round(lay.efficiency, 4)])
    return ReportTable("Markers", "A marker's plies are divided among its lays.", columns, rows)


def build_cut_table(marker: Marker) -> ReportTable:
    """Return the quantities ordered and cut of each size, then their totals."""
    quantities = [(size, marker.ordered[size], cut_count) for size, cut_count in marker.cut.items()]
    quantities.append(("Total", sum(marker.ordered.values()), sum(marker.cut.values())))
    rows: list[list[Cell]] = [[size, ordered, cut, cut - ordered] for size, ordered, cut in quantities]
    columns = [ReportColumn("Size", "text"), *map(ReportColumn, ("Ordered", "Cut", "Over"))]
    return ReportTable("Cut against the order", "Special orders are not included.", columns, rows, len(rows) - 1)


def render_lays_csv(marker: Marker) -> bytes:
    """Return markers.csv."""
    unit = get_cloth_unit(marker).name
    header = ["marker", "holds", "plies", "lays", f"length_{unit}", f"cloth_{unit}", "efficiency"]
    return render_csv([header, *build_lays_table(marker).rows])


def render_cut_csv(marker: Marker) -> bytes:
    """Return cut.csv, which has no row of totals."""
    return render_csv([["size", "ordered", "cut", "over"], *build_cut_table(marker).rows[:-1]])
