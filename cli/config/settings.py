"""What a run is asked to do, whether by flags or by a config file."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from ...rules.findings import Severity
from ...rules.records import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ...checker import Promise

OUTPUT_FORMATS = ("full", "concise", "json", "sarif", "github", "junit", "markdown")


class UsageError(Exception):
    """An option, a config or a baseline cannot be used. The message is one line, and the exit code is 2."""


class InputOptions(NamedTuple):
    """What the user says of a model's inputs. `formats` are those of tensors, such as NHWC."""

    shapes: Mapping[str, Sequence[int | str]] = {}
    dims: Mapping[str, Promise] = {}
    formats: Mapping[str, str] = {}
    batch: Promise | None = None
    relations: Sequence[str] = ()
    values: Mapping[str, float] = {}
    gears: Sequence[Mapping[str, int]] = ()
    compiler: str | None = None

    @property
    def has_sizes(self) -> bool:
        return bool(self.shapes or self.dims or self.batch or self.relations or self.gears)

    def updated(self, other: InputOptions) -> InputOptions:
        return InputOptions(
            {**self.shapes, **other.shapes},
            {**self.dims, **other.dims},
            {**self.formats, **other.formats},
            other.batch or self.batch,
            list(dict.fromkeys([*self.relations, *other.relations])),
            {**self.values, **other.values},
            other.gears or self.gears,
            other.compiler or self.compiler,
        )

    @property
    def arguments(self) -> dict[str, Any]:
        """As `check` takes them."""
        renamed = {"shapes": "input_shapes", "formats": "input_formats", "values": "input_values"}
        return {renamed.get(field, field): value for field, value in self._asdict().items()}


class PerFile(NamedTuple):
    """A config's table for the files that match a pattern. `ignore_nodes` maps node patterns to rules."""

    pattern: str
    inputs: InputOptions
    ignore: Sequence[str]
    ignore_nodes: Mapping[str, Sequence[str]]


class Settings(NamedTuple):
    """Patterns and plug-ins each come with the folder that they are relative to."""

    paths: Sequence[str] = ()
    inputs: InputOptions = InputOptions()
    default_batch: Promise | None = None  # The config's, for each file whose table or flags give none.
    per_file: Sequence[PerFile] = ()
    exclude: Sequence[tuple[str, str]] = ()
    force_exclude: bool = False
    plugins: Sequence[tuple[str, str]] = ()
    select: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    severity: Mapping[str, Severity] = {}
    fail_on: Severity = "warning"
    baseline: str | None = None
    write_baseline: str | None = None
    output_format: str = "full"
    output_file: str | None = None
    color: str = "auto"
    shapes: bool = False
    compatible_with: str | None = None
    annotate: str | None = None
    fix: str | None = None
    jobs: int | None = None
    config: str | None = None

    @property
    def config_folder(self) -> str:
        return os.path.abspath(os.path.dirname(self.config or ""))
