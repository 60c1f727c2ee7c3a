"""Operators that steer the flow. A subgraph gets all the inputs of its node, and its Data nodes pick among them."""

from __future__ import annotations

from functools import reduce
from typing import Any

from ... import AxisMap, Context, Op, Shape, Tensor, Trait, Undecided, Unranked, axes, equal
from ...algebra.dims import between
from ...facts.tensors import either
from ...ops import control
from ...ops.induction import fixed_point
from .notation import ge


@ge("Switch RefSwitch", "data pred:bool -> data data")
class Switch(Op):
    """Send the data to one of two outputs."""

    data: Tensor

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        return self.data, self.data

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        return axes.along(self.data)


@ge("Merge RefMerge", "*values:T -> values int32")
class Merge(Op):
    """Whichever input arrives, and its position."""

    values: tuple[Tensor, ...]

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        return reduce(either, self.values), Tensor("int32", ())


class WithSubgraphs(Op):
    traits = Trait.COMPOSITE
    subgraphs: Any = ()

    def bodies(self, least: int) -> tuple[Any, ...]:
        if not isinstance(self.subgraphs, tuple) or len(self.subgraphs) < least:
            raise Undecided("its subgraphs are not in the file")
        return self.subgraphs


def _arguments(ctx: Context) -> list[Tensor]:
    return [tensor or Unranked() for tensor in ctx.inputs]


@ge("PartitionedCall StatefulPartitionedCall", "*?arguments -> *?")
class Call(WithSubgraphs):
    """Run a subgraph."""

    def infer(self, ctx: Context) -> list[Tensor]:
        return ctx.run(self.bodies(1)[0], _arguments(ctx)).outputs


@ge("If StatelessIf _If", "condition *?arguments -> *?")
class If(WithSubgraphs):
    """Run one of two subgraphs. A branch that cannot be taken is not checked."""

    condition: Tensor

    def lower(self, ctx: Context) -> Op:
        then, otherwise, *_ = self.bodies(2)
        # A condition that is no scalar is true when it is not empty, whatever it holds.
        is_scalar = self.condition.ranked and not self.condition.shape
        flag = self.condition if is_scalar else Tensor("bool", ())
        return control.If(condition=flag, then_branch=then, else_branch=otherwise, arguments=tuple(_arguments(ctx)))


@ge("Case StatelessCase", "branch_index:index *?arguments -> *?")
class Case(WithSubgraphs):
    """Run the subgraph that an index names, or the last one if it names none."""

    branch_index: Tensor

    def infer(self, ctx: Context) -> list[Tensor]:
        bodies, index = self.bodies(1), self.branch_index.item()
        if isinstance(index, int):
            return ctx.run(bodies[index if 0 <= index < len(bodies) else -1], _arguments(ctx)).outputs
        chosen = between(0, len(bodies) - 1, ctx.decider(self.branch_index))
        runs = [ctx.run(body, _arguments(ctx), equal(chosen, branch)) for branch, body in enumerate(bodies)]
        return [reduce(either, facts) for facts in zip(*(run.outputs for run in runs))]


@ge("While StatelessWhile _While", "*?arguments -> *?")
class While(WithSubgraphs):
    """Run the second subgraph as long as the first gives true."""

    def infer(self, ctx: Context) -> list[Tensor]:
        test, body, *_ = self.bodies(2)
        first = _arguments(ctx)
        ctx.run(test, first)
        ctx.run(body, first, control.truth(Unranked()))

        def step(state: list[Tensor]) -> list[Tensor]:
            return (ctx.run(body, state, when=None).outputs + [Unranked()] * len(first))[: len(first)]

        last = fixed_point(step, first)
        if any(before.key() != after.key() for before, after in zip(first, last)):
            ctx.leave_open("what it carries changes from trip to trip, and only the first trip was checked")
        return last
