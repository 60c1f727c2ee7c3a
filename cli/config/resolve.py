"""Finds the config, and lays the flags over it."""

from __future__ import annotations

import os
from typing import Any

from .settings import Settings, UsageError


def resolve(flags: dict[str, Any], isolated: bool = False) -> Settings:
    """The settings of a run, with its plug-ins loaded. `flags` holds the fields that the command line gave."""
    if "config" in flags:
        configured = _read(flags["config"])
        if configured is None:
            raise UsageError(f"{flags['config']} has no [tool.gkcheck] table")
    else:
        configured = (None if isolated else _find()) or Settings()
    if "select" in flags:
        configured = configured._replace(ignore=[name for name in configured.ignore if name not in flags["select"]])
    extended: dict[str, Any] = {
        key: [*getattr(configured, key), *flags.get(key, ())] for key in ("exclude", "ignore", "plugins")
    }
    settings = configured._replace(**(flags | extended))
    load_plugins(settings)
    if configured.config or settings.select is not None or settings.ignore:
        from .rule_names import check_rule_names

        check_rule_names(configured, f"{configured.config}: ")
        check_rule_names(settings, "")
    return settings


def load_plugins(settings: Settings) -> None:
    for name, folder in settings.plugins:
        from ...rules.authoring.plugins import load_plugin

        load_plugin(name, folder)


def _find() -> Settings | None:
    """The nearest config at or above the working folder."""
    folder, below = os.getcwd(), None
    while folder != below:
        for name in ("gkcheck.toml", "pyproject.toml"):
            path = os.path.join(folder, name)
            if os.path.isfile(path) and (settings := _read(os.path.relpath(path))):
                return settings
        folder, below = os.path.dirname(folder), folder
    return None


def _read(path: str) -> Settings | None:
    try:
        with open(path, "rb") as file:
            data = file.read()
    except OSError as error:
        raise UsageError(f"cannot read the config {path}: {error.strerror}") from None
    if os.path.basename(path) == "pyproject.toml" and not _may_configure(data):
        return None
    from .parse import parse_config

    return parse_config(data, path)


def _may_configure(pyproject: bytes) -> bool:
    """Most projects have no table for gkcheck, and need not wait for a TOML parser."""
    bare = pyproject.translate(None, b" \t\"'\0")
    return b"gkcheck" in bare and any(sign in bare for sign in (b"tool.gkcheck", b"[tool]", b"tool={"))
