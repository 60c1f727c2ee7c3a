"""The entry to a repair. It loads onnx only when it is called."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...promise import Promised, promise_of
from ...readers.detect import Source
from .result import Repair


def fix(
    source: Source,
    *,
    input_shapes: Mapping[str, Sequence[int | str]] | None = None,
    dims: Mapping[str, Promised] | None = None,
    batch: Promised | None = None,
    shapes: bool = False,
) -> Repair:
    """Repair an ONNX model, given as `check` takes it. Nothing is written: the result holds the copy's bytes.

    The copy declares the `input_shapes`, in which a name frees an axis and a number fixes it, and keeps the promises
    in `dims` and `batch`. When in doubt there is no copy, and the result's report names what stands in the way.
    Options that do not fit raise `OptionError`.
    """
    from .loading import repair_of

    promises = {name: promise_of(name, sizes) for name, sizes in (dims or {}).items()}
    return repair_of(
        source, input_shapes or {}, promises, None if batch is None else promise_of("batch", batch), shapes
    )
