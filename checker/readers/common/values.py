"""Takes values out of parsed JSON or TOML. A mistake is refused with its path, such as `nodes[2].inputs[0]`.

A path may start from the value in hand. `each` adds the way to that value if it is refused, which is rare.
"""

from __future__ import annotations

import json
import marshal
import re
from collections.abc import Callable, Collection, Iterable
from typing import Any, NoReturn, TypeVar

from ....rules.algebra.dims import INT64_MAX
from ....rules.facts.tensors import MAX_RANK
from ...errors import MAX_NODES, Unreadable
from .json_text import Repeating

Choice = TypeVar("Choice", bound=str)
Item = TypeVar("Item")
MAX_SHOWN = 60
# A longer value holds weights, which do not repeat.
MAX_REMEMBERED_BYTES = 4096
BARE_KEY = re.compile(r"[^\W\d][\w-]*")


class Refusal(Unreadable):
    def __init__(self, path: str, complaint: str) -> None:
        super().__init__(f"`{path}` {complaint}" if path else f"the top level {complaint}")
        self.path = path
        self.complaint = complaint

    def under(self, outer: str) -> Refusal:
        """The same, with its path starting further out."""
        dot = "." if self.path and not self.path.startswith("[") else ""
        return Refusal(f"{outer}{dot}{self.path}", self.complaint)


def refuse(path: str, complaint: str) -> NoReturn:
    raise Refusal(path, complaint)


def mistyped(path: str, wanted: str, value: Any) -> NoReturn:
    refuse(path, f"must be {wanted}, but is {shown(value)}")


def shown(value: Any) -> str:
    """A value in a few words, on one line."""
    if isinstance(value, list):
        return "a list"
    if isinstance(value, dict):
        return f"{{{shown(next(iter(value)))}: ...}}" if value else "{}"
    text = json.dumps(value, default=str, ensure_ascii=isinstance(value, str) and not value.isprintable())
    return text if len(text) <= MAX_SHOWN else f"{text[: MAX_SHOWN - 3]}..."


def member(path: str, key: str) -> str:
    """A path as both TOML and jq write it: dotted, with quotes around a key that is no plain word."""
    step = key if len(key) <= MAX_SHOWN and BARE_KEY.fullmatch(key) else shown(key)
    return f"{path}.{step}" if path else step


def choices(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """The end of a message about a wrong name: the nearest right one, or else all of them."""
    from ....rules.authoring.suggestions import did_you_mean

    known = list(known)
    return did_you_mean(name[:100], known) or otherwise or f"it takes {', '.join(known)}"


def each(read: Callable[[Any], Item], value: Any, path: str = "") -> tuple[Item, ...]:
    """What `read` makes of each item of a list."""
    if not isinstance(value, list):
        mistyped(path, "a list", value)
    found = []
    try:
        for item in value:
            found.append(read(item))
    except Refusal as refusal:
        raise refusal.under(f"{path}[{len(found)}]") from None
    return tuple(found)


def once(read: Callable[[Any], Item]) -> Callable[[Any], Item]:
    """`read`, with one result for all values that are written alike. Most of a graph's file repeats."""
    known: dict[bytes, Item] = {}

    def read_once(value: Any) -> Item:
        try:
            # Unlike `==`, this tells 1 from true, and it is several times as quick as `repr`.
            written = marshal.dumps(value)
        except ValueError:  # It has a key twice, or is very deep.
            return read(value)
        if written in known:
            return known[written]
        result = read(value)
        if len(written) <= MAX_REMEMBERED_BYTES:
            known[written] = result
        return result

    return read_once


def as_object(
    value: Any, path: str = "", keys: Collection[str] = (), required: Iterable[str] = (), wanted: str = "an object"
) -> dict[str, Any]:
    """An object that has every `required` key and, if `keys` are given, no others."""
    if not isinstance(value, dict):
        mistyped(path, wanted, value)
    if type(value) is Repeating:
        refuse(path, f"has the key {shown(value.repeated)} twice")
    for key in value if keys else ():
        if key not in keys:
            refuse(path, f"has an unknown key {shown(key)}: {choices(key, keys)}")
    for key in required:
        if value.get(key) is None:
            refuse(member(path, key), "is missing")
    return value


def as_list(value: Any, path: str, wanted: str = "a list") -> list[Any]:
    if not isinstance(value, list):
        mistyped(path, wanted, value)
    return value


def as_nodes(value: Any, path: str) -> list[Any]:
    if len(nodes := as_list(value, path)) > MAX_NODES:
        refuse(path, f"has {len(nodes):,} nodes, and the limit is {MAX_NODES:,}")
    return nodes


def as_axes(value: Any, path: str) -> list[Any]:
    if len(axes := as_list(value, path)) > MAX_RANK:
        refuse(path, f"has rank {len(axes)}, and the limit is {MAX_RANK}")
    return axes


def as_string(value: Any, path: str = "") -> str:
    if not isinstance(value, str):
        mistyped(path, "a string", value)
    return value


def as_name(value: Any, path: str = "") -> str:
    if not isinstance(value, str):
        mistyped(path, "a string", value)
    if not value:
        refuse(path, "is an empty name")
    return value


def as_names(value: Any, path: str) -> list[str]:
    return list(each(as_name, as_list(value, path, "a list of strings"), path))


def one_of(value: Any, path: str, allowed: Collection[Choice]) -> Choice:
    for choice in allowed:
        if choice == value:
            return choice
    mistyped(path, f"one of {', '.join(allowed)}", value)


def as_integer(value: Any, path: str = "", least: int = -INT64_MAX - 1, wanted: str = "an integer") -> int:
    """JSON has one kind of number, so 8.0 is 8."""
    if type(value) is int and least <= value <= INT64_MAX:
        return value
    if not (type(value) is int or (type(value) is float and value.is_integer())) or value < least:
        mistyped(path, wanted, value)
    if value > INT64_MAX:
        refuse(path, f"is {shown(value)}, which does not fit in 64 bits")
    return int(value)
