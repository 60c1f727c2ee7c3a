"""Reads the shapes, promises and formats that a user types."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from ...checker.infer.inputs import Promise
from ...checker.promise import SIZE, is_range, parse_promise
from .settings import InputOptions, UsageError

Value = TypeVar("Value")


def parse_shape(text: str) -> list[int | str]:
    """`1,3,224,224` or `1x3x224x224`. An entry may also be -1, a range or a dim's name. None at all is a scalar."""
    bare = text.strip().strip("[]()").strip().removesuffix(",")
    entries = re.split("[xX]" if re.fullmatch(r"[-0-9\s]+([xX][-0-9\s]*)+", bare) else ",", bare) if bare else []
    shape: list[int | str] = []
    for entry in map(str.strip, entries):
        if re.fullmatch(f"-1|{SIZE}", entry):
            shape.append(int(entry))
        elif is_range(entry):
            promise = parse_promise(entry.replace("~", ".."))
            shape.append(promise.lo if promise.lo == promise.hi else entry.replace("~", ".."))
        elif entry.isidentifier() and not re.search(r"x[0-9]+x[0-9]", entry):
            shape.append(entry)
        else:
            raise ValueError(f"`{text}` is no shape: write it like 1,3,224,224 or batch,3,32..640,-1")
    return shape


def parse_inputs(
    shapes: Iterable[str],
    dims: Iterable[str],
    formats: Iterable[str],
    batch: str | None = None,
    values: Iterable[str] = (),
) -> InputOptions:
    items = [item.strip() for item in _items(dims)]
    relations = list(filter(is_relation, items))
    return InputOptions(
        by_name("--input-shape", shapes, ":", parse_shape, "images:1,3,224,224"),
        by_name("--dim", (item for item in items if item not in relations), "=", parse_promise, "batch=1..64"),
        by_name("--input-format", formats, ":", str.strip, "images:NHWC"),
        None if batch is None else _batch(batch),
        relations,
        by_name("--input-value", values, "=", _value, "sr=16000"),
    )


def is_relation(text: str) -> bool:
    """A dim's own name may hold any sign, so `NAME=SIZES` is tried first."""
    return not re.fullmatch(r".*[^<>=!]=[-\s0-9.,:]*", text) and bool(re.search(r"[<>]|[=!]=|\bin\b", text))


def _value(text: str) -> float:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        return int(text) if re.fullmatch("[-+]?[0-9]+", text) else float(text)
    except ValueError:
        raise ValueError(f"`{text}` is no number, and neither true nor false") from None


def _items(texts: Iterable[str]) -> Iterator[str]:
    return (item for text in texts for item in text.strip().removesuffix(";").split(";"))


def _batch(text: str) -> Promise:
    try:
        return parse_promise(text)
    except ValueError as error:
        raise UsageError(f"--batch: {error}") from None


def by_name(
    flag: str, texts: Iterable[str], separator: str, parse: Callable[[str], Value], example: str
) -> dict[str, Value]:
    found: dict[str, Value] = {}
    for item in _items(texts):
        name, _, text = (part.strip() for part in item.rpartition(separator))
        if not name:
            raise UsageError(f"{flag} takes a name and a value, like {example}, but got `{item}`")
        if separator in name and re.search(f"{separator}[-0-9][-0-9x,.:]*,[A-Za-z_]", name):
            raise UsageError(f"{flag} takes several values with `;` between them, but got `{item}`")
        if separator == ":" and re.search(r":.*[0-9](\.\.|~)[0-9]+$", name):
            raise UsageError(f"{flag} takes no step in a range: name that axis, and give its sizes with --dim")
        try:
            value = parse(text)
        except ValueError as error:
            raise UsageError(f"{flag} {name}: {error}") from None
        if found.setdefault(name, value) != value:
            raise UsageError(f"{flag} gives `{name}` two values")
    return found


def parse_names(texts: Iterable[str]) -> list[str]:
    return [name for text in texts for name in text.replace(",", " ").split()]
