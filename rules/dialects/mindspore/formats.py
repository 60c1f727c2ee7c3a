"""The formats of graph kernels, and what operands of several formats require."""

from __future__ import annotations

from collections.abc import Iterable

from ... import Context, Tensor, findings
from ...facts.layouts import LETTERED, ND, Ports

PLAIN = (ND, *LETTERED)


def format_named(name: str) -> str:
    return ND if name == "DefaultFormat" else name


def is_default(format: str) -> bool:
    """MindSpore writes NCHW and the default format for one and the same tensor."""
    return format in (ND, "NCHW")


def _laid_out(operands: Iterable[Tensor | None]) -> list[Tensor]:
    """Those with a format other than the default. A single element has no layout."""
    return [x for x in operands if x and x.format != ND and not (x.ranked and x.shape in ((), (1,)))]


def require_one_format(ctx: Context, *operands: Tensor) -> None:
    laid_out = _laid_out(operands)
    for other in laid_out[1:]:
        if other.format != laid_out[0].format:
            template = "operands must have one format, but are {} and {}"
            ctx.fail(findings.FORMAT_UNSUPPORTED, template, laid_out[0].format, other.format, at=(laid_out[0], other))


def pass_common_format(ports: Ports, count: int | None = None) -> None:
    """Give the output the one format that the first so many inputs may have."""
    laid_out = _laid_out(port.tensor for port in ports.inputs[:count])
    ports.outputs[0].format = laid_out[0].format if laid_out else ND
