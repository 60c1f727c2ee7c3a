"""Reads `gkcheck.toml`, or `[tool.gkcheck]` in `pyproject.toml`."""

from __future__ import annotations

import json
import os
import tomllib
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from ...checker import Promise
from ...checker.errors import Unreadable
from ...checker.pipeline import COMPILERS
from ...checker.promise import parse_promise
from ...checker.readers.common.values import as_list, as_name, as_names, as_object, member, mistyped, one_of, refuse
from ...rules.findings import SEVERITIES, Severity
from .settings import OUTPUT_FORMATS, InputOptions, PerFile, Settings, UsageError
from .values import parse_shape

Value = TypeVar("Value")
KEYS = (
    "select",
    "ignore",
    "severity",
    "fail-on",
    "exclude",
    "plugins",
    "baseline",
    "output-format",
    "batch",
    "per-file",
)
PER_FILE_KEYS = (
    "batch",
    "dims",
    "input-shapes",
    "input-formats",
    "input-values",
    "relations",
    "gears",
    "compiler",
    "ignore",
    "ignore-nodes",
)


def parse_config(data: bytes, path: str) -> Settings | None:
    """None for a `pyproject.toml` without a table for gkcheck."""
    try:
        document = tomllib.loads(data.decode(json.detect_encoding(data)))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    tools = document.get("tool")
    if isinstance(tools, dict) and "gkcheck" in tools:
        if stray := document.keys() & set(KEYS):
            raise UsageError(f"{path}: `{min(stray)}` stands outside the [tool.gkcheck] table")
        return _checked_settings(tools["gkcheck"], "tool.gkcheck", path)
    return None if os.path.basename(path) == "pyproject.toml" else _checked_settings(document, "", path)


def _checked_settings(value: Any, path: str, file: str) -> Settings:
    try:
        return _settings(Table(value, path, KEYS), file)
    except Unreadable as error:
        raise UsageError(f"{file}: {error}") from None


class Table:
    """A table of settings. Each is read by a function that takes its value and its path."""

    def __init__(self, value: Any, path: str, keys: Collection[str]) -> None:
        for key in as_object(value, path, wanted="a table"):
            if key not in keys and key in (*KEYS, *PER_FILE_KEYS):
                place = "above the first table" if key in KEYS else 'in a table like [per-file."model.onnx"]'
                refuse(member(path, key), f"belongs {place}")
        self.values = as_object(value, path, keys)
        self.path = path

    def get(self, key: str, read: Callable[[Any, str], Value], default: Value) -> Value:
        return read(self.values[key], member(self.path, key)) if key in self.values else default

    def names(self, key: str) -> list[str]:
        return as_names(self.values.get(key, []), member(self.path, key))

    def each(self, key: str, read: Callable[[Any, str], Value]) -> dict[str, Value]:
        """An inner table, whose keys are the user's own."""
        path = member(self.path, key)
        inner = as_object(self.values.get(key, {}), path, wanted="a table")
        return {name: read(value, member(path, name)) for name, value in inner.items()}


def _settings(top: Table, file: str) -> Settings:
    folder = os.path.dirname(file)
    default = Settings()
    baseline = top.get("baseline", _file_name, None)
    return Settings(
        config=file,
        select=top.get("select", as_names, None),
        ignore=top.names("ignore"),
        severity=top.each("severity", _severity),
        fail_on=top.get("fail-on", _severity, default.fail_on),
        exclude=[(pattern, os.path.abspath(folder)) for pattern in top.names("exclude")],
        plugins=[(name, os.path.abspath(folder)) for name in top.names("plugins")],
        baseline=baseline and os.path.join(folder, baseline),
        output_format=top.get("output-format", _output_format, default.output_format),
        default_batch=top.get("batch", _promise, None),
        per_file=[_per_file(pattern, table) for pattern, table in top.each("per-file", _per_file_table).items()],
    )


def _file_name(value: Any, path: str) -> str:
    name = as_name(value, path)
    if "\0" in name:
        refuse(path, "holds a null character, which no file's name can")
    return name


def _per_file_table(value: Any, path: str) -> Table:
    return Table(value, path, PER_FILE_KEYS)


def _per_file(pattern: str, table: Table) -> PerFile:
    inputs = InputOptions(
        table.each("input-shapes", _shape),
        table.each("dims", _promise),
        table.each("input-formats", as_name),
        table.get("batch", _promise, None),
        table.names("relations"),
        table.each("input-values", _number),
        table.get("gears", _gears, []),
        table.get("compiler", _compiler, None),
    )
    return PerFile(pattern, inputs, table.names("ignore"), table.each("ignore-nodes", as_names))


def _severity(value: Any, path: str) -> Severity:
    return one_of(value, path, SEVERITIES)


def _output_format(value: Any, path: str) -> str:
    return one_of(value, path, OUTPUT_FORMATS)


def _compiler(value: Any, path: str) -> str:
    return one_of(value, path, COMPILERS)


def _number(value: Any, path: str) -> float:
    if not isinstance(value, (int, float)):
        mistyped(path, "a number, true or false", value)
    return value


def _gears(value: Any, path: str) -> list[dict[str, int]]:
    gears = []
    for index, gear in enumerate(as_list(value, path, "a list of tables")):
        gears.append(as_object(gear, f"{path}[{index}]", wanted="a table of sizes"))
        for name, size in gears[-1].items():
            if type(size) is not int:
                mistyped(member(f"{path}[{index}]", name), "a size", size)
    return gears


def _promise(value: Any, path: str) -> Promise:
    if type(value) not in (int, str):
        mistyped(path, 'a size or "LO..HI", or a list in quotes like "1,2,4"', value)
    return _parsed(parse_promise, str(value), path)


def _shape(value: Any, path: str) -> list[int | str]:
    sizes = [value] if isinstance(value, str) else as_list(value, path, "a list of sizes")
    for index, size in enumerate(sizes):
        if type(size) not in (int, str):
            mistyped(f"{path}[{index}]", "a size or a name", size)
    return _parsed(parse_shape, ",".join(map(str, sizes)), path)


def _parsed(parse: Callable[[str], Value], text: str, path: str) -> Value:
    try:
        return parse(text)
    except ValueError as error:
        refuse(path, f"is not valid: {error}")
