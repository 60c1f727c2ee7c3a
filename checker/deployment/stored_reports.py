"""Reads the signatures and contracts out of a JSON report. A mistake raises `Unreadable`, with its place."""

from __future__ import annotations

from typing import Any

from ..diagnose.signature import type_text
from ..errors import Unreadable
from ..readers.common.values import as_axes, as_integer, as_list, as_object, as_string, mistyped, refuse
from ..report import Limitation, Port, Record

TERM_TEXTS = ("kind", "text", "when", "formula")


def is_stored_report(document: object) -> bool:
    return isinstance(document, dict) and document.keys() >= {"version", "files"}


def stored_records(document: dict[str, Any]) -> dict[str, Record]:
    """By the path that each model was checked under. A file that could not be read has no outputs."""
    records = {}
    for index, value in enumerate(as_list(document["files"], "files")):
        path = f"files[{index}]"
        entry = as_object(value, path, required=["path"])
        if "inputs" not in entry:
            raise Unreadable(
                "an earlier release wrote it, without the model's signature: give the old model itself, or write the "
                "report again with `gkcheck OLD.onnx --output-format json`"
            )
        name = as_string(entry["path"], f"{path}.path")
        records[name] = Record(
            name,
            inputs=tuple(_port(*item) for item in _items(entry, "inputs", path)),
            outputs=tuple(_port(*item) for item in _items(entry, "outputs", path)),
            contract=tuple(_term(*item) for item in _items(entry, "contract", path)),
            assumes=tuple(as_string(*item) for item in _items(entry, "assumes", path)),
            complete=entry.get("complete") is True,
        )
    return records


def _items(entry: dict[str, Any], key: str, path: str) -> list[tuple[Any, str]]:
    return [(item, f"{path}.{key}[{index}]") for index, item in enumerate(as_list(entry.get(key), f"{path}.{key}"))]


def _port(value: Any, path: str) -> Port:
    entry = as_object(value, path, required=["name"])
    name = as_string(entry["name"], f"{path}.name")
    dtype = None if entry.get("dtype") is None else as_string(entry["dtype"], f"{path}.dtype")
    is_required = entry.get("required") is not False
    if entry.get("shape") is None:
        return Port(name, dtype, None, None, is_required, type_text(dtype, None))
    shape = tuple(_dim(dim, f"{path}.shape") for dim in as_axes(entry["shape"], f"{path}.shape"))
    ranges = tuple(_range(*item) for item in _items(entry, "range", path))
    if len(ranges) != len(shape):
        refuse(f"{path}.range", "must have one pair for each axis")
    return Port(name, dtype, shape, ranges, is_required, type_text(dtype, shape))


def _dim(value: Any, path: str) -> int | str | None:
    return value if value is None or isinstance(value, str) else as_integer(value, path, 0, "a list of sizes and names")


def _pair(value: Any, path: str) -> list[Any]:
    if len(as_list(value, path, "a pair")) != 2:
        mistyped(path, "a pair", value)
    return list(value)


def _range(value: Any, path: str) -> tuple[int, int | None]:
    lo, hi = _pair(value, path)
    least = as_integer(lo, path, 0, "a range of sizes")
    if hi is not None and (type(hi) is not int or hi < least):  # The product of two sizes may be past 64 bits.
        mistyped(path, "a range of sizes", hi)
    return least, hi


def _term(value: Any, path: str) -> Limitation:
    entry = as_object(value, path, required=TERM_TEXTS)
    kind, text, when, formula = (as_string(entry[key], f"{path}.{key}") for key in TERM_TEXTS)
    pairs = [(_pair(item, place), place) for item, place in _items(entry, "axes", path)]
    axes = tuple((as_string(name, place), as_integer(axis, place, 0)) for (name, axis), place in pairs)
    numbers = tuple(as_integer(*item) for item in _items(entry, "numbers", path))
    return Limitation(kind, axes, numbers, text, when, formula)
