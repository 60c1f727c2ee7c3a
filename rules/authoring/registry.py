"""Finds the rule for an operator, importing only the family that holds it."""

from __future__ import annotations

import os
from functools import cache

from .op import GE, MICROSOFT, MINDSPORE, ML, ONNX, SPELLINGS, Spelling

RULES_PACKAGE = "gkcheck.rules"
DIALECTS = f"{RULES_PACKAGE}.dialects"
PACKAGES = {ONNX: ("onnx", "microsoft"), MICROSOFT: ("microsoft",), GE: ("ge",), MINDSPORE: ("mindspore",)}
PACKAGES |= dict.fromkeys((ML, "ai.onnx.preview", "ai.onnx.preview.training"), ("onnx",))


@cache
def table(name: str) -> bytes:
    """A generated table under `data/`, whose rows start with a domain and an operator."""
    with open(os.path.join(os.path.dirname(__file__), os.pardir, "data", name), "rb") as file:
        return file.read()


def rows(name: str, domain: str, operator: str) -> list[list[str]]:
    """The remaining columns of each row for this operator."""
    text, prefix = table(name), f"\n{domain}\t{operator}\t".encode(errors="replace")
    found = []
    start = text.find(prefix) if "\t" not in domain + operator else -1
    while start >= 0 and text.startswith(prefix, start):
        end = text.index(b"\n", start + len(prefix))
        found.append(text[start + len(prefix) : end].decode().split("\t"))
        start = end
    return found


@cache
def load_families(package: str) -> None:
    from importlib import import_module
    from pkgutil import iter_modules

    for module in iter_modules(import_module(f"{DIALECTS}.{package}").__path__):
        import_module(f"{DIALECTS}.{package}.{module.name}")


def all_spellings(domain: str | None = None) -> list[Spelling]:
    """Every registered spelling, or those of one domain."""
    for owner, packages in PACKAGES.items():
        for package in packages if domain in (None, owner) else ():
            load_families(package)
    found = [spelling for group in SPELLINGS.values() for spelling in group if domain in (None, spelling.domain)]
    return sorted(found, key=lambda spelling: (spelling.domain, spelling.name, spelling.since))


@cache
def _load(domain: str, operator: str) -> None:
    families = rows("families.tsv", domain, operator)
    for (family,) in families:
        __import__(f"{DIALECTS}.{family}")
    for package in () if families else PACKAGES.get(domain, ()):
        load_families(package)


def find(domain: str, operator: str, opset: int) -> Spelling | None:
    """The spelling that holds at this opset. A plug-in that was asked for beats a built-in rule.

    An installed one is loaded only once some operator is unknown. So that this cannot change the verdict on another
    file, it counts only for the operators that nothing else spells.
    """
    _load(domain, operator)
    spellings = [s for s in SPELLINGS.get((domain, operator), ()) if not s.is_installed]
    if not spellings:
        from .plugins import load_entry_points

        load_entry_points()
        spellings = SPELLINGS.get((domain, operator), [])
    usable = [spelling for spelling in spellings if spelling.since <= opset]
    return max(usable, key=lambda s: (not s.module.startswith(f"{RULES_PACKAGE}."), s.since), default=None)
