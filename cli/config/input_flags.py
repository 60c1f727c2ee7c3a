"""Gathers the flags that speak of a model's inputs, gkcheck's own and other tools', into one set of options."""

from __future__ import annotations

from typing import Any

from .settings import InputOptions, UsageError
from .values import parse_inputs

# By their names among the parsed options. ATC's first two are spelled almost like gkcheck's own.
ATC_FLAGS = {
    "atc_shape": "input_shape",
    "atc_format": "input_format",
    "dynamic_batch_size": "dynamic_batch_size",
    "dynamic_image_size": "dynamic_image_size",
    "dynamic_dims": "dynamic_dims",
}
TRTEXEC_FLAGS = {"minshapes": "minShapes", "optshapes": "optShapes", "maxshapes": "maxShapes"}


def take_inputs(flags: dict[str, Any]) -> InputOptions:
    """Removes those flags from the parsed options."""
    shapes, dims, formats, values = (
        flags.pop(key, ()) for key in ("input_shape", "dim", "input_format", "input_value")
    )
    own = parse_inputs(shapes, dims, formats, flags.pop("batch", None), values)
    atc, trtexec = (
        {flag: flags.pop(key) for key, flag in keys.items() if key in flags} for keys in (ATC_FLAGS, TRTEXEC_FLAGS)
    )
    if atc and trtexec:
        raise UsageError(f"--{min(atc)} is for ATC and --{min(trtexec)} for trtexec: check each in a run of its own")
    if atc:
        from .atc import atc_inputs

        pasted = atc_inputs(atc)
    elif trtexec:
        from .trtexec import trtexec_inputs

        pasted = trtexec_inputs(trtexec)
    else:
        return own
    if both := own.shapes.keys() & pasted.shapes.keys():
        raise UsageError(
            f"`{min(both)}` has a shape from --input-shape, and another from {'ATC' if atc else 'trtexec'}'s flags"
        )
    return pasted.updated(own)
