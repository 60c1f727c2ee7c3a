"""What the spec forbids and onnxruntime runs all the same."""

from __future__ import annotations

from collections.abc import Collection

from ... import Context, findings


def expect_one_of(ctx: Context, name: str, value: str, allowed: Collection[str]) -> None:
    """Warn of an attribute value that onnxruntime silently replaces."""
    template = "`{}` is {}, but must be one of {}"
    ctx.require(value in allowed, findings.SPEC_VIOLATION, template, name, value, ", ".join(allowed))
