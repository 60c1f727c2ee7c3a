"""The kinds of finding, and what a rule hands over when it states a requirement."""

from __future__ import annotations

from .algebra.conditions import Truth
from .algebra.dims import Dim
from .algebra.notation import value_text
from .records import NamedTuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Severity = Literal["note", "warning", "error"]
else:
    Severity = str

SEVERITIES: tuple[Severity, ...] = ("note", "warning", "error")
RULES: dict[str, Rule] = {}


class Rule:
    """A kind of finding. Creating one registers its name, which users select, ignore and explain it by."""

    __slots__ = ("hint", "name", "severity")

    def __init__(self, name: str, severity: Severity, hint: str = "") -> None:
        self.name, self.severity, self.hint = name, severity, hint
        RULES[name] = self


class Requirement(NamedTuple):
    """Something that a node needs and that is not proved. A `condition` of False is a fault.

    Under a rule of `UNJUDGED` it stands for whatever the node's rule could not state, and its message is the reason.
    """

    condition: Truth
    rule: Rule
    template: str
    arguments: tuple[object, ...] = ()
    blamed: tuple[tuple[int, int | None], ...] = ()  # Pairs of input position and axis.
    hint: str = ""
    matched: tuple[Dim, ...] = ()  # The two sizes, where they have to be equal or to broadcast.

    @property
    def is_fault(self) -> bool:
        return self.condition is False and self.rule.severity == "error"

    @property
    def message(self) -> str:
        return self.template.format(*map(value_text, self.arguments)) if self.arguments else self.template


class Assumption(NamedTuple):
    """A limit on the values that the caller feeds to an input, such as token ids: `least <= value < below`."""

    input: str
    least: Dim | None = None
    below: Dim | None = None


# Shapes
RESHAPE_SIZE = Rule("reshape-size", "error", "a Reshape keeps the number of elements: mend the target or the data")
RESHAPE_TARGET = Rule("reshape-target", "error", "a target holds sizes and at most one -1")
SQUEEZE_NOT_ONE = Rule("squeeze-not-one", "error", "unlike torch.squeeze, Squeeze refuses an axis that is not 1")
BROADCAST = Rule("broadcast", "error", "shapes align at their last axis, and each pair must be equal or hold a 1")
AXIS_OUT_OF_RANGE = Rule("axis-out-of-range", "error", "check whether an earlier node dropped or added an axis")
AXIS_REPEATED = Rule("axis-repeated", "error", "name each axis once; a negative axis counts from the end")
RANK_MISMATCH = Rule("rank-mismatch", "error", "add or remove axes with Unsqueeze, Squeeze or Reshape")
DIM_MISMATCH = Rule("dim-mismatch", "error", "follow each size back to the node that set it")
CHANNEL_MISMATCH = Rule("channel-mismatch", "error", "the weights were made for another number of channels")
INDEX_OUT_OF_RANGE = Rule("index-out-of-range", "error", "enlarge the table, or shorten what indexes it")
WINDOW_SIZE = Rule("window-size", "error", "pad the input, or give a larger one")
NOT_DIVISIBLE = Rule("not-divisible", "error", "pad the axis to a whole multiple, or change the number of parts")
INVALID_SIZE = Rule("invalid-size", "error", "a size is at least 0 and fits in 64 bits")
OPERAND_VALUE = Rule("operand-value", "error", "mend the constant that feeds this operand")

# Signatures
DTYPE_MISMATCH = Rule("dtype-mismatch", "error", "this operator does not promote types: Cast one operand")
DTYPE_UNSUPPORTED = Rule("dtype-unsupported", "error", "Cast the operand, or export at a newer opset")
ARITY = Rule("arity", "error", "check the operator's signature at this opset")
ATTRIBUTE_MISSING = Rule("attribute-missing", "error", "set the attribute on the node")
ATTRIBUTE_TYPE = Rule("attribute-type", "error", "store the attribute with the type that the operator declares")
ATTRIBUTE_UNKNOWN = Rule("attribute-unknown", "error", "it may be misspelt, or belong to another opset")
ATTRIBUTE_VALUE = Rule("attribute-value", "error", "check the operator's specification for the values it takes")

# Structure
CYCLE = Rule("cycle", "error", "a graph cannot feed a result back; use a Loop")
UNDEFINED_TENSOR = Rule("undefined-tensor", "error", "a node was probably removed or renamed without its users")
REDEFINED_TENSOR = Rule("redefined-tensor", "error", "give each tensor a name of its own")
UNDEFINED_OPERATOR = Rule("undefined-operator", "error", "check its spelling, its domain and the model's opset")
UNKNOWN_OPERATOR = Rule("unknown-operator", "warning", "a custom operator belongs in a domain of its own")
RECURSIVE_FUNCTION = Rule("recursive-function", "error", "functions are inlined, so none may call itself")
INVALID_TENSOR = Rule("invalid-tensor", "error", "the file is damaged, or was edited by hand: export it again")
UNKNOWN_OPSET = Rule("unknown-opset", "warning", "export at a released opset, or upgrade gkcheck and onnx")
UNSORTED_NODES = Rule("unsorted-nodes", "warning", "onnxruntime sorts nodes itself, but onnx's checker refuses this")
SPEC_VIOLATION = Rule("spec-violation", "warning", "onnxruntime accepts this, but another runtime may not")
FAILING_BRANCH = Rule("failing-branch", "warning", "the model runs only as long as this branch is not taken")
FAILING_DEFAULT = Rule("failing-default", "warning", "mend the initializer, or always feed this input")

# Declarations and formats
DECLARED_DTYPE = Rule("declared-dtype", "error", "mend the declaration, or the node that sets the type")
STALE_SHAPE = Rule("stale-shape", "warning", "runtimes plan memory by declared shapes: delete or refresh them")
LOOSE_SHAPE = Rule("loose-shape", "note", "declare the size as 1, or delete the declaration")
DESCRIPTOR_MISMATCH = Rule("descriptor-mismatch", "error", "the descriptor is stale, or an operand is wrong")
STORAGE_SHAPE = Rule("storage-shape", "error", "derive the storage shape from the origin shape again")
FORMAT_UNSUPPORTED = Rule("format-unsupported", "error", "convert the operand with TransData or Transpose")
FORMAT_CONFLICT = Rule("format-conflict", "warning", "insert a Transpose between the two layouts")

# Input sizes
INPUT_SHAPE = Rule("input-shape", "error", "export the model with this axis dynamic, or have --fix FILE free it")
CONFLICTING_SIZES = Rule("conflicting-sizes", "error", "one of these nodes holds a wrong constant")
BROKEN_PROMISE = Rule("broken-promise", "error", "narrow the promise, or mend the node")
UNDECIDED_PROMISE = Rule("undecided-promise", "error", "promise a smaller range, or single sizes")
FIXED_DIM = Rule("fixed-dim", "warning", "take the size from the tensor (x.shape[i]), or declare the axis static")
TIED_DIMS = Rule("tied-dims", "warning", "two axes were probably swapped, or one size was used for both")
SHRUNK_AXIS = Rule("shrunk-axis", "warning", "the two paths scale the axis differently: compare strides and pads")
ODD_REMAINDER = Rule("odd-remainder", "warning", "the padding was probably computed at export: compute it from x.shape")
FAILING_SIZES = Rule("failing-sizes", "warning", "a size from the export is probably held in a constant")
FAILING_COUNT = Rule("failing-count", "warning", "make the node work for any count, or guard it with an If")
TRACED_COUNT = Rule("traced-count", "warning", "take the size from the tensor (x.shape[i]), not from len(x) or int(n)")
SIZE_CONTRACT = Rule("size-contract", "note")
UNDECIDED_SIZES = Rule("undecided-sizes", "note", "pin sizes with --input-shape or --dim to get an answer")

# What TensorRT refuses
BRANCH_RANKS = Rule("branch-ranks", "warning", "in place of x.squeeze(dim), index or reshape: x[:, 0]")
LARGE_TENSOR = Rule("large-tensor", "warning", "lower --maxShapes, or build several engines")

# Mistakes that run
RANK_VARIES = Rule("rank-varies", "warning", "name the axes: x.squeeze(dim), not x.squeeze()")
ACCIDENTAL_BROADCAST = Rule("accidental-broadcast", "warning", "give both operands the same rank")
RESHAPE_SCRAMBLE = Rule("reshape-scramble", "warning", "a Reshape never moves data: use a Transpose")
RESIZE_BATCH = Rule("resize-batch", "warning", "take the batch size from the input, or resize by scales")
UNEXPANDED_MASK = Rule("unexpanded-mask", "warning", "expand the mask to the data's shape first: mask.expand_as(x)")
SWALLOWED_BATCH = Rule("swallowed-batch", "warning", "start the target with x.shape[0], or declare the batch static")
UNREAD_ITEMS = Rule("unread-items", "warning", "a loop over the batch was probably unrolled: declare the batch static")
CONSTANT_OUTPUT = Rule("constant-output", "warning", "compute the size in the graph, or declare the axis static")
SOFTMAX_FLATTENS = Rule("softmax-flattens", "warning", "export at opset 13 or later, or move the axis last")

# Deployment
TRITON_CONFIG = Rule("triton-config", "error")
BREAKING_CHANGE = Rule("breaking-change", "error")
UNDECIDED_CHANGE = Rule("undecided-change", "warning", "compare the two in a runtime, at the sizes that you serve")
COMPATIBLE_CHANGE = Rule("compatible-change", "note")

# The check itself
UNCHECKED_OPERATOR = Rule("unchecked-operator", "note", "a plug-in can add a rule for it")
UNKNOWN_OPERAND = Rule("unknown-operand", "note", "declare the input's shape, or set it with --input-shape")
OPEN_REQUIREMENT = Rule("open-requirement", "note")
NOT_FIXABLE = Rule("not-fixable", "error", "keep that axis at its traced size with --input-shape, or export again")
INVALID_OPTION = Rule("invalid-option", "error")
UNUSED_OPTION = Rule("unused-option", "note")
UNREADABLE = Rule("unreadable", "error")
INTERNAL_ERROR = Rule("internal-error", "error", "this is a fault in gkcheck or in a plug-in, not in the model")

# Faults that a later opset may make legal.
SIGNATURE = (ARITY, ATTRIBUTE_MISSING, ATTRIBUTE_TYPE, ATTRIBUTE_UNKNOWN, DTYPE_UNSUPPORTED)
# Faults that no size bears on: a runtime refuses them as it loads the model, whichever branches are taken.
AT_LOAD = (*SIGNATURE, DTYPE_MISMATCH, UNDEFINED_OPERATOR, RECURSIVE_FUNCTION, INTERNAL_ERROR)
# A node was not checked in full.
UNJUDGED = (UNCHECKED_OPERATOR, OPEN_REQUIREMENT)
