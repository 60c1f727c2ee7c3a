"""Layouts, and the ports of a node through which `infer_format` passes them."""

from __future__ import annotations

from .tensors import Tensor

ND = "ND"
CHANNELS_FIRST = {4: "NCHW", 5: "NCDHW"}
CHANNELS_LAST = {4: "NHWC", 5: "NDHWC"}
# Layouts that name each axis by one letter.
LETTERED = ("NCHW", "NHWC", "HWCN", "CHWN", "NCDHW", "NDHWC", "DHWCN", "DHWNC")
ANCHORS = {"channels-first": CHANNELS_FIRST, "channels-last": CHANNELS_LAST}


class Port:
    """One input or output of a node, with its format so far. `ND` is no format yet."""

    __slots__ = ("format", "tensor")

    def __init__(self, tensor: Tensor | None, format: str) -> None:
        self.tensor, self.format = tensor, format

    @property
    def rank(self) -> int:
        """The rank, with 0 for an unknown one and for an omitted input."""
        return self.tensor.rank if self.tensor is not None and self.tensor.ranked else 0

    def permuted(self, order: tuple[int, ...]) -> str:
        """The layout that a Transpose makes of this one, or `ND` if that has no name."""
        if self.format not in LETTERED or len(self.format) != len(order):
            return ND
        letters = "".join(self.format[axis] for axis in order)
        return letters if letters in LETTERED else ND


class Ports:
    """A node's ports. `infer_format` sets the format that the operator implies on each."""

    def __init__(self, inputs: list[Port], outputs: list[Port], are_described: bool = False) -> None:
        self.inputs, self.outputs = inputs, outputs
        self.are_described = are_described  # The file has a descriptor for each.

    def follow(self, layout: str) -> None:
        """The default for an operator's `layout`."""
        if not (layout and self.inputs and self.outputs):
            return
        data, result = self.inputs[0], self.outputs[0]
        if layout in ANCHORS:
            for port in (data, result):
                port.format = ANCHORS[layout].get(port.rank, port.format)
        else:
            self.share([port for port in (*self.inputs, *self.outputs) if port.rank == result.rank])

    def share(self, ports: list[Port]) -> None:
        """Give all these ports the first format that one of them has."""
        format = next((port.format for port in ports if port.format != ND), ND)
        for port in ports:
            port.format = format

    def fill(self) -> None:
        """GE's default: each port without a format takes the first that an output, or else an input, has."""
        ports = (*self.outputs, *self.inputs)
        format = next((port.format for port in ports if port.format != ND), ND)
        for port in ports:
            if port.format == ND:
                port.format = format
