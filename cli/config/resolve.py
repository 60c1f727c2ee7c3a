"""Finds the config, and lays the flags over it."""

from __future__ import annotations

import os

from .settings import Settings, UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def resolve(flags: dict[str, Any], isolated: bool = False) -> Settings:
    """The settings of a run, with its plug-ins loaded. `flags` holds the fields that the command line gave."""
    configured = _configured(flags.get("config"), isolated)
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


def _configured(path: str | None, isolated: bool) -> Settings:
    if path is not None:
        named = _read(path)
        if named is None:
            raise UsageError(f"{path} has no [tool.gkcheck] table")
        return named
    found = None if isolated else _find()
    if found and found.plugins:
        # It may have come with a downloaded model.
        raise UsageError(
            f"{found.config} lists `plugins`, but a config that was only found runs no code: if you trust it, add "
            f"`--config {found.config}`; or leave it out with `--isolated`, and name any plug-in with `--plugin`"
        )
    return found or Settings()


def _find() -> Settings | None:
    """The nearest config at or above the working folder."""
    folder = os.getcwd()
    while True:
        for name in ("gkcheck.toml", "pyproject.toml"):
            path = os.path.join(folder, name)
            if os.path.isfile(path) and (settings := _read(os.path.relpath(path))):
                return settings
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent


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
