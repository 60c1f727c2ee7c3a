"""The files that a run is asked to write. Each is held to the guard before anything is checked."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from mmap import mmap

from .config.settings import Settings, UsageError
from .discovery import GRAPH_SUFFIXES, Target
from .files.baseline import is_baseline
from .files.paths import is_same_file
from .files.writing import Output
from .output.recognition import is_report


def guarded_outputs(settings: Settings, targets: list[Target]) -> dict[str, Output]:
    """Each by its option."""
    outputs = list(_requested(settings, targets))
    in_use = [os.path.join(folder, name) for name, folder in settings.plugins if name.endswith(".py")]
    in_use += filter(None, (settings.config, settings.compatible_with))
    if settings.baseline and not settings.write_baseline:
        in_use.append(settings.baseline)
    for output in outputs:
        if any(is_same_file(output.path, target.path) for target in targets if not target.may_be_other):
            raise output.refusal("is to be checked")
        if not output.is_stream and any(is_same_file(output.path, path) for path in in_use):
            raise output.refusal("has another use in this run")
        output.require_replaceable()
        in_use.append(output.path)
    return {output.option: output for output in outputs}


def _requested(settings: Settings, targets: list[Target]) -> Iterator[Output]:
    if path := settings.write_baseline:
        yield _as_text(Output("--write-baseline", path, "a gkcheck baseline", partial(is_baseline, path)))
    if (path := settings.output_file) and path != "-":
        yield _as_text(Output("--output-file", path, "a gkcheck report", is_report))
    if settings.annotate and settings.fix:
        raise UsageError("--annotate and --fix each write a copy: repair first, and then annotate the result")
    if path := settings.annotate:
        yield _as_copy("--annotate", path, "an annotated", targets)
    if path := settings.fix:
        yield _as_copy("--fix", path, "a repaired", targets)


def _as_copy(option: str, path: str, adjective: str, targets: list[Target]) -> Output:
    if len(targets) != 1 or targets[0].folder:
        raise UsageError(f"{option} takes the path of the copy to write, and exactly one model")
    kind = f"{adjective} copy that gkcheck could make again"
    return Output(option, path, kind, partial(_is_spare_copy, option, path, targets[0]))


def _as_text(output: Output) -> Output:
    """Under a model's name, it would fail the next check of its folder."""
    if output.path.lower().endswith(GRAPH_SUFFIXES):
        raise UsageError(f"{output.option} takes the path to write to, but {output.path} is named like a model")
    return output


def _is_spare_copy(option: str, path: str, target: Target, content: mmap) -> bool:
    """A copy whose model is gone may be all that is left of it, as when `--annotate *.onnx` puts it first."""
    from ..checker.rewrite.seal import ANNOTATED, REPAIRED, origin_of_copy

    origin = origin_of_copy(content, path, REPAIRED if option == "--fix" else ANNOTATED)
    if origin is None:
        return False
    if target.data is not None and content[:] == target.data:
        return False
    is_from_stdin_again = origin == "" and target.data is not None
    return is_from_stdin_again or (os.path.exists(origin) and not is_same_file(origin, path))
