"""Writes a node in any dialect, so that one table of cases runs in each spelling of an operator.

An operand is a type such as `int32[N,3] NHWC`, where float32 may be left out, or else the value of an int64 constant.
"""

import json
import random
from typing import NamedTuple

import pytest
from support.mindspore import parsed
from support.models import alarms, shape

from gkcheck.checker import check


class Call(NamedTuple):
    dialect: str
    op: str
    operands: tuple
    attrs: dict
    outputs: int = 1
    opset: int | None = None

    def __str__(self):
        return f"{self.dialect}:{self.op}-{self.opset or len(self.operands)}"


def onnx(op, *operands, outputs=1, opset=21, **attrs):
    return Call("onnx", op, operands, attrs, outputs, opset)


def ge(op, *operands, outputs=1, **attrs):
    return Call("ge", op, operands, attrs, outputs)


def mindspore(op, *operands, outputs=1, **attrs):
    return Call("mindspore", op, operands, attrs, outputs)


def constant(dtype, value):
    return {"dtype": dtype, "value": value}


def report_of(*calls):
    """Each call gives `y0`, `y1` and so on, and the operand `...` is the first output of the call before."""
    document = {"dialect": calls[0].dialect, "inputs": {}, "constants": {}, "nodes": []}
    if calls[0].opset:
        document["opset"] = calls[0].opset
    for index, call in enumerate(calls):
        names = []
        for position, operand in enumerate(call.operands):
            names.append(f"t{index - 1}_0" if operand is ... else f"x{index}_{position}")
            if isinstance(operand, str):
                document["inputs"][names[-1]] = parsed(operand)
            elif operand is not ...:
                document["constants"][names[-1]] = operand if isinstance(operand, dict) else constant("int64", operand)
        stem = "y" if index == len(calls) - 1 else f"t{index}_"
        document["outputs"] = [f"{stem}{position}" for position in range(call.outputs)]
        document["nodes"].append({"op": call.op, "inputs": names, "outputs": document["outputs"], "attrs": call.attrs})
    return check(json.dumps(document).encode(), shapes=True)


def outcome(*calls):
    """The alarms if there are any, or else the shapes of the last call's outputs."""
    report = report_of(*calls)
    return " ".join(alarms(report) or (f"[{shape(report, f'y{position}')}]" for position in range(calls[-1].outputs)))


def in_each_spelling(spell, cases):
    """Parameters for a test. A case is the arguments of `spell`, which yields the calls, and then the outcome."""
    return [
        pytest.param(call, expected, id=f"{call} {name}")
        for name, (*arguments, expected) in cases.items()
        for call in spell(*arguments)
    ]


ODD_OPERANDS = ("[-2]", "[]", "[0]", "[N,3]", "[1,3,8,8] NCHW", "[2,3,16,16] NZ", "int32[K]", "int32[2]", "int32[-2]")
ODD_CONSTANTS = (0, -1, [], [2, -1], [[1]])
ODD_SETTINGS = (-5, -1, 0, 1, 2, 2**62, 0.5, "NCHW", [], [0], [1, 1], [-1, 0, 2, 9], [[1, 1]])


def crashes(calls, names, rounds):
    """What the rules raise when these calls get odd operands, odd attributes, or another of the names."""
    rng = random.Random(0)
    keys = sorted({key for call in calls for key in call.attrs})
    for _ in range(rounds):
        call = rng.choice(calls)
        odd = call._replace(
            op=rng.choice([call.op, call.op, rng.choice(names)]),
            operands=[rng.choice([own, own, rng.choice(ODD_OPERANDS + ODD_CONSTANTS)]) for own in call.operands],
            attrs=call.attrs | {key: rng.choice(ODD_SETTINGS) for key in rng.sample(keys, 3)},
            outputs=rng.choice([call.outputs, call.outputs, 2]),
        )
        yield from ((odd, found.message) for found in report_of(odd).findings if found.rule == "internal-error")
