"""Holds each fact and requirement of a chain against the arrays that onnxruntime computes.

Run it by itself to list the false claims of many chains: `python chain_claims.py FIRST_SEED COUNT`.
"""

import math
import sys
from collections import Counter

import numpy as np
import onnx.printer
from chain_builder import Refused, TooLarge, feeds_at
from chain_moves import grown

from gkcheck.checker.graph.structure import check_structure
from gkcheck.checker.infer.engine import Engine
from gkcheck.checker.infer.inputs import Inputs
from gkcheck.checker.readers.detect import read
from gkcheck.rules import bounds, findings
from gkcheck.rules.algebra.conditions import substituted
from gkcheck.rules.algebra.dims import Expr, Substitution
from gkcheck.rules.algebra.scope import Scope
from gkcheck.rules.facts.scalars import Ratio
from gkcheck.rules.facts.tensors import Either

RUNS = 8
SIZES = (1, 1, 2, 2, 3, 3, 4, 5, 7, 10, 30, 41, 49)  # Floats round the wrong way at some of the larger.


class Run:
    """One set of inputs. Each unknown size gets its value from the first array that shows it."""

    def __init__(self, tally):
        self.values, self.tally = {}, tally

    def limits(self, dim):
        return bounds(Substitution(self.values)(dim))

    def truth(self, condition):
        return substituted(condition, Substitution(self.values))

    def may_be(self, dim, number):
        unseen = dim.symbols - self.values.keys() if isinstance(dim, Expr) else ()
        if len(unseen) == 1 and number == int(number):
            (symbol,) = unseen
            is_itself = dim.atom in (symbol, symbol.capped) and dim.atom is not None
            if is_itself and symbol.lo <= number <= symbol.hi:
                self.values[symbol] = int(number)
        lo, hi = self.limits(dim)
        return lo <= number <= hi

    def is_value(self, value, number):
        if isinstance(value, Ratio):
            (top, most), (bottom, greatest) = self.limits(value.top), self.limits(value.bottom)
            return top != most or bottom != greatest or math.isclose(top / bottom, number, rel_tol=1e-6)
        if isinstance(value, float):
            return math.isclose(value, number, rel_tol=1e-5, abs_tol=1e-6)
        return value is None or self.may_be(value, number)

    def false_of(self, fact, array):
        """The kind of claim that the array refutes, if there is one."""
        if isinstance(fact, Either) and isinstance(holds := self.truth(fact.when), bool):
            return self.false_of(fact.then if holds else fact.otherwise, array)
        if not fact.ranked:
            return None
        if fact.dtype not in (None, array.dtype.name) or fact.rank != array.ndim:
            return "type"
        if not all(map(self.may_be, fact.shape, array.shape)):
            return "shape"
        numbers = array.ravel().tolist()
        self.tally["values"] += bool(fact.values)
        if fact.values and not (len(fact.values) == len(numbers) and all(map(self.is_value, fact.values, numbers))):
            return "values"
        return self.false_of_span(fact.span, numbers) if fact.span and numbers else None

    def false_of_span(self, span, numbers):
        self.tally["spans"] += 1
        least, most = min(numbers), max(numbers)
        ends = [(span.lo, math.floor(least))] * span.has_lo + [(span.hi, math.ceil(most))] * span.has_hi
        missing = [end for end, number in ends if not self.may_be(end, number)]
        # Those of a fed tensor only serve to word an assumption, and may be fractions.
        if not span.is_fed and (missing or not {number for _, number in ends} <= {least, most}):
            return "ends"
        if least < self.limits(span.lo)[0] or most > self.limits(span.hi)[1]:
            return "limits"
        if span.is_ramp and numbers != [least + offset for offset in range(len(numbers))]:
            return "ramp"
        stride, greatest = self.limits(span.stride)
        for position, part in enumerate(span.parts if stride == greatest else ()):
            own = [number for offset, number in enumerate(numbers) if offset // stride % len(span.parts) == position]
            if own and self.false_of_span(part, own):
                return "parts"
        return None

    def truths(self, step):
        """Of what the node requires. None stands for one that is not decided."""
        for requirement in step.requirements:
            truth = self.truth(requirement.condition)
            is_binding = requirement.rule.severity == "error" and requirement.rule not in findings.UNJUDGED
            yield truth if truth is True or (truth is False and is_binding) else None
        if step.assumptions:
            yield None
        inner = [(entry.when, inside) for entry in step.entries for inside in entry.frame.steps]
        for guard, part in (*step.cases, *inner):
            if (happens := self.truth(guard)) is not False:
                yield from (truth if happens is True or truth else None for truth in self.truths(part))


def first_false_claim(chain, frame, feeds, tally):
    run, arrays = Run(tally), chain.constants | feeds
    for name, array in feeds.items():
        assert not run.false_of(frame.facts[name], array)
    for kernel, step in zip(chain.kernels, frame.steps):
        op = kernel.node.op_type
        try:
            arrays |= kernel.run(arrays)
        except TooLarge:
            return None
        except Refused as error:
            tally["refusals"] += 1
            is_proved = all(truth is True for truth in run.truths(step))
            return (f"{op} is proved", kernel.node, str(error), arrays) if is_proved else None
        truths = list(run.truths(step))
        if op == "Concat" and len({arrays[name].ndim for name in kernel.operands}) > 1:
            return None  # Its kernel passes over an empty operand, but no such model loads.
        if False in truths:
            return f"{op} is refuted", kernel.node, [entry.message for entry in step.requirements], arrays
        if any(entry.rule is findings.SPEC_VIOLATION for entry in step.requirements) and None in truths:
            return None  # Facts follow the spec.
        for name, fact in zip(kernel.node.output, step.outputs):
            if kind := run.false_of(fact, arrays[name]):
                return f"{op} has false {kind}", kernel.node, (name, fact, fact.values, fact.span), arrays
    return None


def survey(seeds):
    """What was held against runs, and an explanation of each false claim, by its seed."""
    tally, false_claims = Counter(), {}
    for seed in seeds:
        chain = grown(seed)
        with Scope():
            model = read(chain.model())
            assert not check_structure(model)
            inputs = Inputs(model, {}, {}, {})
            frame = Engine(model, inputs, is_exact=True).propagate(inputs.facts)
            sizes = ({dim: chain.dice.choice(SIZES) for dim in "NM"} for _ in range(RUNS))
            for feeds in [chain.first_feeds, *(feeds_at(point, chain.dice) for point in sizes)]:
                if claim := first_false_claim(chain, frame, feeds, tally):
                    false_claims[seed] = explanation(frame, *claim)
                    break
    return tally, false_claims


def explanation(frame, kind, node, detail, arrays):
    lines = [f"{kind}: {onnx.printer.to_text(node).strip()}", f"  {detail}"]
    for name in filter(None, (*node.input, *node.output)):
        fact = frame.facts[name]
        seen = np.array2string(arrays[name], threshold=24).replace("\n", "") if name in arrays else ""
        lines.append(f"  {name} {fact} {(fact.values or ())[:8]} {fact.span and fact.span[:5]}: {seen}")
    return "\n".join(lines)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    held, found = survey(range(first, first + count))
    for seed, text in sorted(found.items(), key=lambda item: item[1]):
        print(f"seed {seed}, {text}")
    print(dict(held))
