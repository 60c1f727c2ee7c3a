"""`--fix`: repairs one model, and writes the copy with the data files that it needs."""

from __future__ import annotations

import filecmp
import os
from collections.abc import Mapping
from functools import partial
from mmap import mmap

from ..checker import OptionError, Report, fix
from ..checker.rewrite.seal import REPAIRED, seal_for
from ..rules.records import NamedTuple
from .config.settings import InputOptions, UsageError
from .files.paths import is_same_file, is_within
from .files.writing import Output
from .jobs import Job, failure


class Fixed(NamedTuple):
    """The copy's report, or else one of what stands in the way. `remarks` say what became of the file."""

    report: Report
    remarks: list[str]
    is_written: bool = False


def fixed(job: Job, output: Output) -> Fixed:
    if job.flags.relations or job.flags.values or job.flags.compiler:
        raise UsageError(
            "--fix takes no relations, input values, or flags of ATC or trtexec: check the copy with those"
        )
    target = job.target
    source = target.path if target.data is None else target.data
    options = InputOptions(batch=job.default_batch)
    for more in (*(table.inputs for table in job.tables), job.flags):
        options = options.updated(more)
    try:
        repair = fix(source, input_shapes=options.shapes, dims=options.dims, batch=options.batch, shapes=job.shapes)
    except OptionError as error:
        return Fixed(failure(target.path, "invalid-option", str(error)), [])
    if repair.model is None:
        return Fixed(repair.report._replace(path=target.path), ["not written"])
    copied = _copy_data(repair.data_files, output)
    output.write(repair.model, seal_for(repair.model, REPAIRED, source, output.path))
    report = repair.report._replace(path=output.path)
    return Fixed(job.compare(report, output.path) if job.compare else report, [*repair.summary(), *copied], True)


def _copy_data(files: Mapping[str, str], output: Output) -> list[str]:
    """A runtime looks for external weights beside the model. In the original's folder, both share them."""
    folder = os.path.dirname(output.path) or os.curdir
    remarks, missing = [], {}
    for location, original in files.items():
        path = os.path.join(folder, location)
        if is_same_file(original, output.path) or is_same_file(path, output.path):
            raise output.refusal("is where the model's weights are looked for")
        if is_same_file(path, original):
            remarks.append(f"it shares the weights in {location} with the original")
        elif not is_within(os.path.realpath(path), os.path.realpath(folder)):
            raise UsageError(f"the weights in `{location}` cannot go beside {output.path}: write it beside the model")
        else:
            data_file = Output("--fix", path, "a copy of the model's weights", partial(_are_alike, original, path))
            missing[data_file] = original
            remarks.append(f"its weights are copied to {path}")
    for data_file in missing:
        data_file.require_replaceable()
    for data_file, original in missing.items():
        if not data_file.has_content:
            data_file.copy_from(original)
    return remarks


def _are_alike(original: str, path: str, content: mmap) -> bool:
    return filecmp.cmp(original, path, shallow=False)
