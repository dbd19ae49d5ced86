"""Sloper installs in a new environment, away from the checkout, which exposes a missing dependency or data file."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from serving import start_server

ROOT = Path(__file__).resolve().parents[1]


def run_process(*arguments, cwd):
    process = subprocess.run(arguments, cwd=cwd, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
    return process.stdout


def build_wheel(directory, require_dependency):
    run_process(
        sys.executable, "-m", "build", "--outdir", directory, ROOT, cwd=directory
    )  # built from the source archive
    return next(directory.glob("*.whl"))


def create_git_url(directory, require_dependency):
    """Commit the checkout, which need not be a repository, to a new one. Files in .gitignore are excluded."""
    git = (
        require_dependency(shutil.which("git"), "git on PATH"),
        "--git-dir",
        directory / "sloper.git",
        "--work-tree",
        ROOT,
    )
    run_process(git[0], "init", "--bare", "sloper.git", cwd=directory)
    run_process(*git, "add", "--all", cwd=ROOT)
    run_process(*git, "-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "--message", "All", cwd=ROOT)
    return f"git+{(directory / 'sloper.git').as_uri()}"


@pytest.mark.parametrize("build_source", [build_wheel, create_git_url])
def test_installed_package_sizes_drafts_and_serves(build_source, survey_files, tmp_path, require_dependency):
    run_process(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    install = (
        "install",
        "--no-compile",
        "--constraint",
        ROOT / "constraints.txt",
        build_source(tmp_path, require_dependency),
    )
    run_process(sys.executable, "-m", "pip", "--python", "env/bin/python", *install, cwd=tmp_path)
    program = tmp_path / "env/bin/sloper"

    def run_sloper(line):
        return run_process(program, *line.split(), cwd=tmp_path)

    shutil.copy(survey_files[0], tmp_path / "men.csv")
    assert "1,500" in run_sloper("check men.csv --out tidy.xlsx")
    assert "Stock 4 sizes" in run_sloper("sizes tidy.xlsx --garment shirt --sizes 4 --out chart")
    assert "Buy 500 items" in run_sloper("order chart/chart.json men.csv --quantity 500 --out order")
    assert "nest.dxf" in run_sloper("grade shirt chart/chart.json --out nest")
    person = "--sex female --stature 168 --hip-girth 99 --name 名前"
    assert "pattern.dxf" in run_sloper(f"draft leggings {person} --formats all --out draft")
    assert "It fits" in run_sloper("tryon --pattern draft/pattern.json --out draft")
    with start_server(tmp_path, "--workers", 1, program=[program]) as server:
        static_paths = ("/static/plotly.js", "/static/drape_viewer.js", "/static/measuring/guide.json")
        for path in ("/planner", "/docs", *static_paths):
            assert server.client.get(path).status_code == 200
        assert server.post("draft/shirt", {"measurements": {"stature": 180}}, format="pdf").content.startswith(b"%PDF")
    assert list(tmp_path.glob("env/lib/*/site-packages/sloper/py.typed"))
