"""Watches every rule that any test runs: `infer` states no requirement, no rule changes, and each axis map fits."""

import sys

from gkcheck.checker.infer.engine import Engine
from gkcheck.rules import Context, Op, Trait, equal, findings
from gkcheck.rules.facts.axes import How


def is_built_in(op):
    return type(op).__module__.startswith("gkcheck.")


def name_of(op):
    return f"{type(op).__module__.removeprefix('gkcheck.rules.')}.{type(op).__name__}"


def watch(monkeypatch):
    """Returns the set into which complaints go."""
    complaints = set()
    require, apply = Context.require, Engine.apply

    def watched_require(ctx, condition, rule, *arguments, **options):
        frame = sys._getframe(1)
        while frame and frame.f_code.co_name not in ("verify", "infer", "apply"):
            frame = frame.f_back
        op = frame.f_locals.get("self") if frame and frame.f_code.co_name == "infer" else None
        if isinstance(op, Op) and is_built_in(op) and Trait.COMPOSITE not in op.traits:
            complaints.add(f"{name_of(op)}: infer states a requirement ({rule.name})")
        return require(ctx, condition, rule, *arguments, **options)

    def watched_setattr(op, name, value):
        if is_built_in(op):
            complaints.add(f"{name_of(op)}: assigns to self.{name}")
        object.__setattr__(op, name, value)

    def watched_apply(engine, frame, node, inputs):
        step = apply(engine, frame, node, inputs)
        is_sound = all(r.condition is not False or r.rule is findings.RANK_VARIES for r in step.requirements)
        if step.op and is_built_in(step.op) and is_sound:
            complaints.update(f"{name_of(step.op)}: {complaint}" for complaint in misfits(step))
        return step

    monkeypatch.setattr(Context, "require", watched_require)
    monkeypatch.setattr(Op, "__setattr__", watched_setattr, raising=False)
    monkeypatch.setattr(Engine, "apply", watched_apply)
    return complaints


def misfits(step):
    for output, fact in enumerate(step.outputs):
        for size, link in zip(fact.shape, step.axis_map(output) or ()) if fact.ranked else ():
            sizes = [source.size for source in link.sources]
            may_broadcast = any(not isinstance(other, int) and equal(other, 1) is not False for other in sizes)
            if link.how is How.KEPT and not may_broadcast and all(equal(size, other) is False for other in sizes):
                yield f"an axis of output {output} is said to be kept, but changes its size"
