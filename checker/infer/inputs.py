"""Turns declared types into facts: the model's inputs, under the user's pins and promises, and its other claims."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from math import inf

from ...rules import Dim, Tensor, Truth, Unranked, findings, unknown, untracked
from ...rules.algebra.conditions import substituted
from ...rules.algebra.dims import INT64_MAX, INT64_MIN, Kind, Substitution, Symbol
from ...rules.algebra.notation import shape_text
from ...rules.facts import tensors
from ...rules.facts.dtypes import INTEGER_RANGES
from ...rules.facts.layouts import LETTERED, ND
from ...rules.facts.spans import Span
from ...rules.records import NamedTuple
from ..errors import OptionError
from ..graph.model import Declared, Fault, Model, axis_name, is_placeholder

WHOLE_DTYPES = frozenset((*INTEGER_RANGES, "bool"))


def fact_of(declared: Declared, named: Callable[[str], Dim | None]) -> Tensor:
    """A declared type as a fact. A dim that is no size, and that `named` does not know, is a new untracked size."""
    if declared.dims is None:
        return _wrapped(declared, None)
    sizes = (dim if not isinstance(dim, str) else named(dim) for dim in declared.dims)
    return _wrapped(declared, [untracked() if size is None else size for size in sizes])


def _wrapped(declared: Declared, shape: list[Dim] | None) -> Tensor:
    kind, _, inner = (declared.dtype or "").removesuffix(")").partition("(")
    if kind == "seq":
        return tensors.Sequence(_wrapped(declared._replace(dtype=inner), shape), unknown())
    if kind == "optional":
        return tensors.Optional(_wrapped(declared._replace(dtype=inner), shape), None)
    if shape is None or inner:
        return Unranked(declared.dtype, declared.format)
    return Tensor(declared.dtype, shape, format=declared.format)


class Promise(NamedTuple):
    """The sizes `lo`, `lo + step`, ... up to `hi`, at each of which the model has to work.

    If it has `members`, it is a list, and holds only those. An upper end of `INT64_MAX` is none.
    """

    lo: int
    hi: int
    step: int = 1
    members: tuple[int, ...] = ()

    @property
    def sizes(self) -> Sequence[int]:
        return self.members or range(self.lo, min(self.hi + 1, INT64_MAX), self.step)

    def text(self, name: str) -> str:
        """As `--dim` takes it."""
        if self.members:
            return f"{name}={','.join(map(str, self.members))}"
        if self.lo < self.hi == INT64_MAX and self.step == 1:
            return f"{name}>={self.lo}"
        steps = f":{self.step}" if self.step > 1 else ""
        return f"{name}={self.lo}..{self.hi}{steps}" if self.hi > self.lo else f"{name}={self.lo}"


class Relations(NamedTuple):
    """What narrows the promises beyond their ranges."""

    truth: Truth = True
    texts: tuple[str, ...] = ()  # As the user wrote them.
    names: tuple[str, ...] = ()  # The promises that they narrow.
    start: Mapping[Symbol, int] = {}  # Promised sizes that meet them.

    def at(self, point: Mapping[Symbol, Dim]) -> Truth:
        """Whether these sizes meet them. That may hang on a value that is fed."""
        return substituted(self.truth, Substitution(point))


class Inputs:
    """The model's inputs as facts, with a symbol for each dynamic dim."""

    def __init__(
        self,
        model: Model,
        shapes: Mapping[str, Sequence[int | str]],
        promises: Mapping[str, Promise],
        formats: Mapping[str, str],
        values: Mapping[str, float] = {},
    ) -> None:
        graph = model.graph
        self.named: dict[str, Dim] = {}
        self.axes: dict[Symbol, tuple[str, int]] = {}
        self.promised: dict[Symbol, Promise] = {}
        self.faults: list[Fault] = []
        self.relations = Relations()
        self.defaults = (graph.constants.keys() & graph.inputs.keys()) - values.keys()
        self.is_narrowed = bool(shapes or promises or values)
        if missing := tuple(name for name in (*shapes, *formats, *values) if name not in graph.inputs):
            error = no_such("input", missing[0], [name for name in graph.inputs if name not in self.defaults])
            error.unknown_inputs = missing
            raise error
        self.pins: dict[str, int] = {}  # The named dims that a shape sets.
        pins = self.pins
        declared = {
            name: self._pinned(name, kind, shapes[name], pins) if name in shapes else kind
            for name, kind in graph.inputs.items()
        }
        labels = {name: self._labels(name, kind) for name, kind in declared.items()}
        self._promises = {name: Promise(size, size) for name, size in pins.items()}
        self.promises = self._by_label(promises, labels, pins)
        self._promises |= self.promises
        # A name that is an expression, like `past + sequence`, needs the plain ones first.
        for plain in (True, False):
            for name, kind in declared.items():
                for axis, label in enumerate(labels[name]):
                    if isinstance(label, str) and label not in self.named and label.isidentifier() == plain:
                        self.named[label] = self._new_dim(label, name, axis, kind)
        self.facts: dict[str, Tensor] = {}
        self.dialect = model.dialect
        self.formats: dict[str, str] = {}
        for name, kind in declared.items():
            self.formats[name] = _format(name, kind, formats[name]) if name in formats else kind.format
            # No ONNX operator reads a layout, so there it is only a label, which the format pass carries.
            format = ND if model.dialect.format_policy == "labels" else self.formats[name]
            labelled = Declared(kind.dtype, tuple(labels[name]) or kind.dims, format)
            self.facts[name] = _fed(name, fact_of(labelled, self.named.get if labels[name] else lambda _: None))
        for name, value in values.items():
            from .values import with_value

            self.facts[name] = with_value(name, self.facts[name], value)

    @cached_property
    def owners(self) -> dict[Symbol, set[str]]:
        """The inputs that have each dim as an axis."""
        found: dict[Symbol, set[str]] = {symbol: set() for symbol in self.axes}
        for name, fact in self.facts.items():
            for size in fact.shape if fact.ranked else ():
                if not isinstance(size, int) and isinstance(size.atom, Symbol) and size.atom in found:
                    found[size.atom].add(name)
        return found

    @property
    def has_formats(self) -> bool:
        return any(format != ND for format in self.formats.values())

    def _pinned(self, name: str, kind: Declared, shape: Sequence[int | str], pins: dict[str, int]) -> Declared:
        """The input with the user's shape, in which -1 or the axis's own name keeps a dim as declared."""
        if any(isinstance(size, int) and not -1 <= size <= INT64_MAX for size in shape):
            raise OptionError(f"the shape of `{name}` must hold sizes, names or -1, but is {shape_text(list(shape))}")
        if len(shape) > tensors.MAX_RANK:
            raise OptionError(f"the shape of `{name}` has more than {tensors.MAX_RANK} axes")
        stated = kind.dims if kind.dims is not None else (None,) * len(shape)
        if len(stated) != len(shape):
            raise OptionError(f"input `{name}` is {shape_text(stated)}, so its shape needs {len(stated)} sizes")
        for axis, (dim, size) in enumerate(zip(stated, shape)):
            if isinstance(size, str) and isinstance(dim, int):
                other = "size" if size == axis_name(name, axis) else f"`{size}`"
                message = f"axis {axis} of input `{name}` is declared as {dim}, so a runtime refuses any other {other}"
                self.faults.append(Fault(findings.INPUT_SHAPE, message))
            if not isinstance(size, int) or size < 0:
                continue
            lo, hi = kind.ranges[axis] if kind.ranges else (0, None)
            if isinstance(dim, int):
                lo = hi = dim
            if size < lo or (hi is not None and size > hi):
                allowed = lo if lo == hi else f"{lo}..{'' if hi is None else hi}"
                message = f"axis {axis} of input `{name}` is declared as {allowed}, so a runtime refuses {size}"
                self.faults.append(Fault(findings.INPUT_SHAPE, message))
            if isinstance(dim, str) and not is_placeholder(dim):
                pins.setdefault(dim, size)
        keeps = [
            size == -1 or (size == axis_name(name, axis) and not isinstance(dim, int))
            for axis, (dim, size) in enumerate(zip(stated, shape))
        ]
        return kind._replace(dims=tuple(dim if is_kept else size for dim, size, is_kept in zip(stated, shape, keeps)))

    @staticmethod
    def _labels(name: str, kind: Declared) -> list[int | str]:
        """Each dim as a size, or as the name by which the user knows it."""
        if "(" in (kind.dtype or ""):
            return []  # The tensors of a sequence need not agree with each other.
        return [
            axis_name(name, axis) if dim is None or (isinstance(dim, str) and is_placeholder(dim)) else dim
            for axis, dim in enumerate(kind.dims or ())
        ]

    def _by_label(
        self, promises: Mapping[str, Promise], labels: dict[str, list[int | str]], pins: dict[str, int]
    ) -> dict[str, Promise]:
        if not promises:
            return {}
        dynamic = {
            axis_name(name, i): d for name, dims in labels.items() for i, d in enumerate(dims) if isinstance(d, str)
        }
        known = {label: label for label in dynamic.values()} | dynamic
        if missing := tuple(name for name in promises if name not in known and name not in pins):
            error = no_such("dynamic dim", missing[0], list(dict.fromkeys(dynamic.values())))
            error.unknown_dims = missing
            raise error
        if both := [label for name in promises if (label := known.get(name, name)) in pins]:
            raise OptionError(f"`{both[0]}` is promised, and also set by an input shape")
        first: dict[str, str] = {}
        for name, promise in promises.items():
            other = first.setdefault(known[name], name)
            if promises[other] != promise:
                raise OptionError(
                    f"`{known[name]}` has two promises: {promises[other].text(other)} and {promise.text(name)}"
                )
        return {known[name]: promise for name, promise in promises.items()}

    def _new_dim(self, label: str, name: str, axis: int, kind: Declared) -> Dim:
        promise = self._promises.get(label)
        if promise is None and (expression := self.dim(label)) is not None:
            return expression
        lo, hi = kind.ranges[axis] if kind.ranges else (1, None)
        hi_bound = inf if hi is None else hi
        if promise and kind.ranges and not lo <= promise.lo <= promise.hi <= hi_bound:
            message = f"`{label}` is declared as {lo}..{'' if hi is None else hi}, which the promise exceeds"
            self.faults.append(Fault(findings.INPUT_SHAPE, message))
        if promise:
            symbol = Symbol(label, promise.lo, inf if promise.lo < promise.hi == INT64_MAX else promise.hi)
        else:
            symbol = Symbol(label, min(max(lo, 1), hi_bound), hi_bound)
        if symbol.lo < symbol.hi:
            self.axes[symbol] = name, axis
            if promise:
                self.promised[symbol] = promise
        return symbol.dim

    def dim(self, name: str) -> Dim | None:
        """What a dim's name means in terms of the inputs, if anything."""
        if name in self.named or name.isidentifier() or not any(sign in name for sign in "+-*/"):
            return self.named.get(name)
        from .dim_names import parse_dim

        return parse_dim(name, self.named)

    def fact(self, declared: Declared) -> Tensor:
        return fact_of(declared, self.dim)

    def at(self, point: Mapping[Symbol, Dim]) -> dict[str, Tensor]:
        """The inputs with these sizes put in."""
        substitute = Substitution(point)
        facts = dict(self.facts)
        for name, fact in self.facts.items():
            if fact.ranked and (shape := tuple(map(substitute, fact.shape))) != fact.shape:
                facts[name] = fact.viewed(shape)
        return facts


def _fed(name: str, fact: Tensor) -> Tensor:
    """An input with symbols for its values, if they may be indices, counts or flags."""

    def value() -> Dim:
        return Symbol(name, 0, 1, Kind.FED).dim if fact.dtype == "bool" else Symbol(name, INT64_MIN, inf, Kind.FED).dim

    # Keras feeds token ids as floats. Wider float inputs are left plain, so that equal ones share their steps.
    if not fact.ranked or not (fact.dtype in WHOLE_DTYPES or (fact.dtype == "float32" and fact.rank <= 2)):
        return fact
    values = [value() for _ in fact.elements()] if fact.is_short else None
    span = Span(value(), value()) if fact.dtype != "bool" else None
    return Tensor(fact.dtype, fact.shape, values, span, fact.format)


def _format(name: str, kind: Declared, format: str) -> str:
    if format.upper() not in (ND, *LETTERED):
        raise OptionError(f"`{format}` is no input format: the formats are {', '.join((ND, *LETTERED))}")
    if format.upper() != ND and kind.dims is not None and len(kind.dims) != len(format):
        raise OptionError(f"{format} has {len(format)} axes, but input `{name}` is {shape_text(kind.dims)}")
    return format.upper()


def no_such(what: str, name: str, known: list[str]) -> OptionError:
    from ...rules.authoring.suggestions import did_you_mean

    listed = ", ".join(known[:20]) + (f" and {len(known) - 20} more" if len(known) > 20 else "")
    suggestion = did_you_mean(name, known)
    real = f"its {what}s are {listed}" if known else f"it has no {what}s"
    return OptionError(f"the model has no {what} `{name}`: {real}" + (f" ({suggestion})" if suggestion else ""))
