"""Holds every claim in gkcheck's reports on one model against runs of that model."""

import contextlib
import itertools
from collections import Counter
from random import Random

from graph_builder import reads, with_nodes
from graph_growth import LARGEST
from graph_reports import accepts, conditions, is_complete, is_refuted, lists_its_sizes, rules, verdict, wrong_tensors
from graph_runs import THOROUGH_FILLINGS, NoVerdict, input_shapes

from gkcheck.checker import check

# How far to look for sizes of the dims that a promise leaves free, by their number.
REACH = {0: 0, 1: 300, 2: 40}


def points(ranges):
    return [dict(zip(ranges, sizes)) for sizes in itertools.product(*ranges.values())]


class Audit:
    """`false_claims` has the first false claim of each kind, and `tally` counts what was held against a run."""

    def __init__(self, model, seed, runtime):
        self.model = model
        self.serialized = model.SerializeToString()
        self.random = Random(seed)
        self.runtime = runtime
        self.axes = {
            dim.dim_param: (info.name, axis)
            for info in reversed(model.graph.input)
            for axis, dim in enumerate(info.type.tensor_type.shape.dim)
            if dim.dim_param
        }
        self.largest = LARGEST[len(self.axes)]
        self.box = dict.fromkeys(sorted(self.axes), range(1, self.largest + 1))
        self.false_claims = {}
        self.tally = Counter()
        self.options = {}  # Those of the check whose report is being judged.

    def run(self):
        promises = self.draw_promises()
        pins = self.random.sample(points(self.box), 2)
        self.judge_plain(self.check(), points(self.box))
        self.judge_widening([(promise, self.judge_promise(promise)) for promise in promises])
        for sizes in pins:
            self.judge_pin(sizes)
        self.judge_order()
        return self

    def check(self, **options):
        self.options = options
        report = check(self.serialized, shapes=True, **options)
        for finding in report.findings:
            if finding.rule == "internal-error":
                self.deny("internal-error", finding.message)
            with contextlib.suppress(NoVerdict):
                self.judge_examples(finding)
        return report

    def deny(self, kind, claim):
        self.false_claims.setdefault(kind, f"check(model, **{self.options}): {claim}")

    # What the runtime says

    def outcomes(self, candidates):
        for sizes in candidates:
            with contextlib.suppress(NoVerdict):
                yield sizes, self.runtime.outcome(self.serialized, sizes)

    def complaint(self, sizes):
        """Why some run at these sizes fails, or None."""
        return next(iter(self.runtime.outcome(self.serialized, sizes).complaints), None)

    def never_fails(self, candidates):
        """To deny that some data fails takes more fillings than to find such data usually does."""
        try:
            return not any(map(self.complaint, candidates)) and not any(
                self.runtime.outcome(self.serialized, sizes, THOROUGH_FILLINGS).complaints for sizes in candidates
            )
        except NoVerdict:
            return False

    # Claims of any report

    def judge_examples(self, finding):
        if finding.works:
            sizes = self.sizes_of(finding.works)
            if complaint := self.complaint(sizes):
                self.deny("works", f"{finding.rule} says that {sizes} works: {complaint}")
            self.tally["examples"] += 1
        if finding.fails:
            sizes = self.sizes_of(finding.fails)
            if self.never_fails([sizes]):
                self.deny("fails", f"{finding.rule} says that {sizes} fails at {finding.node}, but it runs")
            self.tally["examples"] += 1

    def sizes_of(self, example):
        return {dim: example.shapes[name][axis] for dim, (name, axis) in self.axes.items()}

    def judge_accepted(self, report, candidates):
        if not lists_its_sizes(report):
            return
        for sizes, outcome in self.outcomes(sizes for sizes in candidates if accepts(report, sizes)):
            if is_complete(report):
                self.tally["accepted sizes"] += 1
                if outcome.complaints:
                    self.deny("accepts", f"passed with {report.accepts}, but {sizes} fails: {outcome.complaints[0]}")
            for run in outcome.runs:
                self.tally["shapes"] += len(run)
                for kind, claim in wrong_tensors(report, sizes, run):
                    self.deny(kind, f"at {sizes}, {claim}")

    def judge_plain(self, report, candidates):
        """A report without promises, in which an error means that nothing runs."""
        self.judge_accepted(report, candidates)
        if report.errors:
            self.tally["errors"] += 1
            error = report.errors[0]
            for sizes, outcome in self.outcomes(candidates):
                if outcome.runs:
                    self.deny("error", f"{error.rule} at {error.node} ({error.message}), but {sizes} runs")

    # Promises

    def draw_promises(self):
        """The box, parts of it, steps through it, the box from 0, and a few nested ranges with other dims left free."""
        dims = list(self.box)
        promises = [self.box]
        promises += [{dim: self.draw_range(step) for dim in dims} for step in (1, 1, self.random.randint(2, 3))]
        promises.append({dim: self.draw_range() for dim in dims} | {self.random.choice(dims): range(self.largest + 1)})
        if len(dims) > 1:
            some = self.random.sample(dims, self.random.randint(1, len(dims) - 1))
            part = {dim: self.draw_range() for dim in some}
            promises += [{dim: self.box[dim] for dim in some}, part, {dim: part[dim][-1:] for dim in some}]
        return promises

    def draw_range(self, step=1):
        low, high = sorted(self.random.choices(range(1, self.largest + 1), k=2))
        return range(low, high + 1, step if high - low >= step else 1)

    def judge_promise(self, promise):
        report = self.check(dims={dim: (sizes[0], sizes[-1], sizes.step) for dim, sizes in promise.items()})
        candidates = points(self.box | promise)
        self.judge_accepted(report, candidates)
        if report.proved:
            self.tally["proved"] += 1
            for sizes in points(promise):
                with contextlib.suppress(NoVerdict):
                    self.judge_proof(report, sizes)
        elif is_refuted(report):
            self.tally["refuted"] += 1
            if self.never_fails(candidates):
                errors = [f"{error.rule} at {error.node} ({error.message})" for error in report.errors]
                self.deny("refuted", f"{errors}, but every size runs")
        elif not report.errors:
            self.deny("no-verdict", "the promise is neither proved, broken nor undecided")
        if len(promise) == len(self.box) and not is_refuted(report):
            with contextlib.suppress(NoVerdict):
                if not any(map(self.complaint, candidates)):
                    self.tally["true, proved" if report.proved else "true, undecided"] += 1
        return report

    def judge_proof(self, report, promised):
        """Some sizes of the free dims, within the report's conditions, must run beside the promised ones."""
        free = [dim for dim in self.box if dim not in promised]
        kind = "proved-partly" if free else "proved"
        if kind in self.false_claims:
            return  # A search that finds nothing is slow, and one is enough.
        complaint = "no size meets them"
        for others in sorted(itertools.product(range(1, REACH[len(free)] + 1), repeat=len(free)), key=sum):
            sizes = promised | dict(zip(free, others))
            if accepts(report, sizes) is not False:
                complaint = self.complaint(sizes)
                if complaint is None:
                    return
        self.deny(kind, f"proved with conditions {conditions(report)}, but at {promised}: {complaint}")

    def judge_widening(self, judged):
        for (narrow, broken), (wide, proved) in itertools.permutations(judged, 2):
            is_within = narrow.keys() == wide.keys() and all(set(narrow[dim]) <= set(wide[dim]) for dim in wide)
            if is_within and is_refuted(broken) and proved.proved:
                self.options = {"dims": wide}
                self.deny("widening", f"proved, but {narrow} is broken")

    def judge_pin(self, sizes):
        promised = self.judge_promise({dim: range(size, size + 1) for dim, size in sizes.items()})
        pinned = self.check(input_shapes={name: s for name, s in input_shapes(self.model, sizes).items() if s})
        self.judge_plain(pinned, [sizes])
        # Where only some data fails, a pin gets a warning and the promise is broken.
        if (pinned.errors and not is_refuted(promised)) or (is_complete(pinned) and is_refuted(promised)):
            self.deny("pin", f"finds {rules(pinned.findings)}, but the promise finds {rules(promised.findings)}")

    # The order of the nodes

    def judge_order(self):
        shuffled = with_nodes(self.model, list(self.shuffled_nodes()))
        for options in ({}, {"dims": dict.fromkeys(self.box, (1, self.largest))}):
            self.options = options
            before, after = (verdict(check(model, **options)) for model in (self.model, shuffled))
            if before != after:
                order = " ".join(node.output[0] for node in shuffled.graph.node)
                self.deny("order", f"{before} becomes {after} in the order {order}")

    def shuffled_nodes(self):
        waiting = [(node, reads(node)) for node in self.model.graph.node]
        while waiting:
            unmade = {name for node, _ in waiting for name in node.output}
            ready = [index for index, (_, read) in enumerate(waiting) if read.isdisjoint(unmade)]
            yield waiting.pop(self.random.choice(ready))[0]
