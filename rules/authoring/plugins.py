"""Loads plug-ins: modules that register operators and rules as they are imported."""

from __future__ import annotations

import os
import sys
from functools import cache
from importlib import import_module

from .op import SPELLINGS

ENTRY_POINTS = "gkcheck.plugins"


class PluginError(Exception):
    """A plug-in could not be imported. The message is one line."""

    def __init__(self, name: str, cause: BaseException) -> None:
        super().__init__(f"cannot load the plug-in `{name}`: {type(cause).__name__}: {cause}")


@cache
def load_entry_points() -> None:
    """Import the installed plug-ins. Finding them is slow, so this waits until an operator or a rule is unknown."""
    from importlib.metadata import entry_points

    before = {spelling for group in SPELLINGS.values() for spelling in group}
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name):
        try:
            entry.load()
        except (Exception, SystemExit) as error:
            raise PluginError(entry.name, error) from error
    for group in SPELLINGS.values():
        for spelling in set(group) - before:
            spelling.is_installed = not spelling.module.startswith("gkcheck.rules.")


@cache
def load_plugin(name: str, folder: str) -> None:
    """Import a `.py` file or a module. Either may lie in `folder`, but an installed module comes first."""
    try:
        if name.endswith(".py"):
            _import_file(os.path.join(folder, name))
        else:
            _import_module(name, folder)
    except (Exception, SystemExit) as error:
        raise PluginError(name, error) from error


def _import_file(path: str) -> None:
    from importlib.util import module_from_spec, spec_from_file_location

    # A name of its own, so that a file called `onnx.py` takes no module's place.
    spec = spec_from_file_location(f"gkcheck_plugin_{len(sys.modules)}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)


def _import_module(name: str, folder: str) -> None:
    from importlib.util import find_spec

    # An installed plug-in never sees the folder, which could supply any module that it or its imports only try for.
    if find_spec(name.partition(".")[0]):
        import_module(name)
        return
    sys.path.append(folder)
    try:
        import_module(name)
    finally:
        del sys.path[-1 - sys.path[::-1].index(folder)]
