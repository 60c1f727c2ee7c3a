"""Reads `gkcheck.toml`, or `[tool.gkcheck]` in `pyproject.toml`."""

from __future__ import annotations

import json
import os
import tomllib
from collections.abc import Callable, Collection
from typing import Any, NoReturn, TypeVar

from ...checker import Promise
from ...rules.findings import SEVERITIES
from .settings import OUTPUT_FORMATS, InputOptions, PerFile, Settings, UsageError
from .values import parse_promise, parse_shape

Value = TypeVar("Value")
KEYS = ("select", "ignore", "severity", "fail-on", "exclude", "plugins", "baseline", "output-format", "per-file")
PER_FILE_KEYS = ("dims", "input-shapes", "input-formats", "ignore", "ignore-nodes")


class Entry:
    """A value of the config, which knows where it stands and so can say what is wrong with it."""

    def __init__(self, value: Any, file: str, keys: tuple[str, ...] = ()) -> None:
        self.value, self.file, self.keys = value, file, keys

    def fail(self, problem: str) -> NoReturn:
        path = ".".join(key if key.replace("-", "_").isidentifier() else f'"{key}"' for key in self.keys)
        raise UsageError(": ".join(filter(None, (self.file, path, problem))))

    def expect(self, fits: bool, wanted: str) -> Any:
        if not fits:
            self.fail(f"expected {wanted}, but found {json.dumps(self.value, default=str, ensure_ascii=False)[:80]}")
        return self.value

    def get(self, key: str, default: Any) -> Entry:
        return Entry(self.value.get(key, default), self.file, (*self.keys, key))

    def table(self, read: Callable[[Entry], Value]) -> dict[str, Value]:
        return {key: read(self.get(key, None)) for key in self.expect(isinstance(self.value, dict), "a table")}

    def allow_keys(self, known: Collection[str]) -> None:
        for key in self.expect(isinstance(self.value, dict), "a table"):
            if key not in known:
                from ...rules.authoring.suggestions import did_you_mean

                if key in (*KEYS, *PER_FILE_KEYS):
                    place = "above the first table" if key in KEYS else 'in a table like [per-file."model.onnx"]'
                    self.fail(f"`{key}` belongs {place}")
                self.fail(f"unknown key `{key}`: {did_you_mean(key, known) or 'the keys are ' + ', '.join(known)}")

    def text(self) -> str:
        return str(self.expect(isinstance(self.value, str) and bool(self.value), "a string"))

    def texts(self) -> list[str]:
        fits = isinstance(self.value, list) and all(isinstance(item, str) and item for item in self.value)
        return list(self.expect(fits, "a list of strings"))

    def one_of(self, choices: tuple[str, ...]) -> Any:
        return self.expect(self.value in choices, f"one of {', '.join(choices)}")

    def parsed(self, parse: Callable[[str], Value], text: str) -> Value:
        try:
            return parse(text)
        except ValueError as error:
            self.fail(str(error))

    def promise(self) -> Promise:
        return self.parsed(parse_promise, str(self.expect(type(self.value) in (int, str), 'a size or "LO..HI"')))

    def shape(self) -> list[int | str]:
        sizes = self.value if isinstance(self.value, list) else [self.value]
        self.expect(type(self.value) is not int and all(type(size) in (int, str) for size in sizes), "a list of sizes")
        return self.parsed(parse_shape, ",".join(map(str, sizes)))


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
        return _settings(Entry(tools["gkcheck"], path, ("tool", "gkcheck")))
    return None if os.path.basename(path) == "pyproject.toml" else _settings(Entry(document, path))


def _settings(top: Entry) -> Settings:
    top.allow_keys(KEYS)
    folder, default = os.path.dirname(top.file), Settings()
    return Settings(
        config=top.file,
        select=top.get("select", []).texts() if "select" in top.value else None,
        ignore=top.get("ignore", []).texts(),
        severity=top.get("severity", {}).table(lambda entry: entry.one_of(SEVERITIES)),
        fail_on=top.get("fail-on", default.fail_on).one_of(SEVERITIES),
        exclude=[(pattern, os.path.abspath(folder)) for pattern in top.get("exclude", []).texts()],
        plugins=[(name, os.path.abspath(folder)) for name in top.get("plugins", []).texts()],
        baseline=os.path.join(folder, top.get("baseline", "").text()) if "baseline" in top.value else None,
        output_format=top.get("output-format", default.output_format).one_of(OUTPUT_FORMATS),
        per_file=list(top.get("per-file", {}).table(_per_file).values()),
    )


def _per_file(table: Entry) -> PerFile:
    table.allow_keys(PER_FILE_KEYS)
    inputs = InputOptions(
        table.get("input-shapes", {}).table(Entry.shape),
        table.get("dims", {}).table(Entry.promise),
        table.get("input-formats", {}).table(Entry.text),
    )
    by_node = table.get("ignore-nodes", {}).table(Entry.texts)
    return PerFile(table.keys[-1], inputs, table.get("ignore", []).texts(), by_node)
