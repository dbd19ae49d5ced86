"""Authentication, resource limits, cancellation and shutdown."""

import errno
import json
import os
import re
import signal
import socket
import time
from pathlib import Path

import pytest
from serving import start_server

import sloper
from sloper.files.output import write_files
from sloper.tasks.draft.task import DraftRosterTask
from sloper.tasks.marker.task import MAX_SERVER_SEARCH_SECONDS
from sloper.tasks.sample.task import MAX_SERVER_SAMPLE_SIZE
from sloper.tasks.tryon.task import TryOnRosterTask
from sloper.web.errors import make_internal_error, to_api_error
from sloper.web.job_manager import MAX_INPUT_FILES
from sloper.web.limits import MAX_WAIT_SECONDS, MB, Limits
from sloper.web.server import resolve_token

PERSON = {"measurements": {"stature": 171.37}}
SMALL_SAMPLE = {"people": 3, "sex": "male"}
TOKEN = "a-token-for-these-tests"
LOW_LIMITS = {"max_upload_bytes": MB, "max_stored_bytes": 3 * MB, "max_queued_jobs": 3, "job_timeout": 6}


def wait_until(predicate, timeout=60):
    deadline = time.monotonic() + timeout
    while not predicate():
        assert time.monotonic() < deadline, f"predicate was still false after {timeout} s"
        time.sleep(0.05)


def send_raw_request(server, route, body=None, content_length=0):
    """Return the connection of a POST whose response is unread. With no `body`, only an upload's headers are sent."""
    content = json.dumps(body).encode() if body else b""
    content_type = "application/json" if body else "multipart/form-data; boundary=b"
    head = f"POST /api/{route} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Type: {content_type}\r\n"
    connection = socket.create_connection((server.client.base_url.host, server.client.base_url.port), timeout=60)
    connection.sendall(f"{head}Content-Length: {content_length or len(content)}\r\n\r\n".encode() + content)
    return connection


def read_raw_response(connection):
    with connection, connection.makefile("rb") as response:
        return response.read()


def get_status_and_code(response):
    return response.status_code, response.json()["code"]


def build_long_marker_request(server, input_paths):
    """Return the body of a job that would take five minutes."""
    chart_id = server.upload_file(input_paths["CHART_ID"])
    return {"chart": chart_id, "order": server.upload_file(input_paths["ORDER_ID"]), "seconds": 300}


@pytest.fixture(scope="module")
def limited_server(tmp_path_factory):
    with start_server(tmp_path_factory.mktemp("limited"), "--workers", 1, limits=LOW_LIMITS) as server:
        yield server
        assert server.log == ""


@pytest.fixture
def start_long_job(limited_server, input_paths):
    body = build_long_marker_request(limited_server, input_paths)
    return lambda **query: limited_server.post("marker/shirt", body, **query)


@pytest.mark.parametrize(
    ("headers", "status", "code"),
    [
        ({"Host": "localhost:1"}, 200, None),
        ({"Host": "[::1]:1", "Origin": "http://[::1]:1"}, 200, None),
        ({"Host": "shop.example"}, 403, "host_not_allowed"),
        ({"Host": "localhost.shop.example"}, 403, "host_not_allowed"),
        ({"Host": "["}, 403, "host_not_allowed"),
        ({"Origin": "https://shop.example"}, 403, "origin_not_allowed"),
        ({"Origin": "http://127.0.0.1:1"}, 403, "origin_not_allowed"),
        ({"Origin": "null"}, 403, "origin_not_allowed"),
    ],
)
def test_host_and_origin_headers_are_checked(server, headers, status, code):
    response = server.client.post("/api/estimate", json=PERSON, headers=headers)
    assert (response.status_code, response.json().get("code")) == (status, code)
    assert server.client.get("/", headers=headers).status_code == status


def test_only_loopback_addresses_have_no_token():
    assert not any(resolve_token(address, None) for address in ("127.0.0.1", "::1"))
    assert all(resolve_token(address, None) for address in ("0.0.0.0", "::", "192.0.2.1"))
    assert resolve_token("127.0.0.1", TOKEN) == TOKEN
    with pytest.raises(sloper.SloperError) as raised:
        resolve_token("0.0.0.0", "short")
    assert raised.value.code == "invalid_token"


def test_other_address_requires_printed_token(tmp_path, load_page):
    with start_server(tmp_path, "--host", "127.0.0.2", "--workers", 1) as server:
        token = re.search(r"this token: (\S+)", server.banner)[1]
        for path, methods in server.client.get("/openapi.json").json()["paths"].items():
            for method in methods:
                response = server.client.request(method, path, headers={"Authorization": "Bearer é".encode()})
                assert get_status_and_code(response) == (401, "invalid_token")
        assert server.client.post("/api/estimate", json=PERSON, headers={"Authorization": f"Bearer {token}"}).is_success
        page = load_page("/made-to-measure", server=server, allowed_statuses=[401])
        page.get_by_label("Height", exact=True).fill("170")
        page.get_by_label("Token", exact=True).fill("wrong")
        page.keyboard.press("Enter")
        page.get_by_text("The token is incorrect.").wait_for()
        page.get_by_label("Token", exact=True).fill(token)
        page.keyboard.press("Enter")
        page.locator("#pattern svg").wait_for()


@pytest.mark.parametrize(("route", "limit"), [("files", b" 1 MB"), ("estimate", b" 0.25 MB")])
def test_oversized_content_length_is_rejected_before_body(limited_server, route, limit):
    response = read_raw_response(send_raw_request(limited_server, route, content_length=10**12))
    assert response.startswith(b"HTTP/1.1 413")
    assert b'"code":"limit_exceeded"' in response
    assert limit in response


def test_chunked_body_is_rejected_at_limit(limited_server):
    assert limited_server.client.post("/api/sizes", content=(b" " * 2**16 for _ in range(5))).status_code == 413


@pytest.mark.parametrize(
    ("route", "body", "field", "limit"),
    [
        ("sample", {"sex": "male"}, "people", MAX_SERVER_SAMPLE_SIZE),
        ("marker/shirt", {"chart": "x", "order": "x"}, "seconds", MAX_SERVER_SEARCH_SECONDS),
    ],
)
def test_option_above_server_limit_is_rejected(server, route, body, field, limit):
    response = server.post(route, body | {field: limit + 1})
    assert get_status_and_code(response) == (422, "out_of_range")
    assert response.json()["field"] == field
    assert f"{limit:,}" in response.json()["message"]


@pytest.mark.parametrize(("route", "limit"), [("tryon/leggings/roster", 100), ("draft/shirt/roster", 2000)])
def test_roster_above_server_limit_is_rejected(server, route, limit):
    roster_id = server.upload_file(b"stature_cm\n" + b"170\n" * (limit + 1), "many.csv")
    response = server.post(route, {"roster": roster_id}, wait=60)
    assert get_status_and_code(response) == (422, "limit_exceeded")
    assert response.json()["field"] == "roster"
    assert all(f"{row_count:,}" in response.json()["message"] for row_count in (limit, limit + 1))


def test_input_file_count_is_limited(server):
    def post_survey(file_count):
        return server.post("check", {"survey": {"file": "x", "also": ["x"] * (file_count - 1)}})

    assert get_status_and_code(post_survey(MAX_INPUT_FILES)) == (404, "file_not_found")
    assert get_status_and_code(post_survey(MAX_INPUT_FILES + 1)) == (422, "limit_exceeded")


def test_full_store_rejects_uploads_and_results_until_deletion(limited_server):
    server = limited_server
    initial_directories = server.list_entry_directories()
    upload_ids = [server.upload_file(b"x" * 10**6, "a.csv") for _ in range(3)]
    response = server.client.post("/api/files", files={"file": ("a.csv", b"x" * 10**6)})
    assert get_status_and_code(response) == (429, "storage_full")
    assert read_raw_response(send_raw_request(server, "files", content_length=10**6)).startswith(b"HTTP/1.1 429")
    assert get_status_and_code(server.post("sample", {"people": 2000, "sex": "male"}, wait=60)) == (429, "storage_full")
    for upload_id in upload_ids:
        assert server.client.delete(f"/api/files/{upload_id}").status_code == 204
    assert server.client.get(f"/api/files/{upload_ids[0]}").status_code == 404
    wait_until(lambda: server.list_entry_directories() <= initial_directories)


def test_jobs_queue_report_progress_and_can_be_cancelled(limited_server, start_long_job):
    client = limited_server.client
    job_ids = [start_long_job().json()["id"] for _ in range(3)]
    assert get_status_and_code(start_long_job()) == (429, "queue_full")
    wait_until(lambda: client.get(f"/api/jobs/{job_ids[0]}").json()["stage"])
    statuses = [client.get(f"/api/jobs/{job_id}").json()["status"] for job_id in job_ids]
    assert statuses == ["running", "queued", "queued"]
    assert limited_server.run_task("draft/leggings", PERSON)["drawings"]["svg"]
    assert all(re.fullmatch("[0-9a-f]{32}", job_id) for job_id in job_ids)
    for job_id in reversed(job_ids):
        assert client.delete(f"/api/jobs/{job_id}").status_code == 204
        assert get_status_and_code(client.get(f"/api/jobs/{job_id}")) == (404, "job_not_found")
    assert limited_server.run_task("sample", SMALL_SAMPLE)["status"] == "done"


def test_client_disconnect_deletes_pending_job(limited_server, input_paths):
    body = build_long_marker_request(limited_server, input_paths)
    initial_directories = limited_server.list_entry_directories()
    with send_raw_request(limited_server, "marker/shirt?wait=120", body):
        wait_until(lambda: limited_server.list_entry_directories() - initial_directories)
    wait_until(lambda: limited_server.list_entry_directories() <= initial_directories)


def test_concurrent_requests_read_new_chart_once(limited_server, input_paths):
    body = PERSON | {"chart": limited_server.upload_file(input_paths["CHART_ID"])}
    connections = [send_raw_request(limited_server, "assign", body) for _ in range(20)]  # more than the queue holds
    assert {read_raw_response(connection)[:12] for connection in connections} == {b"HTTP/1.1 200"}


def test_job_cancelled_while_writing_leaves_no_files(server):
    initial_directories = server.list_entry_directories()
    job_id = server.post("sample", {"people": 200_000, "sex": "male", "format": "parquet"}).json()["id"]
    (directory,) = server.list_entry_directories() - initial_directories
    wait_until(lambda: any(directory.iterdir()))
    server.client.delete(f"/api/jobs/{job_id}")
    wait_until(lambda: not directory.exists())
    assert server.log == ""


def test_file_deleted_before_download_is_not_found(limited_server):
    initial_directories = limited_server.list_entry_directories()
    file_id = limited_server.upload_file(b"x", "a.csv")
    (directory,) = limited_server.list_entry_directories() - initial_directories
    (directory / "a.csv").unlink()
    assert get_status_and_code(limited_server.client.get(f"/api/files/{file_id}")) == (404, "file_not_found")


def test_write_error_omits_directory(tmp_path):
    def raise_disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(sloper.SloperError) as raised:
        write_files({tmp_path / "a.csv": raise_disk_full})
    response = to_api_error(raised.value).response
    assert response.code == "write_failed"
    assert re.match(r"a\.csv .*No space", response.message)
    assert tmp_path.name not in response.model_dump_json()


def test_job_is_stopped_at_timeout(limited_server, start_long_job):
    assert get_status_and_code(start_long_job(wait=120)) == (422, "timeout")
    assert limited_server.run_task("sample", SMALL_SAMPLE)["status"] == "done"


def test_killed_worker_fails_its_job_and_restarts(limited_server, start_long_job, require_dependency):
    require_dependency(Path("/proc/self/task").is_dir(), "Linux")
    job_id = start_long_job().json()["id"]
    wait_until(lambda: limited_server.client.get(f"/api/jobs/{job_id}").json()["stage"])
    for children_file in Path(f"/proc/{limited_server.process.pid}/task").glob("*/children"):
        for pid in children_file.read_text().split():
            if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes():
                os.kill(int(pid), signal.SIGKILL)
    assert limited_server.client.get(f"/api/jobs/{job_id}?wait=60").json()["error"]["code"] == "worker_failed"
    assert limited_server.run_task("sample", SMALL_SAMPLE)["status"] == "done"
    assert limited_server.run_task("draft/leggings", PERSON)["drawings"]["svg"]


def test_uploads_and_results_expire(tmp_path, input_paths):
    with start_server(tmp_path, "--workers", 1, limits={"retention_seconds": 2}) as server:
        job = server.run_task("sample", SMALL_SAMPLE)
        chart_id = server.upload_file(input_paths["CHART_ID"])
        assert server.run_task("assign", PERSON | {"chart": chart_id})["size"]
        wait_until(lambda: not server.list_stored_files())
        paths = (f"jobs/{job['id']}", f"files/{job['files'][0]['id']}", f"files/{chart_id}")
        assert [server.client.get(f"/api/{path}").status_code for path in paths] == [404] * 3
        assert get_status_and_code(server.post("assign", PERSON | {"chart": chart_id})) == (404, "file_not_found")


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda value: value.name)
def test_shutdown_deletes_all_files_and_logs_nothing(tmp_path, input_paths, stop_signal):
    with start_server(tmp_path, "--workers", 1) as server:
        server.post("sizes", {"survey": server.upload_file(input_paths["SURVEY_ID"]), "garment": "shirt", "sizes": 9})
        server.run_task("estimate", PERSON)
        assert server.post("estimate", {"measurements": {"stature": 17.137}}).status_code == 422
        server.process.send_signal(stop_signal)
        assert (server.process.wait(60), server.process.stdout.read(), server.log) == (0, "", "")
    assert list((tmp_path / "tmp").iterdir()) == []


def test_repeated_interrupt_responds_to_waiting_clients(tmp_path, input_paths):
    with start_server(tmp_path, "--workers", 1) as server:
        connection = send_raw_request(server, "marker/shirt?wait=120", build_long_marker_request(server, input_paths))
        wait_until(lambda: len(server.list_entry_directories()) == 3)
        for _ in range(2):
            server.process.send_signal(signal.SIGINT)
            time.sleep(0.1)  # otherwise the two signals would be merged
        assert read_raw_response(connection).startswith(b"HTTP/1.1 503")
        assert server.process.wait(60) == 0
        assert "Traceback" not in server.log
    assert list((tmp_path / "tmp").iterdir()) == []


def test_internal_error_is_logged_without_its_message(caplog):
    private_value = "171.37"
    try:
        raise KeyError(private_value)
    except KeyError as error:
        api_error = make_internal_error(error)
    assert "KeyError" in caplog.text
    assert private_value not in caplog.text + api_error.response.model_dump_json()


def test_report_is_uncached_and_sandboxed(server, file_ids):
    job = server.run_task("audit", {"survey": file_ids["SURVEY_ID"], "charts": ["shirts.json"]})
    (report_id,) = (file["id"] for file in job["files"] if file["name"].endswith(".html"))
    headers = server.client.get(f"/api/files/{report_id}").headers
    assert (headers["content-type"], headers["cache-control"]) == ("text/html; charset=utf-8", "no-store")
    assert headers["content-security-policy"].startswith("sandbox")


def test_port_in_use_prevents_startup(server, get_command_error):
    assert get_command_error("serve", "--port", server.client.base_url.port).code == "listen_failed"


def test_invalid_chart_prevents_startup(get_command_error, write_file):
    assert get_command_error("serve", "--chart", write_file("{}", "chart.json")).file == "chart.json"


def test_docs_state_actual_limits():
    section = (Path(__file__).parents[2] / "docs/api.md").read_text().partition("## Limits")[2]
    documented_limits = [float(token.replace(",", "")) for token in re.findall(r"\d[\d,.]*\d", section)]
    limits = Limits()
    assert documented_limits == [
        limits.max_upload_bytes / MB,
        limits.max_json_bytes / MB,
        limits.max_stored_bytes / MB,
        limits.max_stored_entries,
        limits.retention_seconds / 60,
        limits.max_queued_jobs,
        limits.job_timeout,
        limits.interactive_timeout,
        DraftRosterTask.max_server_people,
        TryOnRosterTask.max_server_people,
        MAX_SERVER_SAMPLE_SIZE,
        MAX_SERVER_SEARCH_SECONDS,
        MAX_WAIT_SECONDS,
    ]
