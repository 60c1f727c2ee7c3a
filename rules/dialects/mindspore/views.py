"""Graph-kernel operators that give the elements another shape or format."""

from __future__ import annotations

from ... import Context, Dim, Op, Tensor, Trait, Undecided, findings, maximum
from ...algebra.dims import Kind, between, is_known
from ...facts.layouts import ND, Ports
from ...facts.storage import default_c0
from ...ops import creation, reshape, slicing, views
from ...ops.estimate import Estimate
from ...ops.storage import Relayout
from .formats import PLAIN, format_named, is_default, pass_common_format, require_one_format
from .fractal import NZ, logical_shape
from .notation import Primitive, declared_output, kernel

BLOCK_LENGTHS = (8, 16, 32, 64)


class ToShape(Op):
    x: Tensor
    shape: Tensor | None = None

    def target(self, ctx: Context) -> Tensor:
        """The shape that is asked for or, where none is, the one that the file declares."""
        if self.shape:
            return self.shape
        declared = declared_output(ctx)
        if declared is None:
            ctx.fail(findings.ATTRIBUTE_MISSING, "the required attribute `shape` is missing")
        return Tensor.vector(declared.shape)


@kernel("Reshape", "x <shape:integer[]>")
class Reshape(Primitive, ToShape):
    """Give the elements another shape. One -1 is solved for, and a 0 is a size."""

    format: str | None = None

    def lower(self, ctx: Context) -> Op:
        target, declared = self.target(ctx), declared_output(ctx)
        entries = target.elements()
        if entries.count(-1) > 1 and declared and not (declared.ranked and all(map(is_known, declared.shape))):
            # A dynamic kernel writes -1 for every size that it does not know yet.
            target = Tensor.vector(None if entry == -1 else entry for entry in entries)
        return reshape.Reshape(data=self.x, target=target, allowzero=1, refuses_ambiguity=True)

    def infer_format(self, ports: Ports) -> None:
        ports.outputs[0].format = format_named(self.format or ND)


@kernel("BroadcastTo", "x <shape:integer[]>")
class BroadcastTo(ToShape):
    """Broadcast the input one way, to a shape in which -1 keeps a size."""

    def lower(self, ctx: Context) -> Op:
        x, target = self.x, self.target(ctx)
        if not target.elements() and x.shape == (1,):
            x = x.viewed(())
        return views.BroadcastTo(x=x, shape=target, has_open_sizes=bool(ctx.declared))


@kernel("Transpose", "x <perm:integer[]>")
class Transpose(Primitive):
    """Permute the axes. A negative entry of `perm` counts from the end."""

    x: Tensor
    perm: Tensor

    def lower(self, ctx: Context) -> Op:
        return views.transpose_by(ctx, self.x, self.perm)

    def infer_format(self, ports: Ports) -> None:
        data, order = ports.inputs[0], views.permutation(self.perm) or ()
        # In a kernel file, the output's descriptor names the format.
        is_followed = not ports.are_described and sorted(order) == list(range(len(order)))
        ports.outputs[0].format = data.permuted(order) if is_followed else ND


@kernel("Concat", "*parts:T")
class Concat(Primitive):
    """Join tensors of one dtype and format along an axis."""

    parts: tuple[Tensor, ...]
    axis: int = 0

    def lower(self, ctx: Context) -> Op:
        require_one_format(ctx, *self.parts)
        parts = tuple(part.viewed((1,)) if part.ranked and not part.shape else part for part in self.parts)
        return slicing.Concat(parts=parts, axis=self.axis)

    def infer_format(self, ports: Ports) -> None:
        pass_common_format(ports)


@kernel("PadAkg", "x", sign=1)
@kernel("UnPadAkg", "x", head=None, sign=-1)
class PadAkg(Op):
    """Add `head` and `tail` elements to each axis or, as UnPadAkg, take `tail` away."""

    x: Tensor
    head: tuple[int, ...]
    tail: tuple[int, ...]
    sign: int

    def lower(self, ctx: Context) -> Op:
        head = (0,) * len(self.tail) if self.sign < 0 else self.head
        x = self.x.ranked_as(len(self.tail))
        for name, amounts in (("tail", self.tail), ("head", head)):
            ctx.require_at_least(name, amounts, 0)
            if len(amounts) != x.rank:
                template = "`{}` has {} entries, but the input has rank {}"
                ctx.fail(findings.ATTRIBUTE_VALUE, template, name, len(amounts), x.rank, at=self.x)
        return slicing.Pad(x=x, pads=Tensor.vector((*head, *(self.sign * amount for amount in self.tail))))


@kernel("TransData", "x")
class TransData(Primitive):
    """Store the same tensor in another format."""

    x: Tensor
    src_format: str
    dst_format: str
    groups: int = 1

    def lower(self, ctx: Context) -> Op:
        x, declared = self.x, declared_output(ctx)
        source, target = format_named(self.src_format), format_named(self.dst_format)
        if not is_default(x.format) and x.format != source:
            template = "`src_format` is {}, but the input is {}"
            ctx.fail(findings.FORMAT_UNSUPPORTED, template, self.src_format, x.format, at=x)
        if source in PLAIN or source == target:
            return self.storing(x, source, target, declared)
        # Blocking pads, so the way back does not tell the exact sizes.
        if declared and declared.ranked and target in PLAIN:
            ctx.require_shape(x, *self.storing(declared, target, source, x).stored_shape(), rule=findings.STORAGE_SHAPE)
            return Estimate(results=[declared])
        if source != NZ or target not in PLAIN:
            raise Undecided(f"no formula leads from {source} to {target}")
        *batch, rows, columns = logical_shape(ctx, x)
        return Estimate(results=[x.with_shape((*batch, *map(_unpadded, (rows, columns), x.shape[-2:])))])

    def storing(self, plain: Tensor, source: str, target: str, example: Tensor | None) -> Relayout:
        """Chips differ in block length, so an example's is taken."""
        last = example.shape[-1] if example and example.ranked and example.shape else None
        c0 = last if last in BLOCK_LENGTHS else default_c0(plain.dtype)
        if target == ND:
            target = source if is_default(source) else "NCHW"
        return Relayout(x=plain, source=source, target=target, c0=c0, groups=self.groups)

    def infer_format(self, ports: Ports) -> None:
        if ports.outputs[0].tensor and ports.outputs[0].tensor.ranked:
            ports.outputs[0].format = format_named(self.dst_format)


def _unpadded(padded: Dim, block: Dim) -> Dim:
    return between(maximum(padded - block + 1, 0), padded, Kind.UNTRACKED)


@kernel("StandardNormal", "<shape:integer[]> -> float32", value=Tensor("float32", ()))
class StandardNormal(creation.Fill):
    """Random numbers in the given shape."""

    traits = Trait.RANDOM
