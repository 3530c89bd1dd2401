"""The Dask driver on a real cluster. DIFA_PROFILE names the binary; the default is that of `cargo build`."""

import contextlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from distributed import Client, LocalCluster

ROOT = Path(__file__).parents[2]
DIFA = os.path.abspath(os.environ.get("DIFA_PROFILE", ROOT / "target" / "debug" / "difa-profile"))
DRIVER = [sys.executable, str(ROOT / "scripts" / "dask_profile.py"), "--difa", DIFA]
RUN = ["--each-line", "numbers.txt", "--reuse-jvm", "--", "java", "-cp", "classes", "Prime", "{}"]
NUMBERS = [str(number) for number in range(1, 61)]


def difa(store, *arguments):
    return json.loads(subprocess.check_output([DIFA, "--store", store, *arguments, "--format", "json"]))


def names(store):
    return [row["test"] for row in difa(store, "list")]


def features(store, tests):
    return {(row["profile"], row["from"], row["to"]) for test in tests for row in difa(store, "show", test)}


@pytest.fixture(autouse=True)
def suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DIFA_CACHE", str(tmp_path / "cache"))
    subprocess.run(["javac", "-g", "-d", "classes", ROOT / "fixtures" / "conformance" / "Prime.java"], check=True)
    Path("numbers.txt").write_text("\n".join(NUMBERS))


@pytest.fixture
def cluster():
    """The scheduler's address, and two worker processes that nothing restarts."""
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as local, Client(local) as client:
        worker = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address, "--host", "127.0.0.1"]
        workers = [psutil.Popen([*worker, "--nthreads", "1", "--no-nanny", "--no-dashboard"]) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield local.scheduler_address, workers
        finally:
            for process in workers:
                lose(process)


def lose(worker):
    """Ends a worker and all under it, as losing its machine would."""
    with contextlib.suppress(psutil.NoSuchProcess):
        for process in [worker, *worker.children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
    worker.wait()


def runs_a_jvm(worker):
    with contextlib.suppress(psutil.NoSuchProcess):
        return any(process.name() == "java" for process in worker.children(recursive=True))
    return False


def test_a_lost_worker_loses_no_feature(cluster):
    address, workers = cluster
    command = [*DRIVER, "--scheduler", address, "--shards", "6", "--store", "gathered", "--", *RUN]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as driver:
        assert any(line.startswith("1/6 shards") for line in driver.stderr)
        while not (busy := [worker for worker in workers if runs_a_jvm(worker)]):
            assert driver.poll() is None, "the run ended before a worker could be killed"
            time.sleep(0.01)
        lose(busy[0])
        progress, selected = driver.stderr.read(), driver.stdout.read().split()
    assert driver.returncode == 0, progress
    assert "6/6 shards: 60 tests profiled" in progress

    subprocess.run([DIFA, "--store", "single", "run", *RUN], check=True)
    assert features("gathered", selected) == features("single", NUMBERS)
    assert len(selected) < len(names("gathered")) < len(NUMBERS)


def test_a_local_cluster_can_bring_back_everything():
    subprocess.run([*DRIVER, "--shards", "2", "--store", "gathered", "--everything", "--", *RUN], check=True)
    assert names("gathered") == sorted(NUMBERS)


def test_a_mistake_in_the_command_is_reported():
    command = [*DRIVER, "--shards", "1", "--", "--each", "missing/*.xml", "--", "java", "Prime", "{}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "`missing/*.xml` matches no file" in done.stderr
