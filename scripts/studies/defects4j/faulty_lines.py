"""Which lines of a faulty version are its fault, and how well a ranking finds one."""

import math
import re
from collections.abc import Iterable

from bugs import Bug

Line = tuple[str, int]
"""A path from the root of the sources, and a line."""

NO_CODE = re.compile(r"\s*($|//|/?\*|import )")


def faulty_lines(bug: Bug, executed: Iterable[Line]) -> set[Line]:
    """Those that the fix changes or removes, and the nearest executed lines around code that it only inserts."""
    lines, ran = set[Line](), sorted(executed)
    for patch in (bug.folder / "fix.diff").read_bytes().decode("latin-1").split("\n--- a/")[1:]:
        file = patch.split("\n")[0].strip()
        for hunk in patch.split("\ndiff --git")[0].split("\n@@ -")[1:]:
            head, *body = hunk.split("\n")
            first = int(re.split("[, ]", head)[0])
            removed, added = ([text[1:] for text in body if text.startswith(sign)] for sign in "-+")
            if not all(map(NO_CODE.match, removed)):
                lines |= {(file, first + offset) for offset in range(len(removed))}
            elif not all(map(NO_CODE.match, added)):
                lines.update([line for line in ran if line[0] == file and line[1] <= first][-1:])
                lines.update([line for line in ran if line[0] == file and line[1] > first][:1])
    return lines


def chance_in_top(scores: dict[Line, float], faulty: set[Line], top: int) -> float:
    """That a faulty line is among the first `top`, if lines of equal score are shuffled."""
    of_faulty = [scores[line] for line in faulty if line in scores]
    if not of_faulty:
        return 0
    best = max(of_faulty)
    tied = sum(score == best for score in scores.values())
    drawn = min(top - sum(score > best for score in scores.values()), tied)
    return 1 - math.comb(tied - of_faulty.count(best), drawn) / math.comb(tied, drawn) if drawn > 0 else 0
