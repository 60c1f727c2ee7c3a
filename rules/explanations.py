"""What each rule means. One text serves `--explain`, SARIF's help and the docs."""

from __future__ import annotations

import re
from functools import cache
from textwrap import dedent

from .authoring.registry import table
from .findings import Rule
from .records import NamedTuple

# The built-in examples leave out this line, unless they need another.
ONNX_HEADER = '<ir_version: 10, opset_import: ["" : 21]>\n'
EXAMPLE = r"(?ms)^```(\w*) *([^\n]*)\n(.*?)^```$"
_documented: dict[str, str] = {}


class Explanation(NamedTuple):
    summary: str
    why: str = ""
    example: str = ""
    language: str = ""
    options: str = ""  # What the example has to be checked with.
    fix: str = ""

    @property
    def markdown(self) -> str:
        title = f"**Example**, checked with `{self.options}`:" if self.options else "**Example:**"
        example = self.example and f"{title}\n\n```{self.language}\n{self.example}```"
        return "\n\n".join(filter(None, (self.summary, self.why, example, self.fix and f"**Fix:** {self.fix}")))


def document(rule: Rule, text: str) -> None:
    """Give a plug-in's rule its text: a summary, why it matters, a fenced example, then the fix. Each is optional."""
    _documented[rule.name] = text


def explain(rule: Rule) -> Explanation:
    text = dedent(_documented.get(rule.name) or _built_in().get(rule.name) or rule.name).strip()
    before, language, options, example, after = (*re.split(EXAMPLE, text, maxsplit=1), "", "", "", "")[:5]
    if language == "onnx" and not example.startswith("<"):
        example = ONNX_HEADER + example
    summary, _, why = before.strip().partition("\n\n")
    return Explanation(" ".join(summary.split()), why, example, language, options, after.strip() or rule.hint)


@cache
def _built_in() -> dict[str, str]:
    _, *sections = re.split(r"(?m)^## (\S+)$", table("explanations.md").decode())
    return dict(zip(sections[::2], sections[1::2]))
