import subprocess
from collections.abc import Iterator
from urllib.request import urlopen

import pytest


@pytest.fixture(scope="session")
def shop() -> Iterator[str]:
    with subprocess.Popen(["java", "-cp", "classes", "Shop"], stdout=subprocess.PIPE) as server:
        assert server.stdout
        yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        server.terminate()


def ask(url: str) -> int:
    with urlopen(url) as response:
        return int(response.read())


def test_price(shop: str) -> None:
    assert ask(f"{shop}/price?2") == 10


def test_discount(shop: str) -> None:
    assert ask(f"{shop}/price?10") == 40


def test_postage(shop: str) -> None:
    assert ask(f"{shop}/postage?100") == 3
