"""Format propagation where each port has a format of its own: the first writer wins, and no conflict is an error."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from ...rules.dialects import Dialect
from ...rules.dialects.format_rule import FormatRule
from ...rules.facts.layouts import ND, Port, Ports
from ..graph.model import Node
from .frames import Frame, Step


class Station:
    """A graph input or a constant, with its port."""

    rule = FormatRule()
    is_locked = False
    default_format = ND  # For one that no format reaches.

    def __init__(self, ports: Ports) -> None:
        self.ports = ports
        self.all_ports = [*ports.inputs, *ports.outputs]

    def accept(self, port: Port, format: str) -> bool:
        if port.format != ND or self.is_locked or port.rank < self.rule.min_rank:
            return False
        port.format = format
        self.pass_on()
        return True

    def pass_on(self) -> None:
        """Give the other ports what follows from the format that one has just taken."""


class NodeStation(Station):
    def __init__(self, frame: Frame, node: Node, step: Step, dialect: Dialect) -> None:
        descriptors = node.call.descriptors
        inputs, outputs = ([Port(fact, ND) for fact in facts] for facts in (step.inputs, step.outputs))
        super().__init__(Ports(inputs, outputs, are_described=bool(descriptors)))
        self.frame, self.node = frame, node
        if descriptors:
            self.is_locked = descriptors.is_format_locked
            self.default_format = descriptors.default_format
            for port, described in (*zip(inputs, descriptors.inputs), *zip(outputs, descriptors.outputs)):
                port.format = described.origin_format
        if step.spelling and step.adapter:
            self.rule = dialect.format_rule(step.spelling, step.adapter)
            self.apply(self.rule.anchor)

    def apply(self, function: Callable[[Ports], None]) -> None:
        with self.frame.guarding(self.node):
            function(self.ports)

    def pass_on(self) -> None:
        if not self.node.outputs or self.node.call.bodies:
            return
        settled = [(own, own.format) for own in self.all_ports if own.format != ND]
        self.apply(self.rule.infer)
        for own, first in settled:
            own.format = first if own.format != ND else ND


class Propagation:
    def __init__(self, root: Frame, dialect: Dialect) -> None:
        self.dialect = dialect
        self.stations: list[Station] = []
        self.across: dict[Port, list[tuple[Station, Port]]] = {}
        self.made: dict[Frame, dict[str, tuple[Station, Port]]] = {}
        self._add(root)

    def _link(self, a: tuple[Station, Port], b: tuple[Station, Port]) -> None:
        self.across.setdefault(a[1], []).append(b)
        self.across.setdefault(b[1], []).append(a)

    def _add(self, frame: Frame) -> dict[str, tuple[Station, Port]]:
        graph = frame.graph
        made = self.made[frame] = {}
        for name in (*graph.inputs, *graph.constants):
            fact = frame.facts.get(name)
            is_own = fact is not None and (frame.parent is None or name in graph.constants)
            port = Port(fact, fact.format if fact and is_own else ND)
            self.stations.append(Station(Ports([], [port])))
            made[name] = self.stations[-1], port
        for node, step in zip(graph.nodes, frame.steps):
            station = NodeStation(frame, node, step, self.dialect)
            ports = station.ports
            self.stations.append(station)
            for name, port in zip(node.inputs, ports.inputs):
                if name in made:
                    self._link(made[name], (station, port))
            made.update((name, (station, port)) for name, port in zip(node.outputs, ports.outputs))
            for entry in step.entries:
                inner, body = self._add(entry.frame), entry.frame.graph
                for name, port in zip((*body.inputs, *body.outputs), station.all_ports):
                    if name in inner:
                        self._link(inner[name], (station, port))
        return made

    def run(self) -> dict[Frame, dict[str, str]]:
        """The origin format of each tensor."""
        for anchor in [station for station in self.stations if any(p.format != ND for p in station.all_ports)]:
            self._spread(anchor)
        for station in self.stations:
            ports = station.all_ports
            if station.default_format != ND and all(port.format == ND and port.rank >= 4 for port in ports):
                for port in ports:
                    port.format = station.default_format
                self._spread(station)
        return {frame: {name: port.format for name, (_, port) in made.items()} for frame, made in self.made.items()}

    def _spread(self, anchor: Station) -> None:
        queue = deque([anchor])
        while queue:
            for port in queue.popleft().all_ports:
                for station, other in self.across.get(port, ()) if port.format != ND else ():
                    # A port that its node sets back to ND has nothing new to pass on.
                    if station.accept(other, port.format) and other.format != ND:
                        queue.append(station)
