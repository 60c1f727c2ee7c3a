"""Value numbering: the same node on the same inputs gives the same tensor, and so the same unknown sizes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from itertools import count

from ...rules import Dim, Trait
from ..graph.model import Node
from .frames import Frame, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    Result = TypeVar("Result")

# It takes the numbering, as holding it would keep all frames alive until the next garbage collection.
Key = Callable[["Numbering"], Hashable]
IMPURE = Trait.RANDOM | Trait.COMPOSITE  # The results of these need not follow from their inputs.


class Numbering:
    """Numbers are given on demand, in one sweep over the nodes that have run. They hold within one propagation."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = defaultdict(count(1).__next__)
        self._by_frame: dict[Frame, dict[str, int]] = defaultdict(dict)
        self._is_pure: dict[Step, bool] = {}
        self._swept: dict[Frame, int] = {}
        self._first_by_looks: dict[Hashable, tuple[Key, Any]] = {}
        self._first_by_key: dict[Hashable, Any] = {}

    def first_like(self, frame: Frame, node: Node, step: Step) -> Step:
        """The earliest step that computes what this one does."""
        looks = node.call, *(_looks(frame, name) for name in node.inputs)
        return self._first(looks, lambda numbering: numbering._key(frame, node, step), step)

    def first_count(self, frame: Frame, name: str, size: Dim, counted: Dim) -> Dim:
        """The earliest dim for how many elements of this tensor are set. Each of its cases has its own `size`."""
        return self._first((_looks(frame, name), size), lambda numbering: (numbering._of(frame, name), size), counted)

    def _first(self, looks: Hashable, key: Key, result: Result) -> Result:
        """The earliest result with this key. A key takes a sweep, which is needless until two look alike."""
        first_key, first = self._first_by_looks.setdefault(looks, (key, result))
        if first_key is key:
            return result
        self._first_by_key.setdefault(first_key(self), first)
        earliest: Result = self._first_by_key.setdefault(key(self), result)
        return earliest

    def _key(self, frame: Frame, node: Node, step: Step) -> Hashable:
        if step not in self._is_pure:
            self._is_pure[step] = step.op is not None and not step.op.traits & IMPURE
        if not self._is_pure[step]:
            return frame, node
        numbered = self._by_frame[frame]
        return node.call, *[numbered.get(name) or self._of(frame, name) for name in node.inputs]

    def _of(self, frame: Frame, name: str) -> int:
        frame, name = frame.home(name)
        numbered = self._by_frame[frame]
        if name and name in frame.graph.producers:
            self._sweep(frame, min(frame.graph.producers[name], len(frame.steps) - 1))
        if name not in numbered:
            numbered[name] = self._numbers[_contents(frame, name) or (frame, name)]
        return numbered[name]

    def _sweep(self, frame: Frame, last: int) -> None:
        numbered = self._by_frame[frame]
        while (index := self._swept.get(frame, 0)) <= last:
            self._swept[frame] = index + 1
            node, step = frame.graph.nodes[index], frame.steps[index]
            for position, name in enumerate(node.outputs):
                numbered[name] = self._numbers[_contents(frame, name) or (self._key(frame, node, step), position)]


def _looks(frame: Frame, name: str) -> Hashable:
    """The same for any two tensors that have the same number."""
    fact = frame.facts.get(name)
    return (fact.shape, fact.values) if fact and fact.ranked else None


def _contents(frame: Frame, name: str) -> Hashable:
    """A tensor whose every element is known is its elements, whoever made it."""
    fact = frame.facts.get(name)
    return (fact.dtype, fact.shape, fact.values) if fact and fact.values and None not in fact.values else None
