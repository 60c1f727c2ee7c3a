"""Holds a Triton config against its model's signature, and turns it into the options of an ordinary check."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence

from ...rules import Rule, findings
from ...rules.algebra.notation import shape_text
from ...rules.authoring.suggestions import did_you_mean
from ...rules.records import NamedTuple
from ..diagnose.wording import listed
from ..infer.inputs import Promise
from ..pipeline import check
from ..readable.folding import folded
from ..readable.full import Report
from ..report import Finding, Location, Port
from .repository import MODEL_NAME, Placement
from .triton_config import DTYPES, BrokenConfig, Config, Entry, read_config

TYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}
PROMISE_RULES = (findings.BROKEN_PROMISE.name, findings.UNDECIDED_PROMISE.name)
FREE_BATCH = "set max_batch_size: 0 and give whole shapes as dims, or free the batch with --batch and --fix"


class Serving(NamedTuple):
    """What the config asks of a check, and what is wrong with it before any."""

    findings: list[Finding]
    shapes: Mapping[str, Sequence[int | str]]
    batch: Promise | None
    outputs: Sequence[str] | None  # Those that Triton fetches, if the config lists any.


def with_triton(report: Report, path: str, placement: Placement) -> Report:
    """The report on the model at this path, with what the config beside it adds.

    The config gets a check of its own, so that no other option can make its promise lapse.
    """
    try:
        config = read_config(placement.config)
    except BrokenConfig as error:
        message = f"this Triton config is broken: {error}"
        broken = Finding(findings.INVALID_OPTION.name, "error", message, config=Location(placement.config, error.line))
        return Report(report.path, (broken,))
    if not config.is_for_onnx or placement.filename != (config.fields.default_model_filename or MODEL_NAME):
        return report
    if int(placement.version) not in config.loaded_versions(placement.versions):
        message = f"Triton does not load version {placement.version}, so the config was not held against it"
        note = _finding(config, config.lines.get("version_policy"), message, rule=findings.UNUSED_OPTION)
        return report._replace(findings=(*report.findings, note))
    model = check(path)
    serving = Fit(config, placement, model).serving()
    served = check(path, input_shapes=serving.shapes, batch=serving.batch, outputs=serving.outputs)
    found = [*serving.findings]
    if serving.batch and serving.batch.hi > 1 and not served.errors:
        found += _misplaced_batches(config, served, serving.shapes)
    known = set(map(_place, (*model.findings, *report.findings)))
    for finding in served.findings:
        if finding.severity != "note" and _place(finding) not in known:
            found.append(finding._replace(notes=(*finding.notes, _asked_by(config, serving, finding))))
    proved = list(report.proved)
    if not served.errors and not any(finding.severity == "error" for finding in found):
        proved += served.proved
    if not found and not served.errors:
        proved.append(f"the inputs and outputs fit {config.path}")
    return report._replace(
        findings=(*found, *report.findings),
        assumes=tuple(dict.fromkeys((*served.assumes, *report.assumes))),
        proved=tuple(dict.fromkeys(proved)),
    )


def _place(finding: Finding) -> tuple[object, ...]:
    return finding.rule, finding.scope, finding.node, finding.rule in PROMISE_RULES and finding.message


def _asked_by(config: Config, serving: Serving, finding: Finding) -> str:
    if serving.batch and finding.rule in PROMISE_RULES:
        line = config.lines["max_batch_size"]
        return f"{config.path}:{line} sets max_batch_size, so Triton stacks the requests of different clients"
    return f"this is at the sizes in {config.path}"


class Fit:
    """One config and one model as it is declared, which is what Triton compares as it loads them."""

    def __init__(self, config: Config, placement: Placement, model: Report) -> None:
        self.config = config
        self.folder_name = os.path.basename(os.path.abspath(placement.folder))
        self.title = f"{placement.version}/{placement.filename}"
        self.inputs = {port.name: port for port in model.inputs}
        self.outputs = {port.name: port for port in model.outputs}
        self.max_batch: int = config.fields.max_batch_size

    def serving(self) -> Serving:
        config = self.config
        found = [*self._folder_name(), *self._names(config.inputs, self.inputs), *self._unlisted_inputs()]
        found += self._names(config.outputs, self.outputs)
        shapes: dict[str, list[int | str]] = {}
        for entry in config.inputs:
            if port := self.inputs.get(entry.name):
                misfit = self._input_shape(entry, port)
                found += filter(None, (self._dtype(entry, port), self._optional(entry, port), misfit))
                if not misfit and port.shape != () and not entry.is_ragged:
                    shapes[entry.name] = [-1, *entry.shape] if self.max_batch else list(entry.shape)
        for entry in config.outputs:
            if port := self.outputs.get(entry.name):
                found += filter(None, (self._dtype(entry, port), self._output_shape(entry, port)))
        states = [state.output_name for state in config.fields.sequence_batching.state]
        fetched = [*(entry.name for entry in config.outputs), *states] if config.outputs else None
        batch = None
        if self.max_batch and (obstacle := self._batch_obstacle(fetched)):
            found.append(obstacle)
        elif self.max_batch:
            batch = Promise(1, self.max_batch)
            shapes = self._with_batch(shapes)
        found.sort(key=lambda finding: (finding.config and finding.config.line) or 0)
        return Serving(found, shapes, batch, fetched)

    def _folder_name(self) -> Iterator[Finding]:
        name = self.config.fields.name
        if name and name != self.folder_name:
            message = f"the config is named `{name}`, but its folder `{self.folder_name}`"
            yield _finding(self.config, self.config.lines["name"], message, "rename one, or leave `name` out")

    def _names(self, entries: list[Entry], ports: dict[str, Port]) -> Iterator[Finding]:
        spare = _unlisted(entries, ports)
        for entry in entries:
            if entry.name not in ports:
                known = f"its {entry.role}s are {_some(list(ports))}" if ports else "it has none"
                message = f"{self.title} has no {entry.role} `{entry.name}`: {known}"
                hint = f"did you mean `{spare[0]}`?" if len(spare) == 1 else did_you_mean(entry.name, spare)
                yield _finding(self.config, entry.line("name"), message, hint)

    def _unlisted_inputs(self) -> Iterator[Finding]:
        """Without any listed input, Triton takes the model's. A wrong name already stands for one that is missing."""
        config = self.config
        missing = [name for name in _unlisted(config.inputs, self.inputs) if name not in config.supplied]
        if config.inputs and len(missing) > sum(entry.name not in self.inputs for entry in config.inputs):
            message = f"{self.title} needs {_some(missing)}, which the config does not list"
            yield _finding(config, config.lines["input"], message, "list every input, or none")
        for name in config.supplied:
            if name not in self.inputs:
                line = config.lines.get("sequence_batching") or config.lines["batch_input"]
                yield _finding(config, line, f"{self.title} has no input `{name}` for Triton to feed")

    def _dtype(self, entry: Entry, port: Port) -> Finding | None:
        if port.dtype in (None, DTYPES[entry.data_type]):
            return None
        message = f"{entry.role} `{entry.name}` is {entry.data_type} in the config, but {port.dtype} in {self.title}"
        wanted = TYPE_NAMES.get(port.dtype or "")
        hint = f"write data_type: {wanted}" if wanted else "Triton has no such type: change the model"
        return _finding(self.config, entry.line("data_type"), message, hint)

    def _optional(self, entry: Entry, port: Port) -> Finding | None:
        if not (entry.is_optional and port.required):
            return None
        message = f"input `{entry.name}` is optional in the config, but has no default in {self.title}"
        return _finding(self.config, entry.line("optional"), message, "give it an initializer, or require it")

    def _input_shape(self, entry: Entry, port: Port) -> Finding | None:
        """A config may fix an input's dynamic axis, but not free a fixed one."""
        if port.shape is None or entry.is_ragged:
            return None
        return self._misfit(entry, port, port.shape, [[size] if isinstance(size, int) else [] for size in port.shape])

    def _output_shape(self, entry: Entry, port: Port) -> Finding | None:
        """An output's dims have to be exactly those that onnxruntime finds as it loads the model."""
        if entry.name in self.config.scattered:
            return None
        shape = port.shape
        if shape is not None:
            views = _as_loaded(port)
            if misfit := self._misfit(entry, port, shape, views):
                return misfit
            sizes = entry.shape[::-1]
            if all(view or size == -1 for view, size in zip(views[::-1], sizes)):
                return None
        message = f"could not confirm the dims {shape_text(entry.shape)} of output `{entry.name}`, which is {port.text}"
        return _finding(self.config, entry.line("reshape", "dims"), message, rule=findings.OPEN_REQUIREMENT)

    def _misfit(self, entry: Entry, port: Port, shape: Sequence[object], allowed: list[list[int]]) -> Finding | None:
        """`allowed` has, for each axis, the numbers that may stand in the config, or none if any may."""
        start = int(self.max_batch > 0)
        rest = allowed[start:]
        if not shape and set(entry.shape) <= {1}:
            return None
        is_same_rank = len(rest) == len(entry.shape)
        if is_same_rank and all(not sizes or size in sizes for sizes, size in zip(rest, entry.shape)):
            return None
        stated = shape_text(["batch", *entry.shape] if start else entry.shape)
        message = f"{entry.role} `{entry.name}` is {stated} in the config, but {port.text} in {self.title}"
        right = shape_text([sizes[0] if sizes else -1 for sizes in rest])
        field = "reshape" if "reshape" in entry.lines else "dims"
        hint = f"write reshape: {{ shape: {right} }}" if field == "reshape" else f"write dims: {right}"
        if not rest:
            hint = "write dims: [1] and reshape: { shape: [] }" if shape else "write dims: [1]"
        notes = []
        if start and len(shape) == len(entry.shape):
            notes.append("under max_batch_size, dims leave the batch axis out")
        if is_same_rank and any(sizes == [-1] and size != -1 for sizes, size in zip(rest, entry.shape)):
            notes.append("Triton wants -1 for each dynamic axis of an output, even where the config fixes the inputs")
        if port.declared and port.declared != port.shape and any(isinstance(size, int) for size in port.declared):
            notes.append(f"the model declares it as {shape_text(port.declared)}")
        return _finding(self.config, entry.line(field), message, hint)._replace(notes=tuple(notes))

    def _batch_obstacle(self, fetched: list[str] | None) -> Finding | None:
        config = self.config
        line = config.lines["max_batch_size"]
        if any(entry.is_ragged for entry in config.inputs) or config.fields.batch_input or config.scattered:
            message = "the items of a ragged batch are not followed, so max_batch_size was not checked"
            return _finding(config, line, message, rule=findings.UNUSED_OPTION)
        fixed = [port for port in self._stacked() if port.shape and isinstance(port.shape[0], int)]
        for name, port in self.outputs.items():
            if port.shape and port.declared and isinstance(port.declared[0], int) and name in (fetched or [name]):
                fixed.append(port)
        if not fixed:
            return None
        names = _some(list(dict.fromkeys(port.name for port in fixed)))
        message = f"max_batch_size is {self.max_batch}, but {self.title} declares a fixed axis 0 for {names}"
        return _finding(config, line, message, FREE_BATCH)

    def _stacked(self) -> list[Port]:
        """The inputs along whose axis 0 Triton stacks requests."""
        listed_names = {entry.name for entry in self.config.inputs}
        return [port for port in self.inputs.values() if port.required or port.name in listed_names]

    def _with_batch(self, shapes: dict[str, list[int | str]]) -> dict[str, list[int | str]]:
        """The shapes with one name on every axis 0: the model's own, where a check would take that for the batch."""
        ports = self._stacked()
        firsts = [port.shape[0] for port in ports if port.shape]
        has_batch = any("batch" in (port.shape or ()) for port in self.inputs.values())
        is_own_fit = firsts and isinstance(firsts[0], str) and firsts[0].isidentifier() and not has_batch
        name = str(firsts[0]) if is_own_fit else "batch"
        named = dict(shapes)
        for port in ports:
            sizes = list(shapes.get(port.name) or [-1] * len(port.shape or ()))
            for axis, label in enumerate(port.shape or ()):
                if label == name and sizes[axis] == -1 and name not in firsts:
                    sizes[axis] = f"model_{name}"  # What the model calls its batch is not what Triton stacks.
            if sizes:
                named[port.name] = [name, *sizes[1:]]
        return named


def _as_loaded(port: Port) -> list[list[int]]:
    """For each axis of an output, the sizes that onnxruntime may state for it, or none if that is not known."""
    shape = port.shape or ()
    declared = port.declared if port.declared and len(port.declared) == len(shape) else (None,) * len(shape)
    views = []
    for size, stated in zip(shape, declared):
        if isinstance(size, int):
            views.append([size] if stated == size else [size, -1])  # Its own inference may not get that far.
        elif isinstance(stated, int):
            views.append([stated])
        else:
            views.append([] if size is None else [-1])
    return views


def _misplaced_batches(config: Config, report: Report, shapes: Mapping[str, Sequence[int | str]]) -> Iterator[Finding]:
    """Triton cuts each output along axis 0, wherever the model has put the items."""
    batch = next((port.shape[0] for port in report.inputs if port.name in shapes and port.shape), None)
    lines = {entry.name: entry.line("name") for entry in config.outputs}
    for port in report.outputs:
        if not port.shape or port.shape[0] == batch or not isinstance(batch, str):
            continue
        line = lines.get(port.name, config.lines["max_batch_size"])
        if isinstance(port.shape[0], int) or batch in port.shape:
            message = f"Triton splits output `{port.name}` among the clients along axis 0, but it is {port.text}"
            yield _finding(config, line, message, "move the batch to axis 0 in the model, or set max_batch_size: 0")
        else:
            message = f"could not decide whether axis 0 of output `{port.name}` is the batch: it is {port.text}"
            yield _finding(config, line, message, "set max_batch_size: 0", findings.UNDECIDED_PROMISE)


def _unlisted(entries: list[Entry], ports: dict[str, Port]) -> list[str]:
    names = {entry.name for entry in entries}
    return [name for name, port in ports.items() if port.required and name not in names]


def _some(names: list[str]) -> str:
    return listed([f"`{label}`" for label, _ in folded((name, None) for name in names)])


def _finding(
    config: Config, line: int | None, message: str, hint: str = "", rule: Rule = findings.TRITON_CONFIG
) -> Finding:
    return Finding(rule.name, rule.severity, message, hint=hint or rule.hint, config=Location(config.path, line))
