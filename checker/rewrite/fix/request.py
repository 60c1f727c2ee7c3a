"""Turns the shapes that a user asks for into the dims to free, and those to fix again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from ....rules.records import NamedTuple
from ...errors import OptionError
from ...graph.model import Declared, Model, is_placeholder
from ...infer.inputs import Inputs, Promise
from ...items.batch_dim import first_input
from ...promise import split_ranges

Dims: TypeAlias = "tuple[int | str | None, ...]"


class Request(NamedTuple):
    """`freed` has a name for each axis of an input that is to change. The other fields go by those names."""

    freed: dict[str, Dims]
    traced: dict[str, int]  # The sizes that the file declares.
    pins: dict[str, int]

    def declared(self, pins: Mapping[str, int]) -> dict[str, Dims]:
        """The inputs' dims with these pins put in."""
        return {
            name: tuple(pins.get(label_of(name, axis, dim), dim) for axis, dim in enumerate(dims))
            for name, dims in self.freed.items()
        }


def label_of(name: str, axis: int, dim: int | str | None) -> str:
    """The name by which a check knows a dynamic axis of an input."""
    return dim if isinstance(dim, str) and not is_placeholder(dim) else f"{name}[{axis}]"


def named_ranges(
    model: Model, shapes: Mapping[str, Sequence[int | str]]
) -> tuple[dict[str, list[int | str]], dict[str, Promise]]:
    """The shapes without their ranges, and those as promises. Static axes that are freed alike get one name."""
    plain, ranges = split_ranges(shapes)
    names: dict[tuple[int, Promise, bool], str] = {}
    for name, shape in plain.items():
        declared = model.graph.inputs.get(name, Declared()).dims or (None,) * len(shape)
        for axis, (old, label) in enumerate(zip(declared, shape)):
            if not isinstance(label, str) or label not in ranges:
                continue
            shape[axis] = -1
            if isinstance(old, int):
                fresh = "batch" if axis == 0 and "batch" not in names.values() else f"{name}_{axis}"
                dim = shape[axis] = names.setdefault((old, ranges[label], axis == 0), fresh)
                ranges[dim] = ranges.pop(label)
    return plain, ranges


def request_for(model: Model, shapes: Mapping[str, Sequence[int | str]], batch: Promise | None) -> Request:
    inputs = Inputs(model, shapes, {}, {})  # It refuses names and ranks that do not fit.
    declared = {
        name: _dims(kind, shapes.get(name))
        for name, kind in model.graph.inputs.items()
        if inputs.facts[name].ranked and (name in shapes or name not in inputs.defaults)
    }
    wanted = {
        name: [dim if size == -1 else size for dim, size in zip(dims, shapes.get(name, [-1] * len(dims)))]
        for name, dims in declared.items()
    }
    if batch and not any("batch" in dims for dims in wanted.values()):
        _name_batch(wanted, declared, first_input(inputs), batch)
    request = Request({}, {}, {})
    renamed = _renamed(declared, wanted)
    moved: dict[tuple[int, int, bool], str] = {}
    for name, dims in declared.items():
        freed = []
        for axis, (old, new) in enumerate(zip(dims, wanted[name])):
            dim = renamed.get(old, old) if isinstance(old, str) else old
            if isinstance(new, str) and new != old:
                dim = new
            elif isinstance(new, int) and isinstance(old, int) and new != old:
                # Axes that move alike move together, as the lengths of ids and of their mask do.
                dim = moved.setdefault((old, new, axis == 0), _free_label(name, axis, declared, wanted))
            label = label_of(name, axis, dim)
            if isinstance(old, int) and dim != old:
                _set_once(request.traced, label, old, "stands for axes of")
            if isinstance(new, int) and not isinstance(dim, int):
                _set_once(request.pins, label, new, "is set to")
            freed.append(dim)
        request.freed[name] = tuple(freed)
    return request


def _dims(kind: Declared, shape: Sequence[int | str] | None) -> Dims:
    return kind.dims if kind.dims is not None else (None,) * len(shape or ())


def _name_batch(
    wanted: dict[str, list[int | str | None]], declared: dict[str, Dims], first: str, batch: Promise
) -> None:
    """In a static model, the batch is axis 0 of each input that has the first one's size there."""
    size = wanted[first][0]
    if not isinstance(size, int):
        return
    if size != declared[first][0] and size not in batch.sizes:
        raise OptionError(f"the shape of `{first}` sets a batch of {size}, but {batch.text('batch')} is promised")
    for dims in wanted.values():
        if dims[:1] == [size]:
            dims[0] = "batch"


def _free_label(name: str, axis: int, declared: dict[str, Dims], wanted: dict[str, list[int | str | None]]) -> str:
    names = [*declared.values(), *wanted.values()]
    is_batch = axis == 0 and name == next(iter(wanted)) and not any("batch" in dims for dims in names)
    return "batch" if is_batch else f"{name}[{axis}]"


def _renamed(declared: dict[str, Dims], wanted: dict[str, list[int | str | None]]) -> dict[str, str]:
    """A dim that gets another name in one input gets it in all."""
    pairs = (pair for name, dims in declared.items() for pair in zip(dims, wanted[name]))
    named = ((old, new) for old, new in pairs if isinstance(old, str) and isinstance(new, str))
    return {old: new for old, new in named if old != new and not is_placeholder(old)}


def _set_once(sizes: dict[str, int], label: str, size: int, verb: str) -> None:
    if sizes.setdefault(label, size) != size:
        raise OptionError(f"`{label}` {verb} both {sizes[label]} and {size}")
