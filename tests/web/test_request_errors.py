"""An invalid request gets a 4xx with a code, and with the invalid field if there is one."""

import json

import pytest

PERSON = {"measurements": {"stature": 170}}
UNITLESS_FIT = {"measures": {"hip": {"tight": 1, "loose": 1}}}
SHIRTS = {"survey": "x", "garment": "shirt", "sizes": 3}
INVERTED_FIT = {"unit": "cm", "measures": {"hip": {"tight": 2, "loose": 2, "tight_limit": 1}}}
LONG_NAME = "x" * 50_000
JSON_HEADERS = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("route", "body", "field", "code"),
    [
        ("estimate", {"measurements": {"stature": 17}}, "measurements.stature", "out_of_range"),
        ("estimate", {"measurements": {"stature": "tall"}}, "measurements.stature", "invalid_quantity"),
        ("estimate", {"measurements": {"statue": 170}}, "measurements.statue", "unknown_measurement"),
        ("estimate", {"measurements": {"model": 170}}, "measurements", "unknown_measurement"),
        ("estimate", {"measurements": {}}, None, "no_measurements"),
        ("estimate", {}, "measurements", "missing_option"),
        ("estimate", PERSON | {"colour": 1}, "colour", "unknown_option"),
        ("estimate", PERSON | {"sex": "x"}, "sex", "invalid_choice"),
        ("estimate", [1], None, "invalid_json"),
        ("draft/leggings", PERSON | {"ease": -0.9}, "ease", "out_of_range"),
        ("draft/leggings", PERSON | {"waistband": 90}, "waistband", "out_of_range"),
        ("draft/leggings", PERSON | {"fabric": "/etc/fabric.toml"}, "fabric", "invalid_choice"),
        ("draft/leggings", PERSON | {"fabric": "firm", "stretch": 0.5}, "fabric", "conflicting_options"),
        ("draft/leggings", PERSON | {"alter": "calf=x"}, "alter", "invalid_quantity"),
        ("sizes", {"survey": "x", "garment": "shirt", "sizes": 3, "round_to": "x"}, "round_to", "invalid_quantity"),
        ("sizes", {"survey": "x", "garment": "shirt"}, "sizes", "missing_option"),
        ("sizes", {"survey": "x", "sizes": 3, "fit": UNITLESS_FIT}, "fit", "missing_unit"),
        ("sizes", {"survey": {"file": "x", "input_unit": "ells"}}, "survey.input_unit", "unknown_unit"),
        ("sizes", {"survey": "x", "garment": "shirt", "sizes": 3, "steps": {"chest": 1e-300}}, "steps", "out_of_range"),
        ("sizes", SHIRTS | {"fit": INVERTED_FIT}, "fit", "limit_inside_tolerance"),
        ("sizes", SHIRTS | {"issue_by": [f"length_{index}" for index in range(13)]}, "issue_by", "limit_exceeded"),
        ("sizes", SHIRTS | {"values": {"chest": list(range(70, 130))}}, "values", "invalid_length"),
        ("sizes", SHIRTS | {"values": {"chest": [104, 96]}}, "values", "values_out_of_order"),
        ("sizes", SHIRTS | {"names": ["S", "M", "M"]}, "names", "duplicate_value"),
        ("sizes", SHIRTS | {"single_run": True, "method": "free"}, "single_run", "inapplicable_option"),
        ("sizes", SHIRTS | {"revise": "x", "single_run": True}, "single_run", "inapplicable_option"),
        ("sample", {"people": 1, "sex": "male", "out": "people.csv"}, "out", "unknown_option"),
    ],
)
def test_invalid_option_has_field_and_code(server, route, body, field, code):
    response = server.post(route, body)
    assert (response.status_code, response.json()["field"], response.json()["code"]) == (422, field, code)
    assert "--" not in response.json()["message"]


def test_misspelt_measurement_gets_suggestion(server):
    assert '"stature"' in server.post("estimate", {"measurements": {"statue": 170}}).json()["message"]


@pytest.mark.parametrize("route", ["estimate", "sizes"])
@pytest.mark.parametrize(
    "body", [b"", b"{", b"\xff\xfe", b"[" * 100_000, b'{"unit": "\\ud800"}', b'{"unit": NaN}'], ids=len
)
def test_malformed_json_is_rejected(server, route, body):
    response = server.client.post(f"/api/{route}", content=body, headers=JSON_HEADERS)
    assert response.status_code in (400, 422)
    assert response.json()["message"]
    assert response.json()["code"]


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("estimate", {"measurements": {LONG_NAME: 1}}),
        ("estimate", {"measurements": {LONG_NAME: []}}),
        ("estimate", {"measurements": {"stature": LONG_NAME}}),
        ("estimate", PERSON | {LONG_NAME: 1}),
        ("estimate", PERSON | {"garment": LONG_NAME}),
        ("assign", {"chart": "shirts.json", "measurements": {LONG_NAME: 1}}),
        ("draft/leggings", PERSON | {"alter": {LONG_NAME: 1}}),
        ("check", {"survey": {"file": "x", LONG_NAME: 1}}),
        ("sizes", {"survey": "x", "sizes": 3, "fit": {"measures": {LONG_NAME: {"tight": 1, "loose": 1}}}}),
        ("sizes", {"survey": "x", "sizes": 3, "fit": {LONG_NAME: 1}}),
        ("sizes", {"survey": "x", "garment": "shirt", "sizes": 3, "steps": {LONG_NAME: 1}}),
    ],
    ids=lambda value: str(value).replace(LONG_NAME, "LONG"),
)
def test_overlong_name_is_truncated(server, route, body):
    response = server.post(route, body)
    assert response.status_code == 422
    assert len(response.text) < 1000


def test_unpaired_surrogate_is_rejected(server, file_ids):
    body = json.dumps({"pattern": file_ids["PATTERN_ID"], "stretch": "a\ud800"})
    response = server.client.post("/api/tryon", content=body, headers=JSON_HEADERS)
    assert (response.status_code, response.json()["field"]) == (422, "stretch")


def test_null_character_in_encoding_is_rejected(server, file_ids):
    response = server.post("estimate/roster", {"roster": {"file": file_ids["ROSTER_ID"], "encoding": "\0"}}, wait=60)
    assert (response.status_code, response.json()["option"]) == (422, "encoding")


def test_seed_above_64_bits_is_accepted(server, file_ids):
    body = {"chart": file_ids["CHART_ID"], "order": file_ids["ORDER_ID"], "seconds": 0.5, "seed": 10**30}
    server.run_task("marker/shirt", body)


def test_path_is_not_accepted_as_file_id(server, input_paths):
    for path in (str(input_paths["SURVEY_ID"]), "../log", "shirts.json/../log"):
        response = server.post("check", {"survey": path})
        assert (response.status_code, response.json()["field"]) == (404, "survey")
    assert server.client.get("/api/files/shirts.json").status_code == 404


def test_invalid_cell_error_has_file_row_and_column(server, input_paths):
    content = input_paths["SURVEY_ID"].read_bytes().replace(b"\n", b"\n" + b"male," + b"9," * 30 + b"9\n", 1)
    body = {"survey": server.upload_file(content, "a.csv"), "measures": ["stature"], "sizes": 3}
    response = server.post("sizes", body, wait=60)
    error = response.json()
    assert response.status_code == 422
    assert (error["field"], error["file"], error["row"], error["column"]) == ("survey", "a.csv", 2, "stature_cm")
    assert error["location"] == error["text_parts"][0] == 'a.csv, row 2, column "stature_cm": '
    assert {"option": "skip_invalid"} in error["hint_parts"]
    job = server.post("sizes", body).json()
    assert server.client.get(f"/api/jobs/{job['id']}?wait=60").json()["error"] == error
    assert server.client.get(f"/api/jobs/{job['id']}/zip").status_code == 409


def test_error_without_location_prefix_has_no_location(server):
    survey_id = server.upload_file(b"Neck (cm),Collar (cm)\n38,39\n", "a.csv")
    error = server.post("sizes", {"survey": survey_id, "measures": ["neck"], "sizes": 1}, wait=60).json()
    assert (error["code"], error["file"], error["location"]) == ("ambiguous_column", "a.csv", None)


@pytest.mark.parametrize("name", ["bad.csv", "bad.json", "bad.xlsx", "bad.parquet"])
@pytest.mark.parametrize("content", [b"", b"{}", b"PK\x03\x04\0\xff", b"PAR1\0\xffPAR1"], ids=len)
def test_file_errors_omit_server_paths(server, file_ids, name, content):
    file_id = server.upload_file(content, name)
    bodies = [
        ("check", {"survey": file_id, "format": "csv"}),
        ("check/chart", {"chart": file_id}),
        ("check/chart", {"chart": {"file": file_id, "sheet": "x"}}),
        ("estimate", PERSON | {"model": file_id}),
        ("estimate/roster", {"roster": file_id}),
        ("marker/shirt", {"chart": file_ids["CHART_ID"], "order": file_id}),
        ("tryon", {"pattern": file_id}),
    ]
    for route, body in bodies:
        response = server.post(route, body, wait=60)
        assert response.status_code == 422
        assert name in response.text
        assert str(server.directory) not in response.text


@pytest.mark.parametrize("name", ["../../evil.csv", "..", "a" * 999 + ".csv", "<b>é\t.html", "C:\\me\\x.csv"], ids=len)
def test_upload_stays_in_its_directory_and_is_served_as_attachment(server, name):
    content = f"<script>{name}</script>".encode()
    response = server.client.get(f"/api/files/{server.upload_file(content, name)}")
    assert (response.content, response.headers["content-type"]) == (content, "application/octet-stream")
    assert response.headers["content-disposition"].startswith("attachment")
    same_size_paths = [path for path in server.list_stored_files() if path.stat().st_size == len(content)]
    (stored_path,) = (path for path in same_size_paths if path.read_bytes() == content)
    assert stored_path.parents[2] == server.directory / "tmp"
