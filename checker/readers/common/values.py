"""Takes values out of parsed JSON. A mistake is refused with its path, such as `nodes[2].inputs[0]`."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable
from typing import Any, NoReturn

from ....rules.algebra.dims import INT64_MAX
from ....rules.facts.tensors import MAX_RANK
from ...errors import MAX_NODES, Unreadable
from .json_text import Repeating


def refuse(path: str, complaint: str) -> NoReturn:
    raise Unreadable(f"`{path}` {complaint}" if path else f"the top level {complaint}")


def mistyped(path: str, wanted: str, value: Any) -> NoReturn:
    refuse(path, f"must be {wanted}, but is {shown(value)}")


def shown(value: Any) -> str:
    """A value in a few words, on one line."""
    if isinstance(value, (dict, list)):
        return "a list" if isinstance(value, list) else "an object"
    text = json.dumps(value, ensure_ascii=isinstance(value, str) and not value.isprintable())
    return text if len(text) <= 60 else f"{text[:57]}..."


def member(path: str, key: str) -> str:
    return f"{path}.{key}".removeprefix(".") if key.isidentifier() and len(key) <= 60 else f"{path}[{shown(key)}]"


def choices(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """The end of a message about a wrong name: the nearest right one, or else all of them."""
    from ....rules.authoring.suggestions import did_you_mean

    known = list(known)
    return did_you_mean(name[:100], known) or otherwise or f"it takes {', '.join(known)}"


def as_object(value: Any, path: str, keys: Collection[str] = (), required: Iterable[str] = ()) -> dict[str, Any]:
    """An object that has every `required` key and, if `keys` are given, no others."""
    if not isinstance(value, dict):
        mistyped(path, "an object", value)
    if isinstance(value, Repeating):
        refuse(path, f"has the key {shown(value.repeated)} twice")
    for key in value if keys else ():
        if key not in keys:
            refuse(path, f"has an unknown key {shown(key)}: {choices(key, keys)}")
    for key in required:
        if value.get(key) is None:
            refuse(member(path, key), "is missing")
    return value


def as_list(value: Any, path: str) -> list[Any]:
    if not isinstance(value, list):
        mistyped(path, "a list", value)
    return value


def as_nodes(value: Any, path: str) -> list[Any]:
    if len(nodes := as_list(value, path)) > MAX_NODES:
        refuse(path, f"has {len(nodes):,} nodes, and the limit is {MAX_NODES:,}")
    return nodes


def as_axes(value: Any, path: str) -> list[Any]:
    if len(axes := as_list(value, path)) > MAX_RANK:
        refuse(path, f"has rank {len(axes)}, and the limit is {MAX_RANK}")
    return axes


def as_string(value: Any, path: str) -> str:
    if not isinstance(value, str):
        mistyped(path, "a string", value)
    return value


def as_name(value: Any, path: str) -> str:
    if not as_string(value, path):
        refuse(path, "is an empty name")
    return str(value)


def as_integer(value: Any, path: str, least: int = -INT64_MAX - 1, wanted: str = "an integer") -> int:
    """JSON has one kind of number, so 8.0 is 8."""
    if not (type(value) is int or (type(value) is float and value.is_integer())) or value < least:
        mistyped(path, wanted, value)
    if value > INT64_MAX:
        refuse(path, f"is {shown(value)}, which does not fit in 64 bits")
    return int(value)
