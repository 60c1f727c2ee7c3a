"""Reads a report as a user would, from what the docs promise of it."""

import functools
import re

# With one of these, the `accepts` lines do not say all that the sizes need.
HIDES_SIZES = {"undecided-sizes", "fixed-dim", "tied-dims", "shrunk-axis"}


def rules(findings):
    return {finding.rule for finding in findings}


def is_refuted(report):
    return bool(rules(report.errors) - {"undecided-promise"})


def lists_its_sizes(report):
    return not report.errors and not HIDES_SIZES & rules(report.findings)


def is_complete(report):
    """Whether the report says that every accepted size runs."""
    return report.passed and not report.coverage.unchecked and lists_its_sizes(report)


def verdict(report):
    return sorted(rules(report.errors + report.warnings)), sorted(set(report.accepts)), report.proved


def conditions(report):
    """The `accepts` lines, and what the proofs lean on."""
    return [*report.accepts, *(line.partition(" where ")[2] for line in report.proved if " where " in line)]


def accepts(report, sizes):
    """True or False, or None if a line is in words. A fed index counts as 0, since the runs keep it in range."""
    truths = [evaluate(line, sizes | {"ids": 0}) for line in conditions(report)]
    if any(truth is not None and not truth for truth in truths):
        return False
    return None if None in truths else True


def evaluate(expression, sizes):
    """The value, or None if it is no expression over these sizes."""
    if not isinstance(expression, str):
        return expression
    try:
        return eval(_compiled(expression), {}, sizes)
    except (NameError, SyntaxError, ZeroDivisionError):
        return None


@functools.lru_cache(4096)
def _compiled(expression):
    expression = re.sub(r"(\d+)\.\.(\d+)", r"*range(\1, \2 + 1)", expression)
    return compile(re.sub(r" in \(((?:\d+|\*range\([^)]*\)|, )+)\)", r" in [\1]", expression), "<report>", "eval")


def wrong_tensors(report, sizes, run):
    """What the report says of shapes and ranges that this run contradicts."""
    listed = {name: report.tensors[name] for name in run if name in report.tensors}
    ranked = {name: info for name, info in listed.items() if info.shape is not None}
    # A size that the data decides takes its value from the first axis that it names alone.
    known = dict(sizes)
    for name, info in ranked.items():
        for dim, size in zip(info.shape, run[name]):
            if isinstance(dim, str) and dim.isidentifier():
                known.setdefault(dim, size)
    for name, info in ranked.items():
        shape = run[name]
        claimed = [evaluate(dim, known) for dim in info.shape]
        if len(claimed) != len(shape) or any(dim not in (None, size) for dim, size in zip(claimed, shape)):
            yield "shape", f"{name} ({info.op}) is {shape}, not {info.shape}"
        elif any(size < low or (high is not None and size > high) for (low, high), size in zip(info.range, shape)):
            yield "range", f"{name} ({info.op}) is {shape}, outside {info.range}"
