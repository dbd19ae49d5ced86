"""Start a Sloper server on the loopback interface, and send it requests."""

import http.client
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import httpx

_RESET_PEAK_RSS = "5"  # the value for /proc/PID/clear_refs


class Client:
    """An API client on one persistent `http.client` connection, which adds less latency than httpx does."""

    def __init__(self, process: subprocess.Popen[str], port: int) -> None:
        self._process = process
        self._port = port
        self._connection = http.client.HTTPConnection("127.0.0.1", port)

    def send_request(self, method: str, route: str, body: bytes | None = None) -> bytes:
        """Send a request to `route`, relative to /api/, and return the body of its successful response."""
        self._connection.request(method, f"/api/{route}", body, {"Content-Type": "application/json"})
        response = self._connection.getresponse()
        content = response.read()
        assert response.status < 300, content
        return content

    def send_json(self, method: str, route: str, body: object = None) -> Any:
        """Send `body` as JSON, and return the decoded response."""
        return json.loads(self.send_request(method, route, json.dumps(body).encode() if body else None) or "null")

    def upload_file(self, path: Path) -> str:
        """Upload `path`, and return its file id."""
        with path.open("rb") as file:
            response = httpx.post(f"http://127.0.0.1:{self._port}/api/files", files={"file": file}, trust_env=False)
        return response.raise_for_status().json()["id"]

    def run_job(self, route: str, body: dict[str, Any]) -> None:
        """Upload each `Path` in `body`, run the job, download its files and delete it."""
        request = {name: self._upload_paths(value) for name, value in body.items()}
        self.close()  # reconnect, because the server closes idle connections
        job = self.send_json("POST", f"{route}?wait=120", request)
        assert job["status"] == "done", job
        for file in job["files"]:
            self.send_request("GET", f"files/{file['id']}")
        self.send_request("DELETE", f"jobs/{job['id']}")

    def read_and_reset_peak_mb(self) -> float | None:
        """Return the peak memory of the server's largest process since the last call, or None except on Linux."""
        task_directory = Path(f"/proc/{self._process.pid}/task")
        if not task_directory.is_dir():
            return None
        child_pids = [pid for path in task_directory.glob("*/children") for pid in path.read_text().split()]
        peaks_kb: list[int] = []
        for pid in (self._process.pid, *child_pids):
            peaks_kb += map(int, re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()))
            Path(f"/proc/{pid}/clear_refs").write_text(_RESET_PEAK_RSS)
        return max(peaks_kb) / 2**10

    def close(self) -> None:
        """Close the connection. The next request opens a new one."""
        self._connection.close()

    def _upload_paths(self, value: Any) -> Any:
        """Return `value` with each `Path` in it uploaded and replaced by its file id."""
        if isinstance(value, list):
            return [self._upload_paths(item) for item in value]
        return self.upload_file(value) if isinstance(value, Path) else value


@contextmanager
def start_server(*flags: object) -> Iterator[Client]:
    """Run `sloper serve` with one worker and `flags`, and yield its client once the worker has started."""
    command = [sys.executable, "-m", "sloper", "serve", "--port", "0", "--workers", "1", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[1]) as process:
        try:
            port = int(re.search(r":(\d+)/", process.stdout.readline())[1])
            with closing(Client(process, port)) as client:
                client.run_job("sample", {"people": 1, "sex": "male"})
                yield client
        finally:
            process.terminate()
