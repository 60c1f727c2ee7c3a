"""A GE model as ATC writes it in JSON."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ...errors import NoGraph
from ...graph.model import Model
from ..common.values import Refusal, as_integer, as_string, each, mistyped, once
from ..wire import text
from .model import build_model
from .schema import DTYPE_NUMBERS, FIELDS, REPEATING, Record, check_depth, finished

Reader = Callable[[Any], Any]


def read_model_json(document: dict[str, Any]) -> Model:
    if not any(isinstance(graph, dict) and "op" in graph for graph in document["graph"]):
        raise NoGraph("it is JSON with a `graph` list, but no item of that has GE's `op` list")
    return build_model(Decoder().message("ModelDef", document))


class Decoder:
    """Has a reader for each field of the schema."""

    def __init__(self) -> None:
        self.depth = 0
        single: dict[str, Reader] = SCALAR_READERS | {kind: partial(self.message, kind) for kind in FIELDS}
        single |= {kind: once(single[kind]) for kind in REPEATING}
        repeated: dict[str, Reader] = {kind: partial(each, read) for kind, read in single.items()}
        repeated["Entry"] = lambda entries: dict(each(single["Entry"], entries))
        repeated |= {kind: once(repeated[kind]) for kind in REPEATING}
        self.readers = {
            message: {name: (repeated if is_list else single)[kind] for name, (_, kind, is_list) in fields.items()}
            for message, fields in FIELDS.items()
        }

    def message(self, kind: str, value: Any) -> Any:
        """ATC writes an empty message as null. Fields that the schema here lacks are passed over."""
        check_depth(self.depth)
        if value is None:
            return finished(kind, {})
        if not isinstance(value, dict):
            mistyped("", "an object", value)
        record: Record = {}
        readers = self.readers[kind]
        self.depth += 1
        try:
            for name, given in value.items():
                if name in readers and given is not None:
                    record[name] = readers[name](given)
        except Refusal as refusal:
            raise refusal.under(name) from None
        self.depth -= 1
        return finished(kind, record)


def _string(value: Any) -> str:
    if type(value) is str and value.isascii():
        return value
    return text(as_string(value).encode(errors="surrogatepass"))  # A lone surrogate could not be printed.


def _float(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        mistyped("", "a number", value)


def _bool(value: Any) -> int:
    return int(value) if isinstance(value, bool) else as_integer(value, wanted="true or false")


def _dtype(value: Any) -> int:
    if isinstance(value, str) and value.startswith("DT_"):
        return DTYPE_NUMBERS.get(value, 0)
    return as_integer(value, wanted='a name such as "DT_FLOAT"')


SCALAR_READERS: dict[str, Reader] = {
    "string": _string,
    "bytes": _string,
    "int": as_integer,
    "float": _float,
    "bool": _bool,
    "DataType": _dtype,
}
