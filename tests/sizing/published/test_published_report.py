from dataclasses import fields, is_dataclass

import numpy as np
import pytest

import sloper
from sloper.core.body import Body
from sloper.core.chart import Size, SizeChart
from sloper.core.metrics import MIN_REPORTED_COUNT
from sloper.reports.pages import _create_environment
from sloper.sizing.problem import DesignSample, SizingProblem
from sloper.sizing.published.contours import compute_contours
from sloper.sizing.published.designers import KMeansGridDesigner, SvcGaDesigner
from sloper.sizing.published.settings import PublishedSettings
from sloper.tasks.sizes.published_report import build_published_context

MEASURES = ("sleeve_length", "neck_girth", "chest_girth", "back_length")
BODIES = sloper.sample_people(people=301, sex="male", measures=MEASURES).matrix(MEASURES)


def design_grid(method=SvcGaDesigner, bodies=BODIES, keys=MEASURES[:2], **options):
    zeros = np.zeros(len(bodies), int)
    measures = MEASURES[: bodies.shape[1]]
    settings = PublishedSettings(population=4, generations=2, **options)
    problem = SizingProblem(measures, None, "distance", 1, keys=keys, settings=settings)
    size_set = method(DesignSample(bodies, np.ones(len(bodies)), zeros, zeros), problem).design_sizes(12)
    shares = np.random.default_rng(0).dirichlet(np.ones(len(size_set.sizes)))
    sizes = [
        Size(name=str(values), body=Body(measurements=dict(zip(measures, values, strict=True))), share=share)
        for values, share in zip(size_set.sizes.tolist(), shares, strict=True)
    ]
    return size_set.diagnostics, SizeChart(sizes=sizes)


def collect_floats(value):
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | np.ndarray):
        return [leaf for item in value for leaf in collect_floats(item)]
    return [value] if isinstance(value, float) else []


@pytest.mark.parametrize(
    ("options", "expected_text", "figure_count"),
    [
        ({}, "Covered people only", 3),
        ({"keys": MEASURES[:3], "size_rule": "cell"}, "cell of their key measurements", 3),
        ({"keys": (), "bodies": BODIES[:, :1]}, "only one measurement", 3),
        ({"keys": (), "bodies": BODIES[:, [0, 1, 1]]}, "follows exactly from the others", 3),
        ({"coverage": 1}, "cannot change the chart", 2),
        ({"svc_c": 0.1, "svc_q": 9, "levels": (9, 9)}, "more sizes than the limit", 2),
        ({"sphere_people": 100}, "sample of 100 of the 301", 3),
        ({"method": KMeansGridDesigner}, "Bartlett", 1),
    ],
)
def test_report_section_describes_the_options(options, expected_text, figure_count):
    template = _create_environment("sloper.tasks.sizes").get_template("published.html")
    html = template.render(published=build_published_context(*design_grid(**options)))
    assert expected_text in html
    assert html.count("<figure") == figure_count


@pytest.mark.parametrize("keys", [1, 2, 3])
def test_share_table_contains_each_size_once(keys):
    diagnostics, chart = design_grid(KMeansGridDesigner, keys=MEASURES[:keys])
    *rows, total_row = build_published_context(diagnostics, chart)["shares"].rows
    cells = [cell for row in rows for cell in (row[:-1] if keys > 1 else row) if isinstance(cell, float)]
    assert sorted(cells) == sorted(size.share for size in chart.sizes)
    assert total_row[-1] == pytest.approx(1) == sum(row[-1] for row in rows)


def test_share_table_is_indexed_by_key_measurements():
    diagnostics, chart = design_grid(KMeansGridDesigner, levels=(4, 2))
    table = build_published_context(diagnostics, chart)["shares"]
    rows = {row[0]: row for row in table.rows}
    columns = [heading.title for heading in table.columns]
    for size in chart.sizes:
        assert (
            rows[f"{size.body['sleeve_length'] / 10:g}"][columns.index(f"{size.body['neck_girth'] / 10:g}")]
            == size.share
        )


def test_diagnostics_contain_no_individual_measurement():
    bodies = BODIES + np.random.default_rng(0).random(BODIES.shape)
    diagnostics, _ = design_grid(bodies=bodies, svc_c=0.7, svc_q=163)
    assert diagnostics.clustering.dropped_cluster_count
    assert len(collect_floats(diagnostics)) > 100
    assert not np.isin(collect_floats(diagnostics), bodies).any()


def test_contours_suppress_bins_below_minimum_count():
    inliers = np.random.default_rng(0).uniform(-1, 1, (300, 2)) * [40, 20] + [900, 400]
    for outlier_count, is_reported in ((MIN_REPORTED_COUNT - 1, False), (MIN_REPORTED_COUNT, True)):
        keys = np.vstack([inliers, np.tile([1000, 450], (outlier_count, 1))])
        contours = compute_contours(keys, np.ones(len(keys)), keys[:, 0] < 1000, lambda points: points[:, 0] > 0)
        cell = tuple(np.searchsorted(edges, value) - 1 for edges, value in zip(contours.edges, keys[-1], strict=True))
        assert (
            contours.inside_mask[cell]
            == np.isfinite(contours.shares[cell])
            == bool(contours.outlier_regions)
            == is_reported
        )
