"""The OpenAPI schema is accurate, exposes no command-only field, and no valid or invalid request causes a 5xx."""

import json
import os
from pathlib import PurePath
from typing import get_args

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance
from serving import substitute_ids

from sloper.tasks import FEATURES
from sloper.tasks.base.task import CommandOnly
from sloper.web.app import create_app
from sloper.web.routes.tasks import iter_routed_tasks

SCHEMA = create_app().openapi()
OPERATIONS = [(path, method) for path, methods in SCHEMA["paths"].items() for method in methods]
REQUEST_BODIES = {
    path: body
    for path, methods in SCHEMA["paths"].items()
    if (body := methods.get("post", {}).get("requestBody", {}).get("content", {}).get("application/json"))
}
TASK_TYPES = {task_type.route: task_type for _, task_type in iter_routed_tasks()}
MAX_EXAMPLES = int(os.environ.get("SLOPER_FUZZ", 10))
SLOW_FEATURES = ("tryon", "marker", "grade", "compare", "sizes", "train")
UNSAFE_FIELDS = {
    "out",
    "path",
    "scheduler",
    "workers",
    "style_file",
    "report",
    "body_file",
    "alterations",
    "save_style",
}


def list_command_only_fields(model):
    validator = get_args(CommandOnly)[-1]
    return {name for name, field in model.model_fields.items() if validator in field.metadata}


def iter_exposed_types(annotation):
    """Yield `annotation` and every type nested in it, including those of a model's fields unless `CommandOnly`."""
    yield annotation
    children = get_args(annotation)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        exposed_names = annotation.model_fields.keys() - list_command_only_fields(annotation)
        children = [annotation.model_fields[name].annotation for name in exposed_names]
    for child in children:
        yield from iter_exposed_types(child)


@pytest.fixture(scope="module")
def api_schema(server):
    return schemathesis.openapi.from_url(f"{server.url}/openapi.json")


def test_every_feature_has_route():
    assert {path.split("/")[2] for path in SCHEMA["paths"]} >= FEATURES.keys()


def test_schema_has_no_path_or_scheduler():
    fields = {name for model in SCHEMA["components"]["schemas"].values() for name in model.get("properties", ())}
    assert not fields & UNSAFE_FIELDS
    assert '"format": "path"' not in json.dumps(SCHEMA)


def test_local_options_are_command_only():
    names = {name for task_type in TASK_TYPES.values() for name in list_command_only_fields(task_type)}
    assert names >= {"scheduler", "workers", "body_file", "alterations", "save_style", "special_orders", "by_sex"}


@pytest.mark.parametrize("route", TASK_TYPES)
def test_command_only_fields_are_unlisted_and_rejected(route, server):
    task_type = TASK_TYPES[route]
    model_name = REQUEST_BODIES[f"/api/{route}"]["schema"]["$ref"].rpartition("/")[2]
    names = list_command_only_fields(task_type)
    assert SCHEMA["components"]["schemas"][model_name]["properties"].keys() == task_type.model_fields.keys() - names
    for name in names | UNSAFE_FIELDS:
        for value in (None, 1, True, "x"):
            response = server.post(route, {**task_type.example, name: value})
            error = response.json()
            assert (response.status_code, error["code"], error["field"]) == (422, "unknown_option", name)


@pytest.mark.parametrize("route", TASK_TYPES)
def test_no_exposed_field_is_path(route):
    classes = [item for item in iter_exposed_types(TASK_TYPES[route]) if isinstance(item, type)]
    assert not [item for item in classes if issubclass(item, PurePath | os.PathLike)]


@pytest.mark.parametrize("path", REQUEST_BODIES)
def test_example_succeeds_and_reveals_no_server_path(path, server, api_schema, file_ids):
    if "leggings" in path:
        chart_id = server.upload_file(server.client.get("/static/examples/leggings.csv").content, "leggings.csv")
        order_id = server.upload_file(b"size,quantity\nM,10\n", "order.csv")
        file_ids = file_ids | {"CHART_ID": chart_id, "ORDER_ID": order_id}
    body = substitute_ids(REQUEST_BODIES[path]["example"], file_ids)
    response = server.post(path.removeprefix("/api/"), body, wait=120)
    assert response.status_code == 200, response.text
    api_schema[path]["POST"].validate_response(response)
    files = server.download_files(response.json()) if "files" in response.json() else {}
    assert not any(bytes(server.directory) in content for content in (response.content, *files.values()))


@pytest.mark.parametrize(("path", "method"), OPERATIONS)
def test_generated_requests_conform_to_schema(path, method, server, api_schema, file_ids):
    """A generated file id is always a 404, so some requests add one generated option to the valid example instead."""
    operation = api_schema[path][method.upper()]
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)
    is_job = "202" in SCHEMA["paths"][path][method]["responses"] and method == "post"

    @settings(max_examples=MAX_EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(cases, st.data())
    def check_request(case, data):
        if path in REQUEST_BODIES and isinstance(case.body, dict) and case.body and data.draw(st.booleans()):
            name = data.draw(st.sampled_from(sorted(case.body)))
            case.body = substitute_ids(REQUEST_BODIES[path]["example"], file_ids) | {name: case.body[name]}
            if is_job:
                case.query = {"wait": MAX_EXAMPLES / 100 if any(feature in path for feature in SLOW_FEATURES) else 5}
        response = case.call_and_validate(
            checks=[not_a_server_error, status_code_conformance, response_schema_conformance],
            timeout=180,  # longer than any `wait`
        )
        if is_job and response.status_code < 300:
            server.client.delete(f"/api/jobs/{response.json()['id']}")
        assert response.status_code < 400 or (response.json()["message"] and response.json()["code"])
        assert bytes(server.directory) not in response.content

    check_request()
    assert server.log == ""
