"""The options for issue measurements, exact values, size names and revision, over HTTP."""

import json

import pytest

import sloper


@pytest.fixture
def design_chart(server, file_ids, tmp_path):
    """Return a function that posts its options to /api/sizes, and returns the job's result and its chart."""

    def post_design(**options):
        job = server.run_task("sizes", {"survey": file_ids["SURVEY_ID"], **options})
        (tmp_path / "chart.json").write_bytes(server.download_files(job)["chart.json"])
        return job["result"], sloper.read_chart(tmp_path / "chart.json")

    return post_design


def test_exact_values_and_house_names_make_a_single_run(design_chart):
    values = [92, 100, 110, 122]
    names = ["6", "8", "10", "12"]
    _, chart = design_chart(garment="shirt", sizes=4, single_run=True, values={"chest": values}, names=names)
    assert [(size.name, size.body["chest_girth"] / 10) for size in chart.sizes] == list(zip(names, values, strict=True))


def test_revision_takes_a_chart_id(design_chart, file_ids, shirt_study):
    result, chart = design_chart(revise=file_ids["CHART_ID"], sizes=13)
    assert set(chart.names) - set(shirt_study.chart.names) == set(result["figures"]["revision"]["added"])
    assert set(chart.names) > set(shirt_study.chart.names)


def test_unknown_chart_to_revise_is_reported_on_its_field(server, file_ids):
    response = server.post("sizes", {"survey": file_ids["SURVEY_ID"], "revise": "gone", "sizes": 5})
    assert (response.status_code, response.json()["field"]) == (404, "revise")


def test_schema_describes_design_options(server):
    schemas = server.client.get("/openapi.json").json()["components"]["schemas"]
    properties = schemas["SizesTask"]["properties"]
    for name in ("issue_by", "values", "single_run", "names", "revise"):
        assert properties[name]["description"]
    assert properties["plain"]["default"] is True
    assert "cost" in json.dumps(properties["loss"]["anyOf"])
    assert {"tight_limit", "loose_limit"} <= schemas["FitLimits"]["properties"].keys()
