"""Which files the config's `per-file` tables apply to."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator

from ..config.settings import PerFile, Settings
from ..discovery import Target, Walk, may_hold_graph, named_folders
from .paths import is_outside, relative_path
from .patterns import home_folder, matches


def tables_for(target: Target, settings: Settings) -> list[PerFile]:
    if target.data is not None:
        return []
    return [table for table in settings.per_file if matches(target.path, table.pattern, settings.config_folder)]


def lapsed_tables(settings: Settings, used: Collection[str], passed_over: Collection[str]) -> Iterator[PerFile]:
    """The tables that point into a folder which was checked whole, and match no graph: one may have been renamed.

    `used` holds the patterns that matched a graph in this run, and `passed_over` the paths that turned out to be none.
    """
    walks = [Walk(root, settings.exclude) for root in named_folders(settings)]
    no_graphs = set(map(os.path.realpath, passed_over))
    for table in settings.per_file:
        home = home_folder(table.pattern, settings.config_folder)
        if table.pattern in used or not any(_reaches(walk, home) for walk in walks):
            continue
        skipped = _possible_graphs(table.pattern, settings.config_folder, home)
        if all(os.path.realpath(path) in no_graphs for path in skipped):
            yield table


def _reaches(walk: Walk, folder: str) -> bool:
    """Whether the walk covers this folder, or would if it were there."""
    relative = relative_path(folder, os.path.realpath(walk.root))
    if relative == os.curdir:
        return True
    if is_outside(relative):
        return False
    names = relative.split("/")
    return all(walk.enters(os.path.join(walk.root, *names[: depth + 1])) for depth in range(len(names)))


def _possible_graphs(pattern: str, config_folder: str, home: str) -> Iterator[str]:
    """Its files that a walk leaves out count too: excluded or hidden ones, and those with a suffix of their own."""
    for folder, _, names in os.walk(home):
        for name in names:
            path = os.path.join(folder, name)
            _, dot, suffix = name.rpartition(".")
            is_meant = may_hold_graph(path) or pattern.endswith(dot + suffix)
            if is_meant and matches(path, pattern, config_folder):
                yield path
