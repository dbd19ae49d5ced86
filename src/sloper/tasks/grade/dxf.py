"""A graded nest for garment CAD: a DXF with numbered grade points, and its rule table."""

from sloper.files.patterns.dxf import GRAIN_ALONG_X, Dialect, arrange_blocks, build_style_fields, render_blocks_dxf
from sloper.files.patterns.formatting import to_ascii
from sloper.grading.nest import Nest
from sloper.tasks.grade.size_codes import make_cad_codes

_PAIRS_PER_LINE = 4
_VERSION_LINES = {"astm": "ASTM/D13Proposal 1 Version: D 6673-04", "aama": "ANSI/AAMA VERSION: 1.0.0"}


def render_nest_dxf(nest: Nest, dialect: Dialect) -> bytes:
    """Return a DXF with every piece in every size."""
    codes = list_size_codes(nest)
    pieces = arrange_blocks(nest.stacks, codes, dialect, nest.rule_table)
    return render_blocks_dxf(_build_header(nest, codes, dialect), pieces)


def render_nest_rul(nest: Nest, dialect: Dialect) -> bytes:
    """Return the rule table. Each rule has its point's x and y offset from the sample size in every size, in mm."""
    codes = list_size_codes(nest)
    header = _build_header(nest, codes, dialect)
    keys = ("Author", "Creation Date", "Creation Time", "Units", "Grade Rule Table")
    lines = [_VERSION_LINES[dialect], *(f"{key.upper()}: {header[key]}" for key in keys)]
    lines += f"NUMBER OF SIZES: {len(codes)}", f"SIZE LIST: {' '.join(codes)}"
    lines.append(f"SAMPLE SIZE: {codes[nest.sample_index]}")
    for rule_number, offsets in enumerate((nest.rule_table.offsets * GRAIN_ALONG_X).tolist(), 1):
        pairs = [f"{offset.real:z.2f}, {offset.imag:z.2f}" for offset in offsets]
        lines.append(f"RULE: DELTA {rule_number}")
        lines += ("  ".join(pairs[start : start + _PAIRS_PER_LINE]) for start in range(0, len(pairs), _PAIRS_PER_LINE))
    return "\n".join([*lines, "END\n"]).encode("ascii")


def list_size_codes(nest: Nest) -> list[str]:
    """Return the CAD code of each graded size. It depends on the whole chart, so it is the same in any subset."""
    codes = make_cad_codes(nest.chart.names)
    return [codes[size] for size in nest.sizes]


def _build_header(nest: Nest, codes: list[str], dialect: Dialect) -> dict[str, str]:
    """Return the header fields of the DXF and of its rule table. `codes` are the sizes' CAD names."""
    fields = build_style_fields(nest.sample.garment, codes[nest.sample_index], dialect)
    return fields | {"Grade Rule Table": to_ascii(nest.sample.garment).upper()}
