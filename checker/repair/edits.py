"""What a repair consists of, in no dialect's words."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, TypeAlias

from ...rules.records import NamedTuple
from ..graph.model import Graph, Node


class Live(NamedTuple):
    """The size of an axis, read at run time."""

    tensor: str
    axis: int


class Computed(NamedTuple):
    operator: Literal["+", "*", "//"]
    left: Size
    right: Size


Size: TypeAlias = "int | Live | Computed"


class NewSizes(NamedTuple):
    """An operand that spells out sizes gets other entries."""

    entries: tuple[Size, ...]
    dtype: str = "int64"
    is_scalar: bool = False
    zero_copies: bool = False  # A 0 among them stands for the data's own size.


class Extension(NamedTuple):
    """How an axis of a constant grows: its first `period` positions go on `times` times."""

    axis: int
    times: Size
    period: int
    traced_times: int
    is_batch: bool


class Offset(NamedTuple):
    """Makes indices address their own item. Along their first axis, they rise by `stride` for each."""

    batch: Size
    traced_batch: int
    stride: Size
    traced_stride: int
    tuple_length: int = 0  # If the indices are tuples, only the first entry of each rises.


class Stretch(NamedTuple):
    """An operand that has the traced size along some axes follows the live one."""

    rank: int
    dtype: str
    extensions: tuple[Extension, ...] = ()
    offset: Offset | None = None

    @property
    def needs_contents(self) -> bool:
        """What was made for a single item suits every item, whatever it holds."""
        counts = [extension.traced_times for extension in self.extensions]
        return max([*counts, self.offset.traced_batch if self.offset else 1]) > 1


class NamedAxes(NamedTuple):
    """The node drops these axes, and no longer whichever are 1."""

    axes: tuple[int, ...]


class EqualParts(NamedTuple):
    """The node cuts an axis into equal parts, and no longer into listed sizes."""

    parts: int


class Swap(NamedTuple):
    """An operand is viewed as four axes of these sizes, and the middle two change places."""

    sizes: tuple[Size, ...]


Edit: TypeAlias = "NewSizes | Stretch | Swap | NamedAxes | EqualParts"


class Place(NamedTuple):
    """A node as the file has it. Each call of a function meets the same places."""

    graph: Graph
    outputs: tuple[str, ...]


class Mend(NamedTuple):
    """The edits of one node, by the position of the operand."""

    node: Node
    scope: tuple[str, ...]
    edits: Mapping[int, Edit]


class Obstacle(NamedTuple):
    reason: str
    node: Node | None = None
    scope: tuple[str, ...] = ()
    hint: str = ""


class Blocked(Exception):
    """The node at hand cannot be mended, for the reason given."""
