"""Small models for the command's tests, and ways to run it."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import onnx
from support.models import parse

from gkcheck.checker import check
from gkcheck.cli import jobs

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "gkcheck.cli"]


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def files(self):
        return {entry["path"]: entry for entry in json.loads(self.out)["files"]}

    @property
    def rules(self):
        """The rules that a text report names, in order."""
        return re.findall(r"(?:error|warning|note)\[([a-z-]+)\]", self.out)


def spawn(*arguments, stdin=b"", **environment):
    """Run the command in a process of its own."""
    done = subprocess.run([*COMMAND, *arguments], input=stdin, capture_output=True, env=os.environ | environment)
    return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())


def put(path, content):
    """Write a model, text or bytes, and return the path."""
    content = content.SerializeToString() if isinstance(content, onnx.ModelProto) else content
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def contents():
    """Every file under the working folder, to show that a run changed none."""
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.suffix != ".pyc"}


def change_findings(monkeypatch, change):
    """From now on the command sees `change(findings)`, as it would in another release."""

    def changed_check(source, **options):
        report = check(source, **options)
        return report._replace(findings=tuple(change(report.findings)))

    monkeypatch.setattr(jobs, "check", changed_check)


def reword_findings(monkeypatch):
    def reworded(findings):
        for index, finding in enumerate(findings):
            yield finding._replace(message=f"in other words, {index}", hint="a new hint", notes=(), operands=())

    change_findings(monkeypatch, reworded)


def healthy(dim="batch"):
    return parse(f"float[{dim}, 4] x", "y = Relu (x)")


def broken(*names, width=3):
    """Each name is a node that cannot broadcast."""
    names = names or ("add",)
    body = "\n".join(f"y{index} = Add (x, bias)" for index in range(len(names)))
    model = parse(f"float[batch, 4] x, float[{width}] bias", body, outputs="y0")
    for node, name in zip(model.graph.node, names):
        node.name = name
    return model


def traced():
    """Works only at batch=2, which is a warning."""
    return parse("float[batch, 4] x", "[flatten] y = Reshape (x, target)", "int64[1] target = {8}")


def even():
    """Works at every even height, which is a note."""
    return parse("float[batch, 4, height, 8] x", "[fold] y = SpaceToDepth <blocksize = 2> (x)")


def custom(operator="Mystery", inputs="float[batch, 4] x", operands="x"):
    return parse(inputs, f"[custom] y = com.acme.{operator} ({operands})", imports=', "com.acme" : 1')


def fenced(page, language):
    """The code blocks of a docs page."""
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / "docs" / page).read_text(encoding="utf-8"))
