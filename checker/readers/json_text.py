"""Parses JSON, with each failure as a one-line message."""

from __future__ import annotations

import json
from typing import Any

from ..errors import Unreadable


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise Unreadable("the JSON is nested too deeply") from None
    except ValueError as error:
        raise Unreadable(f"it is not valid JSON: {error}") from None
