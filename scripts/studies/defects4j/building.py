"""Checks out and compiles both versions of a bug."""

import shutil
import subprocess
from pathlib import Path

from bugs import LIBRARIES, Bug, Version
from commons import fetch

SHORT_LIVED = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xshare:auto"]
# These hold no tests that are run, and refer to classes that the subjects lack or to a package named `enum`.
LEFT_OUT = {"enum", "BuildEntities.java", "ConnectIT.java", "AllLangTestSuite.java"}


class CompileError(Exception):
    pass


class Builder:
    """Keeps one JVM for all the compiling."""

    def __init__(self, subjects: Path) -> None:
        self.subjects = subjects
        self.jvm: subprocess.Popen[str] | None = None

    def close(self) -> None:
        if self.jvm:
            self.jvm.communicate()

    def build(self, bug: Bug) -> None:
        self.fetch_project(bug)
        for version in (bug.fixed, bug.faulty):
            check_out(version)
        self.compile_all(bug.fixed)
        if not self.compile_difference(bug):
            self.compile_all(bug.faulty)
        for version in (bug.fixed, bug.faulty):
            copy_resources(version)

    def fetch_project(self, bug: Bug) -> None:
        if not bug.repository.exists():
            bundle = self.subjects / f"defects4j/{bug.project}.bundle"
            subprocess.run(["git", "clone", "--quiet", "--bare", bundle, bug.repository], check=True)
        if not any(bug.libraries.glob("*.jar")):
            fetch(LIBRARIES[bug.project], bug.libraries)

    def compile_all(self, version: Version) -> None:
        shutil.rmtree(version.folder / "target", ignore_errors=True)
        self.compile(version, sources(version.folder / version.bug.main), version.classes)
        self.compile(version, sources(version.folder / version.bug.test), version.test_classes)

    def compile_difference(self, bug: Bug) -> bool:
        """Reuses the fixed version's other classes. That is sound if no declaration or constant differs."""
        fixed, faulty = bug.fixed, bug.faulty
        difference = ["git", "-C", str(bug.repository), "diff", "--name-only", fixed.tag, faulty.tag, "--", "*.java"]
        changed = [Path(name) for name in subprocess.check_output(difference, text=True).splitlines()]
        if not all(name.is_relative_to(bug.main) and (faulty.folder / name).exists() for name in changed):
            return False
        shutil.copytree(fixed.folder / "target", faulty.folder / "target")
        for name in changed:
            for stale in (faulty.classes / name.relative_to(bug.main)).parent.glob(f"{name.stem}[.$]*"):
                stale.unlink()
        if changed:
            self.compile(faulty, [faulty.folder / name for name in changed], faulty.classes)
        return self.declarations(fixed) == self.declarations(faulty)

    def declarations(self, version: Version) -> list[str]:
        classes = map(str, sorted(version.classes.rglob("*.class")))
        output = self.run(version, "javap", "-constants", *classes)
        # Accessors serve the classes of one source file alone.
        return [line for line in output.splitlines() if " access$" not in line]

    def compile(self, version: Version, files: list[Path], output: Path) -> None:
        output.mkdir(parents=True, exist_ok=True)
        options = ["-g", "--release", "8", "-nowarn", "-proc:none", "-encoding", encoding_of(version)]
        self.run(version, "javac", *options, "-cp", version.class_path(), "-d", str(output), *map(str, files))

    def run(self, version: Version, *command: str) -> str:
        if self.jvm is None:
            java = ["java", "-XX:+UseSerialGC", "-Xms1g", str(Path(__file__).parent / "Compiler.java")]
            self.jvm = subprocess.Popen(java, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
        assert self.jvm.stdin and self.jvm.stdout
        log = version.bug.folder / "compiler.txt"
        print(log, *command, sep="\t", file=self.jvm.stdin, flush=True)
        if int(self.jvm.stdout.readline()):
            raise CompileError(f"{version.tag} does not compile: see {log}")
        return log.read_text(encoding="utf-8")


def check_out(version: Version) -> None:
    shutil.rmtree(version.folder, ignore_errors=True)
    version.folder.mkdir(parents=True)
    archive = subprocess.check_output(["git", "-C", version.bug.repository, "archive", version.tag])
    subprocess.run(["tar", "-x", "-C", version.folder], input=archive, check=True)
    # Since Java 5 the cast that `BigDecimal.compareTo(Object)` made must be written out.
    for file in version.folder.glob("src/java/**/EqualsBuilder.java"):
        file.write_bytes(
            file.read_bytes().replace(b")lhs).compareTo(rhs)", b")lhs).compareTo((java.math.BigDecimal)rhs)")
        )


def sources(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*.java") if LEFT_OUT.isdisjoint(file.relative_to(folder).parts))


def encoding_of(version: Version) -> str:
    try:
        for file in version.folder.rglob("*.java"):
            file.read_bytes().decode("utf-8")
    except UnicodeDecodeError:
        return "ISO-8859-1"
    return "UTF-8"


def copy_resources(version: Version) -> None:
    main = [version.bug.main, "src/main/resources", "src/resources"]
    for folders, output in [(main, version.classes), ([version.bug.test, "src/test/resources"], version.test_classes)]:
        for folder in (version.folder / name for name in folders):
            if folder.exists():
                shutil.copytree(folder, output, ignore=shutil.ignore_patterns("*.java"), dirs_exist_ok=True)
