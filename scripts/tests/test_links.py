"""The links between the README and the docs, as GitHub resolves them."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
DOCS = sorted((ROOT / "docs").glob("*.md"))


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page: Path) -> list[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def relative_links(page: Path) -> list[str]:
    targets = re.findall(r"\]\(([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def resolves(page: Path, link: str) -> bool:
    """An anchor must name just one heading, or it may lead to the wrong one."""
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchors(target).count(anchor) == 1)


@pytest.mark.parametrize("page", [README, *DOCS], ids=lambda page: page.name)
def test_every_link_resolves(page: Path) -> None:
    assert [link for link in relative_links(page) if not resolves(page, link)] == []


def test_the_readme_leads_to_every_page() -> None:
    linked = {ROOT / link.partition("#")[0] for link in relative_links(README)}
    assert DOCS
    assert [page.name for page in DOCS if page not in linked] == []
