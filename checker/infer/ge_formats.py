"""GE's format propagation. Each port has a format of its own, the first writer wins, and no conflict is an error."""

from __future__ import annotations

from collections import deque
from weakref import WeakKeyDictionary

from ...rules.dialects.ge.prototype import GeOp
from ...rules.facts.layouts import ND, Port, Ports
from ..graph.model import Node
from .frames import Frame, Step

_passes: WeakKeyDictionary[Frame, dict[int, dict[str, str]]] = WeakKeyDictionary()


def ge_formats(frame: Frame) -> dict[str, str]:
    """The origin format of each tensor. One pass covers a graph and all its subgraphs."""
    root = frame
    while root.parent is not None:
        root = root.parent
    if root not in _passes:
        _passes[root] = Propagation(root).run()
    return _passes[root].get(id(frame), {})


class Station:
    """A node, or a graph input or constant, with its ports."""

    def __init__(self, ports: Ports, node: Node | None = None, step: Step | None = None) -> None:
        self.ports = ports
        self.op = step.op if step and isinstance(step.op, GeOp) else GeOp()
        descriptors = node.call.descriptors if node else None
        self.is_locked: bool = getattr(descriptors, "is_format_locked", False)
        self.default_format: str = getattr(descriptors, "default_format", ND)
        self.is_terminal = node is not None and (not node.outputs or bool(node.call.bodies))
        for side, own in (("inputs", ports.inputs), ("outputs", ports.outputs)):
            for port, described in zip(own, getattr(descriptors, side, ())):
                port.format = described.origin_format
        if step and step.op is self.op and ports.inputs:
            self.op.anchor_formats(ports)

    @property
    def all_ports(self) -> list[Port]:
        return [*self.ports.inputs, *self.ports.outputs]

    def accept(self, port: Port, format: str) -> bool:
        if port.format != ND or self.is_locked or port.rank < self.op.min_format_rank:
            return False
        port.format = format
        if not self.is_terminal:
            settled = [(own, own.format) for own in self.all_ports if own.format != ND]
            self.op.infer_format(self.ports)
            for own, first in settled:
                own.format = first if own.format != ND else ND
        return True


class Propagation:
    def __init__(self, root: Frame) -> None:
        self.stations: list[Station] = []
        self.across: dict[Port, list[tuple[Station, Port]]] = {}
        self.made: dict[int, dict[str, tuple[Station, Port]]] = {}
        self._add(root)

    def _link(self, a: tuple[Station, Port], b: tuple[Station, Port]) -> None:
        self.across.setdefault(a[1], []).append(b)
        self.across.setdefault(b[1], []).append(a)

    def _add(self, frame: Frame) -> dict[str, tuple[Station, Port]]:
        graph = frame.graph
        made = self.made[id(frame)] = {}
        for name in (*graph.inputs, *graph.constants):
            fact = frame.facts.get(name)
            is_own = fact is not None and (frame.parent is None or name in graph.constants)
            port = Port(fact, fact.format if fact and is_own else ND)
            self.stations.append(Station(Ports([], [port])))
            made[name] = self.stations[-1], port
        for node, step in zip(graph.nodes, frame.steps):
            ports = Ports([Port(fact, ND) for fact in step.inputs], [Port(fact, ND) for fact in step.outputs])
            station = Station(ports, node, step)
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

    def run(self) -> dict[int, dict[str, str]]:
        """The formats by the identity of their frame."""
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
