"""Indices that come from a mask of another shape than the data."""

from __future__ import annotations

from .. import Trait, equal, findings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..authoring.site import Site

REACH = 4


def unexpanded_mask(site: Site) -> None:
    """A mask of `[1, S, 1]` broadcasts to data of `[1, S, 3]`, but its indices address only the first feature."""
    data, source = site.inputs[0], site.producer(1)
    for _ in range(REACH):
        if source is None or Trait.SAME_ELEMENTS not in source.traits:
            break
        source = source.producer(0)
    mask = source.inputs[0] if source and Trait.MASK_INDICES in source.traits else None
    if not (data and mask and mask.ranked and mask.rank == data.rank):
        return
    differing = [axis for axis, size in enumerate(mask.shape) if size != data.shape[axis]]
    if differing and all(mask.shape[axis] == 1 and equal(data.shape[axis], 1) is not True for axis in differing):
        template = "the indices come from a mask of {}, so they address only position 0 on axis {} of {}"
        site.report(findings.UNEXPANDED_MASK, template, mask.shape, differing[-1], data.shape)
