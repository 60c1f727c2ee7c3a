"""What makes a finding the same one after a re-export, which numbers nodes and tensors anew."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...checker import Finding
from ..results import node_path

# Quoted names, and the counters that exporters put in unquoted ones: `Add_12`, `unk__3`, `s77`.
NAMES = re.compile(r"`[^`]*`|\b[A-Za-z]\w*_[0-9]+\b|\b[su][0-9]+\b")
NUMBER = re.compile(r"[_.]*[0-9]+")


class Identity(NamedTuple):
    rule: str
    op: str
    node: str
    message: str


def identify(finding: Finding) -> Identity:
    """Sizes in the message count, since other sizes are another fault. Numbers in names do not."""
    message = NAMES.sub(lambda name: NUMBER.sub("", name[0]), finding.message)
    return Identity(finding.rule, finding.op or "", NUMBER.sub("", node_path(finding)), message)
