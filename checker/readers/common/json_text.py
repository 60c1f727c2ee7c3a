"""Parses JSON, with each failure as a one-line message."""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import Any

from ...errors import Unreadable

# What people write that JSON forbids, as it looks from the place where the parser stops.
SLIPS = (
    (r"//|/\*|#", "JSON has no comments"),
    (r"['\u2018\u201c]", "JSON takes only straight double quotes"),
    (r"(True|False|None)\b", "JSON writes Python's True, False and None as true, false and null"),
    (r"[A-Za-z_]\w*+\s*:", "a key needs double quotes"),
    (r"[\u00a0\u200b\u3000\ufeff]", "there is an invisible character that is no JSON white space"),
)


class Repeating(dict[str, Any]):
    """An object that has a key twice. Like any parser's result it holds the last value, but a reader may refuse it."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]

    def __repr__(self) -> str:
        return f"Repeating({super().__repr__()})"


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    return found if len(found) == len(pairs) else Repeating(pairs)


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_object)
    except RecursionError:
        message = "the JSON is nested too deeply"
    except json.JSONDecodeError as error:
        message = _explained(error)
    except ValueError:
        message = "the JSON holds a number with thousands of digits"
    raise Unreadable(message)


def _explained(error: json.JSONDecodeError) -> str:
    text = error.doc
    position = error.pos
    before = text[:position].rstrip()
    rest = text[position:]
    if not rest.strip() or error.msg.startswith("Unterminated"):
        return f"the JSON is cut short: it ends at line {error.lineno} with a string or bracket still open"
    cause = next((cause for pattern, cause in SLIPS if re.match(pattern, rest)), None)
    # Parsers differ in whether they stop at such a comma or after it.
    comma = len(before) - 1 if before.endswith(",") else position
    if re.match(r",\s*[\]}]", text[comma:]):
        cause = "JSON allows no comma before a closing bracket"
        position = comma
    elif cause is None:
        cause = "more text follows the document" if error.msg == "Extra data" else error.msg.removesuffix(" at").lower()
    line = text.count("\n", 0, position) + 1
    column = position - text.rfind("\n", 0, position)
    return f"it is not valid JSON: line {line}, column {column}: {cause}"
