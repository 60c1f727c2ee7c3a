"""Path patterns. They match as in `.gitignore`, and may also start with `./` or `../`."""

from __future__ import annotations

import os
import re
import warnings
from functools import cache

from pathspec import GitIgnoreSpec

from ..config.settings import UsageError
from .paths import is_outside, relative_path

LEADING_DOTS = re.compile(r"/?((?:\.\.?/)+)")
WILDCARD = re.compile(r"[*?\[\\]")


def matches(path: str, pattern: str, folder: str, *, is_folder: bool = False) -> bool:
    """Whether the pattern names this path or a folder around it. One with a slash inside starts at `folder`."""
    pattern, folder = _without_dots(pattern, folder)
    relative = relative_path(path, folder)
    if relative == os.curdir:
        return False
    if is_outside(relative):
        # Git has no say here. A pattern that starts at the folder cannot match, and one that starts anywhere can.
        if not _is_anchored(pattern):
            relative = os.path.basename(relative)
        elif not pattern.startswith("**/"):
            return False
    # A slash at the end asks for a folder. pathspec cannot tell one from a file, and takes `a/**/` for `a/**`.
    if pattern.endswith("/") and not is_folder:
        relative = relative.rpartition("/")[0]
    return bool(relative) and _compiled(pattern.rstrip("/")).match_file(relative)


def home_folder(pattern: str, folder: str) -> str:
    """The deepest folder that holds every file that the pattern points to."""
    pattern, folder = _without_dots(pattern, folder)
    if not _is_anchored(pattern):
        return folder
    literal_start = WILDCARD.split(pattern)[0].lstrip("/")
    return os.path.normpath(os.path.join(folder, os.path.dirname(literal_start)))


def _is_anchored(pattern: str) -> bool:
    return "/" in pattern.rstrip("/")


def _without_dots(pattern: str, folder: str) -> tuple[str, str]:
    """Git knows no `./` and no `../`, so they move the folder that the pattern starts at."""
    pattern = pattern.replace(os.sep, "/")
    if dots := LEADING_DOTS.match(pattern):
        return "/" + pattern[dots.end() :], os.path.normpath(os.path.join(folder, dots[1]))
    return pattern, folder


@cache
def _compiled(pattern: str) -> GitIgnoreSpec:
    # A pattern stands alone, so it is no comment, and has nothing to negate.
    line = "\\" + pattern if pattern.startswith(("#", "!")) else pattern
    try:
        # `re` only warns of brackets that it reads otherwise than git, as in `[[:digit:]]`.
        with warnings.catch_warnings(action="error", category=FutureWarning):
            return GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error, FutureWarning):
        hint = "write a set like [0-9], and put a backslash only before a character that is meant as it is"
        raise UsageError(f"cannot read the pattern `{pattern}`: {hint}") from None
