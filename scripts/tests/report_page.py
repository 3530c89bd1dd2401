"""What the tests of the HTML report share. DIFA_PROFILE names the binary; the default is that of `cargo build`."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DIFA = os.path.abspath(os.environ.get("DIFA_PROFILE", ROOT / "target" / "debug" / "difa-profile"))
CHROMIUM = shutil.which("chromium")

needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on the path")


def shell(folder, command):
    environment = os.environ | {
        "PATH": f"{Path(DIFA).parent}:{os.environ['PATH']}",
        "DIFA_CACHE": f"{folder.parent}/cache",
        "MAVEN_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    return subprocess.check_output(["bash", "-ec", command], cwd=folder, env=environment, text=True)


def visit(page, file, address=""):
    page.goto(f"{file.as_uri()}#{address}")


def click(scope, name):
    scope.get_by_role("link", name=name, exact=True).first.click()


def names(page):
    return page.locator("#rows td:first-child")
