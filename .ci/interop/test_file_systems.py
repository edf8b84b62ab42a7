"""Saving a list where the file system refuses a call or fails, as strace makes it seem to."""

import os
import subprocess
from pathlib import Path

import pytest

ABREAST = Path(os.environ.get("ABREAST", "target/release/abreast")).resolve()
JOBS = [["--refresh", "list", "d"], ["-r", "d", "--update", "list"], ["-r", "d", "-o", "list"]]


@pytest.fixture(params=JOBS, ids=["refresh", "update", "output"])
def job(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("d")
    Path("d/old").write_text("old")
    subprocess.run([ABREAST, *request.param], check=True)
    Path("d/new").write_text("new")
    return request.param


def status_with(fault, job):
    calls = fault.split(":")[0]
    strace = ["strace", "-f", "-o", "trace", "-e", f"trace={calls}", "-e", f"inject={fault}"]
    status = subprocess.run([*strace, ABREAST, *job], check=False).returncode
    assert "INJECTED" in Path("trace").read_text()
    return status


@pytest.mark.parametrize(
    "fault",
    ["fsync:error=EOPNOTSUPP", "fsync:error=EINVAL", "fchmod:error=EPERM", "flock:error=ENOLCK"],
)
def test_a_refused_call_does_not_cost_the_run(job, fault):
    if fault.startswith("flock") and "-o" in job:
        pytest.skip("-o takes no lock")
    assert status_with(fault, job) == 0
    assert "new" in Path("list").read_text()


@pytest.mark.parametrize("fault", ["fsync:error=EIO", "fsync:error=ENOSPC", "fchmod:error=EIO"])
def test_a_real_error_fails_and_leaves_the_list(job, fault):
    before = Path("list").read_bytes()
    assert status_with(fault, job) == 1
    assert Path("list").read_bytes() == before


def test_a_lock_that_the_caller_holds_on_the_folder_is_not_waited_for(job):
    subprocess.run(["flock", ".", ABREAST, *job], check=True, timeout=60)
    assert "new" in Path("list").read_text()


@pytest.mark.parametrize("job", JOBS[:1], indirect=True)
def test_a_time_that_is_set_late_is_no_other_programs_save(job):
    for number in range(600):
        Path(f"d/{number}").write_text(str(number))
    slow_opens = ["strace", "-f", "-o", "trace", "-e", "inject=openat:delay_exit=4000"]
    with subprocess.Popen([*slow_opens, ABREAST, "--sequential", *job]) as run:
        versions = set()
        while run.poll() is None:
            os.utime("list")
            versions.add(os.stat("list").st_size)
    assert run.returncode == 0
    assert len(versions) > 2, "the list was not saved during the run"
