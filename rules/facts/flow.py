"""What an axis map cannot say of an operator: how it feeds its subgraphs, and what its indices address."""

from __future__ import annotations

from ..records import NamedTuple
from .tensors import Axis, Tensor


class Wiring(NamedTuple):
    """A subgraph takes the counters, the arguments and the slices. It gives the flags, and then the node's outputs.

    An operator without a subgraph passes tensors of its arguments on as they are, into a sequence or out of one.
    """

    controls: tuple[Tensor, ...] = ()  # They decide which subgraph runs and how often, or which tensor is taken.
    arguments: tuple[Tensor, ...] = ()
    sliced: tuple[Axis, ...] = ()  # Each run gets one position of each.
    counters: int = 0
    flags: int = 0  # They decide whether there is another run.
    repeats: bool = False  # The first outputs are the next run's arguments, and the others are stacked.
    stacked_at: tuple[int, ...] = ()  # The axis along which each is stacked, if that is not the first.


class Addressing(NamedTuple):
    """Each index is a position of the one axis or, if they `are_tuples`, the last axis holds a position of each."""

    indices: Tensor
    axes: tuple[Axis, ...]
    are_tuples: bool = False
    updates: Tensor | None = None  # What is written there. Its first axes are those that list the tuples.

    def entry(self, position: int) -> Tensor:
        """The indices into one of the axes."""
        indices = self.indices
        if not self.are_tuples or len(self.axes) == 1:
            return indices
        rows = indices.shape[:-1]
        if indices.values:
            values = indices.values[position :: len(self.axes)]
            return Tensor(indices.dtype, rows, values, indices.span and indices.span.loosened())
        parts = indices.parts_along(-1)
        return Tensor(indices.dtype, rows, span=parts[position]) if parts else indices.selected(rows)
