"""Why a check could not be made, and the limits past which it is refused."""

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


def require_rank_limit(rank: int) -> None:
    if rank > MAX_RANK:
        raise Unreadable(f"a tensor has rank {rank}, and the limit is {MAX_RANK}")


def describe_exception(error: Exception) -> str:
    from os.path import basename
    from traceback import extract_tb

    place = extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({basename(place.filename)}:{place.lineno})"
