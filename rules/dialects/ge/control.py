"""Operators that steer the flow. A subgraph gets all the inputs of its node, and its Data nodes pick among them."""

from __future__ import annotations

from functools import reduce
from typing import Any

from ... import Context, Op, Tensor, Truth, Undecided, Unranked, equal, negate, unknown
from ...authoring.context import Run
from ...facts.tensors import either
from ...ops.control import merge_branches, truth
from ...ops.induction import fixed_point
from .prototype import ge


@ge("Switch RefSwitch", "data pred:bool -> data data")
class Switch(Op):
    """Send the data to one of two outputs."""

    data: Tensor

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        return self.data, self.data


@ge("Merge RefMerge", "*values:T -> values int32")
class Merge(Op):
    """Whichever input arrives, and its position."""

    values: tuple[Tensor, ...]

    def infer(self, ctx: Context) -> tuple[Tensor, Tensor]:
        return reduce(either, self.values), Tensor("int32", ())


@ge("PartitionedCall StatefulPartitionedCall", "*arguments -> *?")
class Call(Op):
    """Run a subgraph."""

    subgraphs: Any = ()

    def run(self, ctx: Context, index: int, when: Truth = True) -> Run:
        if not isinstance(self.subgraphs, tuple) or index >= len(self.subgraphs):
            raise Undecided("its subgraphs are not in the file")
        return ctx.run(self.subgraphs[index], [tensor or Unranked() for tensor in ctx.inputs], when)

    def infer(self, ctx: Context) -> list[Tensor]:
        return self.run(ctx, 0).outputs


@ge("If StatelessIf _If", "condition *arguments -> *?")
class If(Call):
    """Run one of two subgraphs. A branch that cannot be taken is not checked."""

    condition: Tensor

    def infer(self, ctx: Context) -> list[Tensor]:
        # A condition that is no scalar is true when it is not empty, whatever it holds.
        is_scalar = self.condition.ranked and not self.condition.shape
        when = truth(self.condition if is_scalar else Unranked())
        taken = [self.run(ctx, index, guard) for index, guard in enumerate((when, negate(when))) if guard is not False]
        return taken[0].outputs if len(taken) == 1 else merge_branches(ctx, taken[0], taken[1], when)


@ge("Case StatelessCase", "branch_index:index *arguments -> *?")
class Case(Call):
    """Run the subgraph that an index names, or the last one if it names none."""

    branch_index: Tensor

    def infer(self, ctx: Context) -> list[Tensor]:
        count = len(self.subgraphs) if isinstance(self.subgraphs, tuple) else 0
        index = self.branch_index.item()
        if isinstance(index, int) or count < 2:
            return self.run(ctx, index if isinstance(index, int) and 0 <= index < count else max(count - 1, 0)).outputs
        chosen = unknown(0, count - 1)
        results = [self.run(ctx, branch, equal(chosen, branch)) for branch in range(count)]
        return [reduce(either, facts) for facts in zip(*(run.outputs for run in results))]


@ge("While StatelessWhile _While", "*arguments -> *?")
class While(Call):
    """Run the second subgraph as long as the first gives true."""

    arguments: tuple[Tensor, ...]

    def infer(self, ctx: Context) -> list[Tensor]:
        self.run(ctx, 0)
        self.run(ctx, 1, truth(Unranked()))
        body, count = self.subgraphs[1], len(self.arguments)

        def step(state: list[Tensor]) -> list[Tensor]:
            return (ctx.run(body, state, when=None).outputs + [Unranked()] * count)[:count]

        return fixed_point(step, list(self.arguments))
