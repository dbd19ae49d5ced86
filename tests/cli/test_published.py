import pytest

import sloper

PAPER_OPTIONS = ("--measures", "sleeve_length,neck_girth,chest_girth", "--sizes", 9)
SHORT_SEARCH = ("--population", 4, "--generations", 2)


@pytest.mark.parametrize(
    ("method", "options", "heading"), [("svc-ga", SHORT_SEARCH, "extreme bodies"), ("kmeans-grid", (), "KMO")]
)
def test_published_method_chart_can_be_read_and_audited(
    run_command, survey_files, tmp_path, open_page, method, options, heading
):
    assert (
        run_command("sizes", survey_files[1], *PAPER_OPTIONS, "--method", method, *options, "--out", tmp_path)[0] == 0
    )
    chart = sloper.read_chart(tmp_path / "chart.json")
    assert (chart.method, chart.grade) == (method, None)
    assert 4 <= len(chart) <= 9
    assert heading in open_page(tmp_path / "report.html").inner_text("main")
    status, stdout, _ = run_command(
        "audit", survey_files[1], tmp_path / "chart.json", "--garment", "shirt", "--out", tmp_path
    )
    assert (status, "these same people" in stdout) == (0, True)


@pytest.mark.parametrize(
    ("options", "code", "option"),
    [
        (("--method", "svc-ga", "--svc-c", 0.001), "out_of_range", "svc_c"),
        (("--coverage", 0.8), "inapplicable_option", "coverage"),
        (("--method", "kmeans-grid", "--plain"), "inapplicable_option", "plain"),
        (("--method", "svc-ga", "--garment", "shirt", "--loss", "fit"), "conflicting_options", "loss"),
    ],
)
def test_invalid_method_option_writes_no_output(get_command_error, survey_files, tmp_path, options, code, option):
    error = get_command_error("sizes", survey_files[1], *PAPER_OPTIONS, *options, "--out", tmp_path)
    assert (error.code, error.option, list(tmp_path.iterdir())) == (code, option, [])
