"""The model without the user's pins and promises, which tells their effects from the model's own faults."""

from __future__ import annotations

from functools import cached_property

from ..graph.model import Model, Node
from ..infer.engine import Engine
from ..infer.inputs import Sizes
from ..infer.trace import Survey
from .describe import Describer


class AsDeclared:
    """Nothing is worked out until it is asked for."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @cached_property
    def _run(self) -> tuple[Engine, Survey]:
        engine = Engine(self.model, Sizes(self.model, {}, {}, {}))
        return engine, Survey(engine.propagate_assuming())

    @cached_property
    def failing_nodes(self) -> set[Node]:
        return {stated.place.node for stated in self._run[1].refuted}

    @cached_property
    def warned_dims(self) -> set[str]:
        from .sizes import Judge

        engine, survey = self._run
        judge = Judge(survey, engine, Describer(engine.sizes), is_sound=False)
        judge.run()
        return judge.warned_dims
