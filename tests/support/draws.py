"""Draws nodes that are valid, or wrong in one small way."""

from random import Random

import numpy as np
from support.runtime import RUNS, differential

# How many more draws a test gets to show each of its operators in a form that runs.
SPARE_DRAWS = 200


def drawn(test):
    """Run a test on many seeded draws. It takes a `Draw`. Each operator that it tries has to run at least once."""

    def run():
        RUNS.clear()
        count = differential.max_examples
        for seed in range(count + SPARE_DRAWS):
            if seed >= count and all(RUNS.values()):
                return
            try:
                test(Draw(Random(seed)))
            except Exception as error:
                error.add_note(f"drawn with seed {seed}")
                raise
        raise AssertionError(f"onnxruntime never ran {[op for op, runs in RUNS.items() if not runs]}")

    run.__name__ = run.__qualname__ = test.__name__
    return run


class Draw:
    def __init__(self, random):
        self.random = random

    def int(self, lo, hi):
        return self.random.randint(lo, hi)

    def pick(self, *choices):
        return self.random.choice(choices)

    def rarely(self):
        return self.random.random() < 0.08

    def maybe(self, value):
        return self.pick(value, None)

    def mostly(self, usual, *others):
        return self.pick(*others) if self.rarely() else usual

    def size(self):
        return 0 if self.random.random() < 0.06 else self.int(1, 4)

    def shape(self, lo=0, hi=4):
        return [self.size() for _ in range(self.int(lo, hi))]

    def ints(self, count, lo, hi):
        return [self.int(lo, hi) for _ in range(count)]

    def near(self, shape):
        """The list or, now and then, one with an entry changed, dropped or added."""
        shape = list(shape)
        if self.rarely() and shape:
            shape[self.int(0, len(shape) - 1)] = self.int(1, 5)
        if self.rarely():
            shape = self.pick(shape[1:], shape[:-1], [1, *shape], [*shape, 2])
        return shape

    def broadcastable(self, shape):
        return self.near([self.pick(size, size, 1) for size in shape[self.int(0, len(shape)) :]])

    def axis(self, rank):
        return self.pick(rank, -rank - 1) if self.rarely() or not rank else self.int(-rank, rank - 1)

    def axes(self, rank):
        axes = [axis - self.pick(0, rank) for axis in self.random.sample(range(rank), self.int(0, rank))]
        return [*axes, self.axis(rank)] if self.rarely() else axes

    def indices(self, shape, size):
        """Constant indices into an axis of this size."""
        reach = size + self.rarely()
        values = self.ints(int(np.prod(shape)), -reach, max(reach - 1, 0))
        return np.array(values, np.int64).reshape(shape)

    def single(self, value, dtype="int64"):
        """A constant that should be a scalar."""
        return np.full(self.mostly((), (1,), (1,), (2,), (1, 1)), value, dtype)
