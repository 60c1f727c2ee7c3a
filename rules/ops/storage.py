"""Operators that store a tensor in another format."""

from __future__ import annotations

from .. import AxisMap, Context, Op, Shape, Tensor, Undecided, axes
from ..facts.layouts import LETTERED
from ..facts.storage import BLOCK, storage_shape


class Relayout(Op):
    """Store a plain tensor in another format. `c0` is the length of the innermost block."""

    x: Tensor
    source: str
    target: str
    c0: int = BLOCK
    groups: int = 1

    def stored_shape(self) -> Shape:
        shape = storage_shape(self.x.shape, self.source, self.target, self.c0, self.groups)
        if shape is None:
            raise Undecided(f"no formula leads from {self.source} to {self.target} at rank {self.x.rank}")
        return shape

    def infer(self, ctx: Context) -> Tensor:
        return Tensor(self.x.dtype, self.stored_shape(), format=self.target)

    def map_axes(self, output: int, shape: Shape) -> AxisMap | None:
        if self.source == self.target:
            return axes.along(self.x)
        if self.source in LETTERED and self.target in LETTERED and self.x.rank == len(shape):
            return [axes.kept(self.x.at(self.source.index(letter))) for letter in self.target]
        return None
