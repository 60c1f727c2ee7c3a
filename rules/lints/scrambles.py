"""A Reshape where a Transpose was meant."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from operator import mul
from typing import TYPE_CHECKING

from .. import Context, Dim, Shape, divides, findings
from ..algebra.dims import is_known

if TYPE_CHECKING:
    from ..authoring.site import Site

REACH = 4


def suspect_scramble(ctx: Context, before: Shape, after: Shape) -> None:
    """`before` and `after` hold equally many elements, and no axis of 1."""
    for old, new in _crossings(before, after):
        moved = [size for size in old if size in new]
        if not moved or not all(map(is_known, (*old, *new))):
            continue
        is_permutation = len(old) == len(new) and all(old.count(size) == new.count(size) for size in old)
        if is_permutation or any(not isinstance(size, int) for size in moved):
            ctx.suspect(partial(_scramble, old, new, True))
        elif sorted((len(old), len(new))) == [2, 3]:
            ctx.suspect(partial(_scramble, old, new, _moves_heads(old, new) or not _is_split_and_merge(old, new)))


def _crossings(before: Shape, after: Shape) -> Iterator[tuple[Shape, Shape]]:
    """The shortest runs of axes with equal counts that are neither a plain split nor a plain merge."""
    ends = {count: index for index, count in enumerate(accumulate(after, mul), 1)}
    start = other_start = 0
    for end, count in enumerate(accumulate(before, mul), 1):
        if ends.get(count, 0) > other_start:
            if end - start > 1 and ends[count] - other_start > 1:
                yield before[start:end], after[other_start : ends[count]]
            start, other_start = end, ends[count]


def _moves_heads(old: Shape, new: Shape) -> bool:
    """[length, heads*width] against [heads, length, width]."""
    (length, _), (heads, middle, width) = sorted((old, new), key=len)
    return middle == length and length not in (heads, width)


def _is_split_and_merge(old: Shape, new: Shape) -> bool:
    """Whether splitting axes and merging the pieces explains it, so that a size may recur by chance."""
    pairs = ((a, b) for a in accumulate(old, mul) for b in accumulate(new, mul))
    return all(divides(a, b) is True or divides(b, a) is True for a, b in pairs)


def _scramble(old: Shape, new: Shape, is_evident: bool, site: Site) -> None:
    upstream, downstream = list(_upstream(site)), list(_downstream(site))
    if _is_undone(site, upstream, downstream) or (len(old) == len(new) == 2 and _is_skew(site, upstream)):
        return
    # Heads are split on the way into a batched product, and merged on the way out.
    neighbours = upstream if len(old) > len(new) else downstream
    if is_evident or any("MatMul" in other.name for other in neighbours[:2]):
        data, result = site.inputs[0], site.outputs[0]
        assert data is not None
        template = "reshaping {} to {} mixes the axes {}: their elements keep the old order"
        site.report(
            findings.RESHAPE_SCRAMBLE, template, data.shape, result.shape, old, hint=_advice(data.shape, result.shape)
        )


def _upstream(site: Site) -> Iterator[Site]:
    for _ in range(REACH):
        if not site.inputs or (producer := site.producer(0)) is None:
            return
        yield (site := producer)


def _downstream(site: Site) -> Iterator[Site]:
    for _ in range(REACH):
        consumers = [other for other in site.consumers() if not other.outputs or other.outputs[0].values is None]
        if not consumers:
            return
        yield (site := consumers[0])


def _is_undone(site: Site, upstream: list[Site], downstream: list[Site]) -> bool:
    """Whether this is one of two Reshapes that cancel, around a group normalisation for one."""
    shapes = repr(site.outputs[0]), repr(site.inputs[0])
    twins = (other for other in (*upstream[:2], *downstream[:2]) if type(other.op) is type(site.op))
    return any((repr(other.inputs[0]), repr(other.outputs[0])) == shapes for other in twins)


def _is_skew(site: Site, upstream: list[Site]) -> bool:
    """Reshape, slice, and maybe reshape back: the trick by which relative attention shifts each row."""
    is_second = len(upstream) > 1 and "Slice" in upstream[0].name and upstream[1].name == site.name
    return is_second or any("Slice" in consumer.name for consumer in site.consumers())


def _advice(before: Shape, after: Shape) -> str:
    unused: list[Dim | None] = list(before)
    perm = []
    for size in after:
        if size not in unused:
            return "split or merge the axes in place, and move them with a Transpose"
        perm.append(unused.index(size))
        unused[perm[-1]] = None
    return f"a Reshape never moves data: use a Transpose with perm={perm}" if len(perm) == len(before) else ""
