"""Recurrent layers."""

from __future__ import annotations

from .. import Axis, AxisMap, Context, Dim, Op, Shape, Tensor, axes, findings
from .operands import axes_of, ranked

ACTIVATIONS = (
    *("Affine", "Elu", "HardSigmoid", "LeakyRelu", "Relu", "ScaledTanh", "Sigmoid", "Softplus", "Softsign", "Tanh"),
    "ThresholdedRelu",
)


class Recurrent(Op):
    """Run a cell over a sequence, in one direction or in both. Gives every hidden state, then the last states."""

    x: Tensor
    weights: Tensor
    recurrence_weights: Tensor
    bias: Tensor | None = None
    sequence_lengths: Tensor | None = None
    initial_hidden_state: Tensor | None = None
    initial_cell_state: Tensor | None = None
    peepholes: Tensor | None = None
    hidden_size: int | None = None
    direction: str = "forward"
    activations: tuple[str, ...] = ()
    clip: float | None = None
    batch_first: int = 0
    gates: int = 4
    functions: int = 3  # How many activations each direction takes.

    @property
    def directions(self) -> int:
        return 2 if self.direction == "bidirectional" else 1

    @property
    def hidden(self) -> Dim:
        return self.hidden_size or self.stored_hidden_size(self.recurrence_weights.ranked_as(3))

    def steps_and_batch(self, x: Tensor) -> tuple[Axis, Axis]:
        return (x.at(1), x.at(0)) if self.batch_first else (x.at(0), x.at(1))

    def verify(self, ctx: Context) -> None:
        self.verify_attributes(ctx)
        x = ranked(ctx, self.x, 3)
        if not self.hidden_size:
            ctx.require_rank(self.recurrence_weights, 3)
        steps, batch = self.steps_and_batch(x)
        hidden, directions = self.hidden, self.directions
        self.require_matrix(ctx, self.weights, self.gates * hidden, x.at(2))
        self.require_matrix(ctx, self.recurrence_weights, self.gates * hidden, hidden)
        ctx.require_shape(self.bias, directions, 2 * self.gates * hidden)
        ctx.require_shape(self.peepholes, directions, 3 * hidden)
        self.require_lengths(ctx, batch, steps)
        last = (batch, directions, hidden) if self.batch_first else (directions, batch, hidden)
        for state in (self.initial_hidden_state, self.initial_cell_state):
            ctx.require_shape(state, *last)

    def verify_attributes(self, ctx: Context) -> None:
        ctx.require_one_of("direction", self.direction, ("forward", "reverse", "bidirectional"))
        ctx.require_one_of("layout", self.batch_first, (0, 1))
        if self.hidden_size is not None:
            ctx.require_at_least("hidden_size", self.hidden_size, 1)
        if self.gates > 1 and self.clip is not None and not self.clip > 0:
            hint = "leave `clip` out to turn clipping off"
            ctx.report(findings.ATTRIBUTE_VALUE, "`clip` is {}, but must be positive", self.clip, hint=hint)
        count, wanted = len(self.activations), self.functions * self.directions
        # RNN's default names two functions, whatever the direction.
        if count not in (0, wanted, 2 if self.gates == 1 else 0):
            template = "`activations` has {} entries, but a {} layer takes {}"
            ctx.report(findings.ATTRIBUTE_VALUE, template, count, self.direction, wanted)
        for name in self.activations[:wanted]:
            # Only the gated layers take a name in any case.
            if self.gates == 1 or name.lower() not in map(str.lower, ACTIVATIONS):
                ctx.require_one_of("activations", name, ACTIVATIONS)

    def infer(self, ctx: Context) -> list[Tensor]:
        steps, batch = (axis.size for axis in self.steps_and_batch(self.x.ranked_as(3)))
        hidden, directions = self.hidden, self.directions
        last = (batch, directions, hidden) if self.batch_first else (directions, batch, hidden)
        every = (batch, steps, directions, hidden) if self.batch_first else (steps, directions, batch, hidden)
        return [Tensor(self.x.dtype, shape) for shape in (every, last, last)]

    def map_axes(self, output: int, shape: Shape) -> AxisMap:
        steps, samples = self.steps_and_batch(self.x)
        states = axes_of(samples.position, self.initial_hidden_state, self.initial_cell_state)
        batch = axes.kept(samples, *states, *axes_of(0, self.sequence_lengths))
        directions = axes.across(*axes_of(0, self.weights))
        hidden = axes.across(*axes_of(1, self.recurrence_weights), *axes_of(2, self.recurrence_weights))
        time = [] if output else [axes.across(steps)]
        return [batch, *time, directions, hidden] if self.batch_first else [*time, directions, batch, hidden]

    def stored_hidden_size(self, recurrence_weights: Tensor) -> Dim:
        return recurrence_weights.shape[2]

    def require_matrix(self, ctx: Context, weights: Tensor, outputs: Dim, inputs: Axis | Dim) -> None:
        ctx.require_shape(weights, self.directions, outputs, inputs)

    def require_lengths(self, ctx: Context, batch: Axis, steps: Axis) -> None:
        lengths = self.sequence_lengths
        ctx.require_shape(lengths, batch)
        if lengths:
            template = "a sequence length is {}, but the input has {} steps"
            ctx.require_elements(lengths, (0, steps.size), findings.OPERAND_VALUE, template, steps.size, at=steps)
