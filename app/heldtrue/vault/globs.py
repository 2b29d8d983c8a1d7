"""Globs as in .gitignore, blind to case and Unicode form as most people's disks are."""

import re
import unicodedata
import warnings
from collections.abc import Iterable

import re2
from pathspec import GitIgnoreSpec

FORMATS = (".md", ".markdown", ".txt", ".canvas", ".pdf")
MAX_GLOB_CHARS = 1000
MAX_WILDCARDS = 1000  # in one list of globs; each adds to the cost of every path

# A glob such as "[[Inbox]]" makes `re` warn of a syntax that it may gain. RE2 does the matching.
warnings.filterwarnings("ignore", "Possible (nested )?set", FutureWarning, "pathspec")


class Globs:
    def __init__(self, globs: Iterable[str]) -> None:
        """Raises ValueError, naming the glob, for one that cannot be used."""
        lines = [_line(glob) for glob in globs]
        if sum(map("".join(lines).count, "*?[")) > MAX_WILDCARDS:
            raise ValueError(f"the globs have more than {MAX_WILDCARDS:,} wildcards in all")
        # "[Private]/" is likelier a folder's name than a set of letters, so both are matched.
        lines += [line.replace("[", r"\[") for line in lines if "[" in line]
        try:
            # RE2 never backtracks, so no glob can make a scan hang.
            self._spec = GitIgnoreSpec.from_lines(lines, backend="re2") if lines else None
        except re2.error as error:
            raise ValueError("the globs are too many or too intricate to match") from error

    def match(self, path: str) -> bool:
        return self._spec is not None and self._spec.match_file(fold(path))


def fold(path: str) -> str:
    return unicodedata.normalize("NFC", path).lower()


def format_named(glob: str) -> str:
    """The kind of file that an include glob admits: Markdown, unless it names another."""
    return next((suffix for suffix in FORMATS if glob.lower().endswith(suffix)), ".md")


def _line(glob: str) -> str:
    line = re.sub(r"^\./", "/", fold(glob).strip().replace("\\", "/"))
    if line.startswith("!"):
        raise ValueError(f"the glob {glob!r} is negated; use `include` and `exclude` instead")
    if len(line) > MAX_GLOB_CHARS:
        raise ValueError(f"the glob {glob[:40]!r}… is longer than {MAX_GLOB_CHARS:,} characters")
    line = re.sub(r"^#", r"\\#", line)  # a folder's name here, and no comment
    try:
        patterns = GitIgnoreSpec.from_lines([line], backend="simple").patterns
        if all(pattern.include is None for pattern in patterns):
            raise ValueError("it matches nothing")
    except (ValueError, re.error) as error:
        raise ValueError(f"the glob {glob!r} is not valid: {error}") from error
    return line
