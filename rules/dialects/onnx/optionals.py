"""Values that may be absent."""

from __future__ import annotations

from typing import Any

from ... import ONNX, Attr, Context, Op, Tensor, Unranked, findings, spelled
from ...facts.tensors import Optional


@spelled(ONNX, "Optional", declared=Attr("type"))
class MakeOptional(Op):
    """Wrap a value, or give an absent one of the declared type."""

    value: Tensor | None = None
    declared: Any = None

    def infer(self, ctx: Context) -> Tensor:
        if self.value is not None:
            return Optional(self.value, True)
        if self.declared is None:
            ctx.fail(findings.ATTRIBUTE_MISSING, "takes an input or a `type`, but has neither")
        return Optional(Unranked(self.declared.dtype), False)


@spelled(ONNX, "OptionalHasElement")
class OptionalHasElement(Op):
    """Whether the value is present."""

    value: Tensor | None = None

    def infer(self, ctx: Context) -> Tensor:
        value = self.value
        present = value.present if isinstance(value, Optional) else _is_plain(value) if value else False
        return Tensor.scalar(None if present is None else int(present), "bool")


def _is_plain(value: Tensor) -> bool | None:
    """True for what is surely no optional, and None otherwise."""
    return value.ranked or bool(value.dtype and not value.dtype.startswith("optional")) or None


@spelled(ONNX, "OptionalGetElement")
class OptionalGetElement(Op):
    """The value, which must be present."""

    value: Tensor

    def infer(self, ctx: Context) -> Tensor:
        value = self.value
        if not isinstance(value, Optional):
            return value if _is_plain(value) else Unranked()
        ctx.require(value.present is not False, findings.OPERAND_VALUE, "the optional value is absent", at=value)
        return value.element
