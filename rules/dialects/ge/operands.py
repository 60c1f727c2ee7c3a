"""How GE's operators spell shapes and layouts."""

from __future__ import annotations

from typing import ClassVar

from ... import Context, Shape, Tensor, Undecided, findings, untracked
from ...facts.layouts import CHANNELS_FIRST, CHANNELS_LAST, ND, Ports
from ...ops.views import requested_shape, spelled_shape
from .notation import GeOp

DATA_FORMATS = (*CHANNELS_FIRST.values(), *CHANNELS_LAST.values(), ND)


def with_open_sizes(operand: Tensor) -> Tensor:
    """An operand that spells a shape as a descriptor would, where -1 is any size and [-2] any rank."""
    if operand.values == (-2,):
        raise Undecided("the shape that it is given has an unknown rank")
    if -1 not in (operand.values or ()):
        return operand
    return Tensor(operand.dtype, operand.shape, [untracked() if value == -1 else value for value in operand.elements()])


def require_stated_shape(ctx: Context, operand: Tensor) -> Tensor:
    """Require that the operand spells a shape so. Returns a tensor of that shape."""
    ctx.require_rank(operand, 1)
    return requested_shape(ctx, with_open_sizes(operand))


def stated_sizes(operand: Tensor, count: int) -> Shape:
    """The sizes that the operand spells so, given that it has so many."""
    if len(operand.values or ()) != count:
        return tuple(untracked() for _ in range(count))
    return spelled_shape(with_open_sizes(operand))


class Imaged(GeOp):
    """An operator whose data has a channel axis. `data_format` says where, or else the data's own format."""

    is_usually_first: ClassVar[bool] = False  # Where the channels are if nothing says.
    # Whether GE goes by the descriptor of the data when the attribute says otherwise.
    prefers_descriptor: ClassVar[bool] = False
    x: Tensor
    data_format: str | None = None

    def image_rank(self) -> int:
        return 4

    def letters(self, is_described: bool) -> str:
        """The letters of the data's axes, or ND where a file leaves them open to doubt."""
        first = CHANNELS_FIRST.get(self.image_rank(), "NCHW")
        last = CHANNELS_LAST.get(self.image_rank(), "NHWC")
        own = self.x.format if self.x.format in (first, last) else None
        stated = None
        if self.data_format not in (None, ND):
            stated = first if self.data_format in CHANNELS_FIRST.values() else last
        if is_described and own and self.prefers_descriptor:
            return own
        chosen = stated or own
        if is_described:
            return chosen if chosen and self.x.format in (ND, chosen) else ND
        return chosen or (first if self.is_usually_first else last)

    def require_layout(self, ctx: Context) -> str:
        """The letters. Raises `Undecided` if they are in doubt."""
        if self.data_format is not None:
            ctx.require_one_of("data_format", self.data_format, DATA_FORMATS)
        letters = self.letters(bool(ctx.declared))
        if letters == ND:
            raise Undecided("its `data_format` and the format of its input do not settle where the channels are")
        return letters

    def anchor_formats(self, ports: Ports) -> None:
        letters = self.letters(ports.are_described)
        for port in (ports.inputs[0], *ports.outputs[:1]):
            if port.rank == len(letters) and letters != ND:
                port.format = letters


def require_entries(ctx: Context, name: str, entries: tuple[object, ...], count: int) -> None:
    if len(entries) != count:
        ctx.fail(findings.ATTRIBUTE_VALUE, "`{}` must have {} entries, but is {}", name, count, entries)


def spatial(ctx: Context, name: str, entries: tuple[int, ...], letters: str) -> tuple[int, ...]:
    """Of an attribute with an entry for each axis, those of the spatial axes."""
    require_entries(ctx, name, entries, len(letters))
    return tuple(entry for letter, entry in zip(letters, entries) if letter in "DHW")


def befores_first(ctx: Context, name: str, pairs: tuple[int, ...], count: int) -> tuple[int, ...]:
    require_entries(ctx, name, pairs, 2 * count)
    return pairs[::2] + pairs[1::2]
