"""Tells a report that gkcheck wrote, in this release or an earlier one, from every other file."""

from __future__ import annotations

import json
import re
from mmap import mmap

from ...checker.readable.results import FATAL

# A report is told by its two ends, so that a file which only quotes one is not taken for it.
END_BYTES = 1 << 20

JSON_START = r'\{\s*"version":\s*[0-9]+,\s*"files":'
JSON_FILE_KEYS = {"path", "passed", "findings"}
SARIF_START = r'\{\s*"\$schema":\s*"[^"]*sarif[^"]*",[^{]*\{\s*"tool":\s*\{\s*"driver":\s*\{\s*"name":\s*"gkcheck"'
JUNIT_START = r'<\?xml [^>]*>\s*<testsuites name="gkcheck"'
MARKDOWN_START = r"## gkcheck .*\n\n\| File \| Result \|"

# The lines of `full`, `concise` and `github`.
TITLE = r'[^"#\n]+'  # A path or a count of files. A quote or a hash would rather be JSON or a comment.
FINDING = r"(?:.+: )?(?:error|warning|note)\[[^\]]+\]: .*"
SUMMARY = rf"(?:{TITLE}: .*; .*\bnodes? checked\b.*|(?:gkcheck: )?nothing was checked: .*)"
UNREAD_FILE = rf"{TITLE}: error\[(?:{'|'.join(FATAL)})\]: .*"
CONTRACT = r".+: (?:accepts|proved) .*"
ANNOTATION = r"::(?:error|warning|notice) title=gkcheck .*"
TENSOR_HEADINGS = r"(?:.+:\n)?  tensor +from +dtype .*"
TEXT_START = rf"(?:{FINDING}|{SUMMARY}|{CONTRACT}|{ANNOTATION}|{TENSOR_HEADINGS})\n"


def is_report(content: mmap) -> bool:
    head = _text(content[:END_BYTES])
    if re.match(JSON_START, head):
        return _is_json_report(content[:])
    if any(re.match(start, head) for start in (SARIF_START, JUNIT_START, MARKDOWN_START)):
        return True
    first_lines = "".join(head.splitlines(keepends=True)[:2])
    if not first_lines.replace("\n", "").isprintable() or not re.match(TEXT_START, first_lines):
        return False
    # The summary ends a report, but for what is indented under it. A file that could not be read has only its finding.
    unindented = [line for line in _text(content[-END_BYTES:]).splitlines() if not line.startswith(" ")]
    return bool(unindented and re.fullmatch(f"{SUMMARY}|{UNREAD_FILE}", unindented[-1]))


def _text(data: bytes) -> str:
    return data.decode(errors="replace").replace("\r\n", "\n")


def _is_json_report(data: bytes) -> bool:
    try:
        return all(entry.keys() >= JSON_FILE_KEYS for entry in json.loads(data)["files"])
    except (ValueError, TypeError, AttributeError, RecursionError):
        return False
