#!/usr/bin/env python3
"""Profiles a suite on a Dask cluster, and prints tests that together cover all of its features.

Each worker profiles shards and reduces each to its own cover. Only those tests come back, to be merged into the store
and covered again. What follows the first `--` is given to `difa-profile run`:

    dask_profile.py --shards 64 -- --each 'inputs/*.xml' --reuse-jvm -- java -jar app.jar {}
    dask_profile.py --scheduler tcp://scheduler:8786 --shards 1000 -- --each-line inputs.txt -- ./check.sh {}

Every worker needs the binary, Java, the program and the inputs, at the same paths.
"""

import argparse
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

try:
    from distributed import Client, KilledWorker, as_completed, get_worker
except ImportError:
    sys.exit("error: this script needs Dask: pip install distributed")

SOME_NOT_PROFILED = 1
"""The status of a `run` that finished, with items whose JVM died."""


@dataclass(frozen=True)
class Job:
    difa: str
    directory: str
    shards: int
    run_arguments: list[str]
    everything: bool


@dataclass(frozen=True)
class Shard:
    tests: int
    failures: int
    warning: str
    store: bytes
    """As a tar archive."""


def profile_shard(job: Job, index: int) -> Shard:
    """Runs on a worker. It leaves nothing behind there, so Dask may run it again anywhere."""
    with tempfile.TemporaryDirectory(dir=get_worker().local_directory) as scratch:

        def difa(store: Path, *arguments: str, tolerated: int = 0) -> subprocess.CompletedProcess[str]:
            command = [job.difa, "--store", str(store), *arguments]
            done = subprocess.run(command, cwd=job.directory, capture_output=True, encoding="utf-8", errors="replace")
            if done.returncode not in (0, tolerated):
                raise RuntimeError(done.stderr.strip().removeprefix("error: "))
            return done

        whole = kept = Path(scratch, "whole")
        shard = ["--shard", f"{index}/{job.shards}"]
        run = difa(whole, "run", *shard, *job.run_arguments, tolerated=SOME_NOT_PROFILED)
        outcomes = [row["outcome"] for row in json.loads(difa(whole, "list", "--format", "json").stdout)]
        if outcomes and not job.everything:
            cover, kept = Path(scratch, "cover.tsv"), Path(scratch, "kept")
            cover.write_text(difa(whole, "select", "--by", "coverage", "--format", "tsv").stdout, encoding="utf-8")
            difa(kept, "merge", str(whole), "--only", str(cover))
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as files:
            files.add(kept, arcname=".")
        failures = sum(outcome not in ("pass", "unknown") for outcome in outcomes)
        return Shard(len(outcomes), failures, run.stderr if "warning: " in run.stderr else "", archive.getvalue())


def gather(client: Client, job: Job, folder: Path) -> list[Path]:
    """Unpacks the shards' stores into `folder` as they arrive. Stops early at a shard that cannot be profiled."""
    indexes = range(1, job.shards + 1)
    pending = {client.submit(profile_shard, job, index, retries=1, pure=False): index for index in indexes}
    stores: list[Path] = []
    tests = failures = 0
    for future in as_completed(pending):
        index = pending.pop(future)
        try:
            shard: Shard = future.result()
        except (RuntimeError, OSError, KilledWorker) as error:
            print(f"error: shard {index}: {error}", file=sys.stderr)
            client.cancel(list(pending))
            break
        future.release()
        stores.append(folder / str(index))
        with tarfile.open(fileobj=io.BytesIO(shard.store)) as files:
            files.extractall(stores[-1], filter="data")
        tests, failures = tests + shard.tests, failures + shard.failures
        progress = f"{len(stores)}/{job.shards} shards: {tests} tests profiled, {failures} failed"
        print(shard.warning + progress, file=sys.stderr, flush=True)
    return stores


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scheduler", metavar="ADDRESS", help="the cluster's scheduler (default: a local cluster)")
    parser.add_argument("--shards", type=int, default=16, metavar="N", help="parts of the suite (default: 16)")
    parser.add_argument("--store", metavar="DIR", help="where the tests come back to (default: as difa-profile's)")
    parser.add_argument("--everything", action="store_true", help="bring back every test, not only each shard's cover")
    parser.add_argument("--difa", default="difa-profile", metavar="PATH", help="the binary, here and on the workers")
    parser.add_argument("run", nargs=argparse.REMAINDER, help="`--`, then the arguments of `difa-profile run`")
    options = parser.parse_args()
    if options.run[:1] != ["--"] or "--" not in options.run[1:]:
        parser.error("end with the arguments of `run`: -- --each GLOB -- COMMAND")
    if options.shards < 1:
        parser.error("--shards must be at least 1")
    if shutil.which(options.difa) is None:
        parser.error(f"`{options.difa}` was not found: name the binary with --difa")
    options.run = options.run[1:]
    return options


def connect(address: str | None) -> Client:
    if address is None:
        return Client(n_workers=os.cpu_count(), threads_per_worker=1, dashboard_address=None, host="127.0.0.1")
    try:
        return Client(address)
    except (OSError, ValueError) as error:
        sys.exit(f"error: cannot reach the scheduler at {address}: {error}")


def main() -> int:
    options = parse_arguments()
    job = Job(options.difa, os.getcwd(), options.shards, options.run, options.everything)
    difa = [options.difa, *(["--store", options.store] if options.store else [])]
    # Not in the system's temporary folder, which is often too small for a store.
    with tempfile.TemporaryDirectory(prefix=".difa-shards", dir=".") as folder:
        with connect(options.scheduler) as client:
            stores = gather(client, job, Path(folder))
        if stores and (status := subprocess.call([*difa, "merge", *map(str, stores)])):
            return status
    if len(stores) < job.shards:
        print(f"error: only {len(stores)} of {job.shards} shards came back, so nothing is selected", file=sys.stderr)
        return 1
    return subprocess.call([*difa, "select", "--by", "coverage"])


if __name__ == "__main__":
    sys.exit(main())
