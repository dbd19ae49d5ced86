"""Operations of more than one call, in their own module so that the timing process imports no baseline's libraries."""

from collections.abc import Sequence
from pathlib import Path

import sloper


def write_sample(person_count: int, output_path: Path) -> None:
    """Generate `person_count` synthetic men and save them."""
    sloper.save(sloper.sample_people(people=person_count, sex="male", seed=12), output_path)


def audit_file(survey_path: Path, charts: Sequence[sloper.SizeChart]) -> None:
    """Read a survey and audit `charts` against it."""
    sloper.audit_charts(sloper.read_survey(survey_path), charts)


def assign_file(chart: sloper.SizeChart, roster_path: Path, output_path: Path) -> None:
    """Read a roster, assign its sizes and save them."""
    sloper.save(sloper.assign_sizes(chart, sloper.read_roster(roster_path)), output_path)


def export_pattern(garment: str, body: sloper.Body, format_name: str) -> None:
    """Draft a pattern and render one format. Each call drafts again, because a pattern's formats share cached work."""
    from sloper.tasks.draft.outputs import render_pattern

    render_pattern(sloper.draft(garment, body), format_name)


def render_preview(garment: str, body: sloper.Body) -> None:
    """Draft a pattern and render it as SVG without text."""
    from sloper.files.patterns.svg import render_pattern_svg

    render_pattern_svg(sloper.draft(garment, body), with_labels=False)


def write_nest(garment: str, chart: sloper.SizeChart, output_directory: Path) -> None:
    """Grade `chart` and save the nest."""
    sloper.save(sloper.grade_chart(garment, chart), output_directory)


def try_on_patterns(patterns: Sequence[sloper.Pattern]) -> None:
    """Try each pattern on its own body."""
    for pattern in patterns:
        sloper.try_on(pattern)
