"""A Reshape where a Transpose was meant."""

from __future__ import annotations

from collections.abc import Iterator

from .. import Axis, Dim, Shape, Trait, findings
from ..algebra.dims import is_known
from ..facts.axes import How, is_split_and_merge

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..authoring.site import Site

REACH = 2


def reshape_scramble(site: Site) -> None:
    """The axis map says which axes get mixed. Only their sizes can tell that a move was meant."""
    for old, new in _mixes(site):
        moved = [size for size in old if size in new]
        if not moved or not all(map(is_known, (*old, *new))):
            continue
        is_permutation = len(old) == len(new) and all(old.count(size) == new.count(size) for size in old)
        if is_permutation or any(not isinstance(size, int) for size in moved):
            _scramble(old, new, True, site)
        elif sorted((len(old), len(new))) == [2, 3]:
            _scramble(old, new, _moves_heads(old, new) or not is_split_and_merge(old, new), site)


def _mixes(site: Site) -> list[tuple[Shape, Shape]]:
    """The sizes before and after, of each run of axes that is neither plainly split nor plainly merged."""
    results: dict[tuple[Axis, ...], list[Dim]] = {}
    for link, size in zip(site.axis_map(), site.outputs[0].shape):
        if link.how is How.MIXED and len(link.sources) > 1:
            results.setdefault(link.sources, []).append(size)
    return [(tuple(source.size for source in sources), tuple(sizes)) for sources, sizes in results.items()]


def _moves_heads(old: Shape, new: Shape) -> bool:
    """[length, heads*width] against [heads, length, width]."""
    (length, _), (heads, middle, width) = sorted((old, new), key=len)
    return middle == length and length not in (heads, width)


def _scramble(old: Shape, new: Shape, is_evident: bool, site: Site) -> None:
    upstream, downstream = list(_upstream(site)), list(_downstream(site))
    if _is_undone(site, upstream, downstream) or (len(old) == len(new) == 2 and _is_skew(site, upstream)):
        return
    # Heads are split on the way into a batched product, and merged on the way out.
    neighbours = upstream if len(old) > len(new) else downstream
    if is_evident or any(Trait.PRODUCT in other.traits for other in neighbours):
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
    """All that read the elements, so that the order of the nodes does not count."""
    level = [site]
    for _ in range(REACH):
        consumers = (other for member in level for other in member.consumers())
        level = [other for other in consumers if not other.outputs or other.outputs[0].values is None]
        yield from level


def _is_undone(site: Site, upstream: list[Site], downstream: list[Site]) -> bool:
    """Whether this is one of two Reshapes that cancel, around a group normalisation for one."""
    shapes = repr(site.outputs[0]), repr(site.inputs[0])
    twins = (other for other in (*upstream, *downstream) if Trait.REGROUPING in other.traits)
    return any((repr(other.inputs[0]), repr(other.outputs[0])) == shapes for other in twins)


def _is_skew(site: Site, upstream: list[Site]) -> bool:
    """Reshape, slice, and maybe reshape back: the trick by which relative attention shifts each row."""
    is_second = len(upstream) > 1 and Trait.SLICE in upstream[0].traits and Trait.REGROUPING in upstream[1].traits
    return is_second or any(Trait.SLICE in consumer.traits for consumer in site.consumers())


def _advice(before: Shape, after: Shape) -> str:
    unused: list[Dim | None] = list(before)
    perm = []
    for size in after:
        if size not in unused:
            return "split or merge the axes in place, and move them with a Transpose"
        perm.append(unused.index(size))
        unused[perm[-1]] = None
    return f"a Reshape never moves data: use a Transpose with perm={perm}" if len(perm) == len(before) else ""
