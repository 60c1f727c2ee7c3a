"""Values that may be absent."""

from __future__ import annotations

from ... import ONNX, Attr, Context, Op, Tensor, Unranked, findings, spelled
from ...facts.tensors import Optional

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


@spelled(ONNX, "Optional", declared=Attr("type"))
class MakeOptional(Op):
    """Wrap a value, or give an absent one of the declared type."""

    value: Tensor | None = None
    declared: Any = None

    def verify(self, ctx: Context) -> None:
        if self.value is None and self.declared is None:
            ctx.fail(findings.ATTRIBUTE_MISSING, "takes an input or a `type`, but has neither")

    def infer(self, ctx: Context) -> Tensor:
        if self.value is not None:
            return Optional(self.value, True)
        return Optional(Unranked(self.declared.dtype), False)


@spelled(ONNX, "OptionalHasElement")
class OptionalHasElement(Op):
    """Whether the value is present."""

    value: Tensor | None = None

    def infer(self, ctx: Context) -> Tensor:
        present = _is_present(self.value)
        return Tensor.scalar(None if present is None else int(present), "bool")


def _is_present(value: Tensor | None) -> bool | None:
    """None if it is not known. What is no optional is present."""
    if value is None:
        return False
    if isinstance(value, Optional):
        return value.present
    return value.ranked or bool(value.dtype and not value.dtype.startswith("optional")) or None


@spelled(ONNX, "OptionalGetElement")
class OptionalGetElement(Op):
    """The value, which must be present."""

    value: Tensor

    def verify(self, ctx: Context) -> None:
        present = _is_present(self.value)
        if present is None:
            ctx.leave_open("it is not known whether the optional value is present")
        else:
            ctx.require(present, findings.OPERAND_VALUE, "the optional value is absent", at=self.value)

    def infer(self, ctx: Context) -> Tensor:
        if isinstance(self.value, Optional):
            return self.value.element
        return self.value if _is_present(self.value) else Unranked()
