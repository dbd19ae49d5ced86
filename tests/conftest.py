"""Fixtures shared by the whole test suite."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from serving import start_server

import sloper
from sloper.cli.app import app, run

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

SHARED_DATA = Path(os.environ.get("SLOPER_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def require_dependency():
    """Return a function that skips a test if an external dependency is missing. In CI the test fails instead."""

    def check_dependency(dependency, description):
        if not dependency:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {description}")
        return dependency

    return check_dependency


@pytest.fixture(scope="session")
def data_directory(require_dependency):
    """The directory of the public surveys."""
    require_dependency(SHARED_DATA.is_dir(), "the public surveys: set SLOPER_DATA")
    return SHARED_DATA


@pytest.fixture(scope="session")
def men():
    """A synthetic survey of 1,500 men."""
    return sloper.sample_people(people=1500, sex="male", seed=1)


@pytest.fixture(scope="session")
def male_test_survey():
    """A test set of 20,000 men, independent of `men`."""
    return sloper.sample_people(people=20_000, sex="male", seed=2)


@pytest.fixture(scope="session")
def shirt_study(men):
    """The study of a 12-size shirt chart for `men`."""
    return sloper.study_chart(men, garment="shirt", sizes=12)


@pytest.fixture(scope="session")
def survey_files(tmp_path_factory, men):
    """CSVs of 1,500 synthetic men and of 600 synthetic women."""
    directory = tmp_path_factory.mktemp("surveys")
    sloper.save(men, directory / "men.csv")
    sloper.save(sloper.sample_people(people=600, sex="female", seed=3), directory / "women.csv")
    return directory / "men.csv", directory / "women.csv"


@pytest.fixture(scope="session")
def both_sexes(survey_files):
    """The pooled survey of `survey_files`."""
    return sloper.read_survey(*survey_files)


@pytest.fixture
def write_file(tmp_path):
    """Return a function that writes text or bytes to a temporary file and returns its path."""

    def write_content(content, name="people.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write_content


@pytest.fixture
def run_command(capsys):
    """Return a function that runs `sloper` in process and returns its exit status, stdout and stderr."""

    def run_in_process(*arguments):
        return run([str(argument) for argument in arguments]), *capsys.readouterr()

    return run_in_process


@pytest.fixture
def get_command_error(capsys):
    """Return a function that runs a `sloper` command that must fail, and returns its `SloperError`."""

    def run_failing_command(*arguments):
        with pytest.raises(sloper.SloperError) as raised:
            app([str(argument) for argument in arguments], print_error=False, exit_on_error=False)
        capsys.readouterr()
        return raised.value

    return run_failing_command


@pytest.fixture(scope="session")
def server(tmp_path_factory, shirt_study):
    """A running server that serves one chart, "shirts.json", and must log nothing."""
    directory = tmp_path_factory.mktemp("server")
    sloper.save(shirt_study.chart, directory / "shirts.json")
    with start_server(directory, "--chart", "shirts.json") as server:
        yield server
        assert server.log == ""


@pytest.fixture
def browser(require_dependency):
    """A headless Chromium."""
    from playwright.sync_api import sync_playwright

    chromium = require_dependency(shutil.which("chromium"), "chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def open_page(browser):
    """Return a function that opens a file in Chromium. The test fails on any logged error or network request."""
    errors = []

    def open_file(path, width=900):
        page = browser.new_page(viewport={"width": width, "height": 900})
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("request", lambda request: request.url.startswith("http") and errors.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_function("() => [...document.querySelectorAll('figure')].every(f => f.querySelector('svg'))")
        return page

    yield open_file
    assert errors == []
