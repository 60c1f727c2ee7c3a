"""Why a check could not be made, and the limits past which it is refused."""

import sys

from ..rules.facts.tensors import MAX_RANK

MAX_NODES = 2_000_000
MAX_NESTING = 32
MAX_TEXT_BYTES = 256 << 20


class Unreadable(Exception):
    """The file cannot be checked. The message is one line, and names the cause."""


class NoGraph(Unreadable):
    """The file is sound, but is something other than a graph. In a folder, it is passed over."""


class OptionError(ValueError):
    """An input shape, format or promise does not apply to this model."""

    unknown_inputs: tuple[str, ...] = ()
    unknown_dims: tuple[str, ...] = ()
    unknown_relations: tuple[str, ...] = ()  # Each names a dim that the model lacks.


def require_rank_limit(rank: int) -> None:
    if rank > MAX_RANK:
        raise Unreadable(f"a tensor has rank {rank}, and the limit is {MAX_RANK}")


def describe_exception(error: Exception) -> str:
    """With the line of the plug-in that it came through, if there is one, and else the line that raised it."""
    from os.path import basename
    from traceback import walk_tb

    frames = list(walk_tb(error.__traceback__))
    outside = [(frame, line) for frame, line in frames if _is_plugin_code(frame.f_globals.get("__name__", ""))]
    frame, line = (outside or frames)[-1]
    return f"{type(error).__name__}: {error} ({basename(frame.f_code.co_filename)}:{line})"


def _is_plugin_code(module: str) -> bool:
    package = module.partition(".")[0]
    return package != "gkcheck" and package not in sys.stdlib_module_names
