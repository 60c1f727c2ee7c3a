"""What a check returns. It holds plain values only, and prints nothing."""

from __future__ import annotations

from collections.abc import Mapping

from ..rules.findings import Severity
from ..rules.records import NamedTuple


class Hop(NamedTuple):
    """One step on the way back from a finding to its cause.

    `op` is an operator, `input`, `constant`, or `...` for steps that are left out.
    """

    name: str
    op: str
    detail: str = ""
    source: str | None = None  # The exporter's `file:line`, where it is another than that of the step before.

    def __str__(self) -> str:
        if self.op == "...":
            return f"({self.name})"
        if self.op in ("input", "constant"):
            return " ".join(filter(None, (self.op, self.name, self.detail)))
        return f"{self.name} ({self.op}{' ' if self.detail else ''}{self.detail})" + (
            f", from {self.source}" if self.source else ""
        )


class Operand(NamedTuple):
    """An input of the node. `origin` leads back from it, nearest first; if `traced` is set, it follows that size."""

    role: str
    tensor: str
    type: str
    origin: tuple[Hop, ...] = ()
    traced: str = ""


class Example(NamedTuple):
    """Input sizes: by dim name for the dims that matter, and as a whole shape for every input."""

    sizes: dict[str, int]
    shapes: dict[str, list[int]]

    def __str__(self) -> str:
        return " ".join(f"{name}={size}" for name, size in self.sizes.items())


class Location(NamedTuple):
    path: str
    line: int | None


class Change(NamedTuple):
    """A difference from an earlier model. A side that it is missing from is empty."""

    subject: str
    before: str
    after: str


class Finding(NamedTuple):
    rule: str
    severity: Severity
    message: str
    node: str | None = None  # Where a run would fail: the node's name, or else its first output's.
    op: str | None = None
    scope: tuple[str, ...] = ()  # The way into its subgraph or function: nodes and their attributes or functions.
    operands: tuple[Operand, ...] = ()
    notes: tuple[str, ...] = ()
    hint: str = ""
    source: str | None = None  # The exporter's `file:line`.
    line: int | None = None  # The node's line, in a text graph.
    works: Example | None = None
    fails: Example | None = None
    similar: tuple[str, ...] = ()  # Other nodes that this one finding stands for.
    held_in: tuple[str, ...] = ()  # Every node that holds the traced size that it is about.
    fixable: bool = False  # Whether `fix` mends it.
    config: Location | None = None  # The place in a server's config that it is about.
    change: Change | None = None


class TensorInfo(NamedTuple):
    """A dim is a size, None, or a Python expression over the report's `symbols`."""

    dtype: str | None
    format: str
    shape: tuple[int | str | None, ...] | None
    range: tuple[tuple[int, int | None], ...] | None
    text: str  # The shape as a person would read it, in the model's own dim names.
    op: str  # The operator that makes it, `input` or `constant`.


class SymbolInfo(NamedTuple):
    """An input's dim, or else a size that the data decides, with the `node` that makes it."""

    input: str | None
    axis: int | None
    name: str  # As `--dim` takes it.
    node: str | None = None


class Port(NamedTuple):
    """An input or an output. A dim is a size, an expression over the inputs' dim names, or None if it is neither."""

    name: str
    dtype: str | None
    shape: tuple[int | str | None, ...] | None  # As inferred. None for an unknown rank, and for what is no tensor.
    range: tuple[tuple[int, int | None], ...] | None = None
    required: bool = True  # False for an input with a default, or of an optional type.
    text: str = ""  # The dtype and the shape, as a person would read them.
    declared: tuple[int | str | None, ...] | None = None  # The shape that the file states.


class Largest(NamedTuple):
    """The largest tensor that a node computes, with the dims at these `sizes`: the greatest that they may have."""

    name: str
    dtype: str | None
    shape: tuple[int, ...]
    elements: int
    sizes: dict[str, int]


class Limitation(NamedTuple):
    """One term of the model's contract, on the dims at these axes of these inputs.

    `kind` is `at-least` or `at-most` with one number, `one-of` with the sizes, `remainder` with a period and then the
    remainders, `equal` or `relation`.
    """

    kind: str
    axes: tuple[tuple[str, int], ...]
    numbers: tuple[int, ...]
    text: str
    when: str = ""  # The setting of an input, such as a sample rate, under which alone it applies.
    formula: str = ""  # The condition however long it is, and without `when`.


class Coverage(NamedTuple):
    """Every node of the model, in subgraphs and functions too, is counted once."""

    checked: int = 0
    borrowed: int = 0  # Through the operator's function body.
    unchecked: int = 0  # It has no rule, or a requirement that was not decided.
    unreached: int = 0  # In a branch that is never taken, or a function that is never called.


class Record(NamedTuple):
    """The fields of a `Report`."""

    path: str
    findings: tuple[Finding, ...] = ()
    coverage: Coverage = Coverage()
    accepts: tuple[str, ...] = ()  # What the model needs of its input sizes.
    proved: tuple[str, ...] = ()  # The promises that hold.
    tensors: Mapping[str, TensorInfo] = {}
    symbols: Mapping[str, SymbolInfo] = {}
    holds_graph: bool = True  # False for a sound file of another kind.
    assumes: tuple[str, ...] = ()  # What the verdict takes for granted of the values that the caller feeds.
    contract: tuple[Limitation, ...] = ()  # `accepts` as data, and the limits that warnings state.
    largest: Largest | None = None  # Beside `tensors`, if every dim has an upper end.
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    complete: bool = False  # Whether the model is proved to run at all sizes that `inputs` and `contract` admit.

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "warning")

    @property
    def is_unchecked(self) -> bool:
        """Whether not a single node was checked."""
        return not (self.coverage.checked or self.coverage.borrowed)

    @property
    def passed(self) -> bool:
        """Whether anything was checked, and there is no error and no warning."""
        return not self.is_unchecked and all(finding.severity == "note" for finding in self.findings)
