"""Tells difa-profile where each test begins and ends, and skips those that are not due. Any project can copy this."""

import subprocess
from collections.abc import Generator, Iterator

import pytest

OUTCOME = pytest.StashKey[str]()


def mark(*words: str) -> str:
    return subprocess.run(["difa-profile", "mark", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


# Asked just in time, as what an earlier test has left in the server can make this one due.
@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if not mark("due", item.nodeid):
        pytest.skip("no change can affect it")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    item.stash[OUTCOME] = "fail" if report.failed else "skip" if report.skipped else "pass"
    return report


# Fixtures of a wider scope are set up first, so they count for every test.
@pytest.fixture(autouse=True)
def marked(request: pytest.FixtureRequest) -> Iterator[None]:
    mark("begin", request.node.nodeid, str(request.path))
    yield
    mark(request.node.stash.get(OUTCOME, "fail"), request.node.nodeid)
