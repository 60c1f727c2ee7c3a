"""Holds gkcheck against onnxruntime on random whole graphs, and prints a summary. Exits 1 on a false claim.

GKCHECK_EXAMPLES is the number of graphs, and GKCHECK_SEED the first one's seed.
"""

import argparse
import os
import sys
from collections import Counter
from contextlib import closing

import onnx.printer
from graph_claims import Audit
from graph_growth import grow
from graph_runs import Runtime
from graph_shrinking import shrink


class Survey:
    def __init__(self):
        first = int(os.environ.get("GKCHECK_SEED", "0"))
        self.seeds = range(first, first + int(os.environ.get("GKCHECK_EXAMPLES", "25")))
        self.tally = Counter()
        self.false_claims = {}  # By seed, then by kind.
        for seed in self.seeds:
            with closing(Runtime()) as runtime:
                audit = Audit(grow(seed, runtime), seed, runtime).run()
            self.tally += audit.tally
            if audit.false_claims:
                self.false_claims[seed] = audit.false_claims

    def summary(self):
        kinds = Counter(kind for claims in self.false_claims.values() for kind in claims)
        by_kind = ", ".join(f"{kind} {count}" for kind, count in kinds.most_common())
        return (
            f"{len(self.seeds)} graphs, {len(self.false_claims)} with a false claim{f' ({by_kind})' if kinds else ''}; "
            f"true promises: {self.tally['true, proved']} proved, {self.tally['true, undecided']} undecided"
        )

    def listing(self):
        return "\n".join(
            f"seed {seed}: {kind}: {claim}"
            for seed, claims in self.false_claims.items()
            for kind, claim in claims.items()
        )


def explain(seed, kind):
    """The false claim of this kind on a shrunk copy of the seed's graph, and that copy in ONNX's text syntax."""
    with closing(Runtime()) as runtime:

        def false_claim(model):
            return Audit(model, seed, runtime).run().false_claims.get(kind)

        model = shrink(grow(seed, runtime), false_claim)
        return f"seed {seed}, shrunk: {kind}: {false_claim(model)}\n{onnx.printer.to_text(model)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--list", action="store_true", help="print each graph's first false claim of each kind")
    parser.add_argument("--shrink", metavar="KIND", help="print a shrunk graph for each false claim of this kind")
    options = parser.parse_args()
    survey = Survey()
    if options.list:
        print(survey.listing())
    for seed, claims in survey.false_claims.items():
        if options.shrink in claims:
            print(explain(seed, options.shrink))
    print(survey.summary())
    return 1 if survey.false_claims else 0


if __name__ == "__main__":
    sys.exit(main())
