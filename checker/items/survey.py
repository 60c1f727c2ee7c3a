"""What the lints may ask about a batch that nobody promised. It proves nothing, as the sizes are not judged."""

from __future__ import annotations

from ..graph.model import Node
from ..infer.frames import Frame
from ..infer.inputs import Inputs
from .batch_dim import likely_batch
from .places import SHARED, Batch, Held, Lost, State, has_all_items
from .walk import Walk


class Survey:
    def __init__(self, top: Frame, inputs: Inputs) -> None:
        self.outputs: list[State] = []
        self.rejoined: set[Node] = set()
        symbol = likely_batch(inputs)
        if symbol is None or top.fails:
            return
        walk = Walk(Batch(symbol))
        batched = [name for name, fact in inputs.facts.items() if fact.ranked and fact.shape[:1] == (symbol.dim,)]
        self.outputs = walk.through(top, dict.fromkeys(inputs.facts, SHARED) | dict.fromkeys(batched, Held(0)))
        self.rejoined = walk.rejoined

    def folds_for_good(self, node: Node) -> bool:
        """Whether an output still has the batch folded as this node folded it."""
        folds = [state.folded_at for state in self.outputs if isinstance(state, (Held, Lost))]
        return any(fold and fold.node is node for fold in folds)

    def drops_for_good(self, node: Node) -> bool:
        """Whether what this node picks reaches an output, and nothing of the whole batch does."""
        if node in self.rejoined or any(map(has_all_items, self.outputs)):
            return False
        return any(isinstance(state, Lost) and state.visit.node is node for state in self.outputs)
