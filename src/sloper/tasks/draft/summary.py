"""The summary of one pattern."""

from sloper.core.pattern import Pattern
from sloper.files.patterns.svg import render_pattern_svg
from sloper.reports import pattern_summary
from sloper.reports.summary import Summary


def build_pattern_summary(pattern: Pattern, with_materials: bool) -> Summary:
    """Return the summary of a pattern. `with_materials` lays out its pieces to find the cloth to buy."""
    checks = zip(pattern_summary.format_pull_on_checks(pattern), pattern.checks, strict=True)
    materials = pattern_summary.format_materials(pattern) if with_materials else ()
    return Summary(
        metrics={"finished_mm": dict(pattern.finished), "measure_first": pattern.measure_first},
        messages=[*materials, *(text for text, check in checks if check.passes)],
        warnings=list(pattern_summary.format_pattern_warnings(pattern)),
        tables=[pattern_summary.build_finished_table(pattern)],
        input_table=pattern_summary.build_pattern_body_table(pattern),
        drawings={"svg": lambda: render_pattern_svg(pattern, with_labels=False).decode()},
    )
