"""A real server in a subprocess, for tests to call."""

import io
import json
import os
import re
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

_MAIN_WITH_LIMITS = """
import json, sys
from sloper.cli.app import main
from sloper.web import app, limits
overrides = json.loads(sys.argv.pop(1))
app.Limits = lambda: limits.Limits(**overrides)
main()
"""


def substitute_ids(body, ids):
    """Return `body` with each placeholder, such as SURVEY_ID, replaced by its value in `ids`."""
    return json.loads(re.sub(r"[A-Z]+_ID", lambda match: ids[match[0]], json.dumps(body)))


@dataclass
class Server:
    """A running `sloper serve`. `banner` is its start-up output, and `directory` has its log and temporary files."""

    process: subprocess.Popen
    banner: str
    client: httpx.Client
    directory: Path

    @property
    def url(self):
        return str(self.client.base_url).rstrip("/")

    @property
    def log(self):
        return (self.directory / "log").read_text()

    def post(self, route, body, **query):
        return self.client.post(f"/api/{route}", json=body, params=query)

    def run_task(self, route, body):
        """Return the JSON of a successful response, which for a job is its finished state."""
        response = self.post(route, body, wait=120)
        assert response.status_code == 200, response.text
        return response.json()

    def upload_file(self, source, name=None):
        """Upload a path or bytes, and return the file's id."""
        content = source.read_bytes() if isinstance(source, Path) else source
        response = self.client.post("/api/files", files={"file": (name or source.name, content)})
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def download_files(self, job):
        """Return the content of each of a job's files, by name."""
        with zipfile.ZipFile(io.BytesIO(self.client.get(f"/api/jobs/{job['id']}/zip").content)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def list_stored_files(self):
        """Return every stored file. Unlike `rglob`, `os.walk` skips a directory that is deleted meanwhile."""
        return [Path(parent, name) for parent, _, names in os.walk(self.directory / "tmp") for name in names]

    def list_entry_directories(self):
        """Return the directory of each upload and job."""
        return set(self.directory.glob("tmp/sloper-*/*"))


@contextmanager
def start_server(directory, *flags, limits=None, token=None, program=(sys.executable, "-m", "sloper")):
    """Yield a `Server` on a free port. `limits` overrides fields of `Limits`."""
    (directory / "tmp").mkdir(exist_ok=True)
    program = (sys.executable, "-c", _MAIN_WITH_LIMITS, json.dumps(limits)) if limits else program
    environment = os.environ | {"TMPDIR": str(directory / "tmp"), "SLOPER_TOKEN": token or ""}
    arguments = [*program, "serve", "--port", "0", *map(str, flags)]
    with (
        (directory / "log").open("w") as log,
        subprocess.Popen(
            arguments, stdout=subprocess.PIPE, stderr=log, text=True, cwd=directory, env=environment
        ) as process,
    ):
        try:
            banner = ""
            while "Ctrl-C" not in banner:
                line = process.stdout.readline()
                assert line, (directory / "log").read_text()
                banner += line
            with httpx.Client(base_url=re.search(r"http://\S+", banner)[0], timeout=180, trust_env=False) as client:
                client.get("/")
                yield Server(process, banner, client, directory)
        finally:
            process.terminate()
