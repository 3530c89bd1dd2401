"""Small changes of every kind of file in a checkout."""

import itertools
import random
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

Patterns = list[tuple[str, str]]

CLASS_HEAD = r"^((?:public |final |abstract )*class \w+[^{]*\{)"
METHOD_HEAD = r"^(\s+(?:public|private|protected) [^(=]+ \w+\(.*\{)$"
# By kind: a pattern for one line, and what replaces it.
IN_METHOD: dict[str, Patterns] = {
    "negate a comparison": [(" == ", " != "), (" != ", " == ")],
    "swap and, or": [(" && ", " || "), (r" \|\| ", " && ")],
    "move a boundary": [(" < ", " <= "), (" > ", " >= "), (r" \+ 1\b", ""), (r" - 1\b", "")],
    "flip a boolean": [
        (r"^(?!.*static final)(.*)\btrue\b", r"\1false"),
        (r"^(?!.*static final)(.*)\bfalse\b", r"\1true"),
    ],
    "drop a call": [(r"^\s+[\w.]+\(.*\);$", "")],
    "alter a string": [(r'^((?!.*static final)[^"]*"[^"]*)"', r'\1x"')],
    "negate a call": [(r"\bif \((?=[\w.]+\([^&|=<>]*\) \{$)", "if (!"), (r"\bif \(!", "if (")],
    "return null": [(r"\breturn (?!null|true|false|\d)(?:new |this;|\w+\.).*;$", "return null;")],
}
IN_INITIALISER: dict[str, Patterns] = {
    "alter a constant": [
        (r'(static final String \w+ = "[^"]*)"', r'\1x"'),
        (r"(static final int \w+ = .*);", r"\1 + 1;"),
    ],
    "alter a static initialiser": [(r"(static final (?!String |int |long |char )\S+ \w+ = ).*;", r"\1null;")],
}
IN_CLASS: dict[str, Patterns] = {
    "add an override": [
        (CLASS_HEAD, r'\1 public String toString() { return ""; }'),
        (CLASS_HEAD, r"\1 public boolean equals(Object other) { return true; }"),
    ],
    "change a supertype": [(r" implements (?:Serializable|Cloneable) \{", " {")],
    "set a default of the JVM": [
        (METHOD_HEAD, r'\1 java.util.Locale.setDefault(java.util.Locale.forLanguageTag("tr"));'),
        (METHOD_HEAD, r'\1 java.util.TimeZone.setDefault(java.util.TimeZone.getTimeZone("Asia/Kathmandu"));'),
    ],
}
ANNOTATION: Patterns = [
    (r'^(\s*@(?!Suppress)\w+\([^"]*"[^"]*)"', r'\1x"'),
    (r"^\s*@(?!Override|Deprecated|Test|Functional|SafeVarargs|Nullable)\w+$", ""),
]
IN_TEST: Patterns = [(r'(assert\w+\(.*"[^"\\]*)"', r'\1x"'), (r"assertTrue\(", "assertTrue(false && ")]
COMMENT: Patterns = [(METHOD_HEAD, r"\1\n// Checked."), (r"^(\s+\* \w.*)$", r"\1\n * Checked.")]
IN_TEXT: Patterns = [
    (r"(\$\{|\*\{|INTO |TABLE |=\"|= ?|: \"?|>)(\w+)", r"\1\2x"),
    (r"^(\W*\w+)(?=[^<>=:]*$)", r"\1x"),
    (r"^(?:INSERT .*;|[\w.-]+ ?=.*|\s*<[^/!?][^<]*/>)$", ""),
]
IN_BUILD_FILE: Patterns = [
    (r"(<scope>)test<", r"\1provided<"),
    (r"(<[\w.]*[eE]ncoding>)[\w-]+<", r"\1US-ASCII<"),
    (r"^(\s*<properties>)$", r"\1<maven.compiler.debug>false</maven.compiler.debug>"),
    (r"^(\s*<properties>)$", r"\1<argLine>-Duser.language=tr -Dline.separator=x</argLine>"),
    (r"^(\s*test \{)$", r"\1\n    systemProperty 'line.separator', 'x'"),
    (r"^(\s*test \{)$", r"\1\n    jvmArgs '-Xss160k'"),
]
BUILD_FILES = ("pom.xml", "build.gradle", "build.gradle.kts")
# No test should run for these, so one of each is enough.
INERT = ("edit a README", "add a comment")


@dataclass(frozen=True)
class Change:
    kind: str
    file: Path
    content: bytes | None
    """None deletes the file."""
    line: int = 0
    text: str = ""


@dataclass(frozen=True)
class Edit:
    kind: str
    file: Path
    line: int
    text: str

    def change(self) -> Change:
        lines = lines_of(self.file)
        lines[self.line] = self.text
        return Change(self.kind, self.file, "\n".join(lines).encode("latin-1"), self.line + 1, self.text.strip())


def lines_of(file: Path) -> list[str]:
    return file.read_bytes().decode("latin-1").split("\n")


def edits_of(kind: str, patterns: Patterns, files: list[Path]) -> list[Edit]:
    edits = []
    for file in files:
        for number, line in enumerate(lines_of(file)):
            is_comment = re.match(r"\s*(/?\*|//|#|--|<!--|import )", line) and patterns is not COMMENT
            if not is_comment and line.strip().startswith("@") == (patterns is ANNOTATION):
                texts = (re.sub(pattern, replacement, line, count=1) for pattern, replacement in patterns)
                edits += [Edit(kind, file, number, text) for text in texts if text != line]
    return edits


def new_file(file: Path) -> Change:
    """A second bean or test class, or one more file in a folder."""
    name, content = f"{file.stem}Two", file.read_bytes()
    if file.suffix == ".java":
        content = re.sub(rf"\b{file.stem}\b".encode(), name.encode(), content)
    return Change("add a file", file.with_stem(name), content)


def by_kind(checkout: Path, folders: list[str]) -> dict[str, list[Edit | Change]]:
    listed = subprocess.check_output(["git", "ls-files", "-z"], cwd=checkout, text=True).split("\0")[:-1]
    names = [it for it in listed if not folders or "/" not in it or it.startswith(tuple(f"{f}/" for f in folders))]
    files = [checkout / it for it in names if (checkout / it).is_file() and (checkout / it).stat().st_size < 200_000]
    files = [file for file in files if b"\0" not in file.read_bytes()]
    java = [file for file in files if file.suffix == ".java" and "-" not in file.name]
    program = [file for file in java if "main" in file.relative_to(checkout).parts]
    tests = [file for file in java if file not in program]
    others = [file for file in files if file.suffix != ".java" and file.name not in BUILD_FILES]
    resources = [it for it in others if {"resources", "webapp"} & set(it.relative_to(checkout).parts)]
    resources = [file for file in resources if "site" not in file.relative_to(checkout).parts]

    found: list[Edit | Change] = []
    for kind, patterns in {**IN_METHOD, **IN_INITIALISER, **IN_CLASS}.items():
        found += edits_of(kind, patterns, program)
    found += edits_of("alter an annotation", ANNOTATION, java)
    found += edits_of("alter a test", IN_TEST, tests)
    found += edits_of("add a comment", COMMENT, program)
    found += edits_of("edit a build file", IN_BUILD_FILE, [file for file in files if file.name in BUILD_FILES])
    for file in others:
        kind = f"edit a {file.suffix or 'plain'} resource" if file in resources else "edit a script or another file"
        edits = edits_of("edit a README" if file.stem == "README" else kind, IN_TEXT, [file])
        # A long file must not crowd out the others.
        found += edits[:: 1 + len(edits) // 20]
    for file in resources:
        content = file.read_bytes()
        with_other_ends = content.replace(b"\r\n", b"\n") if b"\r\n" in content else content.replace(b"\n", b"\r\n")
        found += [Change("delete a file", file, None), Change("change line ends", file, with_other_ends)]
    found += [new_file(file) for file in resources + [it for it in program if re.search(rb"\n@", it.read_bytes())]]
    kinds = defaultdict(list)
    for it in found:
        kinds[it.kind].append(it)
    return kinds


def changes(checkout: Path, folders: list[str], seed: int) -> Iterator[Change]:
    """Takes the kinds in turn, and each kind's places in random order."""
    chance, kinds = random.Random(seed), by_kind(checkout, folders)
    orders = [chance.sample(places, 1 if kind in INERT else len(places)) for kind, places in sorted(kinds.items())]
    chance.shuffle(orders)
    for it in filter(None, itertools.chain.from_iterable(itertools.zip_longest(*orders))):
        yield it.change() if isinstance(it, Edit) else it
