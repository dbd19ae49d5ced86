"""The examples in the docs run as written."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import pytest
from serving import start_server

import sloper
from sloper.blocks.catalogue import GARMENTS

ROOT = Path(__file__).resolve().parents[1]
DEFAULT_URL = "http://localhost:8000"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def extract_examples(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if extract_examples(page)], ids=lambda page: page.name)
@patch.dict(GARMENTS)  # an example may register a garment
def test_examples_run(page, survey_files, run_command, tmp_path, monkeypatch, request, require_dependency):
    monkeypatch.chdir(tmp_path)
    for source, name in zip([*survey_files, survey_files[0]], ("men.csv", "women.csv", "people.csv"), strict=True):
        shutil.copy(source, name)
    servers = ExitStack()
    url = DEFAULT_URL
    request.addfinalizer(servers.close)
    for language, text in extract_examples(page):
        if language == "python":
            exec(text.replace(DEFAULT_URL, url), {})
        elif language == "toml":
            preceding_text = page.read_text(encoding="utf-8").partition(text)[0]
            name = ["fit.toml", *re.findall(r"`(\w+\.toml)`", preceding_text)][-1]
            Path(name).write_text(text)
            assert name != "fit.toml" or sloper.read_fit(name).tolerances
        elif language == "csv":  # saved under the name last mentioned, for the examples that follow
            preceding_text = page.read_text(encoding="utf-8").partition(text)[0]
            Path(["example.csv", *re.findall(r"`(\w+\.csv)`", preceding_text)][-1]).write_text(text)
        elif language == "sh":
            for line in re.findall(r"^(?:sloper|curl) .*", text.replace("\\\n", " "), re.MULTILINE):
                program, *arguments = shlex.split(line.replace(DEFAULT_URL, url), comments=True)
                if program == "curl":
                    require_dependency(shutil.which("curl"), "curl on PATH")
                    subprocess.run(["curl", "--fail-with-body", "--noproxy", "*", *arguments], check=True)
                elif arguments[0] == "serve":
                    servers.close()
                    url = servers.enter_context(start_server(tmp_path, *arguments[1:])).url
                else:
                    status, _, error = run_command(*arguments)
                    assert status == 0, f"{line}: {error}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_command_reference_is_current():
    generated_text = subprocess.check_output([sys.executable, ROOT / "scripts/write_commands.py"], text=True)
    assert generated_text == (ROOT / "docs/commands.md").read_text(), (
        "Run python scripts/write_commands.py > docs/commands.md"
    )


def test_library_reference_has_every_public_name():
    page = (ROOT / "docs/library.md").read_text()
    assert [name for name in sloper.__all__ if not re.search(rf"`{name}\b", page)] == []


def test_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []
