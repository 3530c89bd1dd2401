"""The gate around examples/pytest, whose tests call a Java server."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def gate(folder):
    """The outcome of each test that has run."""
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "-g", "-d", "classes", "Shop.java"], cwd=folder, check=True)
    difa = Path(os.environ.get("DIFA_PROFILE", ROOT / "target/debug/difa-profile")).absolute()
    variables = os.environ | {"PATH": f"{difa.parent}{os.pathsep}{os.environ['PATH']}"}
    command = [difa, "run", "--affected", "--", sys.executable, "-m", "pytest", "--verbose"]
    output = subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.PIPE, text=True).stdout
    assert "collected 3 items" in output
    return dict(re.findall(r"^test_shop.py::test_(\w+) (PASSED|FAILED|ERROR)", output, re.MULTILINE))


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_each_change_runs_the_tests_that_it_can_break(tmp_path):
    folder = Path(shutil.copytree(ROOT / "examples/pytest", tmp_path / "shop"))
    assert gate(folder) == {"price": "PASSED", "discount": "PASSED", "postage": "PASSED"}
    assert gate(folder) == {}
    edit(folder / "Shop.java", "4 * items", "3 * items")
    assert gate(folder) == {"discount": "FAILED"}
    edit(folder / "test_shop.py", "== 40", "== 30")
    assert gate(folder) == {"price": "PASSED", "discount": "PASSED", "postage": "PASSED"}
