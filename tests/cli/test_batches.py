"""Roster batches: resuming, skipping unchanged people, and running on a Dask cluster."""

import socket
import subprocess
import sys
import time
from importlib.util import find_spec

import pytest

import sloper
from sloper.tasks.batch import jobs

PERSON_COUNT = 120


@pytest.fixture
def draft_arguments(tmp_path):
    people = sloper.sample_people(people=PERSON_COUNT, sex="female", measures="stature,hip")
    sloper.save(people, tmp_path / "roster.csv")
    return ["draft", "leggings", tmp_path / "roster.csv", "--formats", "json,dxf", "--out", tmp_path / "out"]


@pytest.fixture
def start_module():
    processes = []

    def start_module(module, *arguments):
        redirections = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        processes.append(subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], **redirections))
        return processes[-1]

    yield start_module
    for process in processes:
        process.kill()
        process.wait()


def get_manifest_times(output_directory):
    return {path.parent.name: path.stat().st_mtime_ns for path in output_directory.glob("*/.receipt.json")}


def wait_until(predicate, timeout=120):
    deadline = time.monotonic() + timeout
    while not predicate():
        assert time.monotonic() < deadline, f"predicate was still false after {timeout} s"
        time.sleep(0.005)


def test_killed_batch_leaves_complete_files_and_resumes(draft_arguments, start_module, run_command, tmp_path):
    output_directory = tmp_path / "out"
    process = start_module("sloper", *draft_arguments, "--workers", 2)
    wait_until(lambda: len(get_manifest_times(output_directory)) >= 5)
    process.kill()
    process.wait()
    times_before = get_manifest_times(output_directory)
    assert len(times_before) < PERSON_COUNT
    assert all(sloper.read_pattern(path).pieces for path in output_directory.glob("*/pattern.json"))
    status, output, _ = run_command(*draft_arguments)
    assert status == 0
    assert f"up to date: {len(times_before)}." in output
    times_after = get_manifest_times(output_directory)
    assert len(times_after) == PERSON_COUNT
    assert times_before.items() <= times_after.items()
    assert sorted(path.name for path in output_directory.iterdir() if not path.name.isdigit()) == ["patterns.csv"]


def test_only_changed_or_corrupt_results_are_regenerated(run_command, write_file, tmp_path):
    def run_draft(hip_cm, *flags):
        roster = write_file(f"id,stature_cm,hip_cm\n1,168,{hip_cm}\n2,170,99\n3,172,99\n")
        run_command("draft", "leggings", roster, "--formats", "json", "--out", tmp_path, *flags)
        return get_manifest_times(tmp_path)

    first_run = run_draft(99)
    (tmp_path / "2" / "pattern.json").write_text("{")
    second_run = run_draft(100)
    assert [first_run[person_id] == second_run[person_id] for person_id in "123"] == [False, False, True]
    assert run_draft(100, "--gusset")["3"] != second_run["3"]


def test_cluster_batch_completes_after_a_worker_is_killed(
    draft_arguments, start_module, require_dependency, run_command, tmp_path
):
    require_dependency(find_spec("distributed"), "the dask extra")
    from distributed import Client

    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
    start_module("dask", "scheduler", "--host", address, "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    flags = ["--nthreads", 1, "--no-nanny", "--no-dashboard", "--host", "127.0.0.1", "--local-directory", tmp_path]
    workers = [start_module("dask", "worker", address, *flags) for _ in range(2)]
    with Client(address, timeout=90) as client:
        client.wait_for_workers(2, timeout=90)
        process = start_module("sloper", *draft_arguments, "--scheduler", address)
        wait_until(lambda: len(get_manifest_times(tmp_path / "out")) >= 10)
        workers[0].kill()
        assert len(get_manifest_times(tmp_path / "out")) < PERSON_COUNT
        assert (process.wait(180), len(client.nthreads())) == (0, 1)
    assert run_command(*draft_arguments[:-1], tmp_path / "local")[0] == 0
    patterns = [
        {path.parent.name: path.read_bytes() for path in (tmp_path / name).glob("*/pattern.json")}
        for name in ("out", "local")
    ]
    assert (len(patterns[0]), patterns[0] == patterns[1]) == (PERSON_COUNT, True)


def test_unreachable_scheduler_writes_no_files(
    draft_arguments, get_command_error, require_dependency, monkeypatch, tmp_path
):
    require_dependency(find_spec("distributed"), "the dask extra")
    monkeypatch.setattr(jobs, "_CONNECT_TIMEOUT_SECONDS", 0.5)
    with socket.socket() as unresponsive:
        unresponsive.bind(("127.0.0.1", 0))
        error = get_command_error(*draft_arguments, "--scheduler", f"tcp://127.0.0.1:{unresponsive.getsockname()[1]}")
    assert (error.code, error.option) == ("scheduler_unreachable", "scheduler")
    assert not (tmp_path / "out").exists()
