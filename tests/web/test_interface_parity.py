"""The command, the library and the API give the same result for the same input."""

import csv
import io
import json
import shlex

import pytest
from serving import substitute_ids

import sloper

PERSON = {"sex": "female", "measurements": {"stature": "5 ft 6", "hips": 39}, "unit": "in"}
PERSON_FLAGS = "--sex female --stature '5 ft 6' --hips 39 --unit in"
FIT = {"unit": "cm", "measures": {"chest_girth": {"tight": 3, "loose": "2 in"}, "stature": {"tight": 5, "loose": 5}}}
FIT_TOML = 'unit = "cm"\n[measures.chest_girth]\ntight = 3\nloose = "2 in"\n[measures.stature]\ntight = 5\nloose = 5\n'
SURVEY = "SURVEY_ID"
CHART = "CHART_ID"
ROSTER = "ROSTER_ID"
PATTERN = "PATTERN_ID"


def load_survey(input_paths, **options):
    return sloper.read_survey(input_paths[SURVEY], **options)


def load_chart(input_paths):
    return sloper.read_chart(input_paths[CHART])


def load_roster(input_paths):
    return sloper.read_roster(input_paths[ROSTER])


def draft_for_person(garment, **style):
    body = sloper.estimate_body(sex="female", stature="5 ft 6", hips=39, unit="in")
    return sloper.draft(garment, body, unit="in", **style)


# By route: the request body, the command line, one output file, and the library call whose result saves as that file.
CASES = {
    "sizes": (
        {"survey": {"file": SURVEY, "where": ["age>=20"]}, "fit": FIT, "sizes": 5},
        f"sizes {SURVEY} --where age>=20 --fit fit.toml --sizes 5 --out out",
        "chart.csv",
        lambda paths: sloper.design_chart(
            load_survey(paths, where="age>=20"), fit=sloper.read_fit("fit.toml"), sizes=5
        ),
    ),
    "audit": (
        {"survey": SURVEY, "charts": [CHART], "unit": "in"},
        f"audit {SURVEY} {CHART} --unit in --out out",
        "audit.csv",
        lambda paths: sloper.audit_charts(load_survey(paths), {"chart.json": load_chart(paths)}, unit="in"),
    ),
    "compare": (
        {"survey": SURVEY, "garment": "shirt", "sizes": 4, "methods": "graded,free"},
        f"compare {SURVEY} --garment shirt --sizes 4 --methods graded,free --out out",
        "free.json",
        lambda paths: sloper.compare_methods(
            load_survey(paths), garment="shirt", sizes=4, methods="graded,free"
        ).charts["free"],
    ),
    "order": (
        {"chart": CHART, "survey": SURVEY, "people": 900, "service_level": "95%", "stock": "ORDER_ID"},
        f"order {CHART} {SURVEY} --people 900 --service-level 95% --stock ORDER_ID --out out",
        "order.csv",
        lambda paths: sloper.plan_order(
            load_chart(paths),
            load_survey(paths),
            people=900,
            service_level=0.95,
            stock=sloper.read_stock(paths["ORDER_ID"]),
        ),
    ),
    "simulate": (
        {"survey": SURVEY, "charts": [CHART], "runs": 40},
        f"simulate {SURVEY} {CHART} --runs 40 --out out",
        "simulation.csv",
        lambda paths: sloper.simulate_stock({"chart.json": load_chart(paths)}, load_survey(paths), runs=40),
    ),
    "check": (
        {"survey": {"file": ROSTER, "skip_invalid": True}, "format": "csv"},
        f"check {ROSTER} --skip-invalid --out out/tidy.csv",
        "tidy.csv",
        lambda paths: sloper.check_file(paths[ROSTER], skip_invalid=True),
    ),
    "sample": (
        {"people": 20, "sex": "female", "seed": 3},
        "sample --people 20 --sex female --seed 3 --out out/synthetic-people.csv",
        "synthetic-people.csv",
        lambda _: sloper.sample_people(people=20, sex="female", seed=3),
    ),
    "estimate/roster": (
        {"roster": ROSTER, "garment": "shirt"},
        f"estimate {ROSTER} --garment shirt --skip-invalid --out out/estimated.csv",
        "estimated.csv",
        lambda paths: sloper.estimate_people(load_roster(paths), garment="shirt"),
    ),
    "assign/roster": (
        {"chart": CHART, "roster": ROSTER},
        f"assign {CHART} {ROSTER} --skip-invalid --out out/assigned.csv",
        "assigned.csv",
        lambda paths: sloper.assign_sizes(load_chart(paths), load_roster(paths)),
    ),
    "train": (
        {"survey": SURVEY, "inputs": ["stature"], "outputs": ["chest"], "beside": "adapted"},
        f"train {SURVEY} --inputs stature --outputs chest --beside adapted --out out/model.json",
        "model.json",
        lambda paths: sloper.train_model(
            load_survey(paths, measures=["stature", "chest", "age"]), inputs="stature", outputs="chest"
        ),
    ),
    "draft/shirt/roster": (
        {"roster": ROSTER, "fit": "slim", "alter": {"chest": 1}, "formats": ["json", "svg"]},
        f"draft shirt {ROSTER} --fit slim --alter chest=1 --formats json,svg --out out",
        "B2/pattern.svg",
        lambda _: sloper.draft(
            "shirt", sloper.estimate_body(sex="male", stature=181, chest=104), fit="slim", alter="chest=1", name="B2"
        ),
    ),
    "grade/shirt": (
        {"chart": CHART, "sleeves": "short", "formats": "json"},
        f"grade shirt {CHART} --sleeves short --formats json --out out",
        "nest.rul",
        lambda paths: sloper.grade_chart("shirt", load_chart(paths), sleeves="short"),
    ),
    "tryon": (
        {"pattern": PATTERN, "fabric": "firm", "mesh": 30, "formats": "json"},
        f"tryon --pattern {PATTERN} --fabric firm --mesh 30 --formats json --out out",
        "tryon.json",
        lambda paths: sloper.try_on(sloper.read_pattern(paths[PATTERN]), fabric="firm", mesh=30),
    ),
    "tryon/leggings": (
        PERSON | {"ease": -0.1, "mesh": 30, "formats": "json"},
        f"tryon leggings {PERSON_FLAGS} --ease=-0.1 --mesh 30 --formats json --out out",
        "tryon.json",
        lambda _: sloper.try_on(draft_for_person("leggings", ease=-0.1), mesh=30),
    ),
}


@pytest.mark.parametrize("route", CASES)
def test_job_files_match_command_and_library(route, server, file_ids, input_paths, run_command, tmp_path, monkeypatch):
    body, command_line, name, call_library = CASES[route]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "fit.toml").write_text(FIT_TOML)
    job_files = server.download_files(server.run_task(route, substitute_ids(body, file_ids)))
    run_command(*(input_paths.get(argument, argument) for argument in shlex.split(command_line)))
    files = (path for path in (tmp_path / "out").rglob("[!.]*") if path.is_file())
    assert job_files == {path.relative_to(tmp_path / "out").as_posix(): path.read_bytes() for path in files}
    sloper.save(call_library(input_paths), tmp_path / "library" / name)
    assert job_files[name] == (tmp_path / "library" / name).read_bytes()


@pytest.mark.parametrize("garment", ["leggings", "shirt"])
def test_draft_download_matches_command_and_library(garment, server, run_command, tmp_path):
    assert (
        run_command("draft", garment, *shlex.split(PERSON_FLAGS), "--formats", "json,dxf,pdf", "--out", tmp_path)[0]
        == 0
    )
    for file_format in ("json", "dxf", "pdf"):
        sloper.save(draft_for_person(garment), tmp_path / f"library.{file_format}")
        response = server.post(f"draft/{garment}", PERSON, format=file_format).content
        assert response == (tmp_path / f"pattern.{file_format}").read_bytes()
        assert file_format == "json" or response == (tmp_path / f"library.{file_format}").read_bytes()


def test_estimate_matches_command_and_library(server, run_command, tmp_path):
    response = server.run_task("estimate", PERSON)["measurements"]
    body = sloper.estimate_body(sex="female", stature="5 ft 6", hips=39, unit="in")
    assert run_command("estimate", *shlex.split(PERSON_FLAGS), "--out", tmp_path / "person.csv")[0] == 0
    (row,) = csv.DictReader(io.StringIO((tmp_path / "person.csv").read_text()))
    assert response.keys() == body.measurements.keys()
    for name, measurement in response.items():
        assert measurement["value"] == pytest.approx(body[name] / {"in": 25.4, "kg": 1}[measurement["unit"]], abs=6e-4)
        assert measurement["estimated"] == (name in body.estimated)
        for key, column in (("value", name), ("low", f"{name}_low"), ("high", f"{name}_high")):
            tolerance = 0.17 if key == "high" else 0.06  # the table derives it from two rounded values
            assert measurement[key] is None or measurement[key] == pytest.approx(
                float(row[f"{column}_{measurement['unit']}"]), abs=tolerance
            )


@pytest.mark.parametrize("measurements", [{"stature": 176, "weight": 80}, {"neck": 39, "chest": 102, "sleeve": 89}])
def test_assigned_size_matches_command_and_library(measurements, server, input_paths, run_command, write_file):
    response = server.run_task("assign", {"chart": "shirts.json", "measurements": measurements})
    expected = sloper.find_size(load_chart(input_paths), **measurements)
    roster_path = write_file(",".join(measurements) + "\n" + ",".join(map(str, measurements.values())) + "\n")
    assert (
        run_command(
            "assign", input_paths[CHART], roster_path, "--input-unit", "cm,kg", "--out", roster_path.with_stem("sized")
        )[0]
        == 0
    )
    (row,) = csv.DictReader(io.StringIO(roster_path.with_stem("sized").read_text()))
    assert (response["size"], response["status"]) == (expected.size, expected.status) == (row["size"], row["status"])
    assert response["probability"] == pytest.approx(expected.probability, abs=6e-4)
    assert response["probability"] == pytest.approx(float(row["probability"]), abs=6e-3)


def test_trained_model_is_selected_by_file_id(server, file_ids):
    job = server.run_task("train", substitute_ids(CASES["train"][0], file_ids))
    body = {"sex": "male", "measurements": {"stature": 180}}
    trained_result = server.run_task("estimate", body | {"model": job["files"][0]["id"]})
    default = server.run_task("estimate", body)
    assert list(trained_result["measurements"]) == ["stature", "chest_girth"]
    assert trained_result["measurements"]["chest_girth"] != default["measurements"]["chest_girth"]


def test_stored_pattern_of_unregistered_garment_matches_command(server, input_paths, run_command, write_file, tmp_path):
    pattern = json.loads(input_paths[PATTERN].read_text()) | {"garment": "tights"}
    pattern_path = write_file(json.dumps(pattern), "tights.json")
    body = PERSON | {"pattern": server.upload_file(pattern_path), "mesh": 30, "formats": "json,obj"}
    job_files = server.download_files(server.run_task("tryon", body))
    flags = shlex.split(f"{PERSON_FLAGS} --mesh 30 --formats json,obj")
    assert run_command("tryon", "--pattern", pattern_path, *flags, "--out", tmp_path / "out")[0] == 0
    assert "tryon.json" in job_files
    assert job_files == {path.name: path.read_bytes() for path in (tmp_path / "out").glob("[!.]*")}
