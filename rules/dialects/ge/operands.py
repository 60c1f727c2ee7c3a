"""How GE's operators spell axes, shapes and layouts."""

from __future__ import annotations

from typing import ClassVar

from ... import Context, Tensor, Undecided, bounds, equal, findings, unknown
from ...facts.layouts import CHANNELS_FIRST, CHANNELS_LAST, ND, Ports
from ...ops.views import requested_shape
from .prototype import GeOp


def as_vector(ctx: Context, operand: Tensor) -> Tensor:
    """A list of numbers, for which a scalar may stand."""
    ctx.require_rank(operand, 0, 1)
    return operand.viewed((1,)) if operand.ranked and not operand.shape else operand


def require_one_element(ctx: Context, operand: Tensor) -> None:
    """A length that is not known is taken to be 1."""
    if operand.ranked and equal(operand.size, 1) is False:
        ctx.require_single(operand)


def one_int(ctx: Context, operand: Tensor) -> int:
    """The only element. Raises `Undecided` unless it is constant."""
    require_one_element(ctx, operand)
    if not isinstance(value := operand.item(), int):
        raise Undecided("too little is known of its operands")
    return value


def stated_shape(ctx: Context, operand: Tensor) -> Tensor:
    """A tensor of the shape that the operand spells as a descriptor would: -1 is any size, and [-2] any rank."""
    ctx.require_rank(operand, 1)
    if operand.values == (-2,):
        raise Undecided("too little is known of its operands")
    if -1 in (operand.values or ()):
        operand = Tensor.vector([unknown() if value == -1 else value for value in operand.elements()], operand.dtype)
    return requested_shape(ctx, operand)


def size_limits(x: Tensor) -> tuple[float, float]:
    """The least and greatest size that an axis of `x` may have."""
    lows, highs = zip(*map(bounds, (1, *x.shape)))
    return min(lows), max(highs)


class Imaged(GeOp):
    """An operator whose data has a channel axis. `data_format` says where, or else the data's own format."""

    usual_format: ClassVar[str] = "NHWC"
    # Whether GE goes by the descriptor of the data when the attribute says otherwise.
    prefers_descriptor: ClassVar[bool] = False
    letters = ND  # Set by `find_layout`.
    x: Tensor
    data_format: str | None = None

    def find_layout(self, ctx: Context, image: Tensor, rank: int = 4) -> str:
        """The letters of the image's axes. Raises `Undecided` where a file leaves them open to doubt."""
        first, last = CHANNELS_FIRST.get(rank, "NCHW"), CHANNELS_LAST.get(rank, "NHWC")
        own = image.format if image.format in (first, last) else None
        if self.data_format is not None:
            known = (*CHANNELS_FIRST.values(), *CHANNELS_LAST.values(), ND)
            ctx.require_one_of("data_format", self.data_format, known)
        stated = (
            None if self.data_format in (None, ND) else first if self.data_format in CHANNELS_FIRST.values() else last
        )
        if ctx.declared and own and self.prefers_descriptor:
            stated = own
        if ctx.declared and (image.format not in (ND, stated or own) or not (stated or own)):
            raise Undecided("too little is known of its operands")
        self.letters = stated or own or (first if self.usual_format in CHANNELS_FIRST.values() else last)
        return self.letters

    def anchor_formats(self, ports: Ports) -> None:
        for port in (ports.inputs[0], *ports.outputs[:1]):
            if port.rank == len(self.letters) and self.letters != ND:
                port.format = self.letters


def require_entries(ctx: Context, name: str, entries: tuple[object, ...], count: int) -> None:
    if len(entries) != count:
        ctx.fail(findings.ATTRIBUTE_VALUE, "`{}` must have {} entries, but is {}", name, count, entries)


def require_count(ctx: Context, name: str, stated: int, count: int, what: str) -> None:
    """An attribute that repeats how many inputs or outputs the node has."""
    if stated != count:
        ctx.fail(findings.ARITY, "`{}` is {}, but the node has {} {}", name, stated, count, what)


def spatial(ctx: Context, name: str, entries: tuple[int, ...], letters: str) -> tuple[int, ...]:
    """Of an attribute with an entry for each axis, those of the spatial axes."""
    require_entries(ctx, name, entries, len(letters))
    return tuple(entry for letter, entry in zip(letters, entries) if letter in "DHW")


def befores_first(ctx: Context, name: str, pairs: tuple[int, ...], count: int) -> tuple[int, ...]:
    require_entries(ctx, name, pairs, 2 * count)
    return pairs[::2] + pairs[1::2]
