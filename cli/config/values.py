"""Reads the shapes, promises and formats that a user types."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from ...checker.promise import SIZE, Promise, parse_promise
from .settings import InputOptions, UsageError

Value = TypeVar("Value")


def parse_shape(text: str) -> list[int | str]:
    """`1,3,224,224` or `1x3x224x224`. An entry may also be -1 or a dim's name, and no entry at all is a scalar."""
    bare = text.strip().strip("[]()").strip().removesuffix(",")
    entries = re.split("[xX]" if re.fullmatch(r"[-0-9\s]+([xX][-0-9\s]*)+", bare) else ",", bare) if bare else []
    shape: list[int | str] = []
    for entry in map(str.strip, entries):
        if re.fullmatch(f"-1|{SIZE}", entry):
            shape.append(int(entry))
        elif entry.isidentifier() and not re.search(r"x[0-9]+x[0-9]", entry):
            shape.append(entry)
        else:
            hint = "give a range with --dim" if "~" in entry or ".." in entry else "write it like 1,3,224,224"
            raise ValueError(f"`{text}` is no shape: {hint}")
    return shape


def parse_inputs(
    shapes: Iterable[str], dims: Iterable[str], formats: Iterable[str], batch: str | None = None
) -> InputOptions:
    return InputOptions(
        _by_name("--input-shape", shapes, ":", parse_shape, "images:1,3,224,224"),
        _by_name("--dim", dims, "=", parse_promise, "batch=1..64"),
        _by_name("--input-format", formats, ":", str.strip, "images:NHWC"),
        None if batch is None else _batch(batch),
    )


def _batch(text: str) -> Promise:
    try:
        return parse_promise(text)
    except ValueError as error:
        raise UsageError(f"--batch: {error}") from None


def _by_name(
    flag: str, texts: Iterable[str], separator: str, parse: Callable[[str], Value], example: str
) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for item in (item for text in texts for item in text.strip().removesuffix(";").split(";")):
        name, _, text = (part.strip() for part in item.rpartition(separator))
        if not name:
            raise UsageError(f"{flag} takes a name and a value, like {example}, but got `{item}`")
        if separator in name and re.search(f"{separator}[-0-9][-0-9x,.:]*,[A-Za-z_]", name):
            raise UsageError(f"{flag} takes several values with `;` between them, but got `{item}`")
        try:
            value = parse(text)
        except ValueError as error:
            raise UsageError(f"{flag} {name}: {error}") from None
        if found.setdefault(name, value) != value:
            raise UsageError(f"{flag} gives `{name}` two values")
    return found


def parse_names(texts: Iterable[str]) -> list[str]:
    return [name for text in texts for name in text.replace(",", " ").split()]
