"""The bugs of Defects4J, isolated and labelled by René Just and its other authors, and where their files are kept."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))

from study import read_tsv

JUNIT = "junit:junit:4.12"
LIBRARIES = {
    "Cli": [JUNIT, "commons-lang:commons-lang:2.1", "jdepend:jdepend:2.9.1", "junit-addons:junit-addons:1.4"],
    "Codec": [JUNIT, "org.apache.commons:commons-lang3:3.8.1"],
    "Jsoup": [JUNIT, "com.google.code.gson:gson:2.7", "commons-lang:commons-lang:2.4"],
    "Lang": [JUNIT, "commons-io:commons-io:2.4", "org.easymock:easymock:2.5.2"],
}


@dataclass(frozen=True)
class Bug:
    project: str
    number: int
    main: str
    """The folder of the program's sources, within a version."""
    test: str
    triggers: tuple[str, ...]
    """The tests that Defects4J lists as revealing it."""
    work: Path

    @property
    def name(self) -> str:
        return f"{self.project}-{self.number}"

    @property
    def folder(self) -> Path:
        return self.work / self.name

    @property
    def repository(self) -> Path:
        return self.work / "repos" / self.project

    @property
    def libraries(self) -> Path:
        return self.work / "lib" / self.project

    @property
    def fixed(self) -> "Version":
        return Version(self, "fixed")

    @property
    def faulty(self) -> "Version":
        return Version(self, "faulty")


@dataclass(frozen=True)
class Version:
    """A tree of sources, built as Maven would lay it out."""

    bug: Bug
    kind: str

    @property
    def tag(self) -> str:
        return f"{self.kind}-{self.bug.number}"

    @property
    def folder(self) -> Path:
        return self.bug.folder / self.kind

    @property
    def classes(self) -> Path:
        return self.folder / "target/classes"

    @property
    def test_classes(self) -> Path:
        return self.folder / "target/test-classes"

    def class_path(self) -> str:
        return os.pathsep.join(map(str, [self.test_classes, self.classes, *sorted(self.bug.libraries.glob("*.jar"))]))

    def store(self, label: str = "store") -> Path:
        return self.bug.folder / f"{self.kind}-{label}"


def read_bugs(subjects: Path, work: Path) -> list[Bug]:
    """In an order of which any beginning is a fair sample, of the projects and of each one's history."""
    rows = read_tsv(subjects / "defects4j/bugs.tsv")
    bugs = [Bug(r["project"], int(r["bug"]), r["main"], r["test"], tuple(r["triggers"].split()), work) for r in rows]
    places: dict[Bug, float] = {}
    for project in LIBRARIES:
        # Multiples of the golden ratio spread evenly, however few are taken.
        own = sorted((bug for bug in bugs if bug.project == project), key=lambda bug: bug.number * 0.6180339887 % 1)
        places |= {bug: (index + 0.5) / len(own) for index, bug in enumerate(own)}
    return sorted(places, key=places.__getitem__)
